"""DBSCAN (Ester et al., KDD 1996) in three passes that keep no neighbourhoods: count, join, and attach borders."""

from typing import Any, NamedTuple

import numpy as np

from julei.engine.arrays import Array
from julei.engine.jit import kernel, part, scratch
from julei.engine.simd import load, lowest_bit, pack, total, where
from julei.search.duplicates import distinct_rows, has_many_copies
from julei.search.forest import components, find, join, number_sets
from julei.search.index import Index
from julei.search.kdtree import GROUP, LEAF, LEAF_VECTORS, set_line
from julei.search.leaves import NO_GROUP, Boxed, Searched, Walk, begin, measure, new_walk, next_leaf, rows_of, within
from julei.search.sieve import Sieved
from julei.spaces.given import Objects

_FIRST_VISITS, _HIT_COLUMNS = 64, 128


class Dense(NamedTuple):
    labels: Array  # in the order of the clusters' first core rows; −1 for noise
    is_core: Array


class _Leaves(NamedTuple):
    """Sets of rows for each leaf, and a union-find over places."""

    cores: Array
    lonely: Array  # rows that are no core, but have a neighbour
    hits: Array  # rows that have a neighbour in some leaf l with l % width at that column
    whole: Array  # whether its cores are known to be in one cluster
    done: Array  # whether it has met all later leaves
    parents: Array


def dbscan_of(objects: Objects, eps: float, min_samples: float, weights: Array | None) -> Dense:
    """Where many rows are equal, each is searched once, with the weight of all."""
    if not has_many_copies(objects):
        return dbscan(Index(objects), eps, min_samples, weights)
    firsts, kinds = distinct_rows(objects.rows)
    masses = np.bincount(kinds, weights).astype(np.float64)
    return Dense(*(line[kinds] for line in dbscan(Index(objects.picked(firsts)), eps, min_samples, masses)))


