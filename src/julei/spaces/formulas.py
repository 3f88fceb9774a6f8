"""Every distance formula, on a tile of HEIGHT rows against a few vectors of others.

Rows arrive prepared by `measure.py`: of unit length for the angular formulas, whitened for
Mahalanobis, divided by their ranges for Gower. Near rows are measured by differences, so identical rows
are at exactly 0 and a far origin costs no digits.
"""

import math
from collections.abc import Callable
from typing import Any, TypeAlias

from julei.engine.arrays import Array
from julei.engine.jit import part
from julei.engine.simd import (
    REGISTERS,
    VECTOR_BYTES,
    Tile,
    anywhere,
    exp2,
    fma,
    load,
    log2,
    maximum,
    minimum,
    polynomial,
    spread,
    sqrt,
    where,
    zeros,
)
from julei.spaces import metrics

HEIGHT = REGISTERS // 4
WIDE, NARROW = 2, 1  # vectors across a tile: the Euclidean one fills half the registers with its sums
PANEL_BYTES = WIDE * VECTOR_BYTES

Pair: TypeAlias = tuple[Array, int, Array, int]  # a panel and a lane in it, for each side

_TINY = 1e-300
_ARCSINE = tuple(math.comb(2 * n, n) / 4**n / (2 * n + 1) for n in range(22, -1, -1))


def _folding(term: Callable[[Tile, Tile, Tile], Tile], width: int = NARROW) -> Any:
    """The part that folds `term(total, a, b)` over the first `columns` columns of a pair."""
    step = part()(term)

    def fold(pair: Pair, columns: int) -> Tile:
        queries, query, others, other = pair
        total = zeros(queries, HEIGHT, width)
        for column in range(columns):
            total = step(total, spread(queries, (column, query), HEIGHT), load(others, (column, other), width))
        return total

    fold.__qualname__ = f"{term.__name__}_{width}"
    return part()(fold)


def _square(total: Tile, a: Tile, b: Tile) -> Tile:
    return fma(a - b, a - b, total)


def _product(total: Tile, a: Tile, b: Tile) -> Tile:
    return fma(a, b, total)


_wide_squares, _wide_products, _squares = _folding(_square, WIDE), _folding(_product, WIDE), _folding(_square)


@part()
def squared_euclidean(pair: Pair, trust: float) -> Tile:
    """With `trust`, the last column holds squared lengths, and products take half the work of differences.

    Their result is kept only where it is at least that share of the lengths, so few digits can cancel.
    """
    queries, query, others, other = pair
    if not trust:
        return _wide_squares(pair, len(queries))
    d = len(queries) - 1
    lengths = spread(queries, (d, query), HEIGHT) + load(others, (d, other), WIDE)
    rough = fma(_wide_products(pair, d), -2.0, lengths)
    close = rough <= lengths * trust
    return where(close, _wide_squares(pair, d), rough) if anywhere(close) else rough


@_folding
def _manhattan(total: Tile, a: Tile, b: Tile) -> Tile:
    return total + abs(a - b)


@_folding
def _chebyshev(total: Tile, a: Tile, b: Tile) -> Tile:
    return maximum(total, abs(a - b))


@_folding
def _canberra(total: Tile, a: Tile, b: Tile) -> Tile:
    return total + abs(a - b) / maximum(abs(a) + abs(b), _TINY)


@_folding
def _mismatches(total: Tile, a: Tile, b: Tile) -> Tile:
    return where(abs(a - b) <= 0.0, total, total + 1.0)


