"""Means and modes as the centres of the constrained loop. With no categories, that is k-means."""

import numpy as np

from julei.engine.arrays import Array
from julei.methods.medoids.fit import MedoidFamily, Task
from julei.methods.prototypes.mix import Mix
from julei.spaces.pairwise import rectangle


class Averages:
    def __init__(self, rows: Array, weights: Array, mix: Mix, middle: Array, spherical: bool = False) -> None:
        self.rows, self.weights, self.mix, self.middle, self.spherical = rows, weights, mix, middle, spherical
        self.task = Task(mix.space(rows), weights, np.ones(len(rows), np.bool_))

    @classmethod
    def of_numbers(cls, rows: Array, weights: Array, spherical: bool) -> "Averages":
        return cls(rows, weights, Mix.of(np.zeros(rows.shape[1], np.int64)), rows[0], spherical)

    def distances(self, centres: Array) -> Array:
        return rectangle(self.task.space, self.mix.space(centres))

    def moved(self, centres: Array, labels: Array) -> Array:
        means = self.mix.moved(centres, self.mix.totals(self.rows, self.weights, labels, centres))
        lengths = np.linalg.norm(means, axis=1, keepdims=True) if self.spherical else 1.0
        return np.divide(means, lengths, out=centres.copy(), where=lengths > 1e-12)

    def drawn(self, k: int, random: np.random.Generator, spread: bool) -> Array:
        rows = self.rows[MedoidFamily(self.task).drawn(k, random, spread)]
        return np.where(np.isnan(rows), self.middle, rows)
