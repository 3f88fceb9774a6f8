"""What a tree says about its objects: how faithful it is, and what each merge costs."""

from collections.abc import Callable
from typing import Any

import numpy as np

from julei.engine.arrays import Array
from julei.engine.jit import kernel
from julei.engine.threads import parallel_map
from julei.methods.hierarchy.tree import node_starts
from julei.spaces.given import Objects
from julei.spaces.pairwise import rectangle
from julei.spaces.space import take

_PAIRS_AT_ONCE = 1 << 19


def coefficient(matrix: Array, weights: Array | None = None) -> float:
    """The agglomerative or divisive coefficient: the mean of 1 − (a row's first merge / the highest)."""
    n = len(matrix) + 1
    firsts = np.empty(2 * n - 1)
    firsts[matrix[:, :2].astype(np.intp)] = matrix[:, 2:3]
    return float(1 - np.average(firsts[:n], weights=weights) / (matrix[:, 2].max() or np.inf))


def _over_pairs(
    matrix: Array, objects: Objects, rows: Array, step: Callable[[Array, Array, Array, Array], Any]
) -> list[Any]:
    """`step(distances, merges, firsts, seconds)` on all pairs of `rows`, in blocks; a merge of −1 is no pair.

    In the order of the drawing, two rows meet at the latest merge among the gaps between them.
    """
    n, starts = len(matrix) + 1, node_starts(matrix)
    gaps = np.empty(n, np.int32)
    gaps[starts[matrix[:, 1].astype(np.intp)]] = np.arange(n - 1)
    rows = rows[np.argsort(starts[rows])]
    gaps = np.maximum.reduceat(gaps[: starts[rows[-1]] + 1], starts[rows[:-1]] + 1)
    space, size = objects.picked(rows).space(), max(8, _PAIRS_AT_ONCE // len(rows))

    def block(first: int) -> Any:
        own, later = np.arange(first, min(first + size, len(gaps))), np.arange(first + 1, len(rows))
        merges = np.maximum.accumulate(np.where(later > own[:, None], gaps[first:], -1), axis=1)
        return step(rectangle(take(space, own), take(space, later)), merges, rows[own], rows[later])

    return parallel_map(block, range(0, len(gaps), size))


def cophenetic_correlation(matrix: Array, objects: Objects, rows: Array | None = None) -> float:
    """Between the distances of pairs and the heights at which they meet, over all rows or some."""
    unit, middle = matrix[:, 2].max() or 1.0, matrix[-1, 2] / 2

    def moments(distances: Array, merges: Array, *_: Array) -> Array:
        x, y = (distances[merges >= 0] - middle) / unit, (matrix[merges[merges >= 0], 2] - middle) / unit
        return np.array([len(x), x.sum(), y.sum(), (x * x).sum(), (y * y).sum(), (x * y).sum()])

    sums = np.sum(_over_pairs(matrix, objects, np.arange(objects.n) if rows is None else rows, moments), axis=0)
    x, y, xx, yy, xy = sums[1:] / sums[0]
    spreads = (xx - x * x) * (yy - y * y)
    return float((xy - x * y) / np.sqrt(spreads)) if min(xx - x * x, yy - y * y) > 1e-14 else float("nan")


def merge_statistics(matrix: Array, objects: Objects, weights: Array | None = None) -> dict[str, Array]:
    """As SAS's CLUSTER procedure prints them. Outside Euclidean rows, sums of squares come from distances."""
    n = len(matrix) + 1
    sizes, within = np.zeros(2 * n - 1), np.zeros(2 * n - 1)
    sizes[:n] = 1.0 if weights is None else weights
    left, right = matrix[:, :2].T.astype(np.intp)
    if objects.is_euclidean:
        centres = np.asarray(objects.rows - objects.rows[0], np.float64, order="C")
        _sum_from_centres(left, right, centres, np.arange(2 * n - 1), sizes, within)
    else:

        def squares(distances: Array, merges: Array, firsts: Array, seconds: Array) -> tuple[Array, Array]:
            sums = np.bincount(merges.ravel() + 1, (distances**2 * sizes[firsts, None] * sizes[seconds]).ravel())[1:]
            return np.flatnonzero(sums), sums[sums != 0]

        for merges, sums in _over_pairs(matrix, objects, np.arange(n), squares):
            within[n + merges] += sums
        _sum_from_pairs(left, right, sizes, within)
    parts = within[left] + within[right]
    between, clusters = within[n:] - parts, np.arange(n - 1, 0, -1)
    pooled, total = np.cumsum(between), within[-1]
    with np.errstate(divide="ignore", invalid="ignore"):
        found = {
            "semipartial_r2": between / total,
            "r2": np.where(clusters > 1, 1 - pooled / total, 0.0),
            "pseudo_f": (total - pooled) / (clusters - 1) / (pooled / (sizes[-1] - clusters)),
            "pseudo_t2": between * (sizes[n:] - 2) / parts,
        }
    return {name: np.where(np.isfinite(values), values, np.nan) for name, values in found.items()}


@kernel
def _sum_from_centres(left: Array, right: Array, centres: Array, homes: Array, sizes: Array, within: Array) -> None:
    n = len(centres)
    for t in range(n - 1):
        a, b, square = left[t], right[t], 0.0
        sizes[n + t], homes[n + t] = sizes[a] + sizes[b], homes[a]
        for j in range(centres.shape[1]):
            gap = centres[homes[b], j] - centres[homes[a], j]
            centres[homes[a], j] += gap * sizes[b] / sizes[n + t]
            square += gap * gap
        within[n + t] = within[a] + within[b] + square * sizes[a] * sizes[b] / sizes[n + t]


@kernel
def _sum_from_pairs(left: Array, right: Array, sizes: Array, within: Array) -> None:
    """`within` comes with the squared distances across each merge."""
    n = len(left) + 1
    for t in range(n - 1):
        a, b = left[t], right[t]
        sizes[n + t] = sizes[a] + sizes[b]
        within[n + t] = (within[n + t] + within[a] * sizes[a] + within[b] * sizes[b]) / sizes[n + t]
