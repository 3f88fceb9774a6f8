"""One pool of threads. The caller works too, so a nested or forked call can never wait on itself."""

import contextlib
import functools
import math
import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import ContextVar, copy_context
from threading import Semaphore
from typing import Any, TypeVar

from julei.engine import progress
from julei.errors import InputError

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

_limit: ContextVar[int | None] = ContextVar("threads", default=None)
# The threads that the outermost `parallel_map` leaves idle. Those nested in it share them, and so keep its limit.
_idle: ContextVar[Semaphore | None] = ContextVar("idle_threads", default=None)


@contextlib.contextmanager
def threads(count: int | None) -> Iterator[None]:
    """Use at most `count` threads inside the block. Results never depend on the count."""
    if count is not None and count < 1:
        raise InputError(f"The number of threads must be at least 1, not {count}.")
    token = _limit.set(count or _limit.get())
    try:
        yield
    finally:
        _limit.reset(token)


def thread_count() -> int:
    """Return the number of threads that was asked for, or else that of the cores which this process may use."""
    # joblib and batch schedulers say through OMP_NUM_THREADS how many cores are ours.
    asked = os.environ.get("OMP_NUM_THREADS", "")
    return _limit.get() or (int(asked) if asked.isdecimal() else 0) or _usable_cores()


def _usable_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, math.ceil(_container_cores(os.getpid()) or cores))


@functools.cache
def _container_cores(_process: int) -> float | None:
    import proclimits

    return proclimits.get_cpu_limit()


@functools.cache
def _pool(_process: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(max_workers=256, thread_name_prefix="julei")


def parallel_map(step: Callable[[Item], Outcome], items: Sequence[Item]) -> list[Outcome]:
    """Compute `[step(item) for item in items]` on threads. Ctrl-C takes effect between items."""
    if len(items) == 1:
        progress.pulse()
        return [step(items[0])]
    outcomes: list[Any] = [None] * len(items)
    waiting = deque(range(len(items)))

    def work() -> None:
        while True:
            try:
                index = waiting.popleft()
            except IndexError:
                return
            outcomes[index] = step(items[index])
            progress.pulse()

    count = thread_count()
    outer_idle = _idle.get()
    idle = outer_idle or Semaphore(count - 1)
    token = _idle.set(idle)
    try:
        helpers = _start_helpers(work, min(count, len(items)) - 1, idle)
        work()
    finally:
        waiting.clear()
        _idle.reset(token)
    if outer_idle is None:
        idle.release()  # this thread only waits from here on, so the items still running may use another
    for helper in helpers:
        if helper.cancel():
            idle.release()
        else:
            helper.result()
    return outcomes


def _start_helpers(work: Callable[[], None], most: int, idle: Semaphore) -> list[Future[None]]:
    """Start `work` on as many threads as are idle. Each inherits the caller's limits on threads and memory."""

    def help_out() -> None:
        try:
            work()
        finally:
            idle.release()

    helpers: list[Future[None]] = []
    while len(helpers) < most and idle.acquire(blocking=False):
        helpers.append(_pool(os.getpid()).submit(copy_context().run, help_out))
    return helpers
