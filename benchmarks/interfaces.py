"""Each family through `cluster()` and the command, against a script that does as much with scikit-learn."""

from functools import partial
from pathlib import Path

from benchmarks.case import Case, size, table
from benchmarks.command import csv, run
from benchmarks.one_method import job

OPTIONS = {"kmeans": {"k": 5}, "ward": {"k": 5}, "mixture": {"k": 5, "covariance": "full"}, "spectral": {"k": 5}}
OPTIONS |= {"dbscan": {"eps": 0.5, "min_samples": 10}, "hdbscan": {"min_cluster_size": 15}}
LARGE = {"kmeans": 500_000, "ward": 10_000, "mixture": 200_000, "spectral": 20_000, "dbscan": 50_000, "hdbscan": 20_000}


def function(method, n):
    def ours(rows):
        import julei

        return lambda: julei.cluster(rows, method, **OPTIONS[method]) and None

    contenders = {"julei": ours, "scikit-learn": lambda rows: lambda: (job(method, rows), None)[1]}
    return Case(f"cluster(): {method} {size(n, 5)}", partial(table, "overlapping", n, 5, 5), contenders)


def command(name, arguments, script, n):
    ours, theirs = ["-m", "julei", *arguments], [Path(__file__).with_name("one_method.py"), script, "rows.csv"]
    contenders = {
        "julei": lambda folder: partial(run, folder, *ours),
        "script": lambda folder: partial(run, folder, *theirs),
    }
    return Case(f"command: {name} {size(n, 5)}", partial(csv, n, 5), contenders, target=2 if n > 200 else 0.667)


def clustering(method, n):
    options = [f"--{name.replace('_', '-')}={value}" for name, value in OPTIONS[method].items()]
    return command(method, ["cluster", "rows.csv", "-m", method, *options, "-o", "out", "--force"], method, n)


def outliers(n):
    arguments = ["outliers", "rows.csv", "-m", "lof", "-o", "out.csv", "--plot", "out.png", "--force"]
    return command("outliers", arguments, "lof", n)


def other(job, n, d, *arguments):
    """On rows that both sides have fitted and labelled, untimed."""
    script, file = Path(__file__).with_name("other_jobs.py"), "labels.csv" if job == "score" else "rows.csv"

    def make(random):
        folder = csv(n, d, random)
        if job in ("assign", "score"):
            run(folder, "-m", "julei", "cluster", "rows.csv", "-m", "kmeans", "-k", "5", "-o", "fit")
            for step in ("fit", "assign"):
                run(folder, script, step, "rows.csv")
        return folder

    ours = ["-m", "julei", job, *["fit"] * (job == "assign"), file, *arguments]
    contenders = {
        "julei": lambda folder: partial(run, folder, *ours),
        "script": lambda folder: partial(run, folder, script, job, file),
    }
    return Case(f"command: {job} {size(n, d)}", make, contenders, target=2 if n > 200 else 0.667)


CASES = [
    *(make(method, n) for make in (function, clustering) for method in OPTIONS for n in (200, LARGE[method])),
    *map(outliers, (200, 200_000)),
    *(other("assign", n, 10, "-o", "out", "--force") for n in (200, 10**6)),
    *(other("score", n, 10) for n in (200, 10**6)),
    *(other("distance", n, 10, "-o", "out.csv", "--force") for n in (200, 3000)),
    *(other("variables", n, d) for n, d in ((200, 10), (100_000, 200))),
]
