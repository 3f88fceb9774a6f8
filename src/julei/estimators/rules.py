"""Constraints, as the estimators take them: sizes as parameters, and pairs of rows with the data."""

from typing import Any

import numpy as np

from julei.engine.arrays import Array
from julei.engine.checks import check_number
from julei.errors import InputError
from julei.methods.constraints.rules import NO_PAIRS, Rules


def checked_rules(estimator: Any, n: int, must_link: Any, cannot_link: Any, resident: bool = True) -> Rules:
    check_number("min_size", estimator.min_size, 0, whole=True, also=(None,))
    check_number("max_size", estimator.max_size, 1, whole=True, also=(None,))
    links = _pairs("must_link", must_link, n), _pairs("cannot_link", cannot_link, n)
    rules = Rules(*links, estimator.min_size, estimator.max_size)
    if rules.given and not resident:
        raise InputError("Constraints need the rows in memory; pass X.compute().")
    return rules


def _pairs(name: str, given: Any, n: int) -> Array:
    if given is None or not len(given):
        return NO_PAIRS
    try:
        pairs = np.array(list(given) if isinstance(given, set) else given)
    except ValueError:
        pairs = np.empty(0)
    if (
        pairs.ndim != 2
        or pairs.shape[1] != 2
        or pairs.dtype.kind not in "iu"
        or not 0 <= pairs.min() <= pairs.max() < n
    ):
        raise InputError(f"{name} must hold pairs of row positions, from 0 to {n - 1}.")
    return pairs.astype(np.int64)
