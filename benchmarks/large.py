"""Inputs larger than memory, and Dask: peak memory and growth, k-means against dask-ml, and bytes moved per step."""

import argparse
import contextlib
import json
import os
import re
import secrets
import statistics
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np

from benchmarks.case import excess, relative, size, table

COLUMNS, GROUPS, CHUNK = 8, 8, 1_000_000
MOST_RSS, MOST_GROWTH, PEER_TARGET = 2 * 2**30, 1.2, 5


def chunk(seed, number, rows, family="blobs"):
    """Chunks of one seed share their centres."""
    random = np.random.default_rng([seed, number])
    centres = table("uniform", GROUPS, COLUMNS, GROUPS, np.random.default_rng(seed)) - 0.5
    return random.standard_normal((rows, COLUMNS)) + (20 if family == "blobs" else 3) * random.choice(centres, rows)


def write_parquet(path, rows, seed):
    """One file, in PyArrow's usual row groups."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    schema = pa.schema([(f"x{j}", pa.float64()) for j in range(COLUMNS)])
    with pq.ParquetWriter(path, schema, use_dictionary=False) as writer:
        for number, first in enumerate(range(0, rows, CHUNK)):
            writer.write_table(pa.table(list(chunk(seed, number, min(CHUNK, rows - first)).T), schema=schema))


def command(path, *options):
    """The seconds, the peak RSS in bytes, and the summary of one run."""
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        words = [sys.executable, "-m", "julei", "cluster", path, "--format", "parquet", "-o", folder, *options]
        start = time.perf_counter()
        process = subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, words)
        seconds, summary = time.perf_counter() - start, json.loads(Path(folder, "summary.json").read_text("utf-8"))
    return seconds, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024), summary


def streamed(options):
    """The whole command, writing included, on a tenth of the rows and on all."""
    ways = {"kmeans": ["-m", "kmeans", "-k", str(GROUPS)], "auto": []}
    seconds, agreed = {}, True
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "rows.parquet")
        for rows, memory in ((300_000, "10MiB"), (options.rows // 10, "1GiB"), (options.rows, "1GiB")):
            write_parquet(path, rows, options.seed)
            for name, way in ways.items():
                seconds[name, rows], peak, summary = command(path, *way, "--memory", memory)
                if memory == "1GiB":  # the first round only compiles
                    agreed &= sum(summary["sizes"]) == rows and peak < MOST_RSS
                    shown = f"{seconds[name, rows]:8.1f} s{peak / 2**20:7.0f} MiB  k = {summary['k']}"
                    print(f"    {name:8}{size(rows, COLUMNS):8}{shown}", flush=True)
    for name in ways:
        growth = seconds[name, options.rows] / seconds[name, options.rows // 10]
        print(f"    {name}: ten times the rows take {growth:.1f}× as long{'  SHORT' * (growth > 10 * MOST_GROWTH)}")
    return agreed


@contextlib.contextmanager
def cluster():
    """A worker process for each core, on loopback."""
    from distributed import Client, LocalCluster

    quiet = {"dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}, "silence_logs": 50}
    with LocalCluster(host="127.0.0.1", threads_per_worker=1, **quiet) as local, Client(local):
        yield


def persisted(rows, seed, family, chunk_rows=CHUNK):
    import dask
    import dask.array as da
    from distributed import wait

    tasks = [dask.delayed(chunk)(seed, number, chunk_rows, family) for number in range(max(1, rows // chunk_rows))]
    wait(data := da.concatenate([da.from_delayed(task, (chunk_rows, COLUMNS), float) for task in tasks]).persist())
    return data


def timed(model, data, repeats):
    """The median of several fits after one that compiles, and the model. Neither library's labels are computed."""
    times = []
    for _ in range(repeats + 1):
        start = time.perf_counter()
        model.fit(data)
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:]), model


def peer(options):
    """From the same centres for 20 steps, and with each library's own seeding."""
    import dask_ml.cluster

    import julei

    agreed, rows = True, options.rows // 5
    with cluster():
        for family, k, steps in (("overlapping", 8, 20), ("overlapping", 64, 20), ("blobs", 8, None)):
            data = persisted(rows, options.seed, family)
            given = {"init": chunk(options.seed, 0, k, family), "max_iter": steps, "tol": 0.0} if steps else {}
            (ours, our), (theirs, their) = (
                timed(library.KMeans(k, random_state=options.seed, **given), data, options.repeats)
                for library in (julei, dask_ml.cluster)
            )
            if steps:
                gap = relative(our.cluster_centers_ + 100, their.cluster_centers_ + 100)
            else:
                gap = excess(our.inertia_, -julei.KMeans(k).fit(their.cluster_centers_).score(data))
            agreed &= gap < 1e-6
            remarks = "  SHORT" * (theirs / ours < PEER_TARGET) + f"  DIFFERS by {gap:.2g}" * (gap >= 1e-6)
            name = f"{size(rows, COLUMNS)} {family}, k = {k}, {f'{steps} steps' if steps else 'default settings'}"
            print(f"    {name}: {ours:.2f} s against {theirs:.2f} s, {theirs / ours:.1f}×{remarks}", flush=True)
    return agreed


def traffic(options):
    """All bytes on the loopback interface, Dask's own included: the difference of a long fit and a short."""
    import psutil

    import julei

    def moved(model, data, steps):
        before = psutil.net_io_counters(pernic=True)
        model.set_params(max_iter=steps).fit(data)
        after = psutil.net_io_counters(pernic=True)
        name = next(name for name in after if name.startswith("lo"))
        return after[name].bytes_sent - before[name].bytes_sent, model.n_iter_

    with cluster():
        for chunk_rows in (25_000, 250_000):
            data = persisted(16 * chunk_rows, options.seed, "overlapping", chunk_rows)
            models = [julei.KMeans(k, init=chunk(options.seed, 0, k), tol=0.0) for k in (8, 64)]
            models += [julei.KPrototypes(8, init="first"), julei.GaussianMixture(8, tol=0.0, random_state=0)]
            for model in models:
                _, (few, short), (many, long) = (moved(model, data, steps) for steps in (1, 2, 22))
                name, k = type(model).__name__, getattr(model, "n_clusters", 8)
                each = (many - few) / (long - short) / 16
                print(f"    {name}, k = {k}, chunks of {size(chunk_rows, COLUMNS)}: {each:,.0f} bytes a chunk and step")
    return True


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.large", description=__doc__)
    parser.add_argument("filter", nargs="?", default="", help="a regular expression for streamed, peer and traffic")
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6), help="fresh by default")
    parser.add_argument("--rows", type=int, default=50_000_000, help="of the largest file; the peer gets a fifth")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):  # they would slow the peer's BLAS
        os.environ.pop(name, None)
    warnings.simplefilter("ignore")
    print(f"seed {options.seed}")
    agreed = True
    for section in (streamed, peer, traffic):
        if re.search(options.filter, section.__name__):
            print(f"{section.__name__}: {section.__doc__}", flush=True)
            agreed &= section(options)
    return 0 if agreed else 1


if __name__ == "__main__":
    sys.exit(main())
