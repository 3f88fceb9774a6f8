"""Refusing a job that cannot fit, before it starts."""

import contextlib
from pathlib import Path

from julei.errors import InputError

_ALWAYS_FITS = 1 << 27


def available() -> int:
    """Bytes that are free now, within a container's limit if there is one."""
    import psutil

    free = int(psutil.virtual_memory().available)
    with contextlib.suppress(OSError, ValueError):
        limit = int(Path("/sys/fs/cgroup/memory.max").read_text())
        free = min(free, limit - psutil.Process().memory_info().rss)
    return free


def require(size: int, what: str, instead: str) -> None:
    if size > _ALWAYS_FITS and size > (free := available()):
        raise InputError(
            f"{what} need {size / 2**30:,.1f} GiB of memory, and {free / 2**30:,.1f} GiB is free. {instead}"
        )
