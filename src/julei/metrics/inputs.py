"""Checks of what the indices are given."""

from numbers import Real
from typing import Any

import numpy as np

from julei.engine.arrays import Array
from julei.engine.checks import checked_weights
from julei.errors import InputError
from julei.spaces.given import Objects, as_rows, objects_of


def paired(first: Any, second: Any) -> tuple[Array, Array]:
    first, second = complete(first), complete(second)
    if first.ndim != 1 or first.shape != second.shape or not len(first):
        raise InputError(
            f"The labels must be two lists of one length, not of the shapes {first.shape} and {second.shape}."
        )
    return first, second


def complete(labels: Any) -> Array:
    labels = np.asarray(labels)
    is_sound = not (labels.dtype.kind == "f" and np.isnan(labels).any())
    if labels.dtype == object:
        names = set(labels.flat)
        is_sound = all(isinstance(n, str) for n in names) or all(isinstance(n, Real) and n == n for n in names)
    if not is_sound:
        raise InputError("Labels must all be text or all be numbers, with none missing; noise is -1.")
    return labels


def points(X: Any, fewest: int) -> Array:
    rows = np.asarray(objects_of(as_rows(X)).rows, np.float64)
    if len(rows) < fewest:
        raise InputError(f"This needs at least {fewest} rows.")
    return rows


def clustered(
    X: Any, labels: Any, sample_weight: Any, metric: Any, parameters: dict[str, Any], fewest: int = 2
) -> tuple[Objects, Array, Array, float]:
    """The rows that are no noise and have weight, their labels and weights, and their share of all."""
    objects = objects_of(as_rows(X), metric, **parameters)
    codes, weights = coded(labels, objects.n, fewest), checked_weights(sample_weight, objects.n)
    if weights is None and codes.min() >= 0:
        return objects, codes, np.ones(objects.n), 1.0
    kept = np.flatnonzero((codes >= 0) & (True if weights is None else weights > 0))
    own = coded(codes[kept], len(kept), fewest)
    return objects.picked(kept), own, np.ones(len(kept)) if weights is None else weights[kept], len(kept) / objects.n


def coded(labels: Any, n: int, fewest: int = 2) -> Array:
    labels = complete(labels)
    if labels.shape != (n,):
        raise InputError(f"There are {n} rows, but the labels have the shape {labels.shape}.")
    names, codes = np.unique(labels, return_inverse=True)
    noise = names == -1 if names.dtype.kind in "ifO" else np.zeros(len(names), bool)
    if not fewest <= len(names) - noise.sum() <= n - (fewest > 1):
        raise InputError(
            f"Number of labels is {len(names) - noise.sum()}. Valid values are 2 to n_samples - 1 (inclusive)."
            + " The label -1 marks noise, and is not counted." * bool(noise.any())
        )
    return np.where(noise, -1, np.cumsum(~noise) - 1)[codes]
