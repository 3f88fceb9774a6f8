"""A k-d tree for SIMD: a leaf holds its points in lanes, and a node the boxes of its 16 children.

Besides its coordinates, a point has an inverse size and a group, and boxes bound those too.
"""

import functools
from typing import NamedTuple

import numpy as np

from julei.engine.arrays import Array, aligned, frozen
from julei.engine.jit import kernel, part, scratch
from julei.engine.simd import VECTOR_BYTES, Tile, least, load, minimum, prefetch, store, zeros
from julei.engine.threads import parallel_map

LEAF, FAN = 32, 16
LEAF_VECTORS, FAN_VECTORS = LEAF * 8 // VECTOR_BYTES, FAN * 8 // VECTOR_BYTES
INVERSE, GROUP = -2, -1  # the lines after the coordinates
_SHARED = 1 << 15  # rows from which the halves of a split go to separate threads
_SAMPLED = 24


class KdTree(NamedTuple):
    """Leaves are numbered first, and nodes after them, the root last. An absent point is NaN."""

    leaves: Array  # (leaves, d + 2, LEAF): point `order[p]` is in lane p % LEAF of leaf p // LEAF
    lows: Array  # (nodes, d + 2, FAN)
    highs: Array
    children: Array  # the first child of each node
    parents: Array  # of each leaf and node but the root
    order: Array


