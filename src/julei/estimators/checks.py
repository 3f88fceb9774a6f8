"""The estimators' check of their input."""

from typing import Any

import numpy as np
from sklearn.utils.validation import validate_data

_FLOATS = (np.dtype(np.float64), np.dtype(np.float32))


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