def dbscan(index: Index, eps: float, min_samples: float, weights: Array | None, idle_cores: bool = True) -> Dense:
    """A border row joins its nearest core row, and of two as near, the earlier.

    With `idle_cores`, as in scikit-learn, a row of no weight can be a core, and so join two clusters.
    """
    n, searched, radius, count = index.n, index.for_radii, index.key(eps), -(-index.n // LEAF)
    masses = np.ones(count * LEAF) if weights is None else index.placed(weights)
    sets, flags = np.zeros((2, count), np.int64), np.zeros((2, count), np.bool_)
    hits, enough = np.zeros((count, _HIT_COLUMNS if index.width > 4 else 1), np.uint32), min_samples * (1 - 1e-12)
    leaves = _Leaves(sets[0], sets[1], hits, flags[0], flags[1], np.arange(n, dtype=np.int32))
    index.over_leaves(lambda *span: _count(searched, span, new_walk(), radius, masses, enough, leaves))
    if not idle_cores and weights is not None:
        idle = leaves.cores & np.packbits(masses == 0, bitorder="little").view("<u4")
        leaves.cores[:], leaves.lonely[:] = leaves.cores & ~idle, leaves.lonely | idle
        leaves.done[:] = leaves.cores == 0
        hits |= idle.astype(np.uint32)[:, None]
    is_core = np.unpackbits(leaves.cores.astype("<u4").view(np.uint8), count=n, bitorder="little").view(np.bool_)
    groups, visits = np.zeros(n, np.int32), _FIRST_VISITS if isinstance(searched, Boxed | Sieved) else count
    while not leaves.done.all():
        # A leaf meets only so many others in a round. The next can then pass over whole subtrees of its own cluster.
        if isinstance(searched, Boxed | Sieved) and visits > _FIRST_VISITS:
            number_sets(leaves.parents, groups)
            set_line(searched.tree, GROUP, np.where(is_core, groups, np.nan))
        index.over_leaves(lambda *span, most=visits: _join(searched, span, new_walk(), radius, groups, most, leaves))
        visits *= 8
    index.over_leaves(lambda *span: _attach(searched, span, new_walk(), radius, index.order, leaves))
    found = Dense(np.empty(n, np.int32), np.empty(n, np.bool_))
    _number(leaves.parents, is_core, index.order, np.full(n, -1, np.int32), found)
    return found


@kernel
def _count(
    searched: Searched, span: tuple[int, int], walk: Walk, radius: float, masses: Array, enough: float, leaves: _Leaves
) -> None:
    sums = scratch(LEAF, np.float64)
    walk.radii[:] = radius
    for home in range(span[0], span[1]):
        unsure, met, sums[:] = rows_of(searched.n, home), 0, 0.0
        begin(walk, home, False, False)
        while (leaf := next_leaf(searched, walk, radius, NO_GROUP) if unsure else -1) >= 0:
            rows, hit = measure(searched, walk, unsure, leaf), 0
            while rows:
                i, rows = lowest_bit(rows), rows & (rows - 1)
                near = load(walk.keys, (i, 0), LEAF_VECTORS) <= radius
                sums[i] += total(where(near, load(masses, leaf * LEAF, LEAF_VECTORS), 0.0))
                hit |= (pack(near) != (leaf == home) << i) << i
                unsure &= ~((sums[i] >= enough) << i)
            met |= hit
            leaves.hits[home, leaf & (leaves.hits.shape[1] - 1)] |= hit
        leaves.cores[home], leaves.lonely[home] = rows_of(searched.n, home) & ~unsure, unsure & met
        leaves.done[home] = not leaves.cores[home]


@kernel
def _join(
    searched: Searched, span: tuple[int, int], walk: Walk, radius: float, groups: Array, visits: int, leaves: _Leaves
) -> None:
    """Backwards, so that the leaves ahead are mostly in one piece already."""
    walk.radii[:] = radius
    for home in range(span[1] - 1, span[0] - 1, -1):
        if leaves.done[home]:
            continue
        cores, parents = leaves.cores[home], leaves.parents
        first = home * LEAF + lowest_bit(cores)
        group = _one_group(groups, cores, home) if visits > _FIRST_VISITS else NO_GROUP
        begin(walk, home, True, False)
        for _ in range(visits):
            leaf = next_leaf(searched, walk, radius, group)
            if leaf < 0:
                leaves.done[home] = True
                break
            others = leaves.cores[leaf]
            if not others:
                continue
            rows = cores
            if leaves.whole[leaf]:
                root = find(parents, leaf * LEAF + lowest_bit(others))
                rows &= ~(
                    cores * (find(parents, first) == root)
                    if leaves.whole[home]
                    else _members(parents, cores, home, root)
                )
            if rows:
                _link(walk, measure(searched, walk, rows, leaf), home, leaf, leaves)
                leaves.whole[home] = leaves.whole[home] or _members(parents, cores, home, find(parents, first)) == cores


@part()
def _link(walk: Walk, rows: int, home: int, leaf: int, leaves: _Leaves) -> None:
    """Join measured rows to the cores of a leaf that they reach.

    `linked` holds cores that are in one set with the last row that reached any, which spares most joins.
    """
    linked, last = 0, 0
    while rows:
        i, rows = lowest_bit(rows), rows & (rows - 1)
        near = within(walk, i) & leaves.cores[leaf]
        if not near:
            continue
        if leaves.whole[home] or near & linked:
            if linked and not leaves.whole[home]:
                join(leaves.parents, home * LEAF + i, last)
        else:
            linked = 0
        fresh, linked, last = near & ~linked, linked | near, home * LEAF + i
        while fresh:
            join(leaves.parents, last, leaf * LEAF + lowest_bit(fresh))
            fresh = 0 if leaves.whole[leaf] else fresh & (fresh - 1)
        if leaves.whole[home] and leaves.whole[leaf]:
            return


@part()
def _members(parents: Array, rows: int, leaf: int, root: int) -> int:
    found = 0
    while rows:
        i, rows = lowest_bit(rows), rows & (rows - 1)
        found |= (find(parents, leaf * LEAF + i) == root) << i
    return found


@part()
def _one_group(groups: Array, rows: int, leaf: int) -> float:
    group = groups[leaf * LEAF + lowest_bit(rows)]
    while rows:
        if groups[leaf * LEAF + lowest_bit(rows)] != group:
            return NO_GROUP
        rows &= rows - 1
    return float(group)


@kernel
def _attach(
    searched: Searched, span: tuple[int, int], walk: Walk, radius: float, order: Array, leaves: _Leaves
) -> None:
    """Make each border row's parent its nearest core row."""
    for home in range(span[0], span[1]):
        walk.radii[:] = radius
        begin(walk, home, False, True)
        while (leaf := next_leaf(searched, walk, radius, NO_GROUP) if leaves.lonely[home] else -1) >= 0:
            rows = leaves.lonely[home] & leaves.hits[home, leaf & (leaves.hits.shape[1] - 1)]
            rows = measure(searched, walk, rows, leaf) if rows and leaves.cores[leaf] else 0
            while rows:
                i, rows = lowest_bit(rows), rows & (rows - 1)
                near, place = within(walk, i) & leaves.cores[leaf], home * LEAF + i
                while near:
                    j, near = lowest_bit(near), near & (near - 1)
                    key, other, held = walk.keys[i, j], leaf * LEAF + j, leaves.parents[place]
                    if key < walk.radii[i] or (key == walk.radii[i] and (held == place or order[other] < order[held])):
                        walk.radii[i], leaves.parents[place] = key, other


@kernel
def _number(parents: Array, is_core: Array, order: Array, numbers: Array, found: Dense) -> None:
    for place in range(len(order)):
        at = np.uint64(order[place])
        found.labels[at], found.is_core[at] = find(parents, place), is_core[place]
    count = 0
    for row in range(len(order)):
        if found.is_core[row] and numbers[np.uint32(found.labels[row])] < 0:
            numbers[np.uint32(found.labels[row])], count = count, count + 1
    for row in range(len(order)):
        found.labels[row] = numbers[np.uint32(found.labels[row])]


def dbscan_on_graph(graph: Any, eps: float, min_samples: float, weights: Array | None) -> Dense:
    """From a SciPy sparse matrix of distances, in which a pair that is not stored is beyond eps."""
    n, links = graph.shape[0], graph.tocoo()
    kept, weights = (links.data <= eps) & (links.row != links.col), np.ones(n) if weights is None else weights
    rows, others, distances = links.row[kept], links.col[kept], links.data[kept]
    is_core = weights + np.bincount(rows, weights[others], n) >= min_samples * (1 - 1e-12)
    joined = is_core[rows] & is_core[others]
    labels, sets = np.full(n, -1, np.int32), components(n, rows[joined], others[joined])[0]
    labels[is_core] = np.unique(sets[is_core], return_inverse=True)[1]
    borders = np.flatnonzero(~is_core[rows] & is_core[others])
    borders = borders[np.lexsort([others[borders], distances[borders]])[::-1]]  # so that the nearest is written last
    labels[rows[borders]] = labels[others[borders]]
    return Dense(labels, is_core)
