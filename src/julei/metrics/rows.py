"""Indices of a partition of rows."""

from typing import Any

import numpy as np

from julei.engine.arrays import Array
from julei.engine.checks import check_number, checked_weights, generator
from julei.metrics.inputs import clustered, coded
from julei.spaces.given import as_rows, objects_of
from julei.validity import pairs
from julei.validity.scatter import Scatter
from julei.validity.silhouette import mean_width, silhouettes


def silhouette_samples(
    X: Any, labels: Any, *, metric: Any = "euclidean", sample_weight: Any = None, **parameters: Any
) -> Array:
    """Each row's exact silhouette width, in linear memory. Noise (label −1) takes no part, and gets NaN.

    `metric` is any that `pdist` takes, or "precomputed". A weight counts as that many identical rows.
    """
    rows = as_rows(X)
    weights = checked_weights(sample_weight, len(rows))
    return silhouettes(objects_of(rows, metric, **parameters).space(single=True), coded(labels, len(rows)), weights)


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
        labels, weights = coded(labels, len(rows))[picked], None if weights is None else weights[picked]
        rows = rows[np.ix_(picked, picked)] if metric == "precomputed" else rows[picked]
    return mean_width(silhouette_samples(rows, labels, metric=metric, sample_weight=weights, **parameters), weights)


def silhouette_by_cluster(X: Any, labels: Any, *, sample_weight: Any = None, **options: Any) -> dict[Any, float]:
    """The mean width of each label's rows."""
    widths, labels = silhouette_samples(X, labels, sample_weight=sample_weight, **options), np.asarray(labels)
    weights, names = checked_weights(sample_weight, len(labels)), np.unique(labels[~np.isnan(widths)]).tolist()
    return {name: mean_width(np.where(labels == name, widths, np.nan), weights) for name in names}


def sse_score(X: Any, labels: Any, *, sample_weight: Any = None) -> float:
    """The sum of squared distances to the clusters' means."""
    return _scatter(X, labels, sample_weight, fewest=1).sse


def r_squared_score(X: Any, labels: Any, *, sample_weight: Any = None) -> float:
    """The share of the variance that lies between clusters."""
    return _scatter(X, labels, sample_weight, fewest=1).r_squared()


def calinski_harabasz_score(X: Any, labels: Any, *, sample_weight: Any = None) -> float:
    """The pseudo-F ratio; higher is better, and clusters that are points give infinity."""
    return _scatter(X, labels, sample_weight).calinski_harabasz()


def davies_bouldin_score(
    X: Any, labels: Any, *, metric: Any = "euclidean", sample_weight: Any = None, **parameters: Any
) -> float:
    """Lower is better, and centres that coincide give infinity. Outside Euclidean rows, centres are medoids."""
    objects, codes, weights, _ = clustered(X, labels, sample_weight, metric, parameters)
    if objects.is_euclidean:
        return Scatter.of(objects.rows, codes, weights).davies_bouldin()
    return pairs.davies_bouldin_by_medoids(objects.space(), codes, weights)


def dunn_score(X: Any, labels: Any, *, metric: Any = "euclidean", **parameters: Any) -> float:
    """The least distance between two clusters over the widest distance within one."""
    objects, codes, _, _ = clustered(X, labels, None, metric, parameters)
    return pairs.dunn(objects.space(), codes)


def dbcv_score(
    X: Any, labels: Any, *, metric: Any = "euclidean", dimensions: int | None = None, **parameters: Any
) -> float:
    """Density-based validity, from −1 to 1, for clusters of any shape. `dimensions` is X's width, or 2 for a matrix."""
    check_number("dimensions", dimensions, 1, whole=True, also=(None,))
    objects, codes, _, coverage = clustered(X, labels, None, metric, parameters)
    return coverage * pairs.dbcv(objects, codes, dimensions or (objects.rows.shape[1] if objects.measure else 2))


def _scatter(X: Any, labels: Any, sample_weight: Any, fewest: int = 2) -> Scatter:
    objects, codes, weights, _ = clustered(X, labels, sample_weight, "euclidean", {}, fewest)
    return Scatter.of(objects.rows, codes, weights)
