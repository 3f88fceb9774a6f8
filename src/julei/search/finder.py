"""The k nearest rows, of the rows themselves or of new ones, by whichever exact search suits them."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from julei.engine.arrays import Array, frozen
from julei.engine.jit import kernel, scratch
from julei.engine.simd import load, lowest_bit, maximum, pack, store, zeros
from julei.engine.threads import parallel_map
from julei.search.index import Index
from julei.search.kdtree import FAN_VECTORS, LEAF, LEAF_VECTORS, spatial_order
from julei.search.knn import nearest_neighbours
from julei.search.leaves import DOWN, STACK, Boxed, grown
from julei.search.lists import in_order, new_lists, require_lists, take_in
from julei.search.scans import scan, without
from julei.search.shortlists import Shortlister, repay
from julei.spaces.given import Objects

_TASK = 2048


class Nearest(NamedTuple):
    """Both of the shape (queries, k), nearest first. Among equals, any may be taken."""

    distances: Array
    rows: Array


class Finder:
    def __init__(self, objects: Objects) -> None:
        self.objects, self.n = objects, objects.n

    def of_own(self, k: int) -> Nearest:
        """Each row's nearest others."""
        return Nearest(*without(*nearest_neighbours(self._index, k + 1), np.arange(self.n)))

    def of_new(self, new: Array, k: int) -> Nearest:
        """New rows come as the measure embeds them or, for a matrix, as their distances to all of its rows."""
        require_lists(len(new), k)
        if self.objects.measure is None:
            return _least(new if self.objects.chosen is None else new[:, self.objects.chosen], k)
        if self._index.has_tree and self._index.width + 6 <= self.n.bit_length():
            return self._descended(new, k)
        if self._index.is_squared and repay(self.n, self._index.width, k):
            squares, places = self._shortlister.nearest(np.asarray(new, np.float64) / self._index.unit, k)
            return Nearest(self._index.distances(squares), self._index.order[places].astype(np.int32))
        queries, space = self.objects.measure.spaces(new, self.objects.rows)
        return Nearest(*scan(queries, space, k))

    @cached_property
    def _index(self) -> Index:
        return Index(self.objects)

    @cached_property
    def _shortlister(self) -> Shortlister:
        return Shortlister(self._index.points)

    def _descended(self, new: Array, k: int) -> Nearest:
        index, boxed, points = self._index, self._index.boxed, np.asarray(new, np.float64) / self._index.unit
        found, order = Nearest(*new_lists(len(new), k)), spatial_order(points)  # near queries meet the same leaves

        def run(start: int) -> None:
            own = order[start : start + _TASK]
            keys, places = new_lists(len(own), k)
            _descend(boxed, frozen(points[own]), keys, places)
            keys, places = in_order(keys, places)
            found.distances[own], found.rows[own] = index.distances(keys), index.order[places]

        parallel_map(run, range(0, len(new), _TASK))
        return found


def _least(distances: Array, k: int) -> Nearest:
    rows = distances.argpartition(k - 1, axis=1)[:, :k]
    rows = np.take_along_axis(rows, np.take_along_axis(distances, rows, 1).argsort(axis=1), 1)
    return Nearest(np.take_along_axis(distances, rows, 1).astype(np.float64), rows.astype(np.int32))


@kernel
def _descend(boxed: Boxed, points: Array, keys: Array, places: Array) -> None:
    """From the root, the nearest box first."""
    tree, leaves = boxed.tree, len(boxed.tree.leaves)
    waiting, floors, found = scratch(STACK, np.int64), scratch(STACK, np.float64), scratch(LEAF, np.float64)
    for i in range(len(points)):
        waiting[0], floors[0], depth, radius = len(tree.parents), 0.0, 1, 1e308
        while depth:
            depth -= 1
            child, first = waiting[depth], depth
            if floors[depth] > radius:
                continue
            if child < leaves:
                sums = zeros(found, 1, LEAF_VECTORS)
                for j in range(points.shape[1]):
                    sums = grown(sums, load(tree.leaves, (child, j, 0), LEAF_VECTORS) - points[i, j], boxed.fold)
                store(found, 0, sums)
                radius = take_in(keys[i], places[i], found, pack(sums <= radius), child * LEAF)
                continue
            node, least = child - leaves, zeros(found, 1, FAN_VECTORS)
            for j in range(points.shape[1]):
                below = load(tree.lows, (node, j, 0), FAN_VECTORS) - points[i, j]
                above = points[i, j] - load(tree.highs, (node, j, 0), FAN_VECTORS)
                least = grown(least, maximum(maximum(below, above), 0.0), boxed.fold)
            store(found, 0, least * DOWN)
            near = pack(least * DOWN <= radius)
            while near:
                lane, place = lowest_bit(near), depth
                near, depth = near & (near - 1), depth + 1
                while place > first and floors[place - 1] < found[lane]:
                    waiting[place], floors[place], place = waiting[place - 1], floors[place - 1], place - 1
                waiting[place], floors[place] = tree.children[node] + lane, found[lane]
