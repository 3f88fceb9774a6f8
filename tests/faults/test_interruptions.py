"""Ctrl-C and kills: during a fit, and at each stage of writing."""

import os
import signal
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from processes import lines_of, running

pytestmark = pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals")

# Says when a function is first called. With `wait`, it then stands still, so that the signal lands there.
WATCHED = """
import pkgutil, signal, sys, julei.cli
signal.signal(signal.SIGINT, signal.default_int_handler)  # a test run in the background hands these on as ignored
signal.signal(signal.SIGHUP, signal.SIG_DFL)
owner, name, wait = pkgutil.resolve_name(sys.argv.pop(1)), sys.argv.pop(1), sys.argv.pop(1) == "wait"
original = getattr(owner, name)
def watched(*arguments, **keywords):
    setattr(owner, name, original)
    outcome = original(*arguments, **keywords) if wait else None
    print(flush=True)
    while wait: signal.pause()
    return original(*arguments, **keywords)
setattr(owner, name, watched)
julei.cli.main()"""


def stopped(by, *arguments):
    with running(WATCHED, *arguments) as job:
        assert job.stdout.readline() == "\n", job.stderr.read()
        job.send_signal(by)
        out, err = job.communicate(timeout=120)
    assert (out, [line for line in err.splitlines() if line and not line.startswith("julei: ")]) == ("", [])
    return job.returncode


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


@pytest.mark.parametrize(
    "options",
    [
        ["-m", "kmeans", "-k", 200, "--init", "random", "--n-init", 10**6],
        ["-m", "pam", "-k", 200],
        ["-m", "hdbscan", "--metric", "minkowski", "--p", 2.5],
    ],
    ids=lambda options: options[1],
)
def test_ctrl_c_during_a_long_fit(options, tmp_path):
    pl.DataFrame(np.random.default_rng(0).random((40_000, 12))).write_parquet(tmp_path / "rows")
    command = "cluster", tmp_path / "rows", "--out", tmp_path / "out", *options
    assert stopped(signal.SIGINT, "julei.analysis.fit", "_named", "go on", *command) == 130
    assert [path.name for path in tmp_path.iterdir()] == ["rows"]


@pytest.mark.parametrize(
    ("by", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 143), (signal.SIGHUP, 129), (signal.SIGKILL, -9)]
)
@pytest.mark.parametrize("replacing", [False, True])
def test_stopped_while_writing(by, status, replacing, run, examples, tmp_path):
    out = tmp_path / "out"
    command = "cluster", examples / "provinces.csv", "-m", "kmeans", "--out", out, "--force", "-k"
    before = replacing and run(*command, 2)[0] == 0 and contents(out)
    assert stopped(by, "polars:DataFrame", "write_csv", "wait", *command, 3) == status
    assert (out.exists() and contents(out)) == before
    assert by == signal.SIGKILL or not list(tmp_path.rglob(".julei-*"))
    assert (run(*command, 3)[0], len(contents(out))) == (0, 4)


def test_a_hang_up_is_ignored_under_nohup(examples, tmp_path):
    code = """
import os, signal, julei.cli, polars
signal.signal(signal.SIGHUP, signal.SIG_IGN)
write = polars.DataFrame.write_csv
def hung_up(*arguments, **keywords):
    os.kill(os.getpid(), signal.SIGHUP)
    return write(*arguments, **keywords)
polars.DataFrame.write_csv = hung_up
julei.cli.main()"""
    lines_of(code, "cluster", examples / "ages.csv", "-m", "kmeans", "-k", 2, "--out", tmp_path / "out")
    assert len(contents(tmp_path / "out")) == 4


@pytest.mark.parametrize("step", ["rename", "replace"])
@pytest.mark.parametrize("by", [signal.SIGINT, signal.SIGKILL])
def test_stopped_between_two_files_leaves_one_runs_results(by, step, run, examples, tmp_path):
    command = "cluster", examples / "provinces.csv", "-m", "kmeans", "--force", "--out"
    assert (run(*command, "out", "-k", 2)[0], run(*command, "whole", "-k", 3)[0]) == (0, 0)
    old, new = contents(tmp_path / "out"), contents(tmp_path / "whole")
    assert stopped(by, "pathlib:Path", step, "wait", *command, "out", "-k", 3) in (130, -9)
    left = contents(tmp_path / "out")
    if by == signal.SIGINT:
        assert left == new
    else:
        assert left and "summary.json" not in left
        assert left.items() <= (old if step == "rename" else new).items()


@pytest.mark.parametrize("step", ["rename", "replace"])
def test_a_file_that_cannot_be_replaced_leaves_the_earlier_results(step, run, examples, tmp_path, monkeypatch):
    command = "cluster", examples / "provinces.csv", "-m", "kmeans", "--force", "--out", "out", "-k"
    before, original = run(*command, 2)[0] == 0 and contents(tmp_path / "out"), getattr(Path, step)

    def locked(path, target):
        if path.name == "report.html":
            raise PermissionError(13, "In use")
        return original(path, target)

    monkeypatch.setattr(Path, step, locked)
    assert run(*command, 3)[::2] == (2, "julei: Cannot write out: In use.\n")
    assert contents(tmp_path / "out") == before


def test_drafts_that_a_kill_left_long_ago_are_removed(run, examples, tmp_path):
    folders = [tmp_path / name for name in (".julei-0123456789ab", ".julei-mine", ".julei-ba9876543210")]
    for folder in folders:
        folder.mkdir()
    for folder in folders[:2]:
        os.utime(folder, (0, 0))
    assert run("cluster", examples / "provinces.csv", "-m", "kmeans", "-k", 2)[0] == 0
    assert [folder.exists() for folder in folders] == [False, True, True]
