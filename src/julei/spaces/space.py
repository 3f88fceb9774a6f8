"""The three types of space, and `fill`, the one primitive that methods ask of them.

Vector spaces keep their rows in panels, `panels[p, column, lane]` being row `p · span + lane`, so
that one vector holds one column of neighbouring rows. Rows past the last are zeros.
"""

import math
from typing import NamedTuple, TypeAlias

import numpy as np

from julei.engine.arrays import Array, aligned, frozen, round_up
from julei.engine.jit import kernel, part
from julei.engine.simd import fma, lanes, least, load, maximum, prefetch, sqrt, store, zeros
from julei.engine.threads import parallel_map
from julei.spaces.formulas import HEIGHT, NARROW, PANEL_BYTES, WIDE, distances, squared_euclidean


class Euclidean(NamedTuple):
    panels: Array  # float32 or float64, in multiples of `unit`, so that no square overflows
    n: int
    unit: float
    trust: float  # see `squared_euclidean`; 0 for few columns
    root: bool = True  # without it, `fill` gives squared distances


class General(NamedTuple):
    panels: Array
    n: int
    formula: int
    power: float  # Minkowski's p, or a factor for the formulas that start from squares
    columns: Array  # (2, columns): the columns' weights, and Gower's offsets or the prototypes' caps


class Precomputed(NamedTuple):
    cells: Array  # a square matrix or its upper triangle, flat: i to j > i is at `offsets[i] + j`
    n: int
    rows: Array  # which rows of the matrix this space holds, in order
    offsets: Array
    square: bool
    whole: bool  # it holds every row, in the matrix's order


Space: TypeAlias = Euclidean | General | Precomputed

_MANY_COLUMNS, _CELLS_AT_ONCE, _CACHED_CELLS = 32, 1 << 18, 1 << 14
STRIP = 512  # the most distances from one row that `fill` is asked for at once


