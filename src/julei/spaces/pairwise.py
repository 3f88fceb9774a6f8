"""All the distances of a space, or between two, written out."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np
from numpy.typing import DTypeLike

from julei.engine.arrays import Array, aligned, frozen, round_up
from julei.engine.jit import kernel, part
from julei.engine.memory import require
from julei.engine.simd import gather, store, transposed
from julei.engine.threads import parallel_map
from julei.errors import InputError
from julei.spaces.formulas import HEIGHT, PANEL_BYTES
from julei.spaces.space import Precomputed, Space, condensed_offsets, fill, new_strip

_TASK = 1 << 21  # pairs × columns
_IN_ORDER = np.arange(HEIGHT)
_MOST_CALLS = 50_000_000
_INSTEAD = "Take a sample of the rows, or cluster them with a method that needs no matrix, such as kmeans or ward."


def condensed(space: Space) -> Array:
    """The upper triangle, row by row, as SciPy lays it out."""
    n = space.n
    require(4 * n * (n - 1), f"The distances between {n:,} rows", _INSTEAD)
    out = np.empty(n * (n - 1) // 2)
    write_all(space, space, condensed_offsets(n), True, out)
    return out


def rectangle(space: Space, other: Space, *, dtype: DTypeLike = np.float64) -> Array:
    """From each row of `space` to each row of `other`."""
    require(8 * space.n * other.n, f"The distances from {space.n:,} rows to {other.n:,}", _INSTEAD)
    out = np.empty((space.n, other.n), dtype)
    write_all(space, other, np.arange(space.n) * other.n, False, out.reshape(-1))
    return out


def square(space: Space) -> Array:
    """All the distances of a space in float64, each measured once. Beyond n rows and columns lies padding."""
    require(8 * space.n**2, f"The distances between {space.n:,} rows", _INSTEAD)
    side = round_up(space.n, PANEL_BYTES // 8)
    out = aligned((side, side + HEIGHT), np.float64, np.empty)  # an odd count of vectors, so a column spreads in cache
    parallel_map(lambda span: _write_square(space, span, new_strip(space), out), row_spans(space, space.n))
    return out


def written_out(space: Space) -> Precomputed:
    """The same space, as a `square`."""
    cells, rows = square(space), np.arange(space.n)
    return Precomputed(frozen(cells.reshape(-1)), space.n, rows, rows * cells.shape[1], True, True)


@kernel
def _write_square(space: Space, span: tuple[int, int], strip: Array, out: Array) -> None:
    for start in range(span[0] // strip.shape[1] * strip.shape[1], space.n, strip.shape[1]):
        stop = min(start + strip.shape[1], space.n)
        for row in range(span[0], min(span[1], stop), HEIGHT):
            begin = max(start, row // 64 * 64)
            fill(space, row, space, begin, stop, strip)
            for j in range(max(begin, row), stop, HEIGHT):
                tile = gather(_IN_ORDER, 0, strip, j - begin)
                store(out, (j, row), transposed(tile))
                store(out, (row, j), tile)


def pair_cost(space: Space) -> int:
    """The work of one distance, in columns."""
    return 8 if isinstance(space, Precomputed) else space.panels.shape[1] + 8


def row_spans(space: Space, others: int) -> list[tuple[int, int]]:
    """The rows in runs that are each worth a thread's while against `others` rows."""
    cost = pair_cost(space) * max(others, 1)
    if cost * space.n < 4 * _TASK:
        return [(0, space.n)]
    rows = max(64, min(16 * _TASK // cost, space.n // 4) // 64 * 64)
    return list(pairwise([*range(0, space.n, rows), space.n]))


def write_all(space: Space, other: Space, offsets: Array, triangle: bool, out: Array) -> None:
    """Put the distance from i to j in `out[offsets[i] + j]`; in a `triangle`, only for j > i."""
    spans = row_spans(space, other.n)
    parallel_map(lambda span: _write(space, span, other, offsets, triangle, new_strip(space), out), spans)


@kernel
def _write(
    space: Space, span: tuple[int, int], other: Space, offsets: Array, triangle: bool, strip: Array, out: Array
) -> None:
    first, last = span
    width = strip.shape[1]
    for start in range(first // width * width if triangle else 0, other.n, width):
        stop = min(start + width, other.n)
        for row in range(first, min(last, stop) if triangle else last, HEIGHT):
            fill(space, row, other, start, stop, strip)
            for i in range(row, min(row + HEIGHT, last)):
                begin = max(start, i + 1) if triangle else start
                source, target = strip[i - row, begin - start :], out[offsets[i] + begin :]
                for j in range(stop - begin):
                    target[j] = source[j]


def summed_distances(space: Space, other: Space, weights: Array) -> Array:
    """`rectangle(space, other) @ weights`, without the rectangle."""
    sums, weights = np.zeros(space.n), frozen(weights, np.float64)
    parallel_map(lambda span: _sum(space, span, other, weights, new_strip(space), sums), row_spans(space, other.n))
    return sums


@kernel
def _sum(space: Space, span: tuple[int, int], other: Space, weights: Array, strip: Array, sums: Array) -> None:
    for start in range(0, other.n, strip.shape[1]):
        stop = min(start + strip.shape[1], other.n)
        for row in range(span[0], span[1], HEIGHT):
            fill(space, row, other, start, stop, strip)
            for i in range(row, min(row + HEIGHT, span[1])):
                sums[i] += dot(strip[i - row, : stop - start], weights[start:stop])


@part(reorder=True)
def dot(distances: Array, weights: Array) -> float:
    total = 0.0
    for j in range(len(distances)):
        total += distances[j] * weights[j]
    return total


def called(function: Callable[[Array, Array], float], rows: Array, others: Array | None = None) -> Array:
    """The slow way out: a full matrix from a Python function of two rows."""
    n, m = len(rows), len(rows if others is None else others)
    calls = n * (n - 1) // 2 if others is None else n * m
    if calls > _MOST_CALLS:
        raise InputError(
            f"A Python metric would be called {calls:,} times; the limit is {_MOST_CALLS:,}. Use a built-in one."
        )
    require(8 * n * m, f"The distances between {n:,} rows", _INSTEAD)
    out = np.zeros((n, m))
    for i, row in enumerate(rows):
        if others is None:
            out[i, i + 1 :] = out[i + 1 :, i] = [function(row, other) for other in rows[i + 1 :]]
        else:
            out[i] = [function(row, other) for other in others]
    return out
