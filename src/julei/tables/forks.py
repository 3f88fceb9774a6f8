"""Polars' threads do not survive a fork, and a child that needs them waits for ever."""

import functools
import os

from julei.errors import InputError


@functools.cache
def _first_process() -> int:
    return os.getpid()


def check_process() -> None:
    """Call before handling a table."""
    if _first_process() != os.getpid():
        raise InputError(
            "This process was forked after its parent had read a table, and Polars would hang in it; "
            "start it with multiprocessing.get_context('spawn'), or use an estimator on an array."
        )
