"""The one search of the k-d tree: the cheapest point of another group.

A pair costs its squared distance over the sum of its inverse sizes. That is Ward's criterion, and with
inverse sizes of ½ it is the squared distance itself. In a settled tree, that line holds floors instead:
a pair costs its squared distance or the higher of its floors, which is HDBSCAN's mutual reachability.
"""

import numpy as np

from julei.engine.arrays import Array
from julei.engine.jit import part, scratch
from julei.engine.simd import fma, least, load, lowest_bit, maximum, minimum, pack, store, where, zeros
from julei.search.kdtree import FAN, FAN_VECTORS, LEAF, LEAF_VECTORS, KdTree

_STACK = 10 * FAN


@part()
def cheapest(
    tree: KdTree, query: Array, home: int, bound: float, limit: float, settled: bool
) -> tuple[float, int, int]:
    """The cost and place of the cheapest point under `bound`, and how many leaves were scanned.

    `query` holds coordinates, an inverse size and a group; groups from `limit` up are passed over. The
    leaf `home`, unless it is −1, is tried first. If there is no such point, the place is −1, and in a
    `settled` tree the cost is a lower bound on every point's. Such a tree has
    no moved points, so the search can stay within the first box that holds its whole radius.
    """
    d, leaves = len(query) - 2, len(tree.leaves)
    inverse, group = query[d], query[d + 1]
    waiting, floors, costs = scratch(_STACK, np.int64), scratch(_STACK, np.float64), scratch(FAN, np.float64)
    waiting[0], floors[0], waiting[1], floors[1] = len(tree.parents), -1.0, home, -1.0
    depth, best, place, scanned = 1 + (home >= 0), bound, -1, 0
    beyond_leaves, beyond_boxes = zeros(costs, 1, LEAF_VECTORS) + np.inf, zeros(costs, 1, FAN_VECTORS) + np.inf
    while depth:
        depth -= 1
        child = waiting[np.uint64(depth)]
        if floors[np.uint64(depth)] >= best or (child == home and scanned):
            continue
        if child < leaves:
            squares, scanned = zeros(costs, 1, LEAF_VECTORS), scanned + 1
            for line in range(d):
                gaps = load(tree.leaves, (child, line, 0), LEAF_VECTORS) - query[line]
                squares = fma(gaps, gaps, squares)
            groups = load(tree.leaves, (child, d + 1, 0), LEAF_VECTORS)
            squares = where((abs(groups - group) > 0.0) & (groups < limit), squares, np.inf)
            inverses = load(tree.leaves, (child, d, 0), LEAF_VECTORS) + inverse
            if settled:
                squares = maximum(maximum(load(tree.leaves, (child, d, 0), LEAF_VECTORS), inverse), squares)
                inverses = zeros(costs, 1, LEAF_VECTORS) + 1.0
            beyond_leaves = minimum(squares, beyond_leaves)
            if pack(squares < inverses * best):
                found = minimum(squares / inverses, np.inf)
                if least(found) < best:
                    best = least(found)
                    place = child * LEAF + lowest_bit(pack(found <= best))
            if settled and child == home:
                waiting[0], margin = _enclosing(tree, query, home, best)
                beyond_leaves = minimum(beyond_leaves, margin)
            continue
        node, distances = child - leaves, zeros(costs, 1, FAN_VECTORS)
        for line in range(d):
            below = load(tree.lows, (node, line, 0), FAN_VECTORS) - query[line]
            apart = maximum(maximum(below, query[line] - load(tree.highs, (node, line, 0), FAN_VECTORS)), 0.0)
            distances = fma(apart, apart, distances)
        mixed = (load(tree.lows, (node, d + 1, 0), FAN_VECTORS) < group) | (
            load(tree.highs, (node, d + 1, 0), FAN_VECTORS) > group
        )
        if settled:
            distances = maximum(maximum(load(tree.lows, (node, d, 0), FAN_VECTORS), inverse), distances)
        else:
            distances = distances / (load(tree.highs, (node, d, 0), FAN_VECTORS) + inverse)
        reach = where(mixed, distances, np.inf)
        beyond_boxes = minimum(where(reach < best, np.inf, reach), beyond_boxes)
        store(costs, 0, reach)
        bits, first = pack(reach < best), np.uint64(depth)
        while bits:
            lane, top = np.uint64(lowest_bit(bits)), np.uint64(depth)
            bits, depth = bits & (bits - 1), depth + 1
            waiting[top], floors[top] = tree.children[np.uint64(node)] + np.int64(lane), costs[lane]
            if top > first and floors[top] > floors[top - np.uint64(1)]:  # keep the nearest on top
                under = top - np.uint64(1)
                waiting[top], waiting[under] = waiting[under], waiting[top]
                floors[top], floors[under] = floors[under], floors[top]
    return best if place >= 0 else min(least(beyond_leaves), least(beyond_boxes)), place, scanned


@part()
def _enclosing(tree: KdTree, query: Array, child: int, square: float) -> tuple[int, float]:
    """The lowest leaf or node whose box holds the ball about `query`, and the squared distance to its sides."""
    while child < len(tree.parents):
        node = np.uint64(tree.parents[np.uint64(child)])
        lane, margin = np.uint64(child - tree.children[node]), np.inf
        for line in range(len(query) - 2):
            margin = min(margin, query[line] - tree.lows[node, line, lane], tree.highs[node, line, lane] - query[line])
        if margin * margin >= square:
            return child, margin * margin
        child = len(tree.leaves) + tree.parents[np.uint64(child)]
    return child, np.inf
