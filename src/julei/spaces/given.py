"""Spaces from what callers hand over: arrays with a metric, a matrix of distances, or a function."""

import math
from typing import Any, NamedTuple

import numpy as np

from julei.engine.arrays import Array, frozen
from julei.engine.jit import kernel
from julei.engine.threads import parallel_map
from julei.errors import InputError
from julei.spaces.measure import Measure, fit_measure
from julei.spaces.pairwise import called
from julei.spaces.space import Space, precomputed, take

_CELLS_AT_ONCE, _RUN = 1 << 21, 16
_ROUNDING = 1e-6  # of the largest distance


def _as_floats(data: Any, name: str) -> Array:
    try:
        rows = np.asarray(data.toarray() if hasattr(data, "toarray") else data)
        if rows.dtype.kind in "cmM":
            raise TypeError
        return rows if rows.dtype == np.float32 else rows.astype(np.float64, copy=False)
    except (TypeError, ValueError):
        raise InputError(f"{name} must hold real numbers, in rows of equal length.") from None


def as_rows(data: Any, name: str = "X") -> Array:
    """A two-dimensional array of float32 or float64."""
    rows = _as_floats(data, name)
    if rows.ndim != 2 or not rows.shape[1]:
        raise InputError(f"{name} must have two dimensions, rows and columns, not the shape {rows.shape}.")
    return rows


def measure_for(rows: Array, metric: str, p: float | None = None, w: Any = None, VI: Any = None) -> Measure:
    """A measure from SciPy's keywords."""
    weights, inverse = (None if value is None else np.asarray(value, np.float64) for value in (w, VI))
    return fit_measure(metric, rows, p=p, weights=weights, inverse_covariance=inverse)


class Objects(NamedTuple):
    """Rows as their measure embeds them or, without a measure, a square or condensed matrix of distances."""

    rows: Array
    measure: Measure | None
    chosen: Array | None = None  # the matrix's rows that take part, if not all

    @property
    def n(self) -> int:
        return len(self.rows) if self.measure else self.space().n

    @property
    def is_euclidean(self) -> bool:
        return self.measure is not None and self.measure.metric.formula is None

    def space(self, single: bool = False) -> Space:
        """`single` lets float32 rows stay so."""
        if self.measure:
            return self.measure.spaces(self.rows, single=single)[0]
        return precomputed(self.rows) if self.chosen is None else take(precomputed(self.rows), self.chosen)

    def picked(self, which: Array) -> "Objects":
        if self.measure:
            return Objects(self.rows[which], self.measure)
        return Objects(self.rows, None, which if self.chosen is None else self.chosen[which])


def objects_of(data: Any, metric: Any = "euclidean", **parameters: Any) -> Objects:
    """`metric` is a name, "precomputed" or a function of two rows. A flat array is a condensed matrix."""
    rows = _as_floats(data, "X")
    if rows.ndim == 1:
        return Objects(_checked_distances(rows), None)
    rows = as_rows(rows)
    if callable(metric):
        return Objects(_checked_distances(called(lambda a, b: metric(a, b, **parameters), rows)), None)
    if metric == "precomputed":
        return Objects(_checked_distances(rows), None)
    measure = measure_for(rows, metric, **parameters)
    plain = measure.name == "euclidean" and not measure.arrays
    return Objects(measure.embed(rows if plain else rows.astype(np.float64, copy=False)), measure)


def _checked_distances(matrix: Array) -> Array:
    if matrix.ndim == 1 and math.isqrt(1 + 8 * len(matrix)) ** 2 != 1 + 8 * len(matrix):
        raise InputError(f"{len(matrix):,} values are not a condensed matrix; for one column, pass the shape (n, 1).")
    if matrix.ndim == 2 and matrix.shape[0] != matrix.shape[1]:
        raise InputError(f"A matrix of distances must be square, not {matrix.shape[0]} × {matrix.shape[1]}.")
    cells = matrix.ravel("K")
    blocks = [frozen(cells[at : at + _CELLS_AT_ONCE]) for at in range(0, len(cells), _CELLS_AT_ONCE)]
    if not all(parallel_map(_are_distances, blocks)):
        sound = (matrix >= -_ROUNDING * matrix.max(where=np.isfinite(matrix), initial=0)) & (matrix < np.inf)
        if not sound.all():
            where = np.unravel_index(np.argmin(sound), matrix.shape)
            raise InputError(f"The distance at {[int(i) for i in where]} is {matrix[where]}, not a number from 0 up.")
        matrix = np.maximum(matrix, 0)  # as 1 − cosine leaves a row's distance to itself
    if matrix.ndim == 2:
        n = len(matrix)  # reading all columns would cost more than clustering, so a few runs stand for them
        runs = [slice(at, at + _RUN) for at in range(0, n, max(_RUN, n // 4))]
        slack = _ROUNDING * matrix[runs[0]].max()
        if matrix.diagonal().max() > slack or any(np.abs(matrix[:, run] - matrix[run].T).max() > slack for run in runs):
            raise InputError("A matrix of distances must be symmetric, with zeros on its diagonal.")
    return matrix


@kernel
def _are_distances(cells: Array) -> bool:
    sound = True
    for i in range(len(cells)):
        sound &= (cells[i] >= 0) & (cells[i] < np.inf)
    return sound