@part()
def distances(pair: Pair, formula: int, power: float, columns: Array) -> Tile:
    d = len(pair[0])
    if formula <= metrics.DICE:
        return _from_squares(pair, formula) * power
    if formula == metrics.MANHATTAN:
        return _manhattan(pair, d)
    if formula == metrics.CANBERRA:
        return _canberra(pair, d)
    if formula == metrics.MISMATCH:
        return _mismatches(pair, d) / d
    if formula == metrics.GOWER:
        return _gower(pair, columns[0], columns[1])
    if formula == metrics.PROTOTYPE:
        return _prototype(pair, columns[0], columns[1])
    largest = _chebyshev(pair, d)
    return largest if formula == metrics.CHEBYSHEV else _minkowski(pair, power, largest)


@part()
def _from_squares(pair: Pair, formula: int) -> Tile:
    queries, query, others, other = pair
    last = len(queries) - 1
    squares = _squares(pair, last if formula >= metrics.JACCARD else last + 1)
    if formula == metrics.SQUARED:
        return squares
    if formula >= metrics.JACCARD:  # the last column counts a row's ones, so these are 2q + r + s, and r + s
        ones = spread(queries, (last, query), HEIGHT) + load(others, (last, other), NARROW)
        return squares / maximum(ones if formula == metrics.DICE else (ones + squares) * 0.5, 1.0)
    versine = minimum(squares * 0.5, 2.0)  # 1 − cos, between rows of unit length
    if formula == metrics.ONE_MINUS_R2:
        return versine * (2.0 - versine)
    if formula == metrics.ONE_MINUS_ABS_R:
        return minimum(versine, 2.0 - versine)
    return versine if formula == metrics.COSINE else _arc(versine)


@part()
def _arc(versine: Tile) -> Tile:
    """The angle, through an arcsine whose argument is brought within ½, where its series is short."""
    near, far = versine < 0.5, versine > 1.5
    sine = where(near | far, sqrt(minimum(versine, 2.0 - versine) * 0.5), 1.0 - versine)
    angle = sine * polynomial(sine * sine, _ARCSINE)
    return where(near, 2.0 * angle, where(far, math.pi - 2.0 * angle, math.pi / 2 - angle))


@part()
def _minkowski(pair: Pair, power: float, largest: Tile) -> Tile:
    """In units of the largest difference, so that no power overflows."""
    queries, query, others, other = pair
    unit, total = 1.0 / maximum(largest, _TINY), zeros(queries, HEIGHT, NARROW)
    whole = int(power) if power <= 12 and power == int(power) else 0
    for column in range(len(queries)):
        ratio = abs(spread(queries, (column, query), HEIGHT) - load(others, (column, other), NARROW)) * unit
        term = ratio if whole else where(ratio > 0.0, exp2(log2(ratio) * power), 0.0)
        for _ in range(1, whole):
            term *= ratio
        total += term
    return largest * exp2(log2(total) * (1 / power))


@part()
def _gower(pair: Pair, weights: Array, offsets: Array) -> Tile:
    """A pair's weight in a column is min(weight, a + b + offset), and 0 if a cell is missing.

    The offset is huge, except in presence columns. There it is tiny, so that two absences count only
    if nothing else does. Category codes differ by 1 or more, which the cap turns into a mismatch.
    """
    queries, query, others, other = pair
    total = counted = zeros(queries, HEIGHT, NARROW)
    for column in range(len(queries)):
        a, b = spread(queries, (column, query), HEIGHT), load(others, (column, other), NARROW)
        weight = maximum(minimum(weights[column], a + (b + offsets[column])), 0.0)
        total = fma(weight, minimum(abs(a - b), 1.0), total)
        counted += weight
    return where(counted > 0.0, total / counted, 1.0)


@part()
def _prototype(pair: Pair, weights: Array, caps: Array) -> Tile:
    """Squared differences, which a cap of 1 turns into mismatches. A missing cell adds nothing."""
    queries, query, others, other = pair
    total = zeros(queries, HEIGHT, NARROW)
    for column in range(len(queries)):
        gap = spread(queries, (column, query), HEIGHT) - load(others, (column, other), NARROW)
        total = fma(maximum(minimum(caps[column], gap * gap), 0.0), weights[column], total)
    return total
