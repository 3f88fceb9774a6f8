"""The dendrogram as SciPy's matrix: row t joins two nodes into node n + t, at a height, with a count of leaves."""

from typing import Any

import numpy as np

from julei.engine.arrays import Array
from julei.engine.jit import kernel
from julei.engine.simd import prefetch
from julei.errors import InputError
from julei.search.forest import find
from julei.search.sweeps import Edges


def new_merges(n: int) -> Edges:
    """Room for the merges of n objects. A merge names any one object on each side."""
    return Edges(np.zeros(n - 1, np.int64), np.zeros(n - 1, np.int64), np.zeros(n - 1))


def by_height(merges: Edges) -> Edges:
    """Merges that were found out of turn, in order. Rounding may not put a cluster below its parts."""
    n = len(merges.lengths) + 1
    _lift(merges, np.arange(n), np.zeros(n))
    return merges.picked(np.argsort(merges.lengths, kind="stable"))


@kernel
def _lift(merges: Edges, parents: Array, heights: Array) -> None:
    for t in range(len(merges.lengths)):
        a, b = find(parents, merges.firsts[t]), find(parents, merges.seconds[t])
        heights[a] = merges.lengths[t] = max(merges.lengths[t], heights[a], heights[b])
        parents[b] = a


def to_matrix(merges: Edges) -> Array:
    n = len(merges.lengths) + 1
    matrix, nodes = np.empty((n - 1, 4)), np.ones((n, 2), np.int32)
    nodes[:, 0] = np.arange(n)
    _number_nodes(merges, np.arange(n, dtype=np.int32), nodes, matrix)
    return matrix


@kernel
def _number_nodes(merges: Edges, parents: Array, nodes: Array, matrix: Array) -> None:
    for t in range(len(matrix)):
        soon = min(t + 16, len(matrix) - 1)  # merges jump about, so ask early for what they will read
        for end in (merges.firsts[soon], merges.seconds[soon]):
            prefetch(parents, end)
            prefetch(nodes, (end, 0))
        a, b = find(parents, merges.firsts[t]), find(parents, merges.seconds[t])
        a, b = (a, b) if nodes[a, 1] >= nodes[b, 1] else (b, a)
        matrix[t, 0], matrix[t, 1] = min(nodes[a, 0], nodes[b, 0]), max(nodes[a, 0], nodes[b, 0])
        parents[b], nodes[a, 0], nodes[a, 1] = a, len(parents) + t, nodes[a, 1] + nodes[b, 1]
        matrix[t, 2], matrix[t, 3] = merges.lengths[t], nodes[a, 1]


def renumbered(matrix: Array, order: Array) -> Array:
    """The same tree, with the old leaf `order[i]` as leaf i."""
    nodes, result = np.arange(2 * len(order) - 1), matrix.copy()
    nodes[order] = np.arange(len(order))
    result[:, :2] = nodes[matrix[:, :2].astype(np.intp)]
    return result


def cut_into(matrix: Array, k: int) -> Array:
    """Undo the last k − 1 merges. Clusters are numbered in the order of their first rows."""
    return _labels(matrix, np.arange(len(matrix)) < len(matrix) + 1 - k)


def cut_at(matrix: Array, height: float) -> Array:
    """Keep each merge that, like all below it, is no higher than `height`."""
    kept = matrix[:, 2] <= height
    _drop_above_dropped(matrix, kept)
    return _labels(matrix, kept)


@kernel
def _drop_above_dropped(matrix: Array, kept: Array) -> None:
    n = len(matrix) + 1
    for t in range(n - 1):
        for side in range(2):
            if matrix[t, side] >= n and not kept[int(matrix[t, side]) - n]:
                kept[t] = False


def _labels(matrix: Array, kept: Array) -> Array:
    n = len(matrix) + 1
    labels = np.empty(n, np.int32)
    _label(matrix, kept, np.arange(2 * n - 1), np.full(2 * n - 1, -1, np.int32), labels)
    return labels


@kernel
def _label(matrix: Array, kept: Array, tops: Array, numbers: Array, labels: Array) -> None:
    n, count = len(labels), 0
    for t in range(n - 2, -1, -1):
        if kept[t]:
            tops[int(matrix[t, 0])] = tops[int(matrix[t, 1])] = tops[n + t]
    for row in range(n):
        if numbers[tops[row]] < 0:
            numbers[tops[row]], count = count, count + 1
        labels[row] = numbers[tops[row]]


def node_starts(matrix: Array) -> Array:
    """Where each node's leaves begin in the drawing, in which the first child goes left."""
    starts = np.zeros(2 * len(matrix) + 1, np.int64)
    _lay_out(matrix, starts)
    return starts


@kernel
def _lay_out(matrix: Array, starts: Array) -> None:
    n = len(matrix) + 1
    for t in range(n - 2, -1, -1):
        left, right = int(matrix[t, 0]), int(matrix[t, 1])
        starts[left] = starts[n + t]
        starts[right] = starts[n + t] + (int(matrix[left - n, 3]) if left >= n else 1)


def checked_matrix(given: Any) -> Array:
    """A linkage matrix from outside, made safe for the kernels."""
    matrix = np.array(given, np.float64, order="C")
    if matrix.ndim == 2 and len(matrix) and matrix.shape[1] == 4 and np.isfinite(matrix).all():
        n, children = len(matrix) + 1, matrix[:, :2]
        if (children.max(axis=1) < np.arange(n, 2 * n - 1)).all() and np.array_equal(
            np.sort(children, None), np.arange(2 * n - 2)
        ):
            counts = np.concatenate([np.ones(n), matrix[:, 3]])
            if np.array_equal(counts[children.astype(np.intp)].sum(axis=1), matrix[:, 3]):
                return matrix
    raise InputError(
        "That is not a linkage matrix: it needs a row of two earlier nodes, a height and a count for each merge."
    )
