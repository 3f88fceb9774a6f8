"""Standard streams that are full or closed, and files that cannot be written."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

needs_full_device = pytest.mark.skipif(not Path("/dev/full").exists(), reason="there is no device that is always full")


def command(*arguments, **streams):
    return subprocess.run([sys.executable, "-m", "julei", *map(str, arguments)], encoding="utf-8", **streams)


@needs_full_device
@pytest.mark.parametrize("arguments", [["--version"], ["cluster", "--help"], ["distance", "customers.csv", "--json"]])
def test_a_full_standard_output_gets_one_message(arguments, examples):
    with Path("/dev/full").open("w") as full:
        done = command(*arguments, stdout=full, stderr=subprocess.PIPE, cwd=examples)
    messages = [line for line in done.stderr.splitlines() if not line.endswith(("only once.", " s)"))]
    assert messages == ["julei: Cannot write to standard output: No space left on device."]
    assert done.returncode == 2


@needs_full_device
def test_a_full_standard_error_does_not_stop_the_job(run, examples):
    _, expected, notes = run("distance", examples / "ages.csv")
    assert notes
    with Path("/dev/full").open("w") as full:
        done = command("distance", examples / "ages.csv", stdout=subprocess.PIPE, stderr=full)
    assert done.stdout == expected
    assert done.returncode == 0


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX pipes")
def test_a_reader_that_has_gone_ends_the_run_quietly():
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing, "w") as pipe:
        done = command("--version", stdout=pipe, stderr=subprocess.PIPE)
    assert done.stderr == ""
    assert done.returncode == 141


@pytest.mark.parametrize(("out", "plot"), [("table.csv", "absent/figure.svg"), ("absent/table.csv", "figure.svg")])
def test_a_table_and_its_figure_are_written_together_or_not_at_all(out, plot, run, examples, tmp_path):
    status, _, message = run("outliers", examples / "ages.csv", "--out", out, "--plot", plot)
    assert status == 2
    assert message.startswith("julei: Cannot write absent")
    assert list(tmp_path.iterdir()) == []
