"""The estimators' check of their input."""

import warnings
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import validate_data

from julei.engine.arrays import Array
from julei.engine.checks import check_number, checked_weights
from julei.engine.memory import require
from julei.errors import InputError

NEIGHBOUR_ALGORITHMS = ("auto", "ball_tree", "kd_tree", "brute")  # scikit-learn's, which are accepted without effect
_FLOATS = (np.dtype(np.float64), np.dtype(np.float32))


def check_enough_rows(n: int, n_clusters: Any, name: str = "n_clusters") -> None:
    check_number(name, n_clusters, 1, whole=True)
    if n < n_clusters:
        raise InputError(f"n_samples={n} should be >= {name}={n_clusters}.")


def warn_if_short(filled: int, n_clusters: int) -> None:
    if filled < n_clusters:
        message = (
            f"Number of distinct clusters ({filled}) found smaller than n_clusters ({n_clusters}): "
            f"there are only {filled} distinct rows."
        )
        warnings.warn(message, ConvergenceWarning, stacklevel=3)


def checked_rows(estimator: Any, X: Any, *, reset: bool, sparse: bool = False) -> Any:
    """A float array or canonical CSR matrix. Finiteness is left to the method's first pass.

    scikit-learn's checks take longer than a small fit, so plain numeric input goes round them.
    """
    rows = X.to_numpy() if hasattr(X, "columns") and hasattr(X, "to_numpy") else X
    if type(rows) is np.ndarray and rows.ndim == 2 and rows.size and rows.dtype.kind in "fiu":
        unnamed = rows is X and not hasattr(estimator, "feature_names_in_")
        if unnamed and reset:
            estimator.n_features_in_ = rows.shape[1]
        elif not (unnamed and estimator.n_features_in_ == rows.shape[1]):
            validate_data(estimator, X, reset=reset, skip_check_array=True)
        return rows if rows.dtype in _FLOATS else rows.astype(np.float64)
    rows = validate_data(
        estimator, X, reset=reset, dtype=_FLOATS, accept_sparse=sparse and "csr", ensure_all_finite=False
    )
    if not isinstance(rows, np.ndarray) and not rows.has_canonical_format:
        rows = rows.copy()
        rows.sum_duplicates()
    return rows


def densified(rows: Any) -> Any:
    """Dense or sparse rows, for a method that measures dense ones."""
    if isinstance(rows, np.ndarray):
        return rows
    require(32 * rows.shape[0] * rows.shape[1], "These sparse rows, written out,", "Reduce their columns first.")
    return rows.toarray()


def weighted_sum(costs: Array, sample_weight: Any) -> float:
    weights = checked_weights(sample_weight, len(costs))
    return float(costs.sum() if weights is None else costs @ weights)
