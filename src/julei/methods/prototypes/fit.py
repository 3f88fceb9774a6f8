"""k-modes and k-prototypes from start to finish.

Rows drawn at random make poor starts where most share the commonest categories: the centres fall
together. So each start is a set of medoids, found by FasterPAM on a small sample.
"""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from julei.engine.arrays import Array
from julei.engine.blocks import Memory, Remade, Source, dense_rows
from julei.methods.constraints.fit import constrain
from julei.methods.constraints.rules import NO_RULES, Rules
from julei.methods.medoids.fit import Task, scouted
from julei.methods.partition.draws import Sample, coreset, coreset_over, well_observed, whole_of, without_repeats
from julei.methods.prototypes.averages import Averages
from julei.methods.prototypes.mix import Mix
from julei.methods.prototypes.run import Prototypes, closest_in_block, iterate
from julei.search.closest import closest
from julei.search.duplicates import distinct_rows

STARTS = ("auto", "random", "first")
_SAMPLE, _SCOUTED, _RESTARTS, _FINALISTS = 2048, 200, 8, 2
_STAND_IN, _SCOUTS = 32_768, 8


class Settings(NamedTuple):
    init: str | Array = "auto"
    restarts: int | None = None
    max_iter: int = 100


def usual_gamma(variances: Sequence[float]) -> float:
    """What a mismatch costs: half the numbers' mean variance, so that their common unit cannot matter.

    A split along a category removes all of that column's cost, and one along a number only part.
    """
    return sum(variances) / (2 * len(variances)) if any(variances) else 1.0


def overall(rows: Array, weights: Array, mix: Mix) -> Array:
    """The centre of all rows."""
    origin = np.nan_to_num(rows[np.isnan(rows[:1024]).argmin(axis=0), np.arange(rows.shape[1])])[None]
    return mix.moved(origin, mix.totals(rows, weights, np.zeros(len(rows), np.int32), origin))[0]


def kprototypes(
    rows: Array,
    weights: Array,
    mix: Mix,
    k: int,
    settings: Settings,
    random: np.random.Generator,
    rules: Rules = NO_RULES,
) -> Prototypes:
    source = Memory(rows, weights, effort=2 + k / 2)
    middle = overall(rows, weights, mix)
    starts = _starts(rows, weights, mix, middle, k, settings, random)
    best = min((iterate(source, mix, start, settings.max_iter) for start in starts), key=lambda run: run.cost)
    if not rules.given:
        return best
    restarts = settings.restarts or (None if isinstance(settings.init, str) else 1)
    found = constrain(Averages(rows, weights, mix, middle), rules, best.centres, restarts, settings.max_iter, random)
    return Prototypes(*found, np.bincount(found.labels, weights, k))


def kprototypes_over(source: Source, mix: Mix, k: int, settings: Settings, random: np.random.Generator) -> Prototypes:
    """For a source that is not resident. Unless the start is given, it is the answer for a coreset."""
    init, size = settings.init, max(_STAND_IN, 256 * k)
    if isinstance(init, str) and init != "first":
        init = kprototypes(*_stand_in(source, mix, size, random), mix, k, settings, random).centres
    elif isinstance(init, str):
        head = dense_rows(source, slice(size))
        init = np.resize(head[distinct_rows(head)[0][:k]], (k, head.shape[1]))
    return iterate(source, mix, completed(source, mix, init), settings.max_iter)


def completed(source: Source, mix: Mix, start: Array) -> Array:
    """With the centre of all rows in its missing cells."""
    if not np.isnan(start).any():
        return start
    return np.where(np.isnan(start), iterate(source, mix, np.nan_to_num(start[:1]), 1).centres, start)


def _stand_in(source: Source, mix: Mix, size: int, random: np.random.Generator) -> Sample:
    if source.shape[0] <= 1.5 * size:
        return whole_of(source)
    scouts = kprototypes(*coreset_over(source, None, 1, _SAMPLE, random), mix, _SCOUTS, Settings(restarts=1), random)
    rough = partial(closest_in_block, mix=mix, centres=Remade(mix.space, scouts.centres))
    return coreset_over(source, rough, _SCOUTS, size, random)


def _starts(
    rows: Array, weights: Array, mix: Mix, middle: Array, k: int, settings: Settings, random: np.random.Generator
) -> list[Array]:
    """Centres with no missing cell."""
    init, count = settings.init, settings.restarts or _RESTARTS
    if not isinstance(init, str):
        found = [init]
    elif init == "auto":
        found = _searched(rows, weights, mix, middle, k, settings.restarts, random)
    else:
        firsts, kinds = distinct_rows(rows)
        masses = np.bincount(kinds, weights)
        picks = [without_repeats(masses, k, random) for _ in range(count)] if init == "random" else [np.arange(k)]
        found = [rows[firsts[picked % len(firsts)]] for picked in picks]
    return [np.where(np.isnan(start), middle, start) for start in found]


def _searched(
    rows: Array, weights: Array, mix: Mix, middle: Array, k: int, count: int | None, random: np.random.Generator
) -> list[Array]:
    """The best ends of several runs on a coreset. Without a `count`, three runs that agree are enough."""

    def task_of(rows: Array, weights: Array) -> Task:
        return Task(mix.space(rows), weights, well_observed(rows.shape[1] - np.isnan(rows).sum(axis=1), weights, k))

    def start(task: Task, count: int) -> Array:
        medoids = rows[scouted(task, count, random, _SCOUTED)]
        return np.where(np.isnan(medoids), middle, medoids)

    size, task = max(_SAMPLE, 64 * k), task_of(rows, weights)
    sampled = len(rows) > 1.5 * size
    if sampled:
        picked, weights = coreset(*closest(task.space, mix.space(start(task, min(k, 8)))), weights, size, random)
        rows = rows[picked]
        task = task_of(rows, weights)
    source = Memory(rows, weights, effort=0)
    runs: dict[float, Array] = {}
    agreed = 0
    for _ in range(count or _RESTARTS):
        run = iterate(source, mix, start(task, k), 30)
        agreed += bool(runs) and run.cost == min(runs)
        runs[run.cost] = run.centres
        if agreed == 2 and not count:
            break
    return [runs[cost] for cost in sorted(runs)[: _FINALISTS if sampled else 1] if cost < 1.01 * min(runs) or not cost]
