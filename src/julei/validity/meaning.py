"""Clusters that say nothing new."""

from itertools import combinations

import numpy as np

from julei.engine.arrays import Array
from julei.validity.agreement import cross_table

_RESTATED, _IDLE, _MOST_CROSSED = 0.9, 0.2, 2


def restated(cells: Array, levels: Array, labels: Array) -> list[int]:
    """The one or two categorical columns that the labels merely repeat, while no other column follows them.

    `levels` counts each column's categories, and is 0 for a number.
    """
    cells, labels = cells[labels >= 0], labels[labels >= 0]
    if not levels.any() or len(levels) < 2 or not len(labels):
        return []
    shares = np.array([_explained(line, count, labels) for line, count in zip(cells.T, levels, strict=True)])
    chosen = [column for column in np.argsort(-shares)[:_MOST_CROSSED] if levels[column] and shares[column] > _IDLE]
    if not chosen or len(chosen) == len(levels) or np.delete(shares, chosen).max() > _IDLE:
        return []
    crossed = np.unique(np.nan_to_num(cells[:, chosen], nan=-1), axis=0, return_inverse=True)[1].ravel()
    is_restated = _explained(labels.astype(float), labels.max() + 1, crossed) >= _RESTATED
    return sorted(map(int, chosen)) if is_restated else []


def are_independent(codes: Array) -> bool:
    """Whether columns of categories pass Pearson's test, pair by pair and all together. NaN is left out."""
    tests = []
    for a, b in combinations(codes.T, 2):
        known = ~np.isnan(a + b)
        if not known.any():
            continue
        table = cross_table(a[known], b[known])[2]
        if min(table.shape) > 1:
            expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()
            tests.append([(np.square(table - expected) / expected).sum(), (len(table) - 1) * (table.shape[1] - 1)])
    if not tests:
        return False
    squares, freedom = np.vstack([tests, np.sum(tests, axis=0)]).T
    # As normal deviates, by Wilson and Hilferty (1931).
    deviates = (np.cbrt(squares / freedom) - 1 + 2 / (9 * freedom)) / np.sqrt(2 / (9 * freedom))
    return bool(deviates[-1] < 2.3 and deviates.max() < 3)


def _explained(values: Array, levels: int, labels: Array) -> float:
    """The share of a column's variance, or of its impurity, that lies between the clusters."""
    known = values >= 0 if levels else ~np.isnan(values)
    values, labels = values[known], labels[known]
    if not len(values):
        return 0.0
    sizes = np.maximum(np.bincount(labels), 1)
    if levels:
        pairs, counts = np.unique(labels * np.int64(levels) + values.astype(np.int64), return_counts=True)
        total = len(values) - np.square(np.bincount(values.astype(np.int64))).sum() / len(values)
        within = len(values) - (counts**2 / sizes[pairs // levels]).sum()
    else:
        values = values - values.mean()
        total = values @ values
        within = total - (np.bincount(labels, values) ** 2 / sizes).sum()
    return float(1 - within / total) if total > 1e-300 else 0.0
