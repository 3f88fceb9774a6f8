"""Each row's k nearest rows, itself among them: leaf by leaf where the tree prunes, and otherwise from all pairs."""

from collections.abc import Callable

import numpy as np

from julei.engine.arrays import Array
from julei.engine.jit import kernel
from julei.engine.simd import least, load, lowest_bit
from julei.engine.threads import parallel_map
from julei.search.index import Index
from julei.search.kdtree import LEAF, LEAF_VECTORS
from julei.search.leaves import NO_GROUP, Searched, Walk, begin, measure, new_walk, next_leaf, rows_of, within
from julei.search.lists import in_order, new_lists, require_lists, take_in
from julei.search.scans import scan_mutually
from julei.search.shortlists import Shortlister, repay

_CELLS_AT_ONCE = 1 << 20
_LEAST_SCANNED = 8  # which fill a vector, and settle most links of a spanning tree
_LONGEST_SCANNED = 256  # a scan holds every row's list at once
_FEW_COLUMNS, _TRIAL_ROWS = 15, 4096
_SCAN_ADVANTAGE = 3  # a pair in the tree costs as much as this many in a scan, and twice that in a shortlist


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


def scanned(index: Index, k: int) -> tuple[Array, Array]:
    """By place, from all pairs: the keys and places of at least k nearest others. The index keeps them."""
    if index.lists is None or index.lists[0].shape[1] < k:
        k = max(k, min(_LEAST_SCANNED, index.n - 1))
        index.lists = (
            Shortlister(index.points).nearest(None, k) if _shortlists(index, k) else scan_mutually(index.space, k)
        )
    return index.lists


def _shortlists(index: Index, k: int) -> bool:
    return index.is_squared and repay(index.n, index.width, k)


def _search(index: Index, k: int, keep: Callable[[slice, Array, Array], None]) -> None:
    if 1 < k <= _LONGEST_SCANNED and not _tree_prunes(index, k):
        keys, places = (lines[:, : k - 1] for lines in scanned(index, k - 1))
        return keep(slice(None), np.c_[np.zeros(index.n), keys], np.c_[np.arange(index.n), places])
    searched = index.boxed if index.has_tree else index.space

    def run(first: int, last: int) -> None:
        step = max(1, _CELLS_AT_ONCE // (LEAF * k))
        for start in range(first, last, step):
            own = slice(start * LEAF, min(min(start + step, last) * LEAF, index.n))
            keys, places = new_lists(own.stop - own.start, k)
            _nearest(searched, start, new_walk(), keys, places)
            keep(own, *in_order(keys, places))

    index.over_leaves(run)
    return None


def _tree_prunes(index: Index, k: int) -> bool:
    """Where that depends on the rows, a few leaves try it."""
    if not index.has_tree or (index.n < _TRIAL_ROWS and index.width > _FEW_COLUMNS):
        return False
    if index.width < 8 or index.n < _TRIAL_ROWS:
        return True
    count, boxed = index.n // LEAF, index.boxed
    trial = range(count // 8, count, max(_TRIAL_ROWS // LEAF, count // 4))
    met = parallel_map(lambda leaf: _nearest(boxed, leaf, new_walk(), *new_lists(LEAF, k)), trial)
    return sum(met) / len(trial) * _SCAN_ADVANTAGE * (1 + _shortlists(index, k)) < index.n


@kernel
def _nearest(searched: Searched, first: int, walk: Walk, keys: Array, places: Array) -> int:
    """Returns how many times a row was measured against a leaf."""
    met = 0
    for base in range(0, len(keys), LEAF):
        home, radius = first + base // LEAF, 1e308
        asking = rows_of(searched.n, home)
        for i in range(LEAF):
            walk.radii[i] = radius if asking >> i & 1 else -1.0
        begin(walk, home, False, True)
        while (leaf := next_leaf(searched, walk, radius, NO_GROUP) if radius >= 0 else -1) >= 0:
            rows = measure(searched, walk, asking, leaf)
            while rows:
                i, rows, met = lowest_bit(rows), rows & (rows - 1), met + 1
                near = within(walk, i)
                if near:
                    walk.radii[i] = take_in(keys[base + i], places[base + i], walk.keys[i], near, leaf * LEAF)
            radius = -least(0.0 - load(walk.radii, 0, LEAF_VECTORS))
    return met
