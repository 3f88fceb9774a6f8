"""How far two labellings of the same rows agree."""

import numpy as np

from julei.engine.arrays import Array


def adjusted_rand(first: Array, second: Array) -> float:
    """Hubert and Arabie's index, in whole numbers of any size."""
    rows, columns = (np.unique(labels, return_inverse=True)[1] for labels in (first, second))
    cells = np.unique(rows * (columns.max(initial=0) + 1) + columns, return_counts=True)[1]
    both, in_first, in_second, pairs = map(
        _pairs, (cells, np.bincount(rows), np.bincount(columns), np.array([len(rows)]))
    )
    room = pairs * (in_first + in_second) - 2 * in_first * in_second
    return 2 * (pairs * both - in_first * in_second) / room if room else 1.0


def _pairs(counts: Array) -> int:
    return int((counts * (counts - 1) // 2).sum())
