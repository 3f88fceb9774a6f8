"""KPrototypes and KModes."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import check_is_fitted

from julei.engine.arrays import Array
from julei.engine.checks import check_choice, check_number, checked_weights, generator
from julei.errors import InputError
from julei.estimators.categories import Encoder, columns_of, positions
from julei.estimators.checks import check_enough_rows, warn_if_short
from julei.estimators.rules import checked_rules
from julei.methods.prototypes.fit import STARTS, Settings, kprototypes, usual_gamma
from julei.methods.prototypes.mix import Mix
from julei.search.closest import closest


class _Prototypes(ClusterMixin, BaseEstimator):  # type: ignore[misc]
    n_clusters: int
    init: Any
    n_init: int | str
    max_iter: int
    random_state: Any

    def _fit(self, columns: list[Array], chosen: list[int], gamma: Any, sample_weight: Any, *links: Any) -> Self:
        check_number("n_init", self.n_init, 1, whole=True, also=("auto",))
        check_number("max_iter", self.max_iter, 1, whole=True)
        check_enough_rows(n := len(columns[0]), self.n_clusters)
        weights, rules = checked_weights(sample_weight, n), checked_rules(self, n, *links)
        weights, self._encoder = np.ones(n) if weights is None else weights, Encoder()
        rows, self.categories_ = self._encoder.learn(columns, chosen), self._encoder.categories
        variances = [_variance(line, weights) for j, line in enumerate(rows.T) if j not in chosen]
        self.gamma_ = usual_gamma(variances) if gamma == "auto" else float(gamma)
        self._mix, restarts = (
            Mix.of(self._encoder.levels, self.gamma_),
            None if self.n_init == "auto" else int(self.n_init),
        )
        settings, k = Settings(self._start(), restarts, int(self.max_iter)), int(self.n_clusters)
        found = kprototypes(rows, weights, self._mix, k, settings, generator(self.random_state), rules)
        self._centres, self.labels_, self.n_iter_ = found.centres, found.labels, found.steps
        self.cluster_centers_, self.inertia_, self.cost_ = self._encoder.decode(found.centres), found.cost, found.cost
        warn_if_short(int(np.count_nonzero(found.weights)), k)
        return self

    def fit_predict(self, X: Any, y: Any = None, **arguments: Any) -> Array:
        return self.fit(X, **arguments).labels_

    def predict(self, X: Any) -> Array:
        """The nearest centre of each row. A category not seen before differs from every centre's."""
        return self._nearest(X)[0]

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Minus the cost of these rows."""
        costs = self._nearest(X)[1]
        weights = checked_weights(sample_weight, len(costs))
        return -float(costs.sum() if weights is None else costs @ weights)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def _nearest(self, X: Any) -> tuple[Array, Array]:
        check_is_fitted(self, "cluster_centers_")
        rows = self._encoder.encode(columns_of(self, X, reset=False)[0])
        return closest(self._mix.space(rows), self._mix.space(self._centres))

    def _start(self) -> str | Array:
        if isinstance(self.init, str):
            check_choice("init", self.init, STARTS)
            return self.init
        given = np.array(self.init, object)
        if given.shape != (self.n_clusters, self.n_features_in_):
            raise InputError(f"init has the shape {given.shape}, not {(self.n_clusters, self.n_features_in_)}.")
        start = self._encoder.encode(given.T)
        if (start[:, list(self.categories_)] < 0).any():
            raise InputError("init holds a category that X does not.")
        return start


def _variance(values: Array, weights: Array) -> float:
    known = ~np.isnan(values) & (weights > 0)
    values, weights = (values, weights) if known.all() else (values[known], weights[known])
    if not len(values):
        return 0.0
    offsets = values - values[0]
    return float(np.average(np.square(offsets - np.average(offsets, weights=weights)), weights=weights))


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
        columns, are_numbers = columns_of(self, X, reset=True)
        given = self.categorical if categorical is None else categorical
        given = np.logical_not(are_numbers) if isinstance(given, str) and given == "auto" else given
        return self._fit(
            columns, positions(self, given, len(columns)), self.gamma, sample_weight, must_link, cannot_link
        )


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
        columns = columns_of(self, X, reset=True)[0]
        return self._fit(columns, list(range(len(columns))), 1.0, sample_weight, must_link, cannot_link)
