"""The local outlier factor."""

import warnings
from collections.abc import Callable
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.base import BaseEstimator, OutlierMixin
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from julei.engine.arrays import Array
from julei.engine.checks import check_choice, check_number
from julei.errors import InputError
from julei.estimators.checks import NEIGHBOUR_ALGORITHMS, checked_rows, densified
from julei.methods.outliers import Neighbourhoods, folded
from julei.search.finder import Finder
from julei.spaces.given import objects_of
from julei.spaces.pairwise import called

_POWERS = {1: "manhattan", 2: "euclidean", np.inf: "chebyshev"}


def _only_if(novelty: bool) -> Callable[[Any], Any]:
    def check(estimator: "LocalOutlierFactor") -> bool:
        if bool(estimator.novelty) != novelty:
            raise AttributeError(f"This method needs novelty={novelty}: new rows and fitted ones are scored apart.")
        return True

    return available_if(check)


class LocalOutlierFactor(OutlierMixin, BaseEstimator):  # type: ignore[misc]
    """The local outlier factor, with scikit-learn's parameters and attributes.

    A pile of more than `n_neighbors` identical rows counts as no denser than its distance to the next row
    implies, so scores stay finite and comparable. `metric` is any that `pdist` takes, "precomputed" (a
    dense matrix) or a callable. `algorithm`, `leaf_size` and `n_jobs` have no effect.

    Examples
    --------
    >>> LocalOutlierFactor(2).fit_predict([[-1.1], [0.2], [101.1], [0.3]]).tolist()
    [1, 1, -1, 1]
    """

    def __init__(
        self,
        n_neighbors: int = 20,
        *,
        algorithm: str = "auto",
        leaf_size: int = 30,
        metric: Any = "minkowski",
        p: float | None = 2,
        metric_params: dict[str, Any] | None = None,
        contamination: float | str = "auto",
        novelty: bool = False,
        n_jobs: int | None = None,
    ) -> None:
        self.n_neighbors, self.algorithm, self.leaf_size = n_neighbors, algorithm, leaf_size
        self.metric, self.p, self.metric_params = metric, p, metric_params
        self.contamination, self.novelty, self.n_jobs = contamination, novelty, n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        """Score X, of shape (n_samples, n_features), or (n_samples, n_samples) if precomputed."""
        self._check_parameters()
        self._fit_X = self._rows(X, reset=True)
        n = self.n_samples_fit_ = len(self._fit_X)
        if n < 2:
            raise InputError("The local outlier factor needs 2 rows at least, not n_samples=1.")
        if self.n_neighbors > n:
            warnings.warn(
                f"n_neighbors ({self.n_neighbors}) is more than the {n} rows, so {n - 1} are used.", stacklevel=2
            )
        self.n_neighbors_ = min(self.n_neighbors, n - 1)
        self.effective_metric_, self.effective_metric_params_ = self._effective_metric()
        objects = objects_of(self._fit_X, self.effective_metric_, **self.effective_metric_params_)
        distinct = folded(objects)
        self._around = Neighbourhoods(distinct.objects, distinct.weights, int(self.n_neighbors_))
        self._finder = self._around.finder if distinct.objects is objects else Finder(objects)
        scores = self.negative_outlier_factor_ = -self._around.factors()[distinct.kinds].astype(self._fit_X.dtype)
        self.offset_ = -1.5 if isinstance(self.contamination, str) else np.percentile(scores, 100 * self.contamination)
        return self

    @_only_if(novelty=False)
    def fit_predict(self, X: Any, y: Any = None) -> Array:
        """−1 for each outlier in X, and 1 for the other rows."""
        return np.where(self.fit(X).negative_outlier_factor_ < self.offset_, -1, 1)

    @_only_if(novelty=True)
    def score_samples(self, X: Any) -> Array:
        """The factors of new rows, negated: the lower, the more unusual."""
        rows = self._rows(X, reset=False)
        return -self._around.factors(self._embedded(rows)).astype(rows.dtype)

    @_only_if(novelty=True)
    def decision_function(self, X: Any) -> Array:
        """Negative for outliers."""
        return self.score_samples(X) - self.offset_

    @_only_if(novelty=True)
    def predict(self, X: Any = None) -> Array:
        """−1 for each new row that is an outlier, and 1 for the others. Without X, for the fitted rows."""
        check_is_fitted(self, "offset_")
        scores = self.negative_outlier_factor_ if X is None else self.score_samples(X)
        return np.where(scores < self.offset_, -1, 1)

    def kneighbors(self, X: Any = None, n_neighbors: int | None = None, return_distance: bool = True) -> Any:
        """The distances and indices of the nearest fitted rows. Without X, of each fitted row's nearest others."""
        check_is_fitted(self, "offset_")
        k, most = self.n_neighbors if n_neighbors is None else n_neighbors, self.n_samples_fit_ - (X is None)
        check_number("n_neighbors", k, 1, whole=True)
        if k > most:
            raise InputError(f"Expected n_neighbors <= {most}, the fitted rows to choose from, but got {k}.")
        new = None if X is None else self._embedded(self._rows(X, reset=False))
        distances, rows = self._finder.of_own(int(k)) if new is None else self._finder.of_new(new, int(k))
        return (distances, rows.astype(np.intp)) if return_distance else rows.astype(np.intp)

    def kneighbors_graph(self, X: Any = None, n_neighbors: int | None = None, mode: str = "connectivity") -> Any:
        """`kneighbors` as a sparse matrix, of ones or of distances."""
        check_choice("mode", mode, ("connectivity", "distance"))
        distances, rows = self.kneighbors(X, n_neighbors)
        cells = distances.ravel() if mode == "distance" else np.ones(rows.size)
        starts = np.arange(0, rows.size + 1, rows.shape[1])
        return csr_matrix((cells, rows.ravel(), starts), shape=(len(rows), self.n_samples_fit_))

    def __sklearn_tags__(self) -> Any:
        tags, is_matrix = super().__sklearn_tags__(), self.metric == "precomputed"
        tags.input_tags.pairwise = tags.input_tags.positive_only = is_matrix
        tags.input_tags.sparse, tags.input_tags.allow_nan = not is_matrix, self.metric == "gower"
        return tags

    def _check_parameters(self) -> None:
        check_number("n_neighbors", self.n_neighbors, 1, whole=True)
        check_choice("algorithm", self.algorithm, NEIGHBOUR_ALGORITHMS)
        check_number("contamination", self.contamination, 0, also=("auto",))
        if not isinstance(self.contamination, str) and not 0 < self.contamination <= 0.5:
            raise InputError(f"The 'contamination' parameter must be in (0, 0.5]. Got {self.contamination!r} instead.")

    def _effective_metric(self) -> tuple[Any, dict[str, Any]]:
        parameters = dict(self.metric_params or {})
        if self.metric != "minkowski":
            return self.metric, parameters
        p, weights = parameters.pop("p", self.p), parameters.pop("w", None)
        return (_POWERS[p], {}) if p in _POWERS and weights is None else ("minkowski", {"p": p, "w": weights})

    def _rows(self, X: Any, reset: bool) -> Array:
        if not reset:
            check_is_fitted(self, "offset_")
        return densified(checked_rows(self, X, reset=reset, sparse=self.metric != "precomputed"))

    def _embedded(self, rows: Array) -> Array:
        if measure := self._finder.objects.measure:
            return measure.embed(rows.astype(np.float64, copy=False))
        if callable(self.metric):
            rows = called(lambda a, b: self.metric(a, b, **self.effective_metric_params_), rows, self._fit_X)
        if not ((rows >= 0) & (rows < np.inf)).all():
            raise InputError("Distances must be numbers from 0 up.")
        return rows
