"""Indices that judge a clustering, under scikit-learn's names.

Noise (label −1) takes no part in an index of the rows, so compare partitions by the index times the
share of rows that are not noise; DBCV does that itself. Against known labels, noise is one more cluster.
"""

import copy
from collections.abc import Callable, Sequence
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from julei.engine.arrays import Array
from julei.engine.checks import check_number, checked_weights, generator
from julei.errors import InputError
from julei.spaces.given import Objects, as_rows, objects_of
from julei.validity import agreement, pairs, resampling
from julei.validity.scatter import Scatter
from julei.validity.silhouette import mean_width, silhouettes

__all__ = [
    "Gap",
    "adjusted_rand_score",
    "calinski_harabasz_score",
    "cross_table",
    "davies_bouldin_score",
    "dbcv_score",
    "dunn_score",
    "gap_statistic",
    "hopkins",
    "normalized_mutual_info_score",
    "r_squared_score",
    "silhouette_by_cluster",
    "silhouette_samples",
    "silhouette_score",
    "sse_score",
    "stability",
]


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
    objects, codes, weights, _ = _clustered(X, labels, sample_weight, metric, parameters)
    if objects.is_euclidean:
        return Scatter.of(objects.rows, codes, weights).davies_bouldin()
    return pairs.davies_bouldin_by_medoids(objects.space(), codes, weights)


def dunn_score(X: Any, labels: Any, *, metric: Any = "euclidean", **parameters: Any) -> float:
    """The least distance between two clusters over the widest distance within one."""
    objects, codes, _, _ = _clustered(X, labels, None, metric, parameters)
    return pairs.dunn(objects.space(), codes)


def dbcv_score(
    X: Any, labels: Any, *, metric: Any = "euclidean", dimensions: int | None = None, **parameters: Any
) -> float:
    """Density-based validity, from −1 to 1, for clusters of any shape. `dimensions` is X's width, or 2 for a matrix."""
    check_number("dimensions", dimensions, 1, whole=True, also=(None,))
    objects, codes, _, coverage = _clustered(X, labels, None, metric, parameters)
    return coverage * pairs.dbcv(objects, codes, dimensions or (objects.rows.shape[1] if objects.measure else 2))


def hopkins(X: Any, *, random_state: Any = 0) -> float:
    """About 0.5 for rows that fill their box evenly, and nearer 1 as they gather, even in one cloud."""
    return resampling.hopkins(_points(X, 2), generator(random_state))


class Gap(NamedTuple):
    k: int  # the first whose gap is within a standard error of the next one's, or above it
    counts: list[int]
    gaps: Array
    errors: Array


def gap_statistic(
    X: Any,
    counts: Sequence[int] = range(1, 11),
    *,
    fit: Callable[[Array, int], Any] | None = None,
    references: int = 20,
    random_state: Any = 0,
) -> Gap:
    """Tibshirani, Walther and Hastie's. `fit(rows, k)` gives labels; by default, those of k-means."""
    from julei.methods.auto.models import kmeans

    check_number("references", references, 2, whole=True)
    rows, random = _points(X, 2), generator(random_state)
    if not (tried := sorted(int(k) for k in counts if 1 <= k < len(rows))):
        raise InputError(f"counts must hold a number from 1 to {len(rows) - 1}.")
    labelled = fit or (lambda sample, k: kmeans(sample, k, random).labels)
    gaps, errors = resampling.gap_statistic(rows, tried, labelled, references, random)
    return Gap(tried[int(np.argmax(np.append(gaps[:-1] >= gaps[1:] - errors[1:], True)))], tried, gaps, errors)


