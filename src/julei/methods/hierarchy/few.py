"""Any linkage of a few rows, on their whole square of distances: always merge the cheapest pair.

Each cluster remembers its nearest other, whose distance stays a lower bound for all that were there at the
time (Müllner, arXiv:1109.2378). That is enough: of the cheapest pair, one has looked at the other.
"""

from typing import NamedTuple

import numpy as np

from julei.engine.arrays import Array
from julei.engine.jit import kernel, part
from julei.engine.simd import lanes, load, prefetch, store
from julei.errors import InputError
from julei.methods.hierarchy.formulas import OVERFLOW, WARD, Adjustment, adjusted, share_of, updated
from julei.methods.hierarchy.tree import new_merges
from julei.search.square import first_least
from julei.search.sweeps import Edges
from julei.spaces.formulas import WIDE
from julei.spaces.pairwise import square
from julei.spaces.space import Space


class _Clusters(NamedTuple):
    cells: Array
    sizes: Array
    veils: Array  # 0, or NaN once it has gone
    costs: Array
    partners: Array
    left: Array  # those that have not gone, in any order
    turns: Array  # each one's place in that list


def merge_few(space: Space, sizes: Array, rule: int, how: Adjustment) -> Edges:
    """The merges in order, at heights in the adjusted distances."""
    cells, merges = square(space), new_merges(space.n)
    lines = np.zeros((3, cells.shape[1]))
    lines[0, : space.n] = sizes
    if not _merge_all(cells, lines, np.empty((3, space.n), np.uint64), rule, how, merges):
        raise InputError(OVERFLOW)
    return merges


@kernel
def _merge_all(cells: Array, lines: Array, numbers: Array, rule: int, how: Adjustment, merges: Edges) -> bool:
    clusters = _Clusters(cells, lines[0], lines[1], lines[2], numbers[0], numbers[1], numbers[2])
    _, _, veils, costs, partners, _, _ = clusters
    n, done, height = len(partners), 0, 0.0
    _begin(clusters, how)
    while done < n - 1:
        cost, a = first_least(costs, veils, 0, n)
        if a < 0:
            return False
        b = np.int64(partners[a])
        if cells[a, b] + veils[b] == cost:
            a, b, height = min(a, b), max(a, b), max(cost, height if rule <= WARD else 0.0)  # only rounding falls
            merges.firsts[done], merges.seconds[done], merges.lengths[done] = a, b, height
            done += 1
            _unite(clusters, rule, a, b, n - done)
        _look(clusters, a, 0)
    return True


@part()
def _begin(clusters: _Clusters, how: Adjustment) -> None:
    cells, sizes, n = clusters.cells, clusters.sizes, len(clusters.left)
    for j in range(n, len(sizes)):
        clusters.veils[j] = np.nan
    for i in range(n):
        for at in range(0, n if how[1] or how[2] else 0, lanes(cells)):
            store(cells, (i, at), adjusted(load(cells, (i, at), 1), load(sizes, at, 1), sizes[i], how))
        cells[i, i], clusters.left[i], clusters.turns[i] = np.nan, i, i
    for i in range(n):
        _look(clusters, i, i)


@part()
def _look(clusters: _Clusters, a: int, start: int) -> None:
    cost, partner = first_least(clusters.cells[a], clusters.veils, start, len(clusters.left))
    clusters.costs[a], clusters.partners[a] = cost, max(partner, 0)


@part()
def _unite(clusters: _Clusters, rule: int, a: int, b: int, count: int) -> None:
    """Make a the union of a and b, which leaves `count` clusters."""
    cells, sizes, veils, _, _, left, turns = clusters
    facts, kept = (sizes[a], sizes[b], cells[a, b], share_of(rule, sizes[a], sizes[b])), cells[a]
    for at in range(0, len(left), WIDE * lanes(cells)):
        store(kept, at, updated(rule, load(kept, at, WIDE), load(cells, (b, at), WIDE), load(sizes, at, WIDE), facts))
    sizes[a], veils[b], kept[a] = facts[0] + facts[1], np.nan, np.nan
    left[turns[b]], turns[left[count]] = left[count], turns[b]
    for t, x in enumerate(left[:count]):
        prefetch(cells, (left[min(t + 24, count)], a))
        cells[x, np.uint64(a)] = kept[x]
