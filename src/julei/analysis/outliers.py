"""Scoring a problem's rows by their neighbours: among all rows, or where those are too many, in a sample."""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from julei.analysis.problem import Problem
from julei.engine.arrays import Array
from julei.methods.fences import distance_fence, factor_fence
from julei.methods.outliers import SLACK, Neighbourhoods, folded
from julei.search.scans import isolated
from julei.spaces.given import Objects
from julei.validity.samples import stratified

_NEIGHBOURS = 20
_STRAY_ROWS, _STRAY_CELLS, _FEWEST_SAMPLED = 5000, 1_000_000, 1000
_AT_ONCE = 1 << 17


class Ranked(NamedTuple):
    scores: Array
    threshold: float  # rows above it are flagged
    sampled: int | None = None  # how many rows they were measured against, if not all


def usual_neighbours(problem: Problem) -> int:
    return min(_NEIGHBOURS, max(1, round(math.sqrt(problem.evidence.sum()))))


def is_substantial(masses: Array, total: float, k: int) -> Array:
    """A cluster of up to k rows, and up to a tenth of all, may be nothing but outliers."""
    return masses > max(min(k, total / 10), 1)


def quick_size(problem: Problem) -> int:
    """How many rows the others can be measured against in passing."""
    return max(_FEWEST_SAMPLED, min(_STRAY_ROWS, _STRAY_CELLS // problem.rows.shape[1]))


def strays(problem: Problem) -> Array:
    """Which rows the default rule flags: their k-th neighbour, in a bounded sample, lies beyond the fence.

    A distant group is no stray if it has more than k rows that lie close together, sampled or not.
    """
    reference = Reference(problem, slice(None), usual_neighbours(problem), quick_size(problem))
    threshold = reference.threshold("knn")
    if reference.is_whole:
        return reference.scores("knn") > threshold
    around, measure = reference.around, problem.preparation.measure
    order = problem.random(0, 20).permutation(len(around.weights))
    queries, space = measure.spaces(problem.rows, around.finder.objects.rows[order])
    flagged = isolated(queries, space, around.weights[order], threshold, around.k * SLACK)
    flagged[_in_groups(problem, reference, np.flatnonzero(flagged), "knn")[0]] = False
    return flagged


def by_neighbours(problem: Problem, method: str, k: int, size: int) -> Ranked:
    """By "knn" or "lof", against about `size` rows at most."""
    reference = Reference(problem, slice(None), k, size)
    scores, threshold = reference.scores(method), reference.threshold(method)
    if reference.is_whole:
        return Ranked(scores, threshold)
    rows, among_themselves = _in_groups(problem, reference, np.flatnonzero(scores > threshold), method)
    scores[rows] = np.minimum(scores[rows], among_themselves)
    return Ranked(scores, threshold, len(reference.picked))


def sample_of(weights: Array, draws: Array, size: int) -> tuple[Array, Array]:
    """The rows that have weight or, if there are more than `size`, about that many; and what each stands for."""
    if np.count_nonzero(weights) <= size:
        return np.flatnonzero(weights), weights[weights > 0]
    return stratified(np.zeros(len(weights), np.intp), weights, size, draws)


class Reference:
    """What some of a problem's rows are measured against: one another, or a sample that is a `share` of them."""

    def __init__(self, problem: Problem, rows: Array | slice, k: int, size: int) -> None:
        measure, weights = problem.objects.measure, problem.evidence[rows]
        self._rows, self.size = problem.rows[rows], size if measure else len(weights)  # a matrix holds all pairs
        self.picked, stood_for = sample_of(weights, problem.draws[rows], self.size)
        self.is_whole = np.count_nonzero(weights) <= self.size
        self.share = 1.0 if self.is_whole else self.size / float(weights.sum())
        distinct = folded(Objects(self._rows, measure).picked(self.picked), stood_for * self.share)
        self.around, self._kinds = Neighbourhoods(distinct.objects, distinct.weights, k), distinct.kinds

    def scores(self, method: str) -> Array:
        """A sampled row is scored as a new one, like the rest, so that identical rows score alike."""
        score = self.around.factors if method == "lof" else self.around.distances
        scores = np.full(len(self._rows), np.nan)
        if self.is_whole:
            scores[self.picked] = score()[self._kinds]
        others = np.flatnonzero(np.isnan(scores))
        for start in range(0, len(others), _AT_ONCE):
            scores[others[start : start + _AT_ONCE]] = score(self._rows[others[start : start + _AT_ONCE]])
        return scores

    def threshold(self, method: str) -> float:
        return factor_fence(self.around) if method == "lof" else self._distance_fence

    @cached_property
    def _distance_fence(self) -> float:
        return distance_fence(self.around)


def _in_groups(problem: Problem, reference: Reference, suspects: Array, method: str) -> tuple[Array, Array]:
    """The suspects that have company enough among themselves, which a sample misses; and their scores there.

    A share s of the rows has its neighbours s^(−1 / dimension) times as far. Judged by the sample's fence
    alone, scattered rows would pass for a group, and by that of all rows, no small group would: this is halfway.
    """
    k = reference.around.k
    if problem.evidence[suspects].sum() <= k:
        return suspects[:0], np.empty(0)
    closer = Reference(problem, suspects, k, reference.size)
    distances = closer.scores("knn") * (closer.share / reference.share) ** (0.5 / reference.around.dimension)
    kept = distances <= reference.threshold("knn")
    return suspects[kept], (distances if method == "knn" else closer.scores(method))[kept]
