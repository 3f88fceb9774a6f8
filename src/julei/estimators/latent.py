"""LatentClassMixture."""

import itertools
from typing import Any, Self

import numpy as np

from julei.engine.arrays import Array
from julei.engine.blocks import all_weights
from julei.engine.checks import check_number, checked_weights, generator
from julei.estimators.categories import Encoder, columns_of, positions
from julei.estimators.checks import check_enough_rows
from julei.estimators.components import MixtureEstimator
from julei.methods.mixture.fit import best_of, numbers_first, partitions, source_of


class LatentClassMixture(MixtureEstimator):
    """Classes within which categories are independent, and numbers jointly normal. A missing cell
    (NaN or None) is left to the model.

    Parameters
    ----------
    n_clusters : int
    categorical : "auto", or positions, names or a mask of columns
        "auto" takes the columns that do not hold numbers, or every column of an array of integers.
    covariance_type, tol, reg_covar, max_iter, random_state : as in `GaussianMixture`, for the numbers
    n_init : int
        Starts from k-prototypes. Each takes a few steps, and the likeliest goes on.

    Attributes
    ----------
    labels_, weights_, converged_, n_iter_, lower_bound_
    means_, covariances_ : of the numeric columns, in their order
    categories_ : dict from the position of each categorical column to its categories
    probabilities_ : dict from the same to an array of shape (n_clusters, categories)

    Examples
    --------
    >>> rows = [["a", "x", "p"]] * 6 + [["b", "y", "q"]] * 3 + [["b", None, "q"]]
    >>> sorted(LatentClassMixture(2, random_state=0).fit(rows).weights_.round(2).tolist())
    [0.4, 0.6]
    """

    def __init__(
        self,
        n_clusters: int = 2,
        *,
        categorical: Any = "auto",
        covariance_type: str = "full",
        tol: float = 1e-5,
        reg_covar: float | str = "auto",
        max_iter: int = 500,
        n_init: int = 5,
        random_state: Any = None,
    ) -> None:
        self.n_clusters, self.categorical, self.covariance_type = n_clusters, categorical, covariance_type
        self.tol, self.reg_covar, self.max_iter = tol, reg_covar, max_iter
        self.n_init, self.random_state = n_init, random_state

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Fit an array or a data frame."""
        self._check()
        check_number("max_iter", self.max_iter, 1, whole=True)
        columns, are_numbers = columns_of(self, X, reset=True)
        k, given = self.n_clusters, self.categorical
        check_enough_rows(len(columns[0]), k)
        if isinstance(given, str) and given == "auto":
            given = np.logical_not(are_numbers) | (isinstance(X, np.ndarray) and X.dtype.kind in "iu")
        self._encoder = Encoder()
        rows = self._encoder.learn(columns, positions(self, given, len(columns)))
        rows, form = numbers_first(rows, self._encoder.levels, self.covariance_type)
        source = source_of(rows, checked_weights(sample_weight, len(rows)), k)
        starts = partitions(rows, all_weights(source), form, k, generator(self.random_state))
        labels = list(itertools.islice(starts, self.n_init))
        form = self._floored(source, form, labels[0], k)
        self._publish(source, form, best_of(source, form, labels, k, self.max_iter, self.tol))
        self.categories_, shares = self._encoder.categories, np.split(self._probabilities, form.levels.cumsum(), axis=1)
        self.probabilities_ = dict(zip(self.categories_, shares, strict=False))
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def _new_rows(self, X: Any) -> Array:
        return numbers_first(self._encoder.encode(columns_of(self, X, reset=False)[0]), self._encoder.levels)[0]
