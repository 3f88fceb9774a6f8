"""GaussianMixture and LatentClassMixture."""

import itertools
import warnings
from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, DensityMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted

from julei.engine.arrays import Array
from julei.engine.blocks import Source, all_weights
from julei.engine.checks import check_choice, check_number, checked_weights, generator
from julei.errors import InputError
from julei.estimators.categories import Encoder, columns_of, positions
from julei.estimators.checks import check_enough_rows, checked_rows
from julei.methods.kmeans.fit import starts
from julei.methods.mixture.em import Criteria, Run, em, evaluate, from_labels
from julei.methods.mixture.fit import best_of, numbers_first, partitions, relative_floors, source_of
from julei.methods.mixture.model import COVARIANCES, Form, Mixture
from julei.methods.mixture.steps import Outputs
from julei.search.nearest import nearest
from julei.search.screen import screen


class _Mixture(DensityMixin, BaseEstimator):  # type: ignore[misc]
    covariance_type: str
    tol: float
    reg_covar: float | str
    max_iter: int
    n_init: int

    def fit_predict(self, X: Any, y: Any = None, sample_weight: Any = None) -> Array:
        return self.fit(X, sample_weight=sample_weight).labels_

    def predict(self, X: Any) -> Array:
        """Each row's likeliest component."""
        return self._evaluate(X).labels

    def predict_proba(self, X: Any) -> Array:
        return self._evaluate(X, shares=True).shares

    def score_samples(self, X: Any) -> Array:
        """Each row's log-likelihood."""
        return self._evaluate(X).likelihoods

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """The mean log-likelihood."""
        likelihoods = self.score_samples(X)
        return float(np.average(likelihoods, weights=checked_weights(sample_weight, len(likelihoods))))

    def bic(self, X: Any, sample_weight: Any = None) -> float:
        """The Bayesian information criterion; lower is better."""
        return self._criteria(X, sample_weight).bic

    def aic(self, X: Any, sample_weight: Any = None) -> float:
        return self._criteria(X, sample_weight).aic

    def icl(self, X: Any, sample_weight: Any = None) -> float:
        """The integrated completed likelihood: BIC with a penalty for components that overlap."""
        return self._criteria(X, sample_weight).icl

    def _criteria(self, X: Any, sample_weight: Any) -> Criteria:
        outputs = self._evaluate(X)
        weights = checked_weights(1.0 if sample_weight is None else sample_weight, len(outputs.labels))
        assert weights is not None
        return Criteria.of(outputs, weights, self._form.parameters(len(self.weights_)))

    def _evaluate(self, X: Any, shares: bool = False) -> Outputs:
        check_is_fitted(self, "weights_")
        rows, mixture = self._new_rows(X), self._mixture()
        has_gaps = bool(np.isnan(rows[:, : mixture.means.shape[1]].sum()))
        return evaluate(source_of(rows, None, len(mixture.weights)), mixture, self._form.levels, has_gaps, shares)

    def _check(self) -> None:
        check_choice("covariance_type", self.covariance_type, COVARIANCES)
        check_number("tol", self.tol, 0)
        check_number("reg_covar", self.reg_covar, 0, also=("auto",))
        check_number("max_iter", self.max_iter, 0, whole=True)
        check_number("n_init", self.n_init, 1, whole=True)

    def _floored(self, source: Source, form: Form, labels: Array, k: int) -> Form:
        floors = relative_floors(source, form, labels, k) if self.reg_covar == "auto" else form.floors + self.reg_covar
        return form._replace(floors=floors)

    def _publish(self, source: Source, form: Form, run: Run) -> Self:
        mixture, roots = run.mixture, run.mixture.roots()
        own = {"tied": (0,), "spherical": (slice(None), 0)}.get(form.covariance, ()) if roots.size else ()
        self.weights_, self.means_, self.covariances_ = mixture.weights, mixture.means, mixture.covariances[own]
        self.precisions_cholesky_ = roots[own]
        self.precisions_ = (roots @ roots.transpose(0, 2, 1) if form.full else roots**2)[own]
        self._form, self._probabilities, self.converged_ = form, mixture.probabilities, run.converged
        self.lower_bounds_, self.lower_bound_, self.n_iter_ = run.bounds, (run.bounds or [-np.inf])[-1], len(run.bounds)
        self.labels_ = evaluate(source, mixture, form.levels, form.has_gaps).labels
        if run.bounds and not run.converged:
            warnings.warn("EM did not converge; raise max_iter or tol.", ConvergenceWarning, stacklevel=3)
        return self

    def _mixture(self) -> Mixture:
        """From the public attributes, which users may have set."""
        means = np.asarray(self.means_, np.float64)
        return Mixture(
            np.asarray(self.weights_), means, self._spread_out(self.covariances_, *means.shape), self._probabilities
        )

    def _spread_out(self, given: Any, k: int, d: int) -> Array:
        """From scikit-learn's shape for the covariance type to one for each component."""
        shapes = {"full": (k, d, d), "tied": (d, d), "diag": (k, d), "spherical": (k,)}
        values = np.asarray(given, np.float64)
        if d and values.shape != shapes[self.covariance_type]:
            raise InputError(
                f"{self.covariance_type} covariances need the shape {shapes[self.covariance_type]}, not {values.shape}."
            )
        values = values[:, None] if values.ndim == 1 else values
        return np.broadcast_to(values, (k, d, d) if self.covariance_type in ("full", "tied") else (k, d))


