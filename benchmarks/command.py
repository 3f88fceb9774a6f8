"""The whole command, and the reading and preparing that it starts with."""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.case import Case, size, table


def csv(n, d, random):
    import polars as pl

    folder = tempfile.TemporaryDirectory()
    pl.DataFrame(table("overlapping", n, d, 5, random)).write_csv(Path(folder.name, "rows.csv"), float_precision=4)
    return folder


def run(folder, *arguments, cache=None):
    environment = os.environ | ({"JULEI_CACHE_DIR": cache, "MPLCONFIGDIR": cache} if cache else {})
    subprocess.run([sys.executable, *arguments], cwd=folder.name, env=environment, check=True, capture_output=True)


def command(first_run, folder):
    arguments = ["-m", "julei", "cluster", "rows.csv", "--out", "out", "--force"]
    return lambda: run(folder, *arguments, cache=tempfile.mkdtemp(dir=folder.name) if first_run else None)


def usual(folder):
    return partial(run, folder, Path(__file__).with_name("usual_script.py"), "rows.csv", ".")


def preparing(folder):
    from julei.spaces.metrics import METRICS
    from julei.tables.matrix import as_matrix
    from julei.tables.plan import plan
    from julei.tables.prepare import prepare
    from julei.tables.read import read

    def call():
        rows = read(Path(folder.name, "rows.csv"))
        as_matrix(rows)
        prepare(rows, plan(rows, {}).inputs, None, "auto", METRICS["euclidean"])

    return call


def bare_read(folder):
    import polars as pl

    return lambda: pl.read_csv(Path(folder.name, "rows.csv")) is None


def whole(n, target, first_run=False):
    name = f"command {size(n, 10)}{' first run' if first_run else ''}"
    return Case(
        name,
        partial(csv, n, 10),
        {"julei": partial(command, first_run), "usual script": usual},
        target=round(target, 3),
    )


CASES = [
    whole(10**6, 5),
    whole(20_000, 2),
    whole(200, 1 / 1.5),
    whole(200, 1 / 12, first_run=True),
    Case("read and prepare 1M×10", partial(csv, 10**6, 10), {"julei": preparing, "read_csv": bare_read}, target=0.333),
]
