"""Limits on threads and memory: those asked for, and a container's."""

import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import proclimits
import pytest
from processes import lines_of
from threadpoolctl import threadpool_info, threadpool_limits

import julei
from julei import InputError
from julei.api import models
from julei.engine import memory, threads
from julei.engine.resources import Resources, serial_blas
from julei.engine.threads import parallel_map, thread_count

GIB = 2**30


def blas_threads():
    return {library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"}


@pytest.fixture
def threaded_blas():
    with threadpool_limits(2, "blas"):
        if blas_threads() != {2}:
            pytest.skip("needs a BLAS whose threads can be set")
        yield


@pytest.mark.parametrize("count", [1, 2, 3])
def test_nested_maps_share_the_threads(count):
    running = set()
    counts = []

    def innermost(_):
        running.add(threading.get_ident())
        counts.append(len(running))
        time.sleep(0.002)  # lets the other threads in
        running.remove(threading.get_ident())

    with Resources(count).applied():
        parallel_map(lambda _: parallel_map(innermost, range(8)), range(5))
    assert len(counts) == 40
    assert max(counts) <= count


def test_a_nested_map_gets_the_threads_that_the_outer_one_leaves_idle():
    all_running = threading.Barrier(3, timeout=60)

    def outer(index):
        return parallel_map(lambda _: all_running.wait(), range(3)) if index == 0 else []

    with Resources(4).applied():
        arrivals, _ = parallel_map(outer, range(2))
    assert sorted(arrivals) == [0, 1, 2]


def test_helper_threads_keep_the_limit_on_memory():
    both_running = threading.Barrier(2, timeout=60)

    def step(_):
        both_running.wait()
        with pytest.raises(InputError, match=r"--memory leaves 0\.7 GiB"):
            memory.require(GIB, "These", "")
        return thread_count()

    with Resources(2, GIB).applied():
        assert parallel_map(step, range(2)) == [2, 2]


@pytest.mark.parametrize(("quota", "expected"), [(None, 16), (0.5, 1), (2.5, 3), (64.0, 16)])
def test_a_cpu_quota_bounds_the_threads(quota, expected, monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(16), raising=False)
    monkeypatch.setattr(proclimits, "get_cpu_limit", lambda: quota)
    monkeypatch.setattr(threads, "_container_cores", threads._container_cores.__wrapped__)
    assert thread_count() == expected


def test_a_containers_limit_sets_the_budget_and_its_use_sets_what_is_free(monkeypatch):
    monkeypatch.setattr(proclimits, "get_memory_budget", lambda: SimpleNamespace(limit=GIB, available=GIB // 8))
    assert memory.budget(None) == GIB // 2
    assert memory.available() == GIB // 8


def test_a_job_runs_blas_on_one_thread_and_restores_it(threaded_blas, monkeypatch):
    seen = []
    eigh = np.linalg.eigh

    def watched(matrix):
        seen.append(blas_threads())
        return eigh(matrix)

    monkeypatch.setattr(np.linalg, "eigh", watched)
    julei.cluster(np.random.default_rng(0).random((50, 4)), "kmeans", 2, reduce="pca:2", threads=2)
    assert set().union(*seen) == {1}
    assert blas_threads() == {2}


def test_jobs_that_overlap_leave_blas_as_it_was(threaded_blas):
    later = serial_blas()
    with ThreadPoolExecutor(1) as other_thread:
        with serial_blas():
            other_thread.submit(later.__enter__).result()
        other_thread.submit(later.__exit__, None, None, None).result()
    assert blas_threads() == {2}


def test_a_blas_that_a_later_job_loads_is_limited_too():
    code = """
import numpy, threadpoolctl, julei, julei.api.main as main
rows = numpy.random.default_rng(0).random((50, 2))
julei.cluster(rows, "kmeans", 2)
analyse = main.analyse
def watched(*arguments):
    analysis = analyse(*arguments)
    print(all(library["num_threads"] == 1 for library in threadpoolctl.threadpool_info()))
    return analysis
main.analyse = watched
julei.cluster(rows, "spectral", 2)"""
    assert lines_of(code) == ["True"]


@pytest.mark.parametrize(("options", "variable"), [(["--threads", "1"], "8"), ([], "1")])
def test_the_command_limits_polars_and_blas(options, variable, examples, tmp_path, monkeypatch):
    code = """
import atexit, julei.cli
@atexit.register
def report():
    import polars, scipy.linalg, threadpoolctl
    print(max(polars.thread_pool_size(), *(library["num_threads"] for library in threadpoolctl.threadpool_info())))
julei.cli.main()"""
    monkeypatch.setenv("OMP_NUM_THREADS", variable)
    monkeypatch.delenv("POLARS_MAX_THREADS", raising=False)
    job = "cluster", examples / "ages.csv", "-m", "kmeans", "-k", 2, "--out", tmp_path / "out"
    assert lines_of(code, *job, *options)[-1] == "1"


def test_an_assignment_is_written_with_the_threads_that_it_was_given(examples, tmp_path, monkeypatch):
    seen = []
    assignment = julei.cluster(examples / "ages.csv", "kmeans", 2).assign(examples / "ages.csv", threads=7)
    monkeypatch.setattr(models, "write_parts", lambda *_: seen.append(thread_count()))
    assignment.write(tmp_path / "out")
    assert seen == [7]