class GaussianMixture(_Mixture):
    """A mixture of normal distributions, with scikit-learn's parameters and attributes.

    `reg_covar="auto"` adds a millionth of each column's variance within the starting clusters, so that
    units do not matter. It also has `labels_`, `icl` and row weights. `verbose` prints the last bound.

    Examples
    --------
    >>> GaussianMixture(2, random_state=0).fit([[0], [1], [10], [11]]).covariances_.ravel().round(4).tolist()
    [0.25, 0.25]
    """

    def __init__(
        self,
        n_components: int = 1,
        *,
        covariance_type: str = "full",
        tol: float = 1e-3,
        reg_covar: float | str = "auto",
        max_iter: int = 100,
        n_init: int = 1,
        init_params: str = "kmeans",
        weights_init: Any = None,
        means_init: Any = None,
        precisions_init: Any = None,
        random_state: Any = None,
        warm_start: bool = False,
        verbose: int = 0,
        verbose_interval: int = 10,
    ) -> None:
        self.n_components, self.covariance_type, self.tol, self.reg_covar = (
            n_components,
            covariance_type,
            tol,
            reg_covar,
        )
        self.max_iter, self.n_init, self.init_params, self.random_state = max_iter, n_init, init_params, random_state
        self.weights_init, self.means_init, self.precisions_init = weights_init, means_init, precisions_init
        self.warm_start, self.verbose, self.verbose_interval = warm_start, verbose, verbose_interval

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Fit X, of shape (n_samples, n_features)."""
        self._check()
        check_choice("init_params", self.init_params, ("kmeans", "k-means++", "random", "random_from_data"))
        is_warm = self.warm_start and hasattr(self, "weights_")
        rows, k = self._new_rows(X, reset=not is_warm), self.n_components
        check_enough_rows(len(rows), k, "n_components")
        source, steps = source_of(rows, checked_weights(sample_weight, len(rows)), k), (self.max_iter, self.tol)
        if is_warm:
            form, runs = self._form, [em(source, self._form, self._mixture(), *steps, self.lower_bound_)]
        else:
            form, runs = Form(self.covariance_type, np.empty(0, np.int64), np.zeros(rows.shape[1])), []
            given = self._given(k, rows.shape[1])
            for labels in itertools.islice(
                self._partitions(rows, source, form, given), 1 if len(given) == 3 else self.n_init
            ):
                form = form if runs else self._floored(source, form, labels, k)
                start = (
                    Mixture(**given, probabilities=np.empty((k, 0)))
                    if len(given) == 3
                    else from_labels(source, form, labels, k)._replace(**given)
                )
                runs.append(em(source, form, start, *steps))
        self._publish(source, form, max(runs, key=lambda run: run.bounds[-1:]))
        if self.verbose:
            print(f"Lower bound {self.lower_bound_:.5f} after {self.n_iter_} iterations.")
        return self

    def sample(self, n_samples: int = 1) -> tuple[Array, Array]:
        """Random rows, and the component of each."""
        check_is_fitted(self, "weights_")
        check_number("n_samples", n_samples, 1, whole=True)
        random, (weights, means, covariances, _) = generator(self.random_state), self._mixture()
        counts, full = random.multinomial(n_samples, weights), covariances.ndim == 3
        drawn = zip(means, covariances if full else map(np.diag, covariances), counts, strict=True)
        return np.vstack([random.multivariate_normal(*own) for own in drawn]), np.arange(len(counts)).repeat(counts)

    def _new_rows(self, X: Any, reset: bool = False) -> Array:
        rows = checked_rows(self, X, reset=reset)
        if not max(float(rows.max()), -float(rows.min())) < 1e150:
            raise InputError(
                "The rows contain NaN, infinity or values too large to square; LatentClassMixture takes NaN."
            )
        return rows

    def _partitions(self, rows: Array, source: Source, form: Form, given: dict[str, Array]) -> Iterator[Array]:
        random, k = generator(self.random_state), self.n_components
        while len(given) == 3:  # only the floors are left to find
            yield nearest(screen(source), given["means"]).labels if self.reg_covar == "auto" else np.empty(0)
        if self.init_params == "kmeans":
            yield from partitions(rows, all_weights(source), form, k, random)
        while self.init_params == "random":
            yield random.permutation(len(rows)) % k
        data = screen(source)
        for seeds in starts(data, k, self.init_params.removesuffix("_from_data"), self.n_init, random):
            yield nearest(data, seeds).labels

    def _given(self, k: int, d: int) -> dict[str, Any]:
        given = {}
        if self.weights_init is not None:
            weights = given["weights"] = np.asarray(self.weights_init, np.float64)
            if weights.shape != (k,) or not (weights.min() >= 0 and abs(weights.sum() - 1) < 1e-6):
                raise InputError(f"weights_init must be {k} numbers from 0 up that sum to 1.")
        if self.means_init is not None:
            means = given["means"] = np.asarray(self.means_init, np.float64)
            if means.shape != (k, d) or not np.isfinite(means).all():
                raise InputError(f"means_init must hold finite numbers in the shape {(k, d)}.")
        if self.precisions_init is not None:
            precisions = self._spread_out(self.precisions_init, k, d)
            if not (precisions if precisions.ndim == 2 else np.linalg.eigvalsh(precisions)).min() > 0:
                raise InputError("precisions_init must be positive definite.")
            given["covariances"] = 1 / precisions if precisions.ndim == 2 else np.linalg.inv(precisions)
        return given


class LatentClassMixture(_Mixture):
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
        self.n_clusters, self.categorical, self.covariance_type, self.tol = (
            n_clusters,
            categorical,
            covariance_type,
            tol,
        )
        self.reg_covar, self.max_iter, self.n_init, self.random_state = reg_covar, max_iter, n_init, random_state

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Fit an array or a data frame."""
        self._check()
        check_number("max_iter", self.max_iter, 1, whole=True)
        (columns, are_numbers), k, given = columns_of(self, X, reset=True), self.n_clusters, self.categorical
        check_enough_rows(len(columns[0]), k)
        if isinstance(given, str) and given == "auto":
            given = np.logical_not(are_numbers) | (isinstance(X, np.ndarray) and X.dtype.kind in "iu")
        self._encoder = Encoder()
        rows = self._encoder.learn(columns, positions(self, given, len(columns)))
        rows, form = numbers_first(rows, self._encoder.levels, self.covariance_type)
        source = source_of(rows, checked_weights(sample_weight, len(rows)), k)
        labels = list(
            itertools.islice(partitions(rows, all_weights(source), form, k, generator(self.random_state)), self.n_init)
        )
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
