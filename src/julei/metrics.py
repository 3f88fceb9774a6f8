"""Indices that judge a clustering, under scikit-learn's names."""

from typing import Any

import numpy as np

from julei.engine.arrays import Array
from julei.engine.checks import checked_weights, generator
from julei.errors import InputError
from julei.spaces.given import as_rows, objects_of
from julei.validity.silhouette import mean_width, silhouettes

__all__ = ["silhouette_samples", "silhouette_score"]


def silhouette_samples(
    X: Any, labels: Any, *, metric: Any = "euclidean", sample_weight: Any = None, **parameters: Any
) -> Array:
    """Each row's exact silhouette width, in linear memory. Noise (label −1) takes no part, and gets NaN.

    `metric` is any that `pdist` takes, or "precomputed". A weight counts as that many identical rows.
    """
    rows = as_rows(X)
    weights = checked_weights(sample_weight, len(rows))
    return silhouettes(objects_of(rows, metric, **parameters).space(single=True), _codes(labels, len(rows)), weights)


def silhouette_score(
    X: Any,
    labels: Any,
    *,
    metric: Any = "euclidean",
    sample_size: int | None = None,
    random_state: Any = None,
    sample_weight: Any = None,
    **parameters: Any,
) -> float:
    """The mean silhouette width (Rousseeuw, 1987), of all rows or of a random `sample_size` of them.

    >>> round(silhouette_score([[0], [1], [10], [11]], [0, 0, 1, 1]), 4)
    0.8997
    """
    rows = as_rows(X)
    weights = checked_weights(sample_weight, len(rows))
    if sample_size is not None and sample_size < len(rows):
        picked = generator(random_state).choice(len(rows), sample_size, replace=False)
        labels, weights = _codes(labels, len(rows))[picked], None if weights is None else weights[picked]
        rows = rows[np.ix_(picked, picked)] if metric == "precomputed" else rows[picked]
    return mean_width(silhouette_samples(rows, labels, metric=metric, sample_weight=weights, **parameters), weights)


def _codes(labels: Any, n: int) -> Array:
    labels = np.asarray(labels)
    if labels.shape != (n,):
        raise InputError(f"There are {n} rows, but the labels have the shape {labels.shape}.")
    names, codes = np.unique(labels, return_inverse=True)
    noise = names == -1 if names.dtype.kind in "if" else np.zeros(len(names), bool)
    if not 2 <= len(names) - noise.sum() < n:
        raise InputError(
            f"Number of labels is {len(names) - noise.sum()}. Valid values are 2 to n_samples - 1 (inclusive)."
        )
    return np.where(noise[codes], -1, codes)
