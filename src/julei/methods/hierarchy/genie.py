"""Genie (Gagolewski, Bartoszuk and Cena, Information Sciences 363, 2016).

Single linkage, except that while the Gini index of the cluster sizes is above a threshold, the next
merge must involve a smallest cluster.
"""

import numpy as np

from julei.engine.arrays import Array
from julei.engine.jit import kernel, part
from julei.errors import InputError
from julei.search.forest import find
from julei.search.sweeps import Edges

_MOST_WEIGHT = 10**8


def genie(edges: Edges, sizes: Array, threshold: float) -> Edges:
    """The spanning tree's edges in Genie's order. A height is lowered to the least of those after it."""
    if (sizes % 1).any() or sizes.sum() > _MOST_WEIGHT:
        raise InputError(f"Genie takes whole numbers as weights, up to {_MOST_WEIGHT:,} in all.")
    n, whole = len(sizes), sizes.astype(np.int64)
    order, total = np.empty(n - 1, np.int64), int(whole.sum())
    state = np.arange(n), whole, np.arange(n), np.zeros(total + 1, np.int32), np.zeros((total + 1, 2), np.int32)
    _order(edges, threshold, state, order)
    merges = edges.picked(order)
    return merges._replace(lengths=np.minimum.accumulate(merges.lengths[::-1])[::-1].copy())


@kernel
def _order(edges: Edges, threshold: float, state: tuple[Array, Array, Array, Array, Array], order: Array) -> None:
    """`unused` leads from an edge to the next that is not yet taken, and `counts` tallies the sizes."""
    parents, sizes, unused, counts, sums = state
    n, total = len(sizes), len(counts) - 1
    differences, smallest, cursor = 0, 1, 0
    for size in sizes:
        differences += _add_size(counts, sums, size, 1)
    for step in range(n - 1):
        while not counts[smallest]:
            smallest, cursor = smallest + 1, 0
        edge = find(unused, 0)
        if differences > threshold * (n - step - 1) * total and edges.lengths[edge] > 0:
            edge = find(unused, cursor)  # sizes only grow, so edges passed over stay passed over
            while min(sizes[find(parents, edges.firsts[edge])], sizes[find(parents, edges.seconds[edge])]) > smallest:
                edge = find(unused, edge + 1)
            cursor = edge
        a, b = find(parents, edges.firsts[edge]), find(parents, edges.seconds[edge])
        a, b = (a, b) if sizes[a] >= sizes[b] else (b, a)
        differences -= _add_size(counts, sums, sizes[a], -1) + _add_size(counts, sums, sizes[b], -1)
        parents[b], sizes[a], unused[edge], order[step] = a, sizes[a] + sizes[b], edge + 1, edge
        differences += _add_size(counts, sums, sizes[a], 1)


@part()
def _add_size(counts: Array, sums: Array, size: int, sign: int) -> int:
    """Add or remove a size, and return its summed difference from the others.

    `sums` is a Fenwick tree of how many sizes there are and of their sum, with the totals in row 0.
    """
    counts[size] += sign
    at = size
    while at < len(sums):
        sums[at, 0], sums[at, 1] = sums[at, 0] + sign, sums[at, 1] + sign * size
        at += at & -at
    sums[0, 0], sums[0, 1] = sums[0, 0] + sign, sums[0, 1] + sign * size
    at, below, weight = size, 0, 0
    while at:
        below, weight = below + sums[at, 0], weight + sums[at, 1]
        at -= at & -at
    return size * (2 * below - sums[0, 0]) + sums[0, 1] - 2 * weight
