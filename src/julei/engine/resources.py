"""The threads and the memory that a job may use."""

import contextlib
import functools
import sys
import threading
from collections.abc import Iterator
from typing import Any, NamedTuple

from julei.engine import memory, progress
from julei.engine.threads import threads

_CHANGING_BLAS = threading.Lock()  # its number of threads belongs to the whole process


class Resources(NamedTuple):
    """What the user allowed. None stands for the machine's or the container's own limit."""

    threads: int | None = None
    memory: int | None = None  # in bytes

    @contextlib.contextmanager
    def applied(self) -> Iterator[None]:
        """Keep the work inside the block within these limits, and show its progress."""
        with threads(self.threads), memory.limited(self.memory), serial_blas(), progress.shown():
            yield


@contextlib.contextmanager
def serial_blas() -> Iterator[None]:
    """Run BLAS on one thread inside the block, or inside the function that this decorates.

    Its own threads spin while they wait, which on a busy machine costs far more than they save, and its sums
    depend on how many there are. Only libraries that are loaded already can be limited.
    """
    with _CHANGING_BLAS:
        libraries = _loaded_blas(len(sys.modules))
        # A library that another job has limited is left for that job to restore.
        threaded = [library["filepath"] for library in libraries.info() if library["num_threads"] != 1]
        limit = libraries.select(filepath=threaded).limit(limits=1)
    with limit:
        yield


@functools.lru_cache(maxsize=1)
def _loaded_blas(_module_count: int) -> Any:
    """Search the process for BLAS libraries, which is needed again only after an import."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")
