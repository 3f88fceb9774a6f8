"""KPrototypes and KModes."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import check_is_fitted

from julei.engine.arrays import Array, is_collection
from julei.engine.blocks import Block, dense
from julei.engine.checks import check_choice, check_number, checked_weights, generator
from julei.engine.moments import Moments, pooled
from julei.errors import InputError
from julei.estimators.categories import Encoder, categories_in, columns_of, numbers_in, positions
from julei.estimators.checks import check_enough_rows, warn_if_short, weighted_sum
from julei.estimators.chunked import chunks_of, mapped, portable, source_over, totalled
from julei.estimators.rules import checked_rules
from julei.methods.prototypes.fit import STARTS, Settings, kprototypes, kprototypes_over, usual_gamma
from julei.methods.prototypes.mix import Mix
from julei.methods.prototypes.run import Prototypes
from julei.search.closest import closest

_EVERY = object()  # column is categorical


class _Prototypes(ClusterMixin, BaseEstimator):  # type: ignore[misc]
    n_clusters: int
    init: Any
    n_init: int | str
    max_iter: int
    random_state: Any

    def _fit(self, X: Any, categorical: Any, gamma: Any, sample_weight: Any, *links: Any) -> Self:
        check_number("n_init", self.n_init, 1, whole=True, also=("auto",))
        check_number("max_iter", self.max_iter, 1, whole=True)
        self._encoder, random = Encoder(), generator(self.random_state)
        fit = self._over_chunks if is_collection(X) else self._in_memory
        found = fit(X, categorical, gamma, sample_weight, links, random)
        self._centres, self.categories_, self.n_iter_ = found.centres, self._encoder.categories, found.steps
        self.cluster_centers_, self.inertia_, self.cost_ = self._encoder.decode(found.centres), found.cost, found.cost
        self.labels_ = self.predict(X) if is_collection(X) else found.labels
        warn_if_short(int(np.count_nonzero(found.weights)), self.n_clusters)
        return self

    def _in_memory(self, X: Any, categorical: Any, gamma: Any, weights: Any, links: Any, random: Any) -> Prototypes:
        columns, are_numbers = columns_of(self, X, reset=True)
        check_enough_rows(n := len(columns[0]), self.n_clusters)
        weights, rules = checked_weights(1.0 if weights is None else weights, n), checked_rules(self, n, *links)
        rows = self._encoder.learn(columns, self._chosen(categorical, are_numbers))
        settings = self._settings(gamma, [_moments(Block(rows, weights, 0), self._encoder.levels)])
        return kprototypes(rows, weights, self._mix, int(self.n_clusters), settings, random, rules)

    def _over_chunks(self, X: Any, categorical: Any, gamma: Any, weights: Any, links: Any, random: Any) -> Prototypes:
        chunks, light = chunks_of(self, X, weights), portable(self)
        chosen = self._chosen(categorical, np.all(list(chunks.map(numbers_in, light)), axis=0).tolist())
        self._encoder.pool(chunks.map(categories_in, light, chosen), chosen, self.n_features_in_)
        source = source_over(chunks, self)
        check_enough_rows(source.shape[0], self.n_clusters)
        checked_rules(self, source.shape[0], links[0], links[1], resident=False)
        settings = self._settings(gamma, source.map(_moments, self._encoder.levels))
        return kprototypes_over(source, self._mix, int(self.n_clusters), settings, random)

    def _chosen(self, categorical: Any, are_numbers: list[bool]) -> list[int]:
        if categorical is _EVERY:
            return list(range(len(are_numbers)))
        is_auto = isinstance(categorical, str) and categorical == "auto"
        return positions(self, np.logical_not(are_numbers) if is_auto else categorical, len(are_numbers))

    def _settings(self, gamma: Any, moments: list[list[Moments]]) -> Settings:
        """Also settles what a mismatch costs, from each block's moments."""
        variances = [float(pooled(column).variance) for column in zip(*moments, strict=True)]
        self.gamma_ = usual_gamma(variances) if gamma == "auto" else float(gamma)
        self._mix = Mix.of(self._encoder.levels, self.gamma_)
        return Settings(self._start(), None if self.n_init == "auto" else int(self.n_init), int(self.max_iter))

    def _fit_rows(self, X: Any) -> Array:
        return self._encoder.encode(columns_of(self, X, reset=False)[0])

    def predict(self, X: Any) -> Array:
        """The nearest centre of each row. A category not seen before differs from every centre's."""
        return mapped(self, "predict", X, np.int32) if is_collection(X) else self._nearest(X)[0]

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Minus the cost of these rows."""
        if is_collection(X):
            return totalled(self, "score", X, sample_weight)
        return -weighted_sum(self._nearest(X)[1], sample_weight)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def _nearest(self, X: Any) -> tuple[Array, Array]:
        check_is_fitted(self, "cluster_centers_")
        return closest(self._mix.space(self._fit_rows(X)), self._mix.space(self._centres))

    def _start(self) -> str | Array:
        if isinstance(self.init, str):
            check_choice("init", self.init, STARTS)
            return self.init
        given = np.array(self.init, object)
        if given.shape != (self.n_clusters, self.n_features_in_):
            raise InputError(f"init has the shape {given.shape}, not {(self.n_clusters, self.n_features_in_)}.")
        start = self._encoder.encode(given.T)
        if (start[:, list(self._encoder.categories)] < 0).any():
            raise InputError("init holds a category that X does not.")
        return start


def _moments(block: Block, levels: Array) -> list[Moments]:
    """Of each column of numbers."""
    found = []
    for j in np.flatnonzero(levels == 0):
        values, weights = dense(block)[:, j], block.weights
        known = ~np.isnan(values) & (weights > 0)
        found.append(Moments.of(values, weights) if known.all() else Moments.of(values[known], weights[known]))
    return found


class KPrototypes(_Prototypes):
    """Clusters of rows that mix numbers and categories (Huang, 1998).

    A row costs its numbers' squared differences from the centre's means, plus `gamma` for each category
    that differs from the centre's mode. A missing cell (NaN or None) costs nothing. Numbers are not scaled.

    Parameters
    ----------
    n_clusters : int
    categorical : "auto", or positions, names or a mask of columns
        "auto" takes the columns that do not hold numbers.
    gamma : float or "auto"
        "auto" is half the numeric columns' mean variance.
    init : "auto", "random", "first" or rows of shape (n_clusters, n_features)
        "auto" starts from the medoids of small samples.
    n_init : int or "auto"
        "auto" is up to 8.
    max_iter : int
    min_size, max_size : int or None
        As in `KMeans`.
    random_state : int, RandomState, Generator or None

    Attributes
    ----------
    cluster_centers_ : array of shape (n_clusters, n_features), in the data's own values
    labels_ : array of shape (n_samples,)
    inertia_, cost_ : float
        Two names for the summed cost.
    categories_ : dict from the position of each categorical column to its categories
    gamma_ : float
    n_iter_ : int

    Examples
    --------
    >>> rows = [[1.0, "a"], [2.0, "a"], [None, "a"], [10.0, "b"], [12.0, "b"]]
    >>> sorted(KPrototypes(2, random_state=0).fit(rows).cluster_centers_.tolist())
    [[1.5, 'a'], [11.0, 'b']]
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        categorical: Any = "auto",
        gamma: float | str = "auto",
        init: Any = "auto",
        n_init: int | str = "auto",
        max_iter: int = 100,
        min_size: int | None = None,
        max_size: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.n_clusters, self.categorical, self.gamma, self.init = n_clusters, categorical, gamma, init
        self.n_init, self.max_iter, self.random_state = n_init, max_iter, random_state
        self.min_size, self.max_size = min_size, max_size

    def fit(
        self,
        X: Any,
        y: Any = None,
        sample_weight: Any = None,
        *,
        categorical: Any = None,
        must_link: Any = None,
        cannot_link: Any = None,
    ) -> Self:
        """Cluster an array or a data frame. `categorical` here overrides the parameter."""
        check_number("gamma", self.gamma, 0, also=("auto",))
        given = self.categorical if categorical is None else categorical
        return self._fit(X, given, self.gamma, sample_weight, must_link, cannot_link)


class KModes(_Prototypes):
    """Clusters of rows of categories (Huang, 1998): a row costs 1 for each cell that differs from the centre's.

    Parameters and attributes are as in `KPrototypes`, with every column categorical.

    Examples
    --------
    >>> rows = [["a", "x"], ["a", "x"], ["a", "y"], ["b", "z"], ["b", "z"]]
    >>> sorted(KModes(2, random_state=0).fit(rows).cluster_centers_.tolist())
    [['a', 'x'], ['b', 'z']]
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        init: Any = "auto",
        n_init: int | str = "auto",
        max_iter: int = 100,
        min_size: int | None = None,
        max_size: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.n_clusters, self.init, self.n_init, self.max_iter = n_clusters, init, n_init, max_iter
        self.min_size, self.max_size, self.random_state = min_size, max_size, random_state

    def fit(
        self, X: Any, y: Any = None, sample_weight: Any = None, *, must_link: Any = None, cannot_link: Any = None
    ) -> Self:
        """Cluster an array or a data frame of any values that can be told apart."""
        return self._fit(X, _EVERY, 1.0, sample_weight, must_link, cannot_link)
