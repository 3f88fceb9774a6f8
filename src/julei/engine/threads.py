"""One pool of threads. The caller works too, so a nested or forked call can never wait on itself."""

import contextlib
import functools
import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar
from typing import Any, TypeVar

from julei.engine import progress
from julei.errors import InputError

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

_limit: ContextVar[int | None] = ContextVar("threads", default=None)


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
    # joblib and batch schedulers say through OMP_NUM_THREADS how many cores are ours.
    asked = os.environ.get("OMP_NUM_THREADS", "")
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return _limit.get() or (int(asked) if asked.isdecimal() else 0) or cores


@functools.cache
def _pool(_process: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(max_workers=256, thread_name_prefix="julei")


def parallel_map(step: Callable[[Item], Outcome], items: Sequence[Item]) -> list[Outcome]:
    """`[step(item) for item in items]` on threads. Ctrl-C takes effect between items."""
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

    helpers = [_pool(os.getpid()).submit(work) for _ in range(min(thread_count(), len(items)) - 1)]
    try:
        work()
    finally:
        waiting.clear()
    for helper in helpers:
        if not helper.cancel():
            helper.result()
    return outcomes
