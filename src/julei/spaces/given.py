"""Spaces from what callers hand over: arrays with a metric, a matrix of distances, or a function."""

from typing import Any

import numpy as np

from julei.engine.arrays import Array
from julei.errors import InputError
from julei.spaces.measure import Measure, fit_measure
from julei.spaces.pairwise import called
from julei.spaces.space import Space, precomputed


def as_rows(data: Any, name: str = "X") -> Array:
    """A two-dimensional array of float32 or float64."""
    try:
        rows = np.asarray(data.toarray() if hasattr(data, "toarray") else data)
        if rows.dtype.kind in "cmM":
            raise TypeError
        rows = rows if rows.dtype == np.float32 else rows.astype(np.float64, copy=False)
    except (TypeError, ValueError):
        raise InputError(f"{name} must hold real numbers, in rows of equal length.") from None
    if rows.ndim != 2 or not rows.shape[1]:
        raise InputError(f"{name} must have two dimensions, rows and columns, not the shape {rows.shape}.")
    return rows


def measure_for(rows: Array, metric: str, p: float | None = None, w: Any = None, VI: Any = None) -> Measure:
    """A measure from SciPy's keywords."""
    weights, inverse = (None if value is None else np.asarray(value, np.float64) for value in (w, VI))
    return fit_measure(metric, rows, p=p, weights=weights, inverse_covariance=inverse)


def space_of(data: Any, metric: Any = "euclidean", *, single: bool = False, **parameters: Any) -> Space:
    """`metric` is a name, "precomputed" or a function of two rows. `single` lets float32 stay so."""
    rows = as_rows(data)
    if callable(metric):
        return precomputed(checked_matrix(called(lambda a, b: metric(a, b, **parameters), rows)))
    if metric == "precomputed":
        return precomputed(checked_matrix(rows))
    rows = rows if single else rows.astype(np.float64, copy=False)
    measure = measure_for(rows, metric, **parameters)
    return measure.spaces(measure.embed(rows), single=single)[0]


def checked_matrix(matrix: Array) -> Array:
    if matrix.shape[0] != matrix.shape[1]:
        raise InputError(f"A matrix of distances must be square, not {matrix.shape[0]} × {matrix.shape[1]}.")
    largest = matrix.max()
    if not (matrix.min() >= 0 and largest < np.inf):
        row, column = np.argwhere(~((matrix >= 0) & (matrix < np.inf)))[0]
        raise InputError(
            f"The distance from row {row} to row {column} is {matrix[row, column]}, not a number from 0 up."
        )
    if matrix.diagonal().max() > 1e-6 * largest:
        raise InputError("A matrix of distances must have zeros on its diagonal.")
    return matrix
