"""Each fault gets one message that names its cause, and leaves earlier results whole."""

import contextlib
import logging
import os
import shutil
import tempfile
import time
from pathlib import Path

import dask
import numpy as np
import polars as pl
import pytest
from distributed import LocalCluster

import julei
from julei.engine import joining, workers

pytestmark = pytest.mark.usefixtures("small_parts")
JOB = ("-m", "kmeans", "-k", 3, "--init", "first", "--max-iter", 6)
needs_full_device = pytest.mark.skipif(not Path("/dev/full").exists(), reason="there is no device that is always full")


@pytest.fixture(scope="module")
def rows():
    return pl.DataFrame(np.random.default_rng(0).normal(size=(12_000, 3)), ["a", "b", "c"])


@pytest.fixture(scope="module")
def earlier(rows, tmp_path_factory):
    return julei.cluster(rows[:100], "kmeans", 2).write(tmp_path_factory.mktemp("earlier") / "out")


@pytest.fixture
def folder(rows, tmp_path):
    (folder := tmp_path / "parts").mkdir()
    for number, part in enumerate(rows.iter_slices(3000)):
        part.write_parquet(folder / f"{number}.parquet")
    return folder


@pytest.fixture
def refused(run, earlier, folder, tmp_path):
    """Run over earlier results, see that it fails and leaves them as they were, and return the message."""
    shutil.copytree(earlier, tmp_path / "out")

    def contents():
        return {
            path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*") if folder not in path.parents
        }

    def attempt(*options):
        before = contents()
        status, out, err = run("cluster", folder, *JOB, "-o", "out", "--force", *options)
        assert (status, out, contents()) == (2, "", before)
        assert err.count("\n") == 1
        return err

    return attempt


@pytest.fixture(params=["disk", "workers"])
def anywhere(request):
    return (
        ("--memory", "1kB")
        if request.param == "disk"
        else ("--scheduler", request.getfixturevalue("cluster").scheduler_address)
    )


@pytest.mark.parametrize(("step", "n"), [("probed", 2), ("on_block", 3), ("write", 1)])
def test_a_killed_worker_changes_nothing(step, n, folder, run, cluster, during_step, kill_a_worker, tmp_path):
    assert run("cluster", folder, *JOB, "--memory", "1kB", "-o", "calm")[0] == 0
    happened = during_step(step, n, kill_a_worker)
    assert run("cluster", folder, *JOB, "--scheduler", cluster.scheduler_address, "-o", "shaken")[0] == 0
    assert happened()
    assert pl.read_csv(tmp_path / "shaken/clusters.parts/*").equals(pl.read_csv(tmp_path / "calm/clusters.csv"))


def test_a_scheduler_that_stops(idle_cluster, refused, during_step, monkeypatch):
    monkeypatch.setattr(joining, "ANSWER_SECONDS", 1.0)
    address = idle_cluster.scheduler_address
    during_step("contents", 1, idle_cluster.close)
    assert f"scheduler at {address} has stopped" in refused("--scheduler", address)
    assert f"Cannot reach a Dask scheduler at {address}" in refused("--scheduler", address)


def test_a_scheduler_without_workers(idle_cluster, refused, monkeypatch):
    monkeypatch.setattr(workers, "IDLE_SECONDS", 0.1)
    assert "has no workers" in refused("--scheduler", idle_cluster.scheduler_address)


def test_workers_that_pause_for_lack_of_memory(refused, monkeypatch):
    """Each idles above the share of its memory at which Dask pauses it, and below that at which Dask kills it."""
    monkeypatch.setattr(workers, "IDLE_SECONDS", 0.1)
    quiet = {"dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with (
        dask.config.set({"distributed.worker.memory.pause": 0.001}),
        LocalCluster(host="127.0.0.1", n_workers=1, silence_logs=logging.CRITICAL, **quiet) as cluster,
    ):
        while cluster.scheduler.running:
            time.sleep(0.05)
        assert "paused for lack of memory" in refused("--scheduler", cluster.scheduler_address)


