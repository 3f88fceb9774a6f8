"""What the estimators that end with a mixture have in common."""

import warnings
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, DensityMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted

from julei.engine.arrays import Array, is_collection
from julei.engine.blocks import Source, dense_rows
from julei.engine.checks import check_choice, check_number, checked_weights
from julei.errors import InputError
from julei.estimators.checks import warn_if_short
from julei.estimators.chunked import mapped, totalled
from julei.methods.mixture.em import Criteria, Labels, Run, evaluate, totals_of
from julei.methods.mixture.fit import relative_floors, source_of
from julei.methods.mixture.model import COVARIANCES, Form, Mixture
from julei.methods.mixture.steps import Outputs
from julei.search.duplicates import distinct_rows


class MixtureEstimator(DensityMixin, BaseEstimator):  # type: ignore[misc]
    covariance_type: str
    tol: float
    reg_covar: float | str
    max_iter: int
    n_init: int

    def fit_predict(self, X: Any, y: Any = None, sample_weight: Any = None) -> Array:
        return self.fit(X, sample_weight=sample_weight).labels_

    def predict(self, X: Any) -> Array:
        """Each row's likeliest component."""
        return mapped(self, "predict", X, np.int32) if is_collection(X) else self._evaluate(X).labels

    def predict_proba(self, X: Any) -> Array:
        if is_collection(X):
            check_is_fitted(self, "weights_")
            return mapped(self, "predict_proba", X, np.float64, len(self.weights_))
        return self._evaluate(X, shares=True).shares

    def score_samples(self, X: Any) -> Array:
        """Each row's log-likelihood."""
        return mapped(self, "score_samples", X, np.float64) if is_collection(X) else self._evaluate(X).likelihoods

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """The mean log-likelihood."""
        likelihood, _, weight = self._totals(X, sample_weight)
        return float(likelihood / weight)

    def bic(self, X: Any, sample_weight: Any = None) -> float:
        """The Bayesian information criterion; lower is better."""
        return self._criteria(X, sample_weight).bic

    def aic(self, X: Any, sample_weight: Any = None) -> float:
        return self._criteria(X, sample_weight).aic

    def icl(self, X: Any, sample_weight: Any = None) -> float:
        """The integrated completed likelihood: BIC with a penalty for components that overlap."""
        return self._criteria(X, sample_weight).icl

    def _criteria(self, X: Any, sample_weight: Any) -> Criteria:
        return Criteria.of_totals(self._totals(X, sample_weight), self._form.parameters(len(self.weights_)))

    def _totals(self, X: Any, sample_weight: Any) -> Array:
        if is_collection(X):
            return totalled(self, "_totals", X, sample_weight)
        outputs = self._evaluate(X)
        weights = checked_weights(1.0 if sample_weight is None else sample_weight, len(outputs.labels))
        assert weights is not None
        return totals_of(outputs, weights)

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

    def _floored(self, source: Source, form: Form, labels: Labels, k: int) -> Form:
        floors = relative_floors(source, form, labels, k) if self.reg_covar == "auto" else form.floors + self.reg_covar
        return form._replace(floors=floors)

    def _publish(self, source: Source, form: Form, run: Run) -> None:
        mixture, roots = run.mixture, run.mixture.roots()
        own = {"tied": (0,), "spherical": (slice(None), 0)}.get(form.covariance, ()) if roots.size else ()
        self.weights_, self.means_, self.covariances_ = mixture.weights, mixture.means, mixture.covariances[own]
        self.precisions_cholesky_ = roots[own]
        self.precisions_ = (roots @ roots.transpose(0, 2, 1) if form.full else roots**2)[own]
        self._form, self._probabilities, self.converged_ = form, mixture.probabilities, run.converged
        self.lower_bounds_, self.lower_bound_, self.n_iter_ = run.bounds, (run.bounds or [-np.inf])[-1], len(run.bounds)
        if source.resident:
            self.labels_ = evaluate(source, mixture, form.levels, form.has_gaps).labels
            if not np.bincount(self.labels_, minlength=len(mixture.weights)).all():
                warn_if_short(len(distinct_rows(dense_rows(source, slice(None)) + 0.0)[0]), len(mixture.weights))
        if run.bounds and not run.converged:
            warnings.warn("EM did not converge; raise max_iter or tol.", ConvergenceWarning, stacklevel=3)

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
