"""A short rule for each cluster: up to three conditions, sought for their F1 on a sample and measured on all rows."""

import math
from functools import cache, reduce
from typing import NamedTuple

import numpy as np

from julei.analysis.explain import Trait
from julei.analysis.problem import Problem
from julei.engine.arrays import Array
from julei.tables.column import Column
from julei.validity.samples import stratified

_SAMPLED_EACH, _TRIED_COLUMNS, _MOST_CONDITIONS, _MOST_LEVELS = 200, 12, 3, 3
_WORTH_A_CONDITION, _WORTH_A_BOUND = 0.03, 0.025  # in F1


class Condition(NamedTuple):
    """A missing cell never meets one. A range whose `low` is above its `high` wraps round the column's ends."""

    column: Column
    low: float = -math.inf
    high: float = math.inf  # excluded
    levels: tuple[int, ...] = ()

    def met_by(self, values: Array) -> Array:
        if self.levels:
            return np.isin(values, self.levels)
        combine = np.logical_or if self.low > self.high else np.logical_and
        return combine(values >= self.low, values < self.high)


class Rule(NamedTuple):
    conditions: list[Condition]
    precision: float  # the share of the rows that meet it that are in the cluster
    coverage: float  # the share of the cluster that meets it


class Ruler:
    def __init__(self, problem: Problem, labels: Array, traits: list[Trait], table_labels: Array) -> None:
        """`labels` are those of the problem's rows, and `table_labels` those of all the table's."""
        assert problem.prepared is not None
        rows, size = np.flatnonzero(problem.masses), _SAMPLED_EACH * int(np.clip(labels.max() + 1, 10, 100))
        self._weights = problem.masses[rows]
        if len(rows) > size:
            rows, self._weights = stratified(labels + 1, problem.masses, size, problem.draws)
        self._all = dict(zip((c.column for c in problem.preparation.codings), problem.prepared.values, strict=True))
        self._all_labels = table_labels
        self._all_weights = problem.plan.weights()
        self._labels = labels[rows]
        self._wrapping = {trait.column for trait in traits if trait.concentrations}
        self._traits = [trait for trait in traits if trait.column in self._all]
        self._values = cache(lambda column: self._all[column][problem.places[rows]])
        self._sorted = cache(lambda column: _sorted(self._values(column)))

    def rule(self, cluster: int) -> Rule | None:
        wanted, held = self._weights * (self._labels == cluster), dict[Column, Condition]()
        if not wanted.any():
            return None
        traits = sorted(self._traits, key=lambda trait: -round(abs(trait.contrasts[cluster]) + trait.importance, 9))
        columns = [trait.column for trait in traits[:_TRIED_COLUMNS]]
        for _ in range(_MOST_CONDITIONS):
            offers = [self._with(held, column, wanted) for column in columns if column not in held]
            best = max(offers, key=lambda offer: round(self._f1(offer, wanted), 9), default=held)
            if self._f1(best, wanted) <= self._f1(held, wanted) + _WORTH_A_CONDITION * self._stake(wanted):
                break
            held = reduce(lambda rule, column: self._with(rule, column, wanted), best, best)
        return self._measured(list(held.values()), cluster) if held else None

    def _met(self, rule: dict[Column, Condition]) -> Array:
        masks = (condition.met_by(self._values(column)) for column, condition in rule.items())
        return reduce(np.logical_and, masks, np.ones(len(self._weights), np.bool_))

    def _f1(self, rule: dict[Column, Condition], wanted: Array) -> float:
        met = self._met(rule)
        return float(2 * wanted.sum(where=met) / (wanted.sum() + self._weights.sum(where=met)))

    def _stake(self, wanted: Array) -> float:
        """Under 1 for a cluster of nearly all rows, where no condition can gain much."""
        return min(1.0, 4 * (1 - self._f1({}, wanted)))

    def _with(self, rule: dict[Column, Condition], column: Column, wanted: Array) -> dict[Column, Condition]:
        """The rule with the best condition on one column, given those on the others."""
        others = {own: condition for own, condition in rule.items() if own != column}
        met, (order, starts, values) = self._met(others), self._sorted(column)
        if not len(values):
            return others
        hits, masses = (np.add.reduceat((line * met)[order], starts) for line in (wanted, self._weights))
        best = _best_levels if column.levels else _best_arc if column in self._wrapping else _best_range
        condition = best(column, values, hits, masses, float(wanted.sum()), _WORTH_A_BOUND * self._stake(wanted))
        return rule | {column: condition} if condition != Condition(column) else others

    def _measured(self, conditions: list[Condition], cluster: int) -> Rule:
        met = reduce(np.logical_and, (own.met_by(self._all[own.column]) for own in conditions))
        inside, weights = self._all_labels == cluster, self._all_weights
        hits, meeting, size = (
            np.count_nonzero(mask) if weights is None else weights[mask].sum() for mask in (met & inside, met, inside)
        )
        return Rule(conditions, float(hits / (meeting or 1)), float(hits / size))


