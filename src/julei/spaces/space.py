"""The three types of space, and `fill`, the one primitive that methods ask of them.

Vector spaces keep their rows in panels, `panels[p, column, lane]` being row `p · span + lane`, so
that one vector holds one column of neighbouring rows. Rows past the last are zeros.
"""

import math
from typing import NamedTuple, TypeAlias

import numpy as np

from julei.engine.arrays import Array, aligned, frozen
from julei.engine.jit import part
from julei.engine.simd import lanes, sqrt, store
from julei.spaces.formulas import HEIGHT, NARROW, PANEL_BYTES, WIDE, distances, squared_euclidean


class Euclidean(NamedTuple):
    panels: Array  # float32 or float64, in multiples of `unit`, so that no square overflows
    n: int
    unit: float
    trust: float  # see `squared_euclidean`; 0 for few columns


class General(NamedTuple):
    panels: Array
    n: int
    formula: int
    power: float  # Minkowski's p
    columns: Array  # (2, columns): Gower's weights and offsets


class Precomputed(NamedTuple):
    matrix: Array
    n: int
    rows: Array  # which rows of the matrix this space holds, in order


Space: TypeAlias = Euclidean | General | Precomputed

_MANY_COLUMNS = 32
STRIP = 512  # the most distances from one row that `fill` is asked for at once


def to_panels(rows: Array, spare: int = 0) -> Array:
    """With `spare` more columns, left at 0."""
    n, d = rows.shape
    span = PANEL_BYTES // rows.itemsize
    whole = n // span
    panels = aligned((-(-n // span), d + spare, span), rows.dtype)
    panels[:whole, :d] = rows[: whole * span].reshape(whole, span, d).transpose(0, 2, 1)
    panels[whole:, :d, : n % span] = rows[whole * span :].T
    return panels


def euclidean(batches: list[Array]) -> list[Space]:
    """A space for each batch of rows of one type, all in one unit."""
    dtype, d = batches[0].dtype, batches[0].shape[1]
    largest = max(max(float(rows.max(initial=0)), -float(rows.min(initial=0))) for rows in batches)
    safe = 2.0 ** (np.finfo(dtype).maxexp // 8)
    unit = 1.0 if largest == 0 or 1 / safe < largest < safe else 2.0 ** (math.frexp(largest)[1] - 1)
    trust = 0.0 if d < _MANY_COLUMNS else 2.0**-10 if dtype == np.float64 else 2.0**-5
    spaces: list[Space] = []
    for rows in batches:
        panels = to_panels(rows if unit == 1 else rows / unit, spare=trust > 0)
        if trust:
            panels[:, d] = np.einsum("pjl,pjl->pl", panels[:, :d], panels[:, :d])
        spaces.append(Euclidean(panels, len(rows), unit, trust))
    return spaces


def precomputed(matrix: Array) -> Precomputed:
    single = matrix.dtype == np.float32
    return Precomputed(frozen(matrix, None if single else np.float64), len(matrix), np.arange(len(matrix)))


def take(space: Space, indices: Array) -> Space:
    """The space of some rows, in the given order."""
    if isinstance(space, Precomputed):
        return Precomputed(space.matrix, len(indices), space.rows[indices])
    panel, lane = np.divmod(indices, space.panels.shape[2])
    return space._replace(panels=to_panels(space.panels[panel, :, lane]), n=len(indices))


def new_strip(space: Space) -> Array:
    """Room for `fill`: as wide as keeps the rows that it covers in cache."""
    if isinstance(space, Precomputed):
        return aligned((HEIGHT, STRIP), space.matrix.dtype)
    _, d, span = space.panels.shape
    return aligned((HEIGHT, min(STRIP, span * max(1, 2048 // d))), space.panels.dtype)


@part()
def fill(space: Euclidean, row: int, other: Euclidean, start: int, stop: int, out: Array) -> None:
    """Set `out[i, j]` to the distance from `row + i` of `space` to `start + j` of `other`.

    `out` comes from `new_strip`, `row` is a multiple of HEIGHT and `start` a multiple of the width
    of `out`. Cells past `stop` or past the last row hold nothing of use.
    """
    span = WIDE * lanes(out)
    for j in range(start, stop, WIDE * lanes(out)):
        pair = space.panels[row // span], row % span, other.panels[j // span], j % span
        store(out, (0, j - start), sqrt(squared_euclidean(pair, space.trust)) * space.unit)


@part(of=fill, on=General)
def _(space: General, row: int, other: General, start: int, stop: int, out: Array) -> None:
    span = PANEL_BYTES // 8
    for j in range(start, stop, NARROW * lanes(out)):
        pair = space.panels[row // span], row % span, other.panels[j // span], j % span
        store(out, (0, j - start), distances(pair, space.formula, space.power, space.columns))


@part(of=fill, on=Precomputed)
def _(space: Precomputed, row: int, other: Precomputed, start: int, stop: int, out: Array) -> None:
    for i in range(min(HEIGHT, space.n - row)):
        line = space.matrix[space.rows[row + i]]
        for j in range(np.uint64(stop - start)):
            out[i, j] = line[np.uint64(other.rows[np.uint64(start) + j])]
