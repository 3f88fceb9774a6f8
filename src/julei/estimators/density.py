"""DBSCAN and HDBSCAN."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import check_is_fitted

from julei.engine.arrays import Array
from julei.engine.checks import check_choice, check_number, checked_weights
from julei.errors import InputError
from julei.estimators.checks import NEIGHBOUR_ALGORITHMS, checked_rows, densified
from julei.methods.density import hdbscan
from julei.methods.density.dbscan import dbscan_of, dbscan_on_graph
from julei.methods.hierarchy.tree import cut_at
from julei.methods.medoids.middle import members_of, middle
from julei.spaces.given import Objects, objects_of


class _ByDistance(ClusterMixin, BaseEstimator):  # type: ignore[misc]
    metric: Any
    metric_params: dict[str, Any] | None
    algorithm: str

    def _objects(self, rows: Any, **parameters: Any) -> Objects:
        check_choice("algorithm", self.algorithm, NEIGHBOUR_ALGORITHMS)
        return objects_of(rows, self.metric, **parameters | (self.metric_params or {}))

    def _rows(self, X: Any) -> Array:
        return densified(checked_rows(self, X, reset=True, sparse=self.metric != "precomputed"))

    def fit_predict(self, X: Any, y: Any = None, sample_weight: Any = None) -> Array:
        return self.fit(X, sample_weight=sample_weight).labels_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise, tags.input_tags.sparse = self.metric == "precomputed", self.metric != "precomputed"
        return tags


class DBSCAN(_ByDistance):
    """Exact DBSCAN in linear memory, with scikit-learn's parameters and attributes.

    A border row joins its nearest core row. `metric` is any that `pdist` takes, "precomputed" or a
    callable. `algorithm`, `leaf_size` and `n_jobs` have no effect.

    Examples
    --------
    >>> DBSCAN(eps=2, min_samples=2).fit([[0], [1], [10], [11], [50]]).labels_.tolist()
    [0, 0, 1, 1, -1]
    """

    def __init__(
        self,
        eps: float = 0.5,
        *,
        min_samples: int = 5,
        metric: Any = "euclidean",
        metric_params: dict[str, Any] | None = None,
        algorithm: str = "auto",
        leaf_size: int = 30,
        p: float | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.eps, self.min_samples, self.metric, self.metric_params = eps, min_samples, metric, metric_params
        self.algorithm, self.leaf_size, self.p, self.n_jobs = algorithm, leaf_size, p, n_jobs

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Cluster X, of shape (n_samples, n_features), or (n_samples, n_samples) if precomputed."""
        check_number("eps", self.eps, 0)
        check_number("min_samples", self.min_samples, 1, whole=True)
        is_graph = self.metric == "precomputed" and hasattr(X, "tocoo")
        rows: Any = checked_rows(self, X, reset=True, sparse=True) if is_graph else self._rows(X)
        is_single = self.metric == "precomputed" and rows.dtype == np.float32  # so eps is rounded as the distances were
        eps = float(np.float32(min(self.eps, 1e38)) if is_single else self.eps)
        task = eps, float(self.min_samples), checked_weights(sample_weight, rows.shape[0])
        if is_graph and (rows.shape[0] != rows.shape[1] or not (rows.data >= 0).all()):
            raise InputError("A sparse matrix of distances must be square, and hold numbers from 0 up.")
        power = {"p": self.p} if self.p and self.metric == "minkowski" else {}
        labels, is_core = dbscan_on_graph(rows, *task) if is_graph else dbscan_of(self._objects(rows, **power), *task)
        self.labels_, self.core_sample_indices_ = labels.astype(np.intp), np.flatnonzero(is_core)
        self.components_ = rows[self.core_sample_indices_] if is_graph else rows.take(self.core_sample_indices_, axis=0)
        return self