def stability(X: Any, labels: Any, fit: Any, *, rounds: int = 20, random_state: Any = 0) -> dict[Any, float]:
    """For each label, its mean Jaccard with the likest cluster found anew in 80% of the rows.

    `fit` is an estimator, or a function from rows to labels. Above 0.75 is stable, and under 0.5 is not.
    """
    check_number("rounds", rounds, 1, whole=True)
    rows, given = np.asarray(X), np.asarray(labels)
    codes, is_matrix = _codes(given, len(rows), fewest=1), getattr(fit, "metric", None) == "precomputed"
    call = copy.deepcopy(fit).fit_predict if hasattr(fit, "fit_predict") else fit

    def refit(picked: Array) -> Array:
        return _codes(call(rows[np.ix_(picked, picked)] if is_matrix else rows[picked]), len(picked), fewest=0)

    found = resampling.stability(codes, refit, rounds, generator(random_state))
    return dict(zip(np.unique(given[codes >= 0]).tolist(), found.tolist(), strict=True))


def adjusted_rand_score(labels_true: Any, labels_pred: Any) -> float:
    """1 for the same partition, and about 0 by chance."""
    return agreement.adjusted_rand(*_paired(labels_true, labels_pred))


def normalized_mutual_info_score(labels_true: Any, labels_pred: Any) -> float:
    return agreement.normalised_mutual_information(*_paired(labels_true, labels_pred))


def cross_table(labels_true: Any, labels_pred: Any) -> Array:
    """Counts, with a row for each true label and a column for each other, both in rising order."""
    return agreement.cross_table(*_paired(labels_true, labels_pred))[2]


def _paired(first: Any, second: Any) -> tuple[Array, Array]:
    first, second = _complete(first), _complete(second)
    if first.ndim != 1 or first.shape != second.shape or not len(first):
        raise InputError(
            f"The labels must be two lists of one length, not of the shapes {first.shape} and {second.shape}."
        )
    return first, second


def _complete(labels: Any) -> Array:
    labels = np.asarray(labels)
    is_sound = not (labels.dtype.kind == "f" and np.isnan(labels).any())
    if labels.dtype == object:
        names = set(labels.flat)
        is_sound = all(isinstance(n, str) for n in names) or all(isinstance(n, Real) and n == n for n in names)
    if not is_sound:
        raise InputError("Labels must all be text or all be numbers, with none missing; noise is -1.")
    return labels


def _points(X: Any, fewest: int) -> Array:
    rows = np.asarray(objects_of(as_rows(X)).rows, np.float64)
    if len(rows) < fewest:
        raise InputError(f"This needs at least {fewest} rows.")
    return rows


def _clustered(
    X: Any, labels: Any, sample_weight: Any, metric: Any, parameters: dict[str, Any], fewest: int = 2
) -> tuple[Objects, Array, Array, float]:
    """The rows that are no noise and have weight, their labels and weights, and their share of all."""
    objects = objects_of(as_rows(X), metric, **parameters)
    codes, weights = _codes(labels, objects.n, fewest), checked_weights(sample_weight, objects.n)
    if weights is None and codes.min() >= 0:
        return objects, codes, np.ones(objects.n), 1.0
    kept = np.flatnonzero((codes >= 0) & (True if weights is None else weights > 0))
    own = _codes(codes[kept], len(kept), fewest)
    return objects.picked(kept), own, np.ones(len(kept)) if weights is None else weights[kept], len(kept) / objects.n


def _scatter(X: Any, labels: Any, sample_weight: Any, fewest: int = 2) -> Scatter:
    objects, codes, weights, _ = _clustered(X, labels, sample_weight, "euclidean", {}, fewest)
    return Scatter.of(objects.rows, codes, weights)


def _codes(labels: Any, n: int, fewest: int = 2) -> Array:
    labels = _complete(labels)
    if labels.shape != (n,):
        raise InputError(f"There are {n} rows, but the labels have the shape {labels.shape}.")
    names, codes = np.unique(labels, return_inverse=True)
    noise = names == -1 if names.dtype.kind in "if" else np.zeros(len(names), bool)
    if not fewest <= len(names) - noise.sum() <= n - (fewest > 1):
        raise InputError(
            f"Number of labels is {len(names) - noise.sum()}. Valid values are 2 to n_samples - 1 (inclusive)."
        )
    return np.where(noise, -1, np.cumsum(~noise) - 1)[codes]
