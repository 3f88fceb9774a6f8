"""The exact silhouette (Rousseeuw, 1987) in any space, in linear memory, each distance computed once.

Rows are sorted by cluster and taken a band at a time. The distances from a band to all later rows
complete the band's sums, and add to the running sums of the later rows.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from julei.engine.arrays import Array, round_up
from julei.engine.jit import kernel, part
from julei.engine.threads import parallel_map
from julei.errors import InputError
from julei.spaces.formulas import HEIGHT
from julei.spaces.pairwise import dot, pair_cost
from julei.spaces.space import Space, fill, new_strip, take

_TASKS, _TASK = 16, 1 << 23  # at most; and the pairs × columns that are worth a thread


class _Sorted(NamedTuple):
    labels: Array
    weights: Array
    ends: Array  # where each cluster's rows end
    sizes: Array  # each cluster's weight
    pending: Array  # per row: its summed distance to the rows so far of the cluster under way
    nearest: Array  # per row: its least mean distance to a finished cluster


def silhouettes(space: Space, labels: Array, weights: Array | None = None, repeats: bool = True) -> Array:
    """Each row's width; NaN for noise (−1) and rows of no weight, which take no part.

    A weight counts as that many identical rows, or without `repeats`, as other rows like it.
    """
    present = np.flatnonzero(labels >= 0 if weights is None else (labels >= 0) & (weights > 0))
    order = present[np.argsort(labels[present], kind="stable")]
    changes = np.diff(labels[order], prepend=-1) != 0
    codes, n = np.cumsum(changes) - 1, len(order)
    if changes.sum() < 2:
        raise InputError("The silhouette needs at least 2 clusters.")
    mass = np.ones(n) if weights is None else weights[order].astype(np.float64)
    rows = _Sorted(
        codes, mass, np.cumsum(np.bincount(codes)), np.bincount(codes, mass), np.zeros(n), np.full(n, np.inf)
    )
    space = take(space, order)
    band = 128 if pair_cost(space) > 100 and n < 4096 else 512  # pairs within a band are measured twice
    own = np.concatenate([_finish_band(space, rows, first, min(first + band, n)) for first in range(0, n, band)])
    others = rows.sizes[codes] - (np.minimum(mass, 1.0) if repeats else mass)
    widths = np.full(len(labels), np.nan)
    with np.errstate(invalid="ignore", divide="ignore"):
        inside = own / others
        widths[order] = np.where(
            others > 0, np.nan_to_num((rows.nearest - inside) / np.maximum(rows.nearest, inside)), 0
        )
    return widths


def mean_width(widths: Array, weights: Array | None = None) -> float:
    counted = ~np.isnan(widths)
    return float(np.average(widths[counted], weights=None if weights is None else weights[counted]))


def _finish_band(space: Space, rows: _Sorted, first: int, last: int) -> Array:
    """Complete `rows.nearest` for a band, and return its rows' summed distances within their clusters."""
    step = round_up(max(_TASK // ((last - first) * pair_cost(space)), (space.n - first) // _TASKS, 1), 64)
    spans = list(pairwise([*range(first, space.n, step), space.n]))

    def against(span: tuple[int, int]) -> Array:
        sums = np.zeros((last - first, rows.labels[span[1] - 1] - rows.labels[span[0]] + 1))
        _sum_distances(space, rows, (first, last), span, new_strip(space), sums)
        return sums

    own = np.zeros(last - first)
    for span, sums in zip(spans, parallel_map(against, spans), strict=True):
        _fold(rows, first, span, sums, own)
    return own


@kernel
def _sum_distances(
    space: Space, rows: _Sorted, band: tuple[int, int], span: tuple[int, int], strip: Array, sums: Array
) -> None:
    (first, last), base = band, rows.labels[span[0]]
    for start in range(span[0], span[1], strip.shape[1]):
        stop = min(start + strip.shape[1], span[1])
        later = max(start, last)
        for row in range(first, last, HEIGHT):
            fill(space, row, space, start, stop, strip)
            for i in range(row, min(row + HEIGHT, last)):
                line, j = strip[i - row], start
                if start <= i < stop:
                    line[i - start] = 0.0
                while j < stop:
                    end = min(rows.ends[rows.labels[j]], stop)
                    sums[i - first, rows.labels[j] - base] += dot(line[j - start : end - start], rows.weights[j:end])
                    j = end
                if later < stop:
                    _pass_on(rows, i, line[later - start : stop - start], later)


@part(reorder=True)
def _pass_on(rows: _Sorted, i: int, distances: Array, start: int) -> None:
    """Add row i's distances to the sums of the rows from `start` on."""
    pending, nearest, weight, cluster = (rows.pending[start:], rows.nearest[start:], rows.weights[i], rows.labels[i])
    for j in range(len(distances)):
        pending[j] += weight * distances[j]
    if i + 1 == rows.ends[cluster]:
        size = rows.sizes[cluster]
        for j in range(len(distances)):
            nearest[j], pending[j] = min(nearest[j], pending[j] / size), 0.0


@kernel
def _fold(rows: _Sorted, first: int, span: tuple[int, int], sums: Array, own: Array) -> None:
    for i in range(first, first + len(own)):
        for column in range(sums.shape[1]):
            cluster = rows.labels[span[0]] + column
            rows.pending[i] += sums[i - first, column]
            if rows.ends[cluster] <= span[1]:
                if cluster == rows.labels[i]:
                    own[i - first] = rows.pending[i]
                else:
                    rows.nearest[i] = min(rows.nearest[i], rows.pending[i] / rows.sizes[cluster])
                rows.pending[i] = 0.0
