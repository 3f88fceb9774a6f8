"""KMedoids."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, ClusterMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from julei.engine.arrays import Array
from julei.engine.checks import check_choice, check_number, checked_weights, generator
from julei.errors import InputError
from julei.estimators.checks import check_enough_rows, checked_rows, warn_if_short, weighted_sum
from julei.estimators.rules import checked_rules
from julei.methods.medoids.fit import ALGORITHMS, STARTS, Settings, Task, kmedoids
from julei.methods.partition.draws import well_observed
from julei.search.closest import closest
from julei.spaces.given import objects_of
from julei.spaces.pairwise import called, rectangle
from julei.spaces.space import Space


class KMedoids(ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, BaseEstimator):  # type: ignore[misc]
    """Clusters about rows of the data, with the least summed distance to them.

    Parameters
    ----------
    n_clusters : int
    metric : any that `pdist` takes, "precomputed" or a callable
    metric_params : dict or None
        Such as `{"p": 3}`.
    method : "auto", "fasterpam", "pam" or "sampled"
        "fasterpam" (Schubert and Rousseeuw, 2021) and classic "pam" end where no swap helps. "sampled"
        searches a sample and improves the medoids on all rows. "auto" samples beyond 20,000 rows.
    init : "auto", "build", "random", "first" or the rows' positions
        "auto" is "build" for "pam", and otherwise greedy k-medoids++.
    n_init : int or "auto"
        "auto" is 4 from `init="auto"` on up to 1,500 rows, and otherwise 1.
    max_iter : int
        The most passes over the rows; "pam" makes one swap in each.
    min_size, max_size : int or None
        As in `KMeans`.
    random_state : int, RandomState, Generator or None

    Attributes
    ----------
    medoid_indices_ : array of shape (n_clusters,)
    cluster_centers_ : array of shape (n_clusters, n_features), or None for a precomputed matrix
    labels_ : array of shape (n_samples,)
    inertia_ : float
    n_iter_ : int
        The passes that classic PAM would count: one for each swap, and a last.

    Examples
    --------
    >>> model = KMedoids(2, method="pam").fit([[0], [1], [2], [10], [11], [12]])
    >>> sorted(model.medoid_indices_.tolist()), model.inertia_
    ([1, 4], 4.0)
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        metric: Any = "euclidean",
        metric_params: dict[str, Any] | None = None,
        method: str = "auto",
        init: Any = "auto",
        n_init: int | str = "auto",
        max_iter: int = 300,
        min_size: int | None = None,
        max_size: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.n_clusters, self.metric, self.metric_params, self.method = n_clusters, metric, metric_params, method
        self.init, self.n_init, self.max_iter, self.random_state = init, n_init, max_iter, random_state
        self.min_size, self.max_size = min_size, max_size

    def fit(
        self, X: Any, y: Any = None, sample_weight: Any = None, *, must_link: Any = None, cannot_link: Any = None
    ) -> Self:
        """Cluster X, of shape (n_samples, n_features), or (n_samples, n_samples) if precomputed."""
        check_choice("method", self.method, ALGORITHMS)
        check_number("n_init", self.n_init, 1, whole=True, also=("auto",))
        check_number("max_iter", self.max_iter, 0, whole=True)
        rows = checked_rows(self, X, reset=True)
        check_enough_rows(n := len(rows), self.n_clusters)
        k, weights = int(self.n_clusters), checked_weights(sample_weight, n)
        weights = np.ones(n) if weights is None else weights
        rules = checked_rules(self, n, must_link, cannot_link)
        objects = objects_of(rows, self.metric, **self.metric_params or {})
        observed = np.count_nonzero(~np.isnan(rows), axis=1) if self._allows_nan else np.ones(1)
        task = Task(objects.space(), weights, well_observed(observed, weights, k))
        restarts = None if self.n_init == "auto" else int(self.n_init)
        settings = Settings(self.method, self._start(n), restarts, int(self.max_iter))
        found = kmedoids(task, k, settings, generator(self.random_state), rules)
        self.medoid_indices_, self.labels_, self.inertia_ = found.rows, found.labels, found.cost
        self.n_iter_, self._measure = found.swaps + 1, objects.measure
        self.cluster_centers_ = None if self.metric == "precomputed" else rows[found.rows]
        warn_if_short(int(np.count_nonzero(np.bincount(found.labels))), k)
        return self

    def predict(self, X: Any) -> Array:
        """The nearest medoid of each row. With "precomputed", X holds distances to the fitted rows."""
        rows = self._new_rows(X)
        if self._measure:
            return closest(*self._spaces(rows))[0]
        return self._distances(rows).argmin(axis=1).astype(np.int32)

    def transform(self, X: Any) -> Array:
        """The distance from each row to each medoid."""
        return self._distances(self._new_rows(X))

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Minus the summed distance of these rows to their nearest medoids."""
        return -weighted_sum(self.transform(X).min(axis=1), sample_weight)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise, tags.input_tags.allow_nan = self.metric == "precomputed", self._allows_nan
        return tags

    @property
    def _allows_nan(self) -> bool:
        return str(self.metric).casefold() == "gower"

    @property
    def _n_features_out(self) -> int:
        return len(self.medoid_indices_)

    def _new_rows(self, X: Any) -> Array:
        check_is_fitted(self, "medoid_indices_")
        return checked_rows(self, X, reset=False)

    def _spaces(self, rows: Array) -> list[Space]:
        assert self._measure is not None
        batches = (np.asarray(batch, np.float64) for batch in (rows, self.cluster_centers_))
        return self._measure.spaces(*map(self._measure.embed, batches))

    def _distances(self, rows: Array) -> Array:
        if self._measure:
            return rectangle(*self._spaces(rows))
        if self.cluster_centers_ is None:
            distances = rows[:, self.medoid_indices_]
        else:
            distances = called(lambda a, b: self.metric(a, b, **self.metric_params or {}), rows, self.cluster_centers_)
        if not ((distances >= 0) & (distances < np.inf)).all():
            raise InputError("Distances must be numbers from 0 up, not NaN or infinity.")
        return distances

    def _start(self, n: int) -> str | Array:
        if isinstance(self.init, str):
            check_choice("init", self.init, STARTS)
            return self.init
        rows = np.asarray(self.init)
        if (
            rows.shape != (self.n_clusters,)
            or rows.dtype.kind not in "iu"
            or len(np.intersect1d(rows, np.arange(n))) < len(rows)
        ):
            raise InputError(f"init must be a name, or {self.n_clusters} different row positions from 0 to {n - 1}.")
        return rows.astype(np.int64)
