"""How far two labellings of the same rows agree."""

import numpy as np

from julei.engine.arrays import Array
from julei.engine.memory import require


def adjusted_rand(first: Array, second: Array) -> float:
    """Hubert and Arabie's index, in whole numbers of any size."""
    both, in_first, in_second, pairs = map(_pairs, (*_counts(first, second), np.array([len(first)])))
    room = pairs * (in_first + in_second) - 2 * in_first * in_second
    return 2 * (pairs * both - in_first * in_second) / room if room else 1.0


def _counts(first: Array, second: Array) -> tuple[Array, Array, Array]:
    """Of the pairs of labels that occur, and of each side's labels."""
    rows, columns = (np.unique(labels, return_inverse=True)[1] for labels in (first, second))
    cells = np.unique(rows * (columns.max(initial=0) + 1) + columns, return_counts=True)[1]
    return cells, np.bincount(rows), np.bincount(columns)


def _pairs(counts: Array) -> int:
    return int((counts * (counts - 1) // 2).sum())


def cross_table(first: Array, second: Array) -> tuple[Array, Array, Array]:
    """The labels of each, and how many rows have each pair of them."""
    (names, rows), (others, columns) = (np.unique(labels, return_inverse=True) for labels in (first, second))
    require(8 * len(names) * len(others), f"The counts of {len(names):,} by {len(others):,} labels", "")
    return (
        names,
        others,
        np.bincount(rows * len(others) + columns, minlength=len(names) * len(others)).reshape(len(names), -1),
    )


def normalised_mutual_information(first: Array, second: Array) -> float:
    """Over the mean of the two entropies."""
    in_cells, in_first, in_second = (
        float(np.log(c.sum()) - c @ np.log(c) / c.sum()) * (len(c) > 1) for c in _counts(first, second)
    )
    return max(2 - 2 * in_cells / (in_first + in_second), 0.0) if in_first + in_second else 1.0
