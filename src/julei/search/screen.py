"""A centred float32 copy of the rows, on which the search rules out nearly every centre cheaply.

The screen never decides a close call: its rounding error is bounded, and what it cannot separate is
settled on the rows themselves. So any frame gives the same labels, and a good one gives them fast.
"""

import math
from typing import NamedTuple

import numpy as np

from julei.engine.arrays import Array, SparseRows, aligned, frozen, round_up
from julei.engine.blocks import Block, Source, summed
from julei.engine.jit import kernel, part
from julei.engine.simd import VECTOR_BYTES
from julei.errors import NOT_FINITE, InputError

LANES = VECTOR_BYTES // 4
PAIR = 2 * LANES  # groups of centres are made of whole pairs of panels
FAR = 1e28  # stands for any squared length too large for float32 arithmetic
_FAR_ROW = 1e14
_FRAME_CELLS = 8192
_FRAME_ROWS = 256
_LARGEST_SUM, _SMALLEST_SPREAD = 1e305, 1e-140


class Frame(NamedTuple):
    """The screen holds (row − origin) · scale."""

    origin: Array
    scale: float


class Screen(NamedTuple):
    rows: Array | SparseRows  # a vector may be loaded from any cell of a dense one
    squares: Array  # each row's squared length, padded to whole runs of 64
    error: float  # of a score, relative to the largest of its partial sums


class Screened(NamedTuple):
    """A source whose blocks hold a screen."""

    source: Source
    frame: Frame
    weight: float  # of all rows
    variance: float  # weighted, and averaged over the columns


def screen(source: Source, frame: Frame | None = None) -> Screened:
    """Give each block its screen, in one pass that also checks that the rows are finite."""
    d = source.shape[1]
    frame = frame or choose_frame(source)
    moments = summed(source, screen_block, frame)
    weight, squares = float(moments[d]), float(moments[d + 1])
    check_finite(moments)
    mean = moments[:d] / weight
    return Screened(source, frame, weight, max(squares / weight - float(mean @ mean), 0.0) / d)


def check_finite(moments: Array) -> None:
    if not moments[-1] < _LARGEST_SUM:
        raise InputError(NOT_FINITE)


def choose_frame(source: Source) -> Frame:
    n, d = source.shape
    sample, origin = source.take(slice(0, n, -(-n // min(_FRAME_ROWS, max(32, _FRAME_CELLS // d))))), np.zeros(d)
    spread = np.abs(sample.data).max(initial=0.0) if source.sparse else _choose_origin(frozen(sample), origin)
    if 0 < spread <= _SMALLEST_SPREAD:
        raise InputError("The rows differ by too little to square (under 1e-140); multiply them first.")
    return Frame(origin, 2.0 ** -math.frexp(spread)[1])


@kernel
def _choose_origin(rows: Array, origin: Array) -> float:
    """Put the origin amid the bulk of some rows, and return their spread about it.

    The origin is a round binary number, so that whole numbers keep exact sums and exact ties.
    """
    widest = 0.0
    for j in range(rows.shape[1]):
        middle, reach, spread = np.float64(rows[0, j]), np.inf, 0.0
        for _ in range(6):  # a mean, taken again without the rows that lie far beyond the others
            count, offset, distance, farthest = 0, 0.0, 0.0, 0.0
            for i in range(len(rows)):
                gap = rows[i, j] - middle
                if not abs(gap) > reach:
                    count, offset, distance = count + 1, offset + gap, distance + abs(gap)
                    farthest = max(farthest, abs(gap))
            middle, spread = middle + offset / count, distance / count or spread
            if farthest <= 8 * spread and abs(offset) <= distance / 2:
                break
            reach = 4 * spread
        grid = 2.0 ** np.floor(np.log2(spread) - 2)
        origin[j] = np.rint(middle / grid) * grid if grid > 0 else middle
        widest = max(widest, spread)
    return widest


def screen_of(block: Block, frame: Frame) -> Screen:
    if "screen" not in block.state:
        screen_block(block, frame)
    return block.state["screen"]


def screen_block(block: Block, frame: Frame) -> Array:
    """Leave the block's screen in its state, and return its moments."""
    rows, d = block.rows, len(frame.origin)
    copy: Array | SparseRows
    if isinstance(rows, SparseRows):
        copy, terms = rows._replace(values=np.empty(len(rows.values), np.float32)), np.diff(rows.starts).max()
    else:
        copy, terms = aligned((rows.size + LANES,), np.float32)[: rows.size].reshape(rows.shape), d
    error = (int(terms) + 4) * 2.0**-24  # a rounding for each term, and those of the inputs
    error = error if error < 1 / 30 else 1e6  # past the reach of first-order bounds, trust nothing
    result = block.state["screen"] = Screen(copy, np.zeros(round_up(len(block.weights), 64), np.float32), error)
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
def _screen_row(rows: Array, i: int, weight: float, origin: Array, scale: float, copy: Array, sums: Array) -> float:
    square = 0.0
    for j in range(rows.shape[1]):
        value = rows[i, j] - origin[j]
        copy[i, j] = value * scale
        sums[j] += weight * value
        square += value * value
    return square


@part(of=_screen_row, on=SparseRows)
def _(rows: SparseRows, i: int, weight: float, origin: Array, scale: float, copy: SparseRows, sums: Array) -> float:
    square = 0.0
    for cell in range(rows.starts[i], rows.starts[i + 1]):
        value = np.float64(rows.values[cell])
        copy.values[cell] = value * scale
        sums[rows.columns[cell]] += weight * value
        square += value * value
    return square
