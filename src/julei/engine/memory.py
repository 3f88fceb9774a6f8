"""How much memory a job may use, and refusing one that cannot fit before it starts.

Only `budget` and `fits` may steer a job, since they depend on fixed limits alone. What is free at the moment
may slow a job down or refuse it, but never changes its answer.
"""

import contextlib
import re
import sys
from collections.abc import Iterator
from contextvars import ContextVar
from numbers import Integral

from julei.errors import InputError

PROGRAM_BYTES = 300 << 20  # Python, the libraries and the kernels, before any row is read
_LEAST_WORKING_BYTES = 200 << 20  # granted under any limit, so that a summary of the rows can be fitted
_ALWAYS_FITS = 128 << 20  # so small a job need not wait for the system to be asked
_DEFAULT_SHARE = 0.5  # of the total, which leaves room for the other programs on a desktop
_RESERVED = 3  # bytes of address space that a job on tables takes for each that it uses
_UNITS = {"": 1} | {
    f"{unit}{i}": base ** (power + 1) for power, unit in enumerate("kmgt") for i, base in (("", 1000), ("i", 1024))
}

_limit: ContextVar[int | None] = ContextVar("memory", default=None)


@contextlib.contextmanager
def limited(size: int | None) -> Iterator[None]:
    """Make `require` refuse, inside the block, whatever would take the job past `size` bytes."""
    token = _limit.set(size or _limit.get())
    try:
        yield
    finally:
        _limit.reset(token)


def bytes_asked(memory: object) -> int | None:
    """Read --memory: a number of bytes, or text such as 512MiB or 1.5GB."""
    if memory is None:
        return None
    if isinstance(memory, Integral) and int(memory) > 0:
        return int(memory)
    found = re.fullmatch(r"(\d{1,18}(?:\.\d+)?) ?([kmgt]i?|(?=b))b?", str(memory).strip().casefold())
    if not found or float(found[1]) * _UNITS[found[2]] < 1:
        raise InputError(f"--memory takes a size with its unit, such as 512MiB or 4GiB, not {memory!r}.")
    return int(float(found[1]) * _UNITS[found[2]])


def total() -> int:
    """Return the bytes of the machine, or of the container where that has fewer."""
    import proclimits
    import psutil

    machine = int(psutil.virtual_memory().total)
    container = proclimits.get_memory_budget()
    return min(machine, container.limit) if container else machine


def available() -> int:
    """Return the bytes that are free now, within a container's limit and the process's own."""
    import proclimits
    import psutil

    free = min(int(psutil.virtual_memory().available), _free_addresses())
    container = proclimits.get_memory_budget()
    return min(free, container.available) if container else free


def budget(memory: int | None) -> int:
    """Return the bytes that a job plans for: those asked for, or else a share of the total."""
    if memory:
        return memory
    limits = [total(), *(addresses // _RESERVED for addresses, _ in _address_limits())]
    return int(_DEFAULT_SHARE * min(limits))


def fits(size: float, memory: int | None) -> bool:
    """Say whether data of this size fit in the budget, beside the program."""
    if memory is None and size <= _ALWAYS_FITS:
        return True
    limit = budget(memory)
    return size <= min(limit, _working_bytes(limit))


def require(size: int, what: str, instead: str) -> None:
    """Refuse an allocation that exceeds the job's limit or the free memory. `what` is a plural subject."""
    if size <= _ALWAYS_FITS:
        return
    need = f"{what} need {in_gib(size)} of memory"
    if (limit := _limit.get()) and size > _working_bytes(limit):
        raise InputError(f"{need}, and --memory leaves {in_gib(_working_bytes(limit))}. {instead}")
    if size > (free := available()):
        raise InputError(f"{need}, and {in_gib(free)} is free. {instead}")


def require_addresses(size: int, what: str) -> None:
    """Refuse work in Polars that `ulimit` rules out, since Polars ends the process when it is denied memory."""
    if size > _ALWAYS_FITS and _RESERVED * size > (left := _free_addresses()):
        raise InputError(
            f"{what} needs about {in_gib(_RESERVED * size)} of address space, and ulimit leaves {in_gib(left)}. "
            "Raise ulimit -v and -d, and bound the job with --memory instead."
        )


def in_gib(size: float) -> str:
    return f"{size / 2**30:,.1f} GiB"


def _working_bytes(limit: int) -> int:
    return max(limit - PROGRAM_BYTES, _LEAST_WORKING_BYTES)


def _free_addresses() -> int:
    return min((max(limit - taken, 0) for limit, taken in _address_limits()), default=sys.maxsize)


def _address_limits() -> list[tuple[int, int]]:
    """List the limits set by `ulimit -v` and `-d`, each with what is taken. They count reserved addresses too."""
    import psutil

    limits = []
    if sys.platform == "linux":
        process = psutil.Process()
        used = process.memory_info()
        for resource, taken in ((psutil.RLIMIT_AS, used.vms), (psutil.RLIMIT_DATA, used.data)):
            if (limit := process.rlimit(resource)[0]) != psutil.RLIM_INFINITY:
                limits.append((limit, taken))
    return limits