def _sorted(values: Array) -> tuple[Array, Array, Array]:
    """The observed rows by value, where each distinct value starts among them, and those values."""
    order = np.argsort(values, kind="stable")[: np.count_nonzero(~np.isnan(values))]
    distinct, starts = np.unique(values[order], return_index=True)
    return order, starts, distinct


def _best_levels(column: Column, values: Array, hits: Array, masses: Array, size: float, worth: float) -> Condition:
    """The purest categories. The common go first if rare ones would use up the few places."""
    offers = [(-1.0, np.empty(0, np.intp))]
    for keys in (hits / (masses + 1e-300), hits):
        order = np.lexsort([-hits, -keys.round(12)])[: min(_MOST_LEVELS, len(values) - 1)]
        scores = (2 * hits[order].cumsum() / (size + masses[order].cumsum())).tolist()
        offers += [(score - worth * i, order[: i + 1]) for i, score in enumerate(scores)]
    chosen = max(offers, key=lambda offer: offer[0])[1]
    return Condition(column, levels=tuple(sorted(map(int, values[chosen]))))


class _Runs:
    """Runs of a column's sorted values, each from a start up to a stop, judged by their F1."""

    def __init__(self, hits: Array, masses: Array, size: float, worth: float) -> None:
        self._hits = np.append(0, hits.cumsum())
        self._masses = np.append(0, masses.cumsum())
        self._size = size
        self._worth = worth
        self._end = len(hits)

    def f1(self, run: tuple[int, int]) -> float:
        start, stop = run
        return float(
            2 * (self._hits[stop] - self._hits[start]) / (self._size + self._masses[stop] - self._masses[start])
        )

    def merit(self, run: tuple[int, int]) -> float:
        return self.f1(run) - self._worth * ((run[0] > 0) + (run[1] < self._end))

    def highest(self) -> tuple[int, int]:
        """Find the run of the highest F1, by Dinkelbach's method."""
        run = 0, self._end
        while True:
            gains = self._hits - self.f1(run) / 2 * self._masses
            stop = int((gains - np.minimum.accumulate(gains)).argmax())
            if not self.f1(better := (int(gains[: stop + 1].argmin()), stop)) > self.f1(run) + 1e-12:
                return run
            run = better

    def best(self) -> tuple[int, int]:
        """Find the best run without bounds that hardly help."""
        hits, masses = self._hits, self._masses
        above = int((2 * (hits[-1] - hits) / (self._size + masses[-1] - masses)).argmax())
        below = int((hits / (self._size + masses)).argmax())
        return max((0, self._end), (above, self._end), (0, below), self.highest(), key=self.merit)


def _best_range(column: Column, values: Array, hits: Array, masses: Array, size: float, worth: float) -> Condition:
    start, stop = _Runs(hits, masses, size, worth).best()
    return _between(column, values, start, stop)


def _best_arc(column: Column, values: Array, hits: Array, masses: Array, size: float, worth: float) -> Condition:
    """Find the best range of a column that wraps round, where the run may pass from the last values to the first."""
    plain = _Runs(hits, masses, size, worth)
    start, stop = plain.best()
    # The best run across the ends leaves out the middle run that does it most harm.
    running = np.append(0, (hits - plain.f1((start, stop)) / 2 * masses).cumsum())
    cut = int((running - np.maximum.accumulate(running)).argmin())
    rolled = _Runs(np.roll(hits, -cut), np.roll(masses, -cut), size, worth)
    run = rolled.highest()
    if run[0] + cut < len(values) < run[1] + cut and rolled.f1(run) - 2 * worth > plain.merit((start, stop)):
        start, stop = run[0] + cut, run[1] + cut - len(values)
    return _between(column, values, start, stop)


def _between(column: Column, values: Array, start: int, stop: int) -> Condition:
    """Return the condition with the roundest bounds that holds a run of the values."""
    end = len(values)
    slack = min(end // 500, abs(stop - start) // 50)  # among many values, a round bound is worth a few of them
    low, high = (
        _roundest(values[max(cut - 1 - slack, 0)], values[min(cut + slack, end - 1)]) + 0.0 if 0 < cut < end else beyond
        for cut, beyond in ((start, -math.inf), (stop, math.inf))
    )
    return Condition(column, low, high)


def _roundest(below: float, value: float) -> float:
    """The number of fewest digits that is above `below` and at most `value`."""
    top = math.floor(math.log10(max(abs(below), abs(value)))) + 1
    for power in range(top, max(top - 16, -300), -1):
        for step in (1.0 * 10.0**power, 0.5 * 10.0**power):
            if below < (bound := float(f"{math.floor(value / step + 1e-9) * step:.15g}")) <= value:
                return bound
    return float(value)
