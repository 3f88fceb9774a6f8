"""A first run on two cores: another process compiles the rest of the main job while this one compiles k-means.

The two share only the cache on disk, so whatever the other fails to do is merely compiled here later.
"""

import contextlib
import gc
import importlib
import os
import subprocess
import sys

import numpy as np

from julei.engine import cache
from julei.engine.threads import thread_count
from julei.methods.auto import models

_ROWS, _GRACE_SECONDS = np.random.default_rng(0).normal(size=(64, 3)), 10


def compile_ahead() -> None:
    """Only where JULEI_COMPILE_AHEAD is 1, as the command sets it: a library starts no process unasked."""
    if os.environ.get("JULEI_COMPILE_AHEAD") != "1" or not cache.is_cold("methods.kmeans") or thread_count() < 2:
        return
    quiet = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, "-P", "-m", __name__], **quiet) as other:  # type: ignore[call-overload]
        try:
            models.kmeans(_ROWS, 2, np.random.default_rng(0))
            with contextlib.suppress(subprocess.TimeoutExpired):
                other.wait(_GRACE_SECONDS)
        finally:
            other.kill()


def _compile_the_rest() -> None:
    from julei.methods.auto.graph import levels
    from julei.methods.mixture.model import Form
    from julei.search.duplicates import distinct_rows
    from julei.search.rivals import rivals
    from julei.spaces.pairwise import rectangle
    from julei.spaces.space import euclidean
    from julei.validity.links import link
    from julei.validity.silhouette import silhouettes
    from julei.validity.valleys import valley

    labels, (space,) = (_ROWS[:, 0] > 0).astype(np.int32), euclidean([_ROWS])
    distinct_rows(_ROWS)
    levels(_ROWS, link(_ROWS))
    valley(_ROWS, np.flatnonzero(labels), np.flatnonzero(1 - labels), 1.0)
    form = Form("full", np.empty(0, np.int64), np.zeros(3))
    models.blend(_ROWS, form, ("diag",), 2, labels, np.random.default_rng(0))
    silhouettes(space, labels)
    rectangle(space, space)
    rivals(space, space, labels, labels)
    importlib.import_module("matplotlib.font_manager")  # which lists the fonts, once


if __name__ == "__main__":
    gc.disable()
    _compile_the_rest()
    os._exit(0)  # the command is waiting
