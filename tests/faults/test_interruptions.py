"""Ctrl-C and kills: during a fit, and at each stage of writing."""

import os
import signal

import numpy as np
import polars as pl
import pytest
from processes import running

pytestmark = pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals")

# Says when a function is first called. With `wait`, it then stands still, so that the signal lands there.
WATCHED = """
import pkgutil, signal, sys, julei.cli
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


@pytest.mark.parametrize(("by", "status"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
@pytest.mark.parametrize("replacing", [False, True])
def test_stopped_while_writing(by, status, replacing, run, examples, tmp_path):
    out = tmp_path / "out"
    command = "cluster", examples / "provinces.csv", "-m", "kmeans", "--out", out, "--force", "-k"
    before = replacing and run(*command, 2)[0] == 0 and contents(out)
    assert stopped(by, "polars:DataFrame", "write_csv", "wait", *command, 3) == status
    assert (out.exists() and contents(out)) == before
    assert by == signal.SIGKILL or not list(tmp_path.rglob(".julei-*"))
    assert (run(*command, 3)[0], len(contents(out))) == (0, 4)


def test_ctrl_c_between_two_files_leaves_one_runs_results(run, examples, tmp_path):
    command = "cluster", examples / "provinces.csv", "-m", "kmeans", "--force", "--out"
    assert (run(*command, "out", "-k", 2)[0], run(*command, "whole", "-k", 3)[0]) == (0, 0)
    assert stopped(signal.SIGINT, "pathlib:Path", "replace", "wait", *command, "out", "-k", 3) == 130
    assert contents(tmp_path / "out") == contents(tmp_path / "whole")