def to_panels(rows: Array, lengths: bool = False, frame: tuple[Array, float] | None = None) -> tuple[Array, float]:
    """Panels, and the largest magnitude in them. `lengths` adds a column of squared lengths.

    With a `frame`, an origin and a factor, they hold (row − origin) · factor in float32.
    """
    (n, d), dtype = rows.shape, np.dtype(np.float32) if frame else rows.dtype
    span, (origin, factor) = PANEL_BYTES // dtype.itemsize, frame or (np.zeros(d), 1.0)
    panels, size = aligned((-(-n // span), d + lengths, span), dtype, np.empty), round_up(_CELLS_AT_ONCE // d + 1, span)

    def run(start: int) -> float:
        return _fill_panels(frozen(rows[start : start + size]), origin, factor, panels[start // span :])

    return panels, run(0) if n <= size else max(parallel_map(run, range(0, n, size)))


@kernel
def _fill_panels(rows: Array, origin: Array, factor: float, panels: Array) -> float:
    d, span, largest = rows.shape[1], WIDE * lanes(panels), zeros(panels, 1, WIDE)
    for first in range(0, len(rows), span):
        panel, own, squares = panels[first // span], rows[first : first + span], zeros(panels, 1, WIDE)
        for j in range(d):
            store(panel, (j, 0), zeros(panels, 1, WIDE))
            for i in range(len(own)):
                panel[j, i] = (own[i, j] - origin[j]) * factor
        for j in range(d):
            cells = load(panel, (j, 0), WIDE)
            squares, largest = fma(cells, cells, squares), maximum(abs(cells), largest)
        if len(panel) > d:
            store(panel, (d, 0), squares)
    return float(-least(0.0 - largest))


def euclidean(batches: list[Array]) -> list[Euclidean]:
    """A space for each batch of rows of one type, all in one unit."""
    is_double, d = batches[0].dtype == np.float64, batches[0].shape[1]
    trust, safe = (2.0**-10, 2.0**128) if is_double else (2.0**-5, 2.0**16)
    made, unit = [to_panels(rows, d >= _MANY_COLUMNS) for rows in batches], 1.0
    if (largest := max(own for _, own in made)) and not 1 / safe < largest < safe:
        unit = 2.0 ** (math.frexp(largest)[1] - 1)
        made = [to_panels(rows / unit, d >= _MANY_COLUMNS) for rows in batches]
    return [
        Euclidean(panels, len(rows), unit, trust * (d >= _MANY_COLUMNS))
        for rows, (panels, _) in zip(batches, made, strict=True)
    ]


def precomputed(matrix: Array) -> Precomputed:
    """From a square matrix, or from one that is condensed as SciPy does it."""
    square = matrix.ndim == 2
    n = len(matrix) if square else (1 + math.isqrt(1 + 8 * len(matrix))) // 2
    matrix = matrix.T if matrix.flags.f_contiguous else matrix
    cells, rows = frozen(matrix, None if matrix.dtype == np.float32 else np.float64).reshape(-1), np.arange(n)
    return Precomputed(cells, n, rows, rows * n if square else condensed_offsets(n), square, True)


def condensed_offsets(n: int) -> Array:
    return np.arange(n - 1, -1, -1).cumsum() - n


def take(space: Space, indices: Array) -> Space:
    """The space of some rows, in the given order."""
    if isinstance(space, Precomputed):
        return space._replace(n=len(indices), rows=space.rows[indices], whole=False)
    _, d, span = space.panels.shape
    panels = aligned((-(-len(indices) // span), d, span), space.panels.dtype)
    _copy_rows(space.panels, np.array(indices, np.int64), len(indices), panels)
    return space._replace(panels=panels, n=len(indices))


@kernel
def _copy_rows(panels: Array, rows: Array, count: int, out: Array) -> None:
    """Copy `count` rows: those named, and then the last of them again."""
    span, block = np.uint64(PANEL_BYTES // panels.itemsize), max(8, _CACHED_CELLS // max(count, 1))
    for first in range(0, panels.shape[1], block):  # a row's cells share their cache lines with other rows'
        for i in range(count):
            row, place = np.uint64(rows[min(i, len(rows) - 1)]), np.uint64(i)
            for column in range(np.uint64(first), np.uint64(min(first + block, panels.shape[1]))):
                out[place // span, column, place % span] = panels[row // span, column, row % span]


def new_strip(space: Space) -> Array:
    """Room for `fill`: as wide as keeps the rows that it covers in cache."""
    if isinstance(space, Precomputed):
        return aligned((HEIGHT, STRIP), np.float64)
    _, d, span = space.panels.shape
    return aligned((HEIGHT, min(STRIP, span * max(1, 2048 // d))), space.panels.dtype)


def new_few(space: Space) -> Space:
    """Room for `pick`."""
    return take(space, np.zeros(HEIGHT, np.int64))


@part()
def pick(space: Euclidean | General, rows: Array, few: Euclidean | General) -> None:
    """`take` for kernels: make `few` the space of the first HEIGHT of `rows`, the last repeated to fill it."""
    _copy_rows(space.panels, rows, HEIGHT, few.panels)


@part(of=pick, on=Precomputed)
def _(space: Precomputed, rows: Array, few: Precomputed) -> None:
    for i in range(HEIGHT):
        few.rows[i] = space.rows[rows[min(i, len(rows) - 1)]]


@part()
def fetch(few: Euclidean | General, column: int) -> None:
    """Say that `fill` will soon be asked for a column of the picked rows, so that a matrix can start to load it."""


@part(of=fetch, on=Precomputed)
def _(few: Precomputed, column: int) -> None:
    for i in range(HEIGHT):
        prefetch(few.cells, few.offsets[np.uint64(few.rows[i])] + column)


@part()
def fill(space: Euclidean, row: int, other: Euclidean, start: int, stop: int, out: Array) -> None:
    """Set `out[i, j]` to the distance from `row + i` of `space` to `start + j` of `other`.

    `out` comes from `new_strip`, `row` is a multiple of HEIGHT and `start` a multiple of 64, plus
    any of the width of `out`. Cells past `stop` or past the last row hold nothing of use.
    """
    span = WIDE * lanes(out)
    for j in range(start, stop, WIDE * lanes(out)):
        pair = space.panels[row // span], row % span, other.panels[j // span], j % span
        squares = squared_euclidean(pair, space.trust)
        store(out, (0, j - start), sqrt(squares) * space.unit if space.root else squares * space.unit**2)


@part(of=fill, on=General)
def _(space: General, row: int, other: General, start: int, stop: int, out: Array) -> None:
    span = PANEL_BYTES // 8
    for j in range(start, stop, NARROW * lanes(out)):
        pair = space.panels[row // span], row % span, other.panels[j // span], j % span
        store(out, (0, j - start), distances(pair, space.formula, space.power, space.columns))


@part(of=fill, on=Precomputed)
def _(space: Precomputed, row: int, other: Precomputed, start: int, stop: int, out: Array) -> None:
    cells, offsets = space.cells, space.offsets
    for i in range(min(HEIGHT, space.n - row)):
        own, line = space.rows[row + i], out[i]
        # From `middle` on, the cells lie side by side. Before it, each has to be looked up: in the other
        # row where there is a choice, since a pass over all rows then runs along it.
        middle = stop if not other.whole else start if space.square else max(start, min(stop, own + 1))
        ahead = space.rows[min(row + i + HEIGHT, space.n - 1)]  # those cells are scattered, so ask early
        for j, column in enumerate(other.rows[start:middle]):
            prefetch(cells, offsets[np.uint64(min(ahead, column))] + max(ahead, column) if not space.square else 0)
            low = column if space.square and space.whole else own if space.square else min(own, column)
            cell = cells[np.uint64(max(offsets[np.uint64(low)] + (own + column - low), 0))]
            line[j] = cell if own != column else 0.0
        source, target = cells[offsets[own] + middle :], line[middle - start :]
        for j in range(stop - middle):
            target[j] = source[j]
