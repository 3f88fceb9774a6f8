"""What the estimators that end with a set of centres have in common."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, ClusterMixin, TransformerMixin
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.preprocessing import normalize
from sklearn.utils.validation import check_is_fitted

from julei.engine.arrays import Array, is_collection
from julei.engine.blocks import Memory, all_weights
from julei.engine.checks import check_choice, check_number, checked_weights
from julei.errors import InputError
from julei.estimators.checks import check_enough_rows, checked_rows
from julei.estimators.chunked import mapped, totalled
from julei.methods.kmeans.fit import STARTS, Init, effort
from julei.search.nearest import nearest, nearest_labels
from julei.search.screen import Screened, screen
from julei.spaces.measure import Measure, unit_rows
from julei.spaces.pairwise import rectangle


class Centroids(ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, BaseEstimator):  # type: ignore[misc]
    n_clusters: int
    init: Any
    n_init: int | str
    max_iter: int
    metric: str
    cluster_centers_: Array

    def predict(self, X: Any) -> Array:
        """The nearest centre of each row. A tie goes to the first."""
        if is_collection(X):
            return mapped(self, "predict", X, np.int32)
        return nearest_labels(Memory(self._new_rows(X), effort=effort(self.n_clusters)), self.cluster_centers_)

    def transform(self, X: Any) -> Array:
        """The distance from each row to each centre, of shape (n_samples, n_clusters)."""
        if is_collection(X):
            single = getattr(X, "dtype", None) == np.float32
            return mapped(self, "transform", X, np.float32 if single else np.float64, self.n_clusters)
        rows, measure = self._new_rows(X), Measure("euclidean")
        if isinstance(rows, np.ndarray):
            new, centres = measure.spaces(measure.embed(rows), self.cluster_centers_, single=True)
            distances = rectangle(new, centres, dtype=rows.dtype)
        else:
            distances = euclidean_distances(rows, self.cluster_centers_.astype(rows.dtype))
        return distances**2 / 2 if self.metric == "cosine" else distances

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Minus the objective, on these rows."""
        if is_collection(X):
            return totalled(self, "score", X, sample_weight)
        return -self._label(self._data(self._new_rows(X), sample_weight))[1]

    def fit_predict(self, X: Any, y: Any = None, sample_weight: Any = None, **links: Any) -> Array:
        return self.fit(X, sample_weight=sample_weight, **links).labels_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    @property
    def _n_features_out(self) -> int:
        return len(self.cluster_centers_)

    def _rows(self, X: Any, reset: bool) -> Any:
        rows = checked_rows(self, X, reset=reset, sparse=True)
        if self.metric != "cosine":
            return rows
        if isinstance(rows, np.ndarray):
            return unit_rows(rows)
        unit_rows(abs(rows).max(axis=1).toarray().reshape(-1, 1))  # raises for a row of zeros
        return normalize(rows)

    def _new_rows(self, X: Any) -> Any:
        if not hasattr(self, "cluster_centers_"):
            check_is_fitted(self, "cluster_centers_")
        return self._rows(X, reset=False)

    def _fit_rows(self, X: Any) -> Any:
        return self._rows(X, reset=False)

    def _check(self) -> None:
        check_number("n_init", self.n_init, 1, whole=True, also=("auto",))
        check_number("max_iter", self.max_iter, 1, whole=True)
        check_choice("metric", self.metric, ("euclidean", "cosine"))

    def _first_rows(self, X: Any) -> Any:
        self._check()
        rows = self._rows(X, reset=True)
        check_enough_rows(rows.shape[0], self.n_clusters)
        return rows

    def _data(self, rows: Any, sample_weight: Any = None) -> Screened:
        return screen(Memory(rows, checked_weights(sample_weight, rows.shape[0]), effort(self.n_clusters)))

    def _objective(self, sse: float) -> float:
        return sse / 2 if self.metric == "cosine" else sse

    def _label(self, data: Screened) -> tuple[Array, float]:
        labels, distances = nearest(data, self.cluster_centers_)
        return labels, self._objective(float(np.einsum("i,i", distances, all_weights(data.source))))

    def _starts(self, rows: Any, random: np.random.Generator, by_chance: int) -> tuple[Init, int]:
        """`init` and `n_init` as the method takes them. `by_chance` is what "auto" means for blind starts."""
        init = self.init
        blind = callable(init) or (isinstance(init, str) and init == "random")
        count = (by_chance if blind else 1) if self.n_init == "auto" else int(self.n_init)
        if isinstance(init, str):
            check_choice("init", init, STARTS)
            return init, count
        if callable(init):
            state = np.random.RandomState(random.integers(2**32))
            return lambda: self._given(init(rows, self.n_clusters, random_state=state), rows), count
        return self._given(init, rows), 1

    def _given(self, centres: Any, rows: Any) -> Array:
        centres = np.asarray(centres.toarray() if hasattr(centres, "toarray") else centres, rows.dtype)
        if centres.shape != (self.n_clusters, rows.shape[1]):
            raise InputError(
                f"The shape of the initial centers {centres.shape} does not match the number of clusters "
                f"and of features, {(self.n_clusters, rows.shape[1])}."
            )
        if not np.isfinite(centres).all():
            raise InputError("The initial centers contain NaN or infinity.")
        return unit_rows(centres) if self.metric == "cosine" else centres
