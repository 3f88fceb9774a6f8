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
    """A missing cell never meets one."""

    column: Column
    low: float = -math.inf
    high: float = math.inf  # excluded
    levels: tuple[int, ...] = ()

    def met_by(self, values: Array) -> Array:
        return np.isin(values, self.levels) if self.levels else (values >= self.low) & (values < self.high)


class Rule(NamedTuple):
    conditions: list[Condition]
    precision: float  # the share of the rows that meet it that are in the cluster
    coverage: float  # the share of the cluster that meets it


class Ruler:
    def __init__(self, problem: Problem, labels: Array, traits: list[Trait]) -> None:
        assert problem.prepared is not None
        rows, size = np.flatnonzero(problem.masses), _SAMPLED_EACH * int(np.clip(labels.max() + 1, 10, 100))
        self._weights = problem.masses[rows]
        if len(rows) > size:
            rows, self._weights = stratified(labels + 1, problem.masses, size, problem.draws)
        self._all = dict(zip((c.column for c in problem.preparation.codings), problem.prepared.values, strict=True))
        self._all_labels, self._all_weights = np.full(problem.plan.table.n_rows, -1), problem.plan.weights()
        self._all_labels[problem.places], self._labels = labels, labels[rows]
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
        best = _best_levels if column.levels else _best_range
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


def _best_range(column: Column, values: Array, hits: Array, masses: Array, size: float, worth: float) -> Condition:
    """The run of values of the highest F1, by Dinkelbach's method, and then without bounds that hardly help."""
    hits, masses, end = np.append(0, hits.cumsum()), np.append(0, masses.cumsum()), len(values)

    def f1(run: tuple[int, int]) -> float:
        return float(2 * (hits[run[1]] - hits[run[0]]) / (size + masses[run[1]] - masses[run[0]]))

    def merit(run: tuple[int, int]) -> float:
        return f1(run) - worth * ((run[0] > 0) + (run[1] < end))

    run = 0, end
    while True:
        gains = hits - f1(run) / 2 * masses
        stop = int((gains - np.minimum.accumulate(gains)).argmax())
        if not f1(better := (int(gains[: stop + 1].argmin()), stop)) > f1(run) + 1e-12:
            break
        run = better
    above = int((2 * (hits[-1] - hits) / (size + masses[-1] - masses)).argmax())
    start, stop = max((0, end), (above, end), (0, int((hits / (size + masses)).argmax())), run, key=merit)
    slack = min(end // 500, (stop - start) // 50)  # among many values, a round bound is worth a few of them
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
