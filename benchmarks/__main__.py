"""Run julei and each peer in turn, check that the answers agree, and print median ratios and peak RSS."""

import argparse
import importlib
import json
import multiprocessing
import os
import re
import resource
import secrets
import statistics
import sys
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

SUITES = ("kmeans", "partitions", "distances", "trees", "shapes", "outliers", "command", "interfaces")
_LONG_SECONDS, _LEAST_SECONDS = 4, 0.3


def cases(seed, wide):
    if wide:
        return {case.name: case for case in importlib.import_module("benchmarks.wide").cases(seed, wide)}
    return {case.name: case for suite in SUITES for case in importlib.import_module(f"benchmarks.{suite}").CASES}


def measure(name, contender, seed, wide, repeats):
    """In a process of its own, so that peak memory is its own and no other library's threads spin."""
    warnings.simplefilter("ignore")
    case = cases(seed, wide)[name]
    try:
        call = case.contenders[contender](case.make(np.random.default_rng(seed)))
    except (ImportError, FileNotFoundError):
        return None
    times = []
    while not times or (times[0] < _LONG_SECONDS and len(times) <= repeats) or sum(times[1:] or times) < _LEAST_SECONDS:
        answer = None
        start = time.perf_counter()
        answer = call()
        times.append(time.perf_counter() - start)
        if contender == "julei" and len(times) == 1:
            times[0] = 0.0  # it may have compiled, so always run again
    peak = max(resource.getrusage(who).ru_maxrss for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return (
        statistics.median(times[1:] or times),
        peak / (2**20 if sys.platform == "darwin" else 2**10),
        answer() if callable(answer) else answer,
    )


def report(case, results, saved):
    seconds, memory, answer = results.pop("julei")
    peers = {name: result for name, result in results.items() if result}
    ratio = min((result[0] for result in peers.values()), default=np.nan) / seconds
    verdict = f"{ratio:.3g}× (target {case.target:g}×){'' if ratio >= case.target else '  SHORT'}"
    print(f"{case.name}: {verdict if peers else 'no peer'}")
    print(f"    {'julei':14}{seconds:10.4g} s{memory:7.0f} MB")
    if saved and peers:
        record = {
            "case": case.name,
            "seconds": seconds,
            "ratio": ratio,
            "peer": min(peers, key=lambda name: peers[name][0]),
        }
        with saved.open("a", encoding="utf-8") as file:
            print(json.dumps(record), file=file)
    agreed = True
    for name, (their_seconds, their_memory, theirs) in peers.items():
        gap = case.gap(answer, theirs) if case.gap and theirs is not None else 0.0
        agreed &= gap <= case.tolerance
        remark = "" if gap <= case.tolerance else f"  DIFFERS by {gap:.2g}"
        print(
            f"    {name:14}{their_seconds:10.4g} s{their_memory:7.0f} MB{their_seconds / seconds:7.1f}×{remark}",
            flush=True,
        )
    if absent := results.keys() - peers.keys():
        print(f"    not installed: {', '.join(sorted(absent))}")
    return agreed


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("filter", nargs="?", default="", help="a regular expression for the names of cases")
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6), help="fresh by default")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--threads", type=int, help="for every library; all cores by default")
    parser.add_argument("--wide", type=int, metavar="N", help="instead of the fixed cases, N drawn for each method")
    parser.add_argument("--save", type=Path, help="add the ratios to this file, for benchmarks.chart")
    parser.add_argument("--list", action="store_true")
    options = parser.parse_args()
    for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):  # they would slow the peers' BLAS
        os.environ.pop(name, None)
    if options.threads:
        os.environ |= dict.fromkeys(
            ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "POLARS_MAX_THREADS"], str(options.threads)
        )
    chosen = [case for name, case in cases(options.seed, options.wide).items() if re.search(options.filter, name)]
    if options.list:
        print("\n".join(case.name for case in chosen))
        return 0
    if options.wide:  # which spares each process their import, but counts in its memory
        multiprocessing.set_forkserver_preload(["numba", "sklearn.cluster", "sklearn.mixture", "sklearn.neighbors"])
    print(f"seed {options.seed}")
    agreed = True
    for case in chosen:
        results = {}
        for contender in case.contenders:
            with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as pool:
                task = importlib.import_module("benchmarks.__main__").measure
                job = pool.submit(task, case.name, contender, options.seed, options.wide, options.repeats)
                if contender != "julei" and isinstance(job.exception(), ValueError):
                    print(f"{contender} refuses {case.name}: {job.exception()}")
                else:
                    results[contender] = job.result()
        agreed &= report(case, results, options.save)
    return 0 if agreed else 1


if __name__ == "__main__":
    sys.exit(main())
