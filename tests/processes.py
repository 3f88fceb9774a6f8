"""Python in a process of its own, for faults that would stop or hang the one that runs the tests."""

import contextlib
import os
import subprocess
import sys


def python(code, *arguments, **environment):
    command = [sys.executable, "-c", code, *map(str, arguments)]
    return subprocess.Popen(command, env=os.environ | environment, stdout=-1, stderr=-1, text=True, encoding="utf-8")


@contextlib.contextmanager
def running(code, *arguments, **environment):
    """The process does not outlive the block."""
    with python(code, *arguments, **environment) as process:
        try:
            yield process
        finally:
            process.kill()


def lines_of(code, *arguments):
    """What it prints, given that it ends well."""
    with running(code, *arguments) as process:
        out, err = process.communicate(timeout=240)
    assert process.returncode == 0, err
    return out.splitlines()
