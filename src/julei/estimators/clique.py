"""Clique."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import check_is_fitted

from julei.engine.arrays import Array
from julei.engine.checks import check_number, checked_weights, generator
from julei.errors import InputError
from julei.estimators.checks import checked_rows
from julei.methods.density import clique


class Clique(ClusterMixin, BaseEstimator):  # type: ignore[misc]
    """Clusters of dense grid cells, each in its own few columns (Agrawal et al., 1998). NaN is in no cell.

    Parameters
    ----------
    n_intervals : int or "auto"
        For each column. "auto" is 10, or fewer for under 400 rows.
    density : float or "auto"
        The share of the rows that makes a cell dense. "auto" is more than chance would put there.
    random_state : int, RandomState, Generator or None
        For the sample of 20,000 rows on which a longer table is searched.

    Attributes
    ----------
    labels_ : array of shape (n_samples,), with −1 for rows in no cluster
    subspaces_ : list with a tuple of columns for each cluster
    intervals_ : list with an array of shape (columns, 2) for each cluster: its lowest and highest values
    exhaustive_ : bool
        False if a bound cut the search short.

    Examples
    --------
    >>> rows = np.random.default_rng(0).random((2000, 6))
    >>> rows[:500, [1, 4]] = 0.41 + rows[:500, [1, 4]] / 6
    >>> Clique().fit(rows).subspaces_
    [(1, 4)]
    """

    def __init__(
        self, n_intervals: int | str = "auto", *, density: float | str = "auto", random_state: Any = 0
    ) -> None:
        self.n_intervals, self.density, self.random_state = n_intervals, density, random_state

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        check_number("n_intervals", self.n_intervals, 2, whole=True, also=("auto",))
        check_number("density", self.density, 0, also=("auto",))
        rows = checked_rows(self, X, reset=True)
        if np.isinf(rows).any():
            raise InputError("The rows contain infinity.")
        weights = checked_weights(sample_weight, len(rows))
        intervals, density = (None if value == "auto" else value for value in (self.n_intervals, self.density))
        self._found = clique.clique(rows, weights, intervals, density, generator(self.random_state))  # type: ignore[arg-type]
        grid, regions, self.exhaustive_ = self._found
        self.subspaces_, self.intervals_ = [r.columns for r in regions], [r.bounds(grid) for r in regions]
        self.labels_ = clique.label(grid, regions, rows)
        return self

    def predict(self, X: Any) -> Array:
        check_is_fitted(self, "labels_")
        return clique.label(self._found.grid, self._found.regions, checked_rows(self, X, reset=False))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
