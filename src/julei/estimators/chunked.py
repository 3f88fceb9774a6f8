"""Dask arrays and frames, as the estimators take them. What is known of each row comes back as a lazy Dask array."""

import copy
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.utils.validation import check_is_fitted, validate_data

from julei.engine.arrays import Array
from julei.engine.blocks import Block, Shelved
from julei.engine.checks import checked_weights
from julei.errors import InputError

if TYPE_CHECKING:
    from julei.engine.shelf import Shelf

Chunk = tuple[int, Any, Any]  # its first row, its rows, and their weights or None


def chunks_of(estimator: Any, X: Any, sample_weight: Any, reset: bool = True) -> "Shelf":
    from julei.engine.chunks import chunks_on, default_site

    _check_columns(estimator, X, reset)
    return chunks_on(default_site(), X, sample_weight)


def source_over(chunks: "Shelf", estimator: Any) -> Shelved:
    """The chunks as the estimator's `_fit_rows` makes them."""
    return Shelved(chunks.kept(_block, portable(estimator)))


def portable(estimator: Any) -> Any:
    """A copy to send to workers, without the labels of an earlier fit."""
    light = copy.copy(estimator)
    vars(light).pop("labels_", None)
    return light


def mapped(estimator: Any, method: str, X: Any, dtype: Any, *width: int) -> Any:
    """A method's outcome for each row."""
    import dask
    import dask.array

    from julei.engine.chunks import by_rows

    check_is_fitted(estimator)
    _check_columns(estimator, X, reset=False)
    chunks, empty = np.ravel((X := by_rows(X)).to_delayed()), np.empty((0, *width), dtype)
    sizes = [np.nan] * len(chunks) if hasattr(X, "columns") else X.chunks[0]
    apply = dask.delayed(getattr(portable(estimator), method))
    tasks = (dask.delayed(_unless_empty)(apply, chunk, empty) for chunk in chunks)
    return dask.array.concatenate(
        [dask.array.from_delayed(task, (size, *width), dtype) for task, size in zip(tasks, sizes, strict=True)]
    )


def totalled(estimator: Any, method: str, X: Any, sample_weight: Any) -> Any:
    """The sum of a method's outcomes for the chunks."""
    check_is_fitted(estimator)
    totals = chunks_of(estimator, X, sample_weight, reset=False).map(_total, getattr(portable(estimator), method))
    if not (weighty := [total for total in totals if total is not None]):
        raise InputError("Sample weights must contain at least one non-zero number.")
    return sum(weighty)


def weights_of(chunk: Chunk) -> Array | None:
    """One chunk's may all be 0."""
    _, rows, weights = chunk
    return checked_weights(weights, len(rows)) if weights is None or np.any(weights) else np.zeros(len(rows))


def _check_columns(estimator: Any, X: Any, reset: bool) -> None:
    if X.ndim != 2:
        raise InputError(f"Expected a Dask array or frame of two dimensions, got {X.ndim}.")
    if hasattr(X, "columns"):
        import pandas as pd

        blank = pd.DataFrame(columns=X.columns)
    else:
        blank = np.empty((0, X.shape[1]))
    validate_data(estimator, blank, reset=reset, skip_check_array=True)


def _block(chunk: Chunk, estimator: Any) -> Block:
    if not isinstance(rows := estimator._fit_rows(chunk[1]), np.ndarray):
        raise InputError("The chunks of a Dask array must be dense.")
    return Block.of(rows, weights_of(chunk), chunk[0])


def _unless_empty(apply: Callable[[Any], Array], rows: Any, empty: Array) -> Array:
    return np.asarray(apply(rows), empty.dtype) if len(rows) else empty


def _total(chunk: Chunk, method: Callable[..., Any]) -> Any:
    weights = weights_of(chunk)
    return method(chunk[1], sample_weight=weights) if weights is None or weights.any() else None
