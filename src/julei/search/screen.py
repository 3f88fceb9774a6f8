"""A centred float32 copy of the rows, on which the search rules out nearly every centre cheaply.

The screen never decides a close call: its rounding error is bounded, and what it cannot separate is
settled on the rows themselves. So any frame gives the same labels, and a good one gives them fast.
"""

import math
from typing import NamedTuple

import numpy as np

from julei.engine.arrays import Array, SparseRows, frozen, round_up
from julei.engine.blocks import Block, Source, summed
from julei.engine.jit import kernel, part
from julei.errors import InputError

FAR = 1e28  # stands for any squared length too large for float32 arithmetic
_FAR_ROW = 1e14
_FRAME_ROWS = 256
_LARGEST_SUM, _SMALLEST_SPREAD = 1e305, 1e-140


class Frame(NamedTuple):
    """The screen holds (row − origin) · scale."""

    origin: Array
    scale: float


class Screen(NamedTuple):
    rows: Array | SparseRows
    squares: Array  # each row's squared length, padded to whole runs of 64
    error: float  # a score is within error · (its row's square + itself) of the squared distance


class Screened(NamedTuple):
    """A source whose blocks hold a screen."""

    source: Source
    frame: Frame
    weight: float  # of all rows
    variance: float  # weighted, and averaged over the columns


def screen(source: Source, frame: Frame | None = None) -> Screened:
    """Give each block its screen, in one pass that also checks that the rows are finite."""
    d = source.shape[1]
    frame = frame or _choose_frame(source)
    moments = summed(source, _screen_block, frame)
    weight, squares = float(moments[d]), float(moments[d + 1])
    if not squares < _LARGEST_SUM:
        raise InputError("The rows contain NaN, infinity or values too large to square (beyond 1e150).")
    mean = moments[:d] / weight
    return Screened(source, frame, weight, max(squares / weight - float(mean @ mean), 0.0) / d)


def _choose_frame(source: Source) -> Frame:
    n, d = source.shape
    sample, origin = source.take(slice(0, n, -(-n // _FRAME_ROWS))), np.zeros(d)
    spread = np.abs(sample.data).max(initial=0.0) if source.sparse else _choose_origin(frozen(sample), origin)
    if 0 < spread <= _SMALLEST_SPREAD:
        raise InputError("The rows differ by too little to square (under 1e-140); multiply them first.")
    return Frame(origin, 2.0 ** -math.frexp(spread)[1])


@kernel
def _choose_origin(rows: Array, origin: Array) -> float:
    """Put the origin near the mean of some rows, and return their spread about it.

    The origin is a round binary number, so that whole numbers keep exact sums and exact ties.
    """
    n, d = rows.shape
    widest = 0.0
    for j in range(d):
        first = np.float64(rows[0, j])
        mean, spread = 0.0, 0.0
        for i in range(n):
            mean += (rows[i, j] - first) / n
            spread += abs(rows[i, j] - first) / n
        grid = 2.0 ** np.floor(np.log2(spread) - 2)
        origin[j] = np.rint((first + mean) / grid) * grid if grid > 0 else first
        widest = max(widest, spread)
    return widest


def _screen_block(block: Block, frame: Frame) -> Array:
    rows, d = block.rows, len(frame.origin)
    copy: Array | SparseRows
    if isinstance(rows, SparseRows):
        copy, terms = rows._replace(values=np.empty(len(rows.values), np.float32)), np.diff(rows.starts).max()
    else:
        copy, terms = np.empty(rows.shape, np.float32), d
    # One rounding per term of the dot product and five besides, each within 2⁻²⁴ of (|row| + |centre|)²,
    # which is at most 5 (|row|² + distance²). The sixth covers second-order terms.
    error = 6 * (int(terms) + 5) * 2.0**-24
    result = block.state["screen"] = Screen(
        copy, np.zeros(round_up(len(block.weights), 64), np.float32), error
    )
    moments = np.zeros(d + 2)
    _fill(rows, block.weights, frame, result, moments)
    return moments


@kernel
def _fill(rows: Array | SparseRows, weights: Array, frame: Frame, screen: Screen, moments: Array) -> None:
    """Also sum, about the origin and weighted: each column, then 1, then the squared lengths."""
    weight, squares = 0.0, 0.0
    for i in range(len(weights)):
        square = _screen_row(rows, i, weights[i], frame.origin, frame.scale, screen.rows, moments)
        weight += weights[i]
        squares += weights[i] * square
        square *= frame.scale**2
        if not square < _FAR_ROW:
            _screen_row(rows, i, 0.0, frame.origin, 0.0, screen.rows, moments)
            square = FAR
        screen.squares[i] = square
    moments[-2], moments[-1] = weight, squares


@part(reorder=True)
def _screen_row(
    rows: Array, i: int, weight: float, origin: Array, scale: float, copy: Array, sums: Array
) -> float:
    square = 0.0
    for j in range(rows.shape[1]):
        value = rows[i, j] - origin[j]
        copy[i, j] = value * scale
        sums[j] += weight * value
        square += value * value
    return square


@part(of=_screen_row, on=SparseRows)
def _(
    rows: SparseRows, i: int, weight: float, origin: Array, scale: float, copy: SparseRows, sums: Array
) -> float:
    square = 0.0
    for cell in range(rows.starts[i], rows.starts[i + 1]):
        value = np.float64(rows.values[cell])
        copy.values[cell] = value * scale
        sums[rows.columns[cell]] += weight * value
        square += value * value
    return square
