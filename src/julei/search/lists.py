"""Each row's list of its nearest so far: in order while it is short, and otherwise a heap."""

import numpy as np

from julei.engine.arrays import Array
from julei.engine.jit import part
from julei.engine.memory import require
from julei.engine.simd import lowest_bit, minimum

_SORTED = 32  # the longest list that is kept in order


def require_lists(n: int, k: int) -> None:
    require(32 * n * k, f"The {k:,} neighbours of {n:,} rows", "Ask for fewer.")


def new_lists(n: int, k: int) -> tuple[Array, Array]:
    """Keys and places, for `take_in`."""
    return np.full((n, k), np.inf), np.zeros((n, k), np.int32)


def in_order(keys: Array, places: Array) -> tuple[Array, Array]:
    """The lists that `take_in` left, nearest first."""
    if keys.shape[1] <= _SORTED:
        return keys, places
    order = keys.argsort(axis=1)
    return np.take_along_axis(keys, order, 1), np.take_along_axis(places, order, 1)


@part()
def take_in(keys: Array, places: Array, found: Array, near: int, start: int) -> float:
    """Add the `near` ones of a leaf to a row's list, and return the largest key that could still enter it."""
    k = np.uint64(len(keys))
    worst = np.uint64(0) if k > _SORTED else k - np.uint64(1)
    while near:
        j, near = lowest_bit(near), near & (near - 1)
        key, at = found[j], worst
        if not key < keys[worst]:
            continue
        while True:
            if k > _SORTED:
                other = np.uint64(2) * at + np.uint64(1)
                other += np.uint64(other + np.uint64(1) < k and keys[other + np.uint64(1)] > keys[other])
            else:
                other = at - np.uint64(1)
            if other >= k or keys[other] <= key:
                break
            keys[at], places[at], at = keys[other], places[other], other
        keys[at], places[at] = key, start + j
    return float(minimum(keys[worst], 1e308)) if keys[worst] else -1.0
