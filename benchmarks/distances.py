"""pdist on every metric. Answers are compared on an even sample of the pairs."""

import atexit
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.case import Case, relative, size, table

BINARY = ("hamming", "jaccard", "dice")


def sampled(call):
    def timed():
        distances = call()
        return lambda: distances[::9973].copy()

    return timed


def ours(metric, options, rows):
    import julei

    return sampled(partial(julei.pdist, rows, metric, **options))


def scipy(metric, options, rows):
    from scipy.spatial.distance import pdist

    if metric in ("1-r2", "1-|r|"):  # SciPy has only the correlation that they are made from
        return lambda: pdist(rows, "correlation") is None or None
    return sampled(partial(pdist, rows, metric, **options))


def rows_for(metric, n, d, random):
    rows = table("blobs", n, d, 8, random)
    return (rows > 0) | (np.arange(d) == 0) if metric in BINARY else rows


def against_scipy(metric, n=20_000, d=10, target=3, **options):
    contenders = {"julei": partial(ours, metric, options), "SciPy": partial(scipy, metric, options)}
    name = f"pdist {metric}{''.join(f' {key}={value}' for key, value in options.items())} {size(n, d)}"
    return Case(name, partial(rows_for, metric, n, d), contenders, relative, 1e-6, target)


def haversine(rows):
    from sklearn.metrics import DistanceMetric

    return lambda: DistanceMetric.get_metric("haversine").pairwise(rows) is None or None


def mixed(n, random):
    import pandas as pd

    frame = pd.DataFrame(table("blobs", n, 6, 8, random)).add_prefix("x").mask(random.random((n, 6)) < 0.02)
    return frame.assign(**{f"c{levels}": random.choice(list("abcdef")[:levels], n) for levels in (2, 3, 4, 6)})


def in_r(setup, timed, frame):
    """R starts and reads the table untimed, then runs `timed` for each line that it is sent."""
    folder = tempfile.TemporaryDirectory()
    frame.to_csv(Path(folder.name, "rows.csv"), index=False)
    script = f"""library(cluster); x <- read.csv("rows.csv", stringsAsFactors = TRUE); {setup}
        input <- file("stdin", "r")
        repeat {{ cat("ready\\n"); flush(stdout()); if (!length(readLines(input, 1))) break; result <- {timed} }}"""
    r = subprocess.Popen(
        ["Rscript", "-e", script],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
        cwd=folder.name,
    )
    r.stdout.readline()
    atexit.register(lambda: (r.kill(), folder.cleanup()))

    def call():
        print(file=r.stdin, flush=True)
        assert r.stdout.readline() == "ready\n"

    return call


CASES = [
    *map(against_scipy, ["euclidean", "sqeuclidean", "cityblock", "chebyshev", "canberra", "mahalanobis"]),
    *map(against_scipy, ["cosine", "correlation", "1-r2", "1-|r|", *BINARY]),
    against_scipy("minkowski", 10_000, p=3),
    against_scipy("minkowski", 10_000, p=1.5),
    against_scipy("euclidean", 3000, 500),
    against_scipy("euclidean", 20_000, 2, target=2),
    against_scipy("euclidean", 200, target=2),
    Case(
        "pdist haversine 10k×2",
        lambda random: random.uniform(-1.5, 1.5, (10_000, 2)),
        {"julei": partial(ours, "haversine", {}), "scikit-learn": haversine},
        target=3,
    ),
    Case(
        "pdist gower 10k×10",
        partial(mixed, 10_000),
        {"julei": partial(ours, "gower", {}), "R daisy": partial(in_r, "0", 'daisy(x, "gower")')},
        target=20,
    ),
]