def build(
    points: Array, inverses: Array | float = 0.5, groups: Array | None = None, order: Array | None = None
) -> KdTree:
    """By default, each point is a group of its own. `order` is their `spatial_order`, if that is known."""
    (n, d), order = points.shape, spatial_order(points) if order is None else order
    points, count = frozen(points), -(-n // LEAF)
    leaves, size = aligned((count, d + 2, LEAF), np.float64, np.empty), _SHARED // (4 * (d + 2)) + 1
    lines = np.empty((2, n))
    lines[0], lines[1] = inverses, np.arange(n) if groups is None else groups
    parallel_map(lambda i: _fill_leaves(points, lines, order[i * LEAF :], leaves[i : i + size]), range(0, count, size))
    firsts, parents = _shape(count)
    boxes = aligned((2, len(firsts), d + 2, FAN), np.float64, np.empty)
    boxes[0], boxes[1] = np.inf, -np.inf
    tree = KdTree(leaves, boxes[0], boxes[1], firsts, parents, order)
    _fit_boxes(tree, 0, d + 2)
    return tree


@functools.lru_cache(4)
def _shape(count: int) -> tuple[Array, Array]:
    """The children and parents of a tree with that many leaves."""
    children, first = [], 0
    while first == 0 or count > 1:
        children.append(np.arange(first, first + count, FAN))
        first, count = first + count, len(children[-1])
    firsts = np.concatenate(children)
    return firsts, np.repeat(np.arange(len(firsts)), np.diff(firsts, append=first))


def set_line(tree: KdTree, line: int, values: Array) -> None:
    """Give the points new inverse sizes or groups, in the tree's order."""
    whole, line = len(values) // LEAF, line % tree.leaves.shape[1]
    tree.leaves[:whole, line] = values[: whole * LEAF].reshape(whole, LEAF)
    tree.leaves[whole:, line, : len(values) % LEAF] = values[whole * LEAF :]
    _fit_boxes(tree, line, line + 1)


def spatial_order(points: Array) -> Array:
    """An order in which near points mostly stand together."""
    points, n = frozen(points, np.float64), len(points)
    order, keys, spans = np.arange(n), np.empty(n), [(0, n)]
    while spans:
        middles = parallel_map(lambda span: _split(points, order, keys, *span, _SHARED), spans)
        halves = [half for (a, b), m in zip(spans, middles, strict=True) if m for half in ((a, m), (m, b))]
        spans = [(a, b) for a, b in halves if b - a > LEAF]
    return order


@kernel
def _split(points: Array, order: Array, keys: Array, start: int, stop: int, shared: int) -> int:
    """Split a long span once and return where; split a short one down to its leaves and return 0.

    The left part is a power of two in leaves, so that every run of 16ⁿ leaves is a subtree.
    """
    stack, depth = scratch((64, 2), np.int64), 1
    stack[0, 0], stack[0, 1] = start, stop
    while depth:
        depth -= 1
        low, high, left = stack[depth, 0], stack[depth, 1], LEAF
        if high - low <= LEAF:
            continue
        while 2 * left < high - low:
            left *= 2
        column = _widest(points, order[low:high])
        for i in range(np.uint64(low), np.uint64(high)):
            keys[i] = points[np.uint64(order[i]), column]
        _select(keys, order, low, high, low + left)
        if high - low > shared:
            return low + left
        stack[depth, 1], stack[depth + 1, 0], stack[depth + 1, 1] = low + left, low + left, high
        depth += 2
    return 0


@part()
def _widest(points: Array, members: Array) -> int:
    widest, chosen, step = -1.0, 0, max(1, len(members) // _SAMPLED)
    for column in range(points.shape[1]):
        origin, total, squares = points[members[0], column], 0.0, 0.0
        for t in range(_SAMPLED):
            value = points[np.uint64(members[np.uint64(t * step)]), column] - origin
            total, squares = total + value, squares + value * value
        if squares - total * total / _SAMPLED > widest:
            widest, chosen = squares - total * total / _SAMPLED, column
    return np.uint64(chosen)  # type: ignore[return-value]


@part()
def _select(keys: Array, order: Array, low: int, high: int, rank: int) -> None:
    """Quickselect without branches in the loop: no key before `rank` is larger than one from it on."""
    chance = np.uint64(high)
    while low < rank < high:
        chance = chance * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
        size = np.uint64(high - low)
        a = keys[np.uint64(low) + ((chance >> np.uint64(32)) * size >> np.uint64(32))]
        b, c = keys[rank], keys[rank - 1]
        pivot = max(min(a, b), min(max(a, b), c))
        edge = _partition(keys, order, low, high, pivot)
        if edge == low:  # the pivot is the least key, so set its equals aside
            edge = _partition(keys, order, low, high, np.nextafter(pivot, np.inf))
            low = edge
        else:
            low, high = (edge, high) if edge <= rank else (low, edge)


@part()
def _partition(keys: Array, order: Array, low: int, high: int, pivot: float) -> int:
    edge = np.uint64(low)
    for i in range(np.uint64(low), np.uint64(high)):
        key, member = keys[i], order[i]
        keys[i], order[i] = keys[edge], order[edge]
        keys[edge], order[edge] = key, member
        edge += np.uint64(key < pivot)
    return int(np.int64(edge))


@kernel
def _fill_leaves(points: Array, lines: Array, order: Array, leaves: Array) -> None:
    d = points.shape[1]
    for leaf in range(len(leaves)):
        own, cells = order[leaf * LEAF : (leaf + 1) * LEAF], leaves[leaf]
        for row in order[(leaf + 1) * LEAF : (leaf + 2) * LEAF]:
            prefetch(points, (row, 0))
        for line in range(d + 2):
            store(cells, (line, 0), zeros(cells, 1, LEAF_VECTORS) + np.nan)
            for lane, row in enumerate(own):
                cells[line, lane] = points[np.uint64(row), line] if line < d else lines[line - d, np.uint64(row)]


@kernel
def _fit_boxes(tree: KdTree, first_line: int, last_line: int) -> None:
    count = len(tree.leaves)
    for child in range(len(tree.parents)):
        node = tree.parents[child]
        lane = child - tree.children[node]
        for line in range(first_line, last_line):
            if child < count:
                values = load(tree.leaves, (child, line, 0), LEAF_VECTORS)
                low, high = _lowest(values), -_lowest(0.0 - values)
            else:
                low = _lowest(load(tree.lows, (child - count, line, 0), FAN_VECTORS))
                high = -_lowest(0.0 - load(tree.highs, (child - count, line, 0), FAN_VECTORS))
            tree.lows[node, line, lane], tree.highs[node, line, lane] = low, high


@part()
def _lowest(values: Tile) -> float:
    return least(minimum(values, np.inf))


@part()
def move_point(tree: KdTree, place: int, values: Array) -> None:
    """Give a point new coordinates, inverse size and group, and stretch the boxes above it."""
    child = place // LEAF
    for line in range(len(values)):
        tree.leaves[child, line, place % LEAF] = values[line]
    while child < len(tree.parents):
        node = tree.parents[child]
        lane = child - tree.children[node]
        for line in range(len(values)):
            tree.lows[node, line, lane] = min(tree.lows[node, line, lane], values[line])
            tree.highs[node, line, lane] = max(tree.highs[node, line, lane], values[line])
        child = len(tree.leaves) + node


@part()
def read_point(tree: KdTree, place: int, values: Array) -> None:
    for line in range(len(values)):
        values[line] = tree.leaves[np.uint64(place) // np.uint64(LEAF), line, place & (LEAF - 1)]
