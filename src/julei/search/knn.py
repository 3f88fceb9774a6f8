"""Each row's k nearest rows, itself among them."""

from collections.abc import Callable

import numpy as np

from julei.engine.arrays import Array
from julei.engine.jit import kernel, part
from julei.engine.memory import require
from julei.engine.simd import least, load, lowest_bit, minimum
from julei.search.index import Index
from julei.search.kdtree import LEAF, LEAF_VECTORS
from julei.search.leaves import NO_GROUP, Searched, Walk, begin, measure, new_walk, next_leaf, rows_of, within

_CELLS_AT_ONCE = 1 << 20
_SORTED = 32  # the longest list that is kept in order, rather than as a heap


def nearest_neighbours(index: Index, k: int) -> tuple[Array, Array]:
    """Distances and rows, of the shape (n, k), nearest first. Among equals, any may be taken."""
    require_lists(index.n, k)
    distances, rows = np.empty((index.n, k)), np.empty((index.n, k), np.int32)

    def keep(own: slice, keys: Array, places: Array) -> None:
        distances[index.order[own]], rows[index.order[own]] = index.distances(keys), index.order[places]

    _search(index, k, keep)
    return distances, rows


def core_keys(index: Index, mass: float, weights: Array | None) -> Array:
    """By place: the least key within which a row has that much weight, its own included; infinity if none does."""
    k = int(mass) if weights is None else int(np.sort(weights).cumsum().searchsorted(mass * (1 - 1e-12))) + 1
    placed, result = None if weights is None else index.placed(weights), np.full(index.n, np.inf)

    def keep(own: slice, keys: Array, places: Array) -> None:
        short = 0 if placed is None else (placed[places].cumsum(axis=1) < mass * (1 - 1e-12)).sum(axis=1)
        result[own] = keys[:, -1] if placed is None else keys[np.arange(len(keys)), np.minimum(short, k - 1)]

    if k <= index.n:
        _search(index, k, keep)
    return result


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


def _search(index: Index, k: int, keep: Callable[[slice, Array, Array], None]) -> None:
    def run(first: int, last: int) -> None:
        step = max(1, _CELLS_AT_ONCE // (LEAF * k))
        for start in range(first, last, step):
            own = slice(start * LEAF, min(min(start + step, last) * LEAF, index.n))
            keys, places = new_lists(own.stop - own.start, k)
            _nearest(index.searched, start, new_walk(), keys, places)
            keep(own, *in_order(keys, places))

    index.over_leaves(run)


@kernel
def _nearest(searched: Searched, first: int, walk: Walk, keys: Array, places: Array) -> None:
    for base in range(0, len(keys), LEAF):
        home, radius = first + base // LEAF, 1e308
        asking = rows_of(searched.n, home)
        for i in range(LEAF):
            walk.radii[i] = radius if asking >> i & 1 else -1.0
        begin(walk, home, False)
        while (leaf := next_leaf(searched, walk, radius, NO_GROUP) if radius >= 0 else -1) >= 0:
            rows = measure(searched, walk, asking, leaf)
            while rows:
                i, rows = lowest_bit(rows), rows & (rows - 1)
                near = within(walk, i)
                if near:
                    walk.radii[i] = take_in(keys[base + i], places[base + i], walk.keys[i], near, leaf * LEAF)
            radius = -least(0.0 - load(walk.radii, 0, LEAF_VECTORS))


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
