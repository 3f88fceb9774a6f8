"""Importing Matplotlib in a process that a notebook started."""

import contextlib
import os
import sys


def load_matplotlib() -> None:
    """Import Matplotlib, even if MPLBACKEND names a backend that is not installed. Call it before drawing.

    A notebook passes its own backend on to every program that it starts. Files are drawn without any.
    """
    if "matplotlib" in sys.modules or not (backend := os.environ.pop("MPLBACKEND", None)):
        return
    try:
        import matplotlib
    finally:
        os.environ["MPLBACKEND"] = backend
    with contextlib.suppress(ValueError):
        matplotlib.rcParams["backend"] = backend
