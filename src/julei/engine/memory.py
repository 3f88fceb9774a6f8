"""How much memory there is, and refusing a job that cannot fit before it starts."""

import contextlib
import re
import sys
from numbers import Integral
from pathlib import Path

from julei.errors import InputError

_ALWAYS_FITS = 1 << 27
_USUAL_SHARE = 0.75
_RESERVED = 3  # bytes of address space that a job on tables takes for each that it uses
_UNITS = {"": 1} | {
    f"{unit}{i}": base ** (power + 1) for power, unit in enumerate("kmgt") for i, base in (("", 1000), ("i", 1024))
}


def available() -> int:
    """Bytes that are free now, within a container's limit and the process's own."""
    import psutil

    free = int(psutil.virtual_memory().available)
    with contextlib.suppress(OSError, ValueError):
        limit = int(Path("/sys/fs/cgroup/memory.max").read_text())
        free = min(free, limit - psutil.Process().memory_info().rss)
    return max(min(free, _addresses()), 0)


def _addresses() -> int:
    """Bytes that `ulimit -v` and `-d` leave. They count what allocators reserve, whether or not it is used."""
    import psutil

    left = sys.maxsize
    if sys.platform == "linux":
        process = psutil.Process()
        used = process.memory_info()
        for resource, taken in ((psutil.RLIMIT_AS, used.vms), (psutil.RLIMIT_DATA, used.data)):
            if (limit := process.rlimit(resource)[0]) != psutil.RLIM_INFINITY:
                left = min(left, limit - taken)
    return max(left, 0)


def require_addresses(size: int, what: str) -> None:
    """For work in Polars, which ends the process when it is refused memory."""
    if _RESERVED * size > (left := _addresses()):
        raise InputError(
            f"{what} needs about {_RESERVED * size / 2**30:,.1f} GiB of address space, and ulimit leaves "
            f"{left / 2**30:,.1f} GiB. Raise ulimit -v and -d, and bound the job with --memory instead."
        )


def bytes_asked(memory: object) -> int | None:
    """From a number of bytes, or text such as 512MiB or 1.5GB."""
    if memory is None:
        return None
    if isinstance(memory, Integral) and int(memory) > 0:
        return int(memory)
    found = re.fullmatch(r"(\d{1,18}(?:\.\d+)?) ?([kmgt]i?|(?=b))b?", str(memory).strip().casefold())
    if not found or float(found[1]) * _UNITS[found[2]] < 1:
        raise InputError(f"--memory takes a size with its unit, such as 512MiB or 4GiB, not {memory!r}.")
    return int(float(found[1]) * _UNITS[found[2]])


def budget(memory: int | None) -> int:
    """What a job may use: what was asked for, or else a share of what is free."""
    return memory or min(int(_USUAL_SHARE * available()), _addresses() // _RESERVED)


def fits(size: float, memory: int | None) -> bool:
    return (memory is None and size <= _ALWAYS_FITS) or size <= budget(memory)


def require(size: int, what: str, instead: str) -> None:
    if size > _ALWAYS_FITS and size > (free := available()):
        raise InputError(
            f"{what} need {size / 2**30:,.1f} GiB of memory, and {free / 2**30:,.1f} GiB is free. {instead}"
        )