def test_a_local_cluster_has_no_more_workers_than_its_memory_holds(folder, monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    expected = julei.cluster(folder, "kmeans", 3, memory="1kB").sizes
    with contextlib.closing(julei.cluster(folder, "kmeans", 3, scheduler="local", threads=4, memory="1GiB")) as result:
        client = result._labelled.records.client
        (worker,) = client.scheduler_info()["workers"].values()
        assert joining.WORKER_BYTES <= worker["memory_limit"] < 2**30
        assert list(client.run(pl.thread_pool_size).values()) == [1]
        assert result.sizes == expected
    assert "OMP_NUM_THREADS" not in os.environ


def test_workers_with_another_version(cluster, refused, monkeypatch):
    theirs = julei.__version__
    monkeypatch.setattr(julei, "__version__", "99")
    assert f"need julei 99, and one has {theirs}" in refused("--scheduler", cluster.scheduler_address)


@pytest.mark.parametrize("where", ["footer", "pages", "all"])
def test_a_damaged_part(where, folder, refused, anywhere):
    data = (folder / "2.parquet").read_bytes()
    damaged = {"footer": data[:-100], "pages": data[:5] + bytes(30_000) + data[30_005:], "all": bytes(len(data))}
    (folder / "2.parquet").write_bytes(damaged[where])
    assert ("2.parquet is not a table" if where == "all" else "2.parquet is a damaged") in refused(*anywhere)


def test_a_text_part_cut_short(rows, folder, refused, anywhere):
    for path in folder.iterdir():
        path.write_text(rows[:2000].write_csv()[: -30 if path.stem == "1" else None])
    assert "Line 2001 of 1.parquet has 2 fields" in refused(*anywhere)


def test_parts_with_different_columns(rows, folder, refused, anywhere):
    rows.rename({"c": "d"}).write_parquet(folder / "3.parquet")
    assert "3.parquet has other columns than 0.parquet: it lacks 'c' and adds 'd'" in refused(*anywhere)


@pytest.mark.parametrize("format", ["csv", "parquet"])
def test_a_part_that_changes(format, rows, folder, tmp_path):
    result = julei.cluster(folder, "kmeans", 2, memory="1kB")
    rows[:10].write_parquet(folder / "3.parquet")
    with pytest.raises(julei.InputError, match=r"3\.parquet has changed"):
        result.write(tmp_path / "out", format=format)
    assert not (tmp_path / "out").exists()


@needs_full_device
def test_a_full_disk_for_temporary_files(refused, monkeypatch):
    monkeypatch.setattr(tempfile, "TemporaryFile", lambda buffering: Path("/dev/full").open("wb", buffering))  # noqa: SIM115
    assert "No space left on device. Free some space, or set TMPDIR" in refused("--memory", "1kB")


@needs_full_device
@pytest.mark.parametrize("format", ["csv", "parquet"])
def test_a_full_disk_for_results(format, refused, anywhere, monkeypatch):
    mkdir = Path.mkdir

    def filled(folder, *arguments, **options):
        mkdir(folder, *arguments, **options)
        if ".julei-" in str(folder):
            for name in (f"clusters.{format}", f"part-{3000:013}.{format}"):
                os.symlink("/dev/full", folder / name)  # noqa: PTH211

    monkeypatch.setattr(Path, "mkdir", filled)
    assert "Cannot write out: No space left on device" in refused(*anywhere, "--format", format)


def test_results_are_replaced_in_either_form(folder, run, cluster, tmp_path):
    shared = ("--scheduler", cluster.scheduler_address)
    for options, table in [(shared, "clusters.parts"), (shared, "clusters.parts"), ((), "clusters.csv")]:
        assert run("cluster", folder, *JOB, "-o", "out", "--force", *options)[0] == 0
        assert [path.name for path in (tmp_path / "out").glob("clusters*")] == [table]
        if options:
            assert "which is being read" in run("cluster", "out/clusters.parts/*", "-o", "out", "--force")[2]


@pytest.mark.parametrize(("path", "message"), [("empty", "no files in empty"), ("parts/*.csv", "No file matches")])
def test_nothing_to_read(path, message, folder, run, tmp_path):
    (tmp_path / "empty").mkdir()
    status, _, err = run("cluster", path)
    assert (status, message in err) == (2, True)
