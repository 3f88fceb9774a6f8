"""Rows of numbers and category codes, with NaN for a missing cell: their distance and their centres."""

from typing import NamedTuple

import numpy as np

from julei.engine.arrays import Array, frozen
from julei.engine.jit import kernel
from julei.engine.memory import require
from julei.spaces.metrics import PROTOTYPE
from julei.spaces.space import General, to_panels


class Mix(NamedTuple):
    """A row costs its numbers' squared differences, plus a fixed amount for each category that differs."""

    columns: Array  # (2, d): each column's factor, and 1 for categories or infinity for numbers
    starts: Array  # where each column begins in the totals: one place for each level, or a sum and a weight

    @classmethod
    def of(cls, levels: Array, mismatches: Array | float = 1.0) -> "Mix":
        """`levels` counts each column's categories, and is 0 for a number."""
        columns = np.array([np.where(levels > 0, mismatches, 1.0), np.where(levels > 0, 1.0, np.inf)])
        return cls(columns, np.append(0, np.where(levels > 0, levels, 2).cumsum()))

    def space(self, rows: Array) -> General:
        return General(to_panels(rows)[0], len(rows), PROTOTYPE, 1.0, self.columns)

    def totals(self, rows: Array, weights: Array, labels: Array, centres: Array) -> Array:
        """For each cluster: its numbers' sums about its centre, its levels' weights, and last its own."""
        require(8 * len(centres) * int(self.starts[-1]), "The categories' counts", "Leave out those with most levels.")
        totals = np.zeros((len(centres), self.starts[-1] + 1))
        _tally(self, frozen(rows), frozen(weights), labels, centres, totals)
        return totals

    def moved(self, centres: Array, totals: Array) -> Array:
        """Means and modes. A tie goes to the first level, and a cell that no row has stays as it was."""
        centres = centres.copy()
        _move(self, totals, centres)
        return centres


@kernel
def _tally(mix: Mix, rows: Array, weights: Array, labels: Array, centres: Array, totals: Array) -> None:
    for i in range(len(rows)):
        label, weight = np.uint32(labels[i]), weights[i]
        totals[label, -1] += weight
        for j in range(rows.shape[1]):
            cell, at = rows[i, j], np.uint64(mix.starts[j])
            if mix.columns[1, j] == 1:
                if cell >= 0:
                    totals[label, at + np.uint64(np.int64(cell))] += weight
            elif not np.isnan(cell):
                totals[label, at] += weight * (cell - centres[label, j])
                totals[label, at + np.uint64(1)] += weight


@kernel
def _move(mix: Mix, totals: Array, centres: Array) -> None:
    for cluster in range(len(centres)):
        for j in range(centres.shape[1]):
            own, most = totals[cluster, mix.starts[j] : mix.starts[j + 1]], 0.0
            if mix.columns[1, j] != 1:
                centres[cluster, j] += own[0] / own[1] if own[1] else 0.0
                continue
            for level in range(len(own)):
                if own[level] > most * (1 + 1e-12):
                    centres[cluster, j], most = level, own[level]