class HDBSCAN(_ByDistance):
    """HDBSCAN, with scikit-learn's parameters and attributes.

    Edges of one length are cut together, so the order of the rows does not matter. As there, a row with
    NaN gets the label −3, and one with infinity −2. `algorithm`, `leaf_size`, `n_jobs` and `copy` have
    no effect.

    Examples
    --------
    >>> (HDBSCAN(3, 2).fit([[0], [1], [2], [5], [8], [9], [10]]).labels_ < 0).tolist()
    [False, False, False, True, False, False, False]
    """

    def __init__(
        self,
        min_cluster_size: int = 5,
        min_samples: int | None = None,
        cluster_selection_epsilon: float = 0.0,
        max_cluster_size: int | None = None,
        metric: Any = "euclidean",
        metric_params: dict[str, Any] | None = None,
        alpha: float = 1.0,
        algorithm: str = "auto",
        leaf_size: int = 40,
        n_jobs: int | None = None,
        cluster_selection_method: str = "eom",
        allow_single_cluster: bool = False,
        store_centers: str | None = None,
        copy: bool = False,
    ) -> None:
        self.min_cluster_size, self.min_samples, self.max_cluster_size = min_cluster_size, min_samples, max_cluster_size
        self.cluster_selection_epsilon = cluster_selection_epsilon
        self.cluster_selection_method = cluster_selection_method
        self.metric, self.metric_params, self.alpha, self.algorithm = metric, metric_params, alpha, algorithm
        self.leaf_size, self.n_jobs, self.copy = leaf_size, n_jobs, copy
        self.allow_single_cluster, self.store_centers = allow_single_cluster, store_centers

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Cluster X, of shape (n_samples, n_features), or (n_samples, n_samples) if precomputed."""
        selection, rows = self._selection(), self._rows(X)
        weights, least = checked_weights(sample_weight, len(rows)), self.min_samples or self.min_cluster_size
        self._unfit = np.zeros(len(rows), np.intp)
        if self.metric not in ("precomputed", "gower") and not np.isfinite(rows.sum()):
            self._unfit = np.where(np.isnan(rows).any(axis=1), -3, -2 * np.isinf(rows).any(axis=1))
            rows, weights = rows[self._unfit == 0], None if weights is None else weights[self._unfit == 0]
        if len(rows) < 2 or (len(rows) if weights is None else weights.sum()) < least:
            raise InputError(f"HDBSCAN needs 2 rows and min_samples={least} at least, not n_samples={len(rows)}.")
        objects = self._objects(rows)
        self._tree = hdbscan.reachability(objects, least, weights, float(self.alpha))
        labels, strengths, _ = hdbscan.select(self._tree, weights, selection)
        self.labels_, self.probabilities_ = self._everywhere(labels), np.where(self._unfit == -3, np.nan, 0.0)
        self.probabilities_[self._unfit == 0] = strengths
        self._store_centres(rows, objects, labels, strengths if weights is None else strengths * weights)
        return self

    def dbscan_clustering(self, cut_distance: float, min_cluster_size: int = 5) -> Array:
        """DBSCAN's clusters at that distance, without their border rows."""
        check_is_fitted(self, "labels_")
        parts = cut_at(self._tree.matrix, float(np.nextafter(cut_distance, 0)))
        is_large = np.bincount(parts) >= min_cluster_size
        return self._everywhere(np.where(is_large, is_large.cumsum() - 1, -1)[parts])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = self.metric != "precomputed"
        return tags

    def _everywhere(self, labels: Array) -> Array:
        result = self._unfit.copy()
        result[self._unfit == 0] = labels
        return result

    def _selection(self) -> hdbscan.Selection:
        check_number("min_cluster_size", self.min_cluster_size, 2, whole=True)
        check_number("min_samples", self.min_samples, 1, whole=True, also=(None,))
        check_number("max_cluster_size", self.max_cluster_size, 1, whole=True, also=(None,))
        check_number("cluster_selection_epsilon", self.cluster_selection_epsilon, 0)
        check_number("alpha", self.alpha, 1e-9)
        check_choice("cluster_selection_method", self.cluster_selection_method, ("eom", "leaf"))
        check_choice("store_centers", self.store_centers or "both", ("centroid", "medoid", "both"))
        if self.store_centers and self.metric == "precomputed":
            raise InputError("Cannot store centers when using a precomputed distance matrix.")
        sizes = float(self.cluster_selection_epsilon), float(self.max_cluster_size or np.inf)
        leaves = self.cluster_selection_method == "leaf"
        return hdbscan.Selection(float(self.min_cluster_size), leaves, *sizes, bool(self.allow_single_cluster))

    def _store_centres(self, rows: Array, objects: Objects, labels: Array, weights: Array) -> None:
        clusters = members_of(labels, labels.max() + 1) if self.store_centers else []
        if self.store_centers in ("centroid", "both"):
            means = [np.average(rows[own], axis=0, weights=weights[own]) for own in clusters]
            self.centroids_ = np.reshape(means, (-1, rows.shape[1]))
        if self.store_centers in ("medoid", "both"):
            space = objects.space()
            self.medoids_ = rows[[middle(space, own, weights, own, -1, len(own)) for own in clusters]]
