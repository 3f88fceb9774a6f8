"""Ward, centroid and median linkage on points, in linear memory: a cluster is its centre and its size."""

from typing import NamedTuple

import numpy as np

from julei.engine import progress
from julei.engine.arrays import Array
from julei.engine.jit import kernel, part
from julei.methods.hierarchy.formulas import WARD, share_of
from julei.methods.hierarchy.tree import by_height, new_merges
from julei.search.descent import cheapest
from julei.search.kdtree import LEAF, KdTree, build, move_point, read_point
from julei.search.neighbours import cheapest_others
from julei.search.sweeps import Edges
from julei.search.tournament import set_cost, tournament

_FEW = 300  # clusters that are not worth a round
_SLOW_ROUND = 200  # clusters for each merge, from which rounds cost more than they save
_WORK_PER_CALL = 1 << 22  # leaves × columns


class _Clusters(NamedTuple):
    centres: Array
    sizes: Array
    names: Array  # an object in each
    partners: Array  # the cheapest to merge with, or −1 if that must be found again
    costs: Array  # of that merge, or a lower bound

    def picked(self, which: Array | slice) -> "_Clusters":
        return _Clusters(*(field[which] for field in self))


def merge_centres(points: Array, sizes: Array, rule: int) -> Edges:
    """The merges in order, with squared heights."""
    n = len(points)
    clusters = _Clusters(np.array(points), np.array(sizes), np.arange(n), np.full(n, -1), np.zeros(n))
    merges = new_merges(n)
    if rule == WARD:
        clusters = _rounds(clusters, merges)
    elif n > _FEW:
        clusters.costs[:], clusters.partners[:] = cheapest_others(points, np.full(n, 0.5), np.arange(n))
    _one_by_one(clusters, rule, merges)
    return by_height(merges._replace(lengths=2 * merges.lengths)) if rule == WARD else merges


def _rounds(clusters: _Clusters, merges: Edges) -> _Clusters:
    """Merge all reciprocal nearest pairs at once. Under Ward's criterion, no other's partner changes."""
    while (count := len(clusters.sizes)) > _FEW:
        stale = np.flatnonzero(clusters.partners < 0)
        clusters.costs[stale], clusters.partners[stale] = cheapest_others(clusters.centres, 1 / clusters.sizes, stale)
        left = _merge_reciprocal(clusters, merges, np.zeros(count, np.int64))
        clusters = clusters.picked(slice(left))
        if (count - left) * _SLOW_ROUND < count:  # a chain, which gives up one pair a round
            break
    return clusters


@kernel
def _merge_reciprocal(clusters: _Clusters, merges: Edges, places: Array) -> int:
    """Merge, move the clusters that are left to the front, and return how many they are."""
    centres, sizes, names, partners, costs = clusters
    done, kept, gone = len(merges.lengths) + 1 - len(sizes), -1, -2
    for a in range(len(sizes)):
        b = partners[a]
        if places[a] == 0 and places[b] == 0 and costs[b] >= costs[a]:  # with ties, b need not name a
            merges.firsts[done], merges.seconds[done], merges.lengths[done] = names[a], names[b], costs[a]
            _blend(centres[a], centres[b], share_of(WARD, sizes[a], sizes[b]))
            sizes[a], places[a], places[b], done = sizes[a] + sizes[b], kept, gone, done + 1
    left = 0
    for a in range(len(sizes)):
        if places[a] != gone:
            for j in range(centres.shape[1]):
                centres[left, j] = centres[a, j]
            sizes[left], names[left], costs[left] = sizes[a], names[a], costs[a]
            partners[left], places[a] = (-1, kept) if places[a] == kept else (partners[a], left)
            left += 1
    for a in range(left):
        partners[a] = max(places[partners[a]], -1) if partners[a] >= 0 else -1
    return left


@part()
def _blend(centre: Array, other: Array, share: float) -> None:
    for j in range(len(centre)):
        centre[j] += share * (other[j] - centre[j])


def _one_by_one(clusters: _Clusters, rule: int, merges: Edges) -> None:
    """Always merge the cheapest pair (Müllner's generic algorithm, arXiv:1109.2378), through a k-d tree.

    A cluster's cost only covers clusters no younger than itself, which is enough: of the cheapest
    pair, the younger one sees the other. The tree is built anew whenever a third of it has gone.
    """
    n, d = len(merges.lengths) + 1, clusters.centres.shape[1]
    ages = np.arange(len(clusters.sizes))  # originals count up from 0, and unions from n
    while (count := len(clusters.sizes)) > 1:
        tree = build(clusters.centres, 1 / clusters.sizes if rule == WARD else 0.5, ages)
        places = np.full(count + 1, -1)
        places[tree.order] = np.arange(count)
        clusters, ages = clusters.picked(tree.order), ages[tree.order]
        clusters.partners[:] = places[clusters.partners]
        seen, ranks, left = ages[clusters.partners], tournament(clusters.costs), count
        goal = 2 * count // 3 if count > _FEW else 1
        while left > goal:
            left = _merge_cheapest(tree, clusters, (ages, seen, ranks), merges, (rule, n, left, goal), np.empty(d + 2))
            progress.pulse()
        alive = np.flatnonzero(ages >= 0)
        places = np.full(count + 1, -1)
        places[alive] = np.arange(left)
        clusters.partners[:] = np.where(ages[clusters.partners] == seen, places[clusters.partners], -1)
        clusters, ages = clusters.picked(alive), ages[alive]


@kernel
def _merge_cheapest(
    tree: KdTree,
    clusters: _Clusters,
    queue: tuple[Array, Array, Array],
    merges: Edges,
    task: tuple[int, int, int, int],
    point: Array,
) -> int:
    """`seen` is the age that a partner had when it was found. Returns how many clusters are left."""
    (centres, sizes, names, partners, costs), (ages, seen, ranks), (rule, n, left, goal) = clusters, queue, task
    d, work = centres.shape[1], 0
    while left > goal and work < _WORK_PER_CALL:
        a = ranks[1]
        b = partners[a]
        if b >= 0 and ages[b] == seen[a]:
            merges.firsts[n - left], merges.seconds[n - left], merges.lengths[n - left] = names[a], names[b], costs[a]
            a, b = (a, b) if sizes[a] >= sizes[b] else (b, a)
            _blend(centres[a], centres[b], share_of(rule, sizes[a], sizes[b]))
            sizes[a], ages[a], ages[b], left = sizes[a] + sizes[b], 2 * n - left, -1, left - 1
            for j in range(d):
                point[j] = centres[a, j]
            point[d], point[d + 1] = 1 / sizes[a] if rule == WARD else 0.5, ages[a]
            move_point(tree, a, point)
            tree.leaves[b // LEAF, 0, b % LEAF] = np.nan
            set_cost(ranks, costs, b, np.inf)
        read_point(tree, a, point)
        cost, partner, scanned = cheapest(tree, point, a // LEAF, np.inf, np.float64(max(ages[a], n)), False)
        partners[a], seen[a], work = partner, ages[partner], work + (scanned + 4) * d
        set_cost(ranks, costs, a, cost if partner >= 0 else np.inf)
    return left
