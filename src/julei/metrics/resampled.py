"""Indices that draw other samples."""

import copy
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from julei.engine.arrays import Array
from julei.engine.checks import check_number, generator
from julei.errors import InputError
from julei.metrics.inputs import coded, points
from julei.validity import resampling


def hopkins(X: Any, *, random_state: Any = 0) -> float:
    """About 0.5 for rows that fill their box evenly, and nearer 1 as they gather, even in one cloud."""
    return resampling.hopkins(points(X, 2), generator(random_state))


class Gap(NamedTuple):
    k: int  # the first whose gap is within a standard error of the next one's, or above it
    counts: list[int]
    gaps: Array
    errors: Array


def gap_statistic(
    X: Any,
    counts: Sequence[int] = range(1, 11),
    *,
    fit: Callable[[Array, int], Any] | None = None,
    references: int = 20,
    random_state: Any = 0,
) -> Gap:
    """Tibshirani, Walther and Hastie's. `fit(rows, k)` gives labels; by default, those of k-means."""
    from julei.methods.auto.models import kmeans

    check_number("references", references, 2, whole=True)
    rows, random = points(X, 2), generator(random_state)
    if not (tried := sorted(int(k) for k in counts if 1 <= k < len(rows))):
        raise InputError(f"counts must hold a number from 1 to {len(rows) - 1}.")
    labelled = fit or (lambda sample, k: kmeans(sample, k, random).labels)
    gaps, errors = resampling.gap_statistic(rows, tried, labelled, references, random)
    return Gap(tried[int(np.argmax(np.append(gaps[:-1] >= gaps[1:] - errors[1:], True)))], tried, gaps, errors)


def stability(X: Any, labels: Any, fit: Any, *, rounds: int = 20, random_state: Any = 0) -> dict[Any, float]:
    """For each label, its mean Jaccard with the likest cluster found anew in 80% of the rows.

    `fit` is an estimator, or a function from rows to labels. Above 0.75 is stable, and under 0.5 is not.
    """
    check_number("rounds", rounds, 1, whole=True)
    rows, given = np.asarray(X), np.asarray(labels)
    codes, is_matrix = coded(given, len(rows), fewest=1), getattr(fit, "metric", None) == "precomputed"
    call = copy.deepcopy(fit).fit_predict if hasattr(fit, "fit_predict") else fit

    def refit(picked: Array) -> Array:
        return coded(call(rows[np.ix_(picked, picked)] if is_matrix else rows[picked]), len(picked), fewest=0)

    found = resampling.stability(codes, refit, rounds, generator(random_state))
    return dict(zip(np.unique(given[codes >= 0]).tolist(), found.tolist(), strict=True))
