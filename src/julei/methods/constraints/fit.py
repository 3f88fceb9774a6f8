"""Constrained k-means, k-prototypes and k-medoids: the usual loop, with an assignment that obeys the rules."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple, Protocol

import numpy as np

from julei.engine.arrays import Array
from julei.engine.memory import require
from julei.methods.constraints.allot import Allotter
from julei.methods.constraints.programme import Undecided
from julei.methods.constraints.rules import Groups, Rules, grouped, size_limits
from julei.methods.partition.loop import converge

_TRIAL_STEPS, _FINALISTS, _GAIN = 6, 3, 1e-6
_FEWEST_STARTS, _MOST_STARTS, _BUDGET = 6, 28, 4e6  # the budget is in rows × clusters
_LINKED_STARTS = 6


class Family(Protocol):
    """What a kind of centre gives the loop."""

    weights: Array

    def distances(self, centres: Array) -> Array:
        """What each row costs in each cluster, before its weight."""

    def moved(self, centres: Array, labels: Array) -> Array: ...

    def drawn(self, k: int, random: np.random.Generator, spread: bool) -> Array:
        """Starting centres: `spread` over the rows, or drawn blindly, which favours where rows are many."""


class Constrained(NamedTuple):
    centres: Array
    labels: Array
    distances: Array  # from each row to its own centre, as the family gives them
    cost: float
    steps: int


def constrain(
    family: Family, rules: Rules, start: Array, restarts: int | None, max_iter: int, random: np.random.Generator
) -> Constrained:
    """From `start`, and from drawn centres up to `restarts` in all; by default as many as are cheap.

    Every start takes a few steps, and the best few go on to the end.
    """
    n, k = len(family.weights), len(start)
    groups = grouped(rules, n)
    size_limits(rules, groups, k)
    require(48 * n * k, f"The constraints on {n:,} rows in {k:,} clusters", "Take fewer rows or clusters.")
    linked = len(rules.must) + len(rules.cannot) > 0
    count = restarts or (_LINKED_STARTS if linked else int(np.clip(_BUDGET / (n * k), _FEWEST_STARTS, _MOST_STARTS)))
    starts = [start, *(family.drawn(k, random, attempt % 3 > 0) for attempt in range(1, count))]
    runs: list[_Run] = []
    for run in _begun(family, rules, groups, starts, min(_TRIAL_STEPS, max_iter)):
        runs = sorted([*runs, run], key=lambda run: run.cost)[:_FINALISTS]
        if restarts is None and run.start is start and run.is_free:
            break
    for run in runs:
        run.advance(max_iter - run.steps)
    return min((run.outcome() for run in runs), key=lambda outcome: outcome.cost)


def _begun(family: Family, rules: Rules, groups: Groups, starts: Iterable[Array], steps: int) -> Iterator["_Run"]:
    for attempt, start in enumerate(starts):
        run = _Run(family, Allotter(rules, groups, len(start)), start)
        try:
            run.advance(steps)
        except Undecided:
            if attempt == 0 and not len(run.labels):
                raise
            run.settled = True
            if len(run.labels):
                yield run
            return
        yield run


class _Run:
    def __init__(self, family: Family, allot: Allotter, start: Array) -> None:
        self.family, self.allot, self.start, self.centres = family, allot, start, start
        self.labels, self.cost, self.steps, self.settled = np.empty(0, np.int32), np.inf, 0, False
        self.is_free = False  # whether the rules changed nothing at the start

    def advance(self, steps: int) -> None:
        if steps and not self.settled:
            if len(self.labels):
                self.move(False)
            self.steps += converge(None, self, steps - 1, 0.0, False)[0] + 1

    def assign(self, rows: Any) -> None:
        costs = self.family.distances(self.centres)
        costs *= self.family.weights[:, None] + 1e-12 * self.family.weights.max()  # so that no row is indifferent
        labels = self.allot(costs)
        cost = float(_own(costs, labels).sum())
        self.is_free = self.is_free if len(self.labels) else cost <= costs.min(axis=1).sum()
        self.settled = not cost < self.cost * (1 - _GAIN)
        if cost < self.cost:
            self.labels, self.cost = labels, cost

    def move(self, careful: bool) -> float:
        if not self.settled:
            self.centres = self.family.moved(self.centres, self.labels)
        return float(not self.settled)

    def outcome(self) -> Constrained:
        centres = self.family.moved(self.centres, self.labels)
        distances = _own(self.family.distances(centres), self.labels)
        return Constrained(centres, self.labels, distances, float(distances @ self.family.weights), self.steps)


def _own(costs: Array, labels: Array) -> Array:
    return np.take_along_axis(costs, labels[:, None], axis=1)[:, 0]
