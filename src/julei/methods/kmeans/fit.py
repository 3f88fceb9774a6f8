"""k-means from start to finish."""

from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeAlias

import numpy as np

from julei.engine.arrays import Array
from julei.engine.blocks import Memory, all_weights, dense_rows
from julei.methods.constraints.rules import NO_RULES, Rules
from julei.methods.kmeans.breathing import breathe
from julei.methods.kmeans.line import optimal_centres
from julei.methods.kmeans.lloyd import Observer, Partition, lloyd
from julei.methods.kmeans.sample import folded, sample
from julei.methods.kmeans.seeding import kmeans_plus_plus
from julei.methods.partition.draws import Sample, without_repeats
from julei.search.screen import Screened, screen

STARTS = ("auto", "k-means++", "random", "first")
Init: TypeAlias = str | Array | Callable[[], Array]

_SEARCH_TOL, _PLAIN_TOL = 1e-6, 1e-4
_LINE_ROWS = 200_000  # of one column that is not in memory, whose optimum Lloyd's iteration then finishes


class Settings(NamedTuple):
    init: Init = "auto"
    restarts: int = 1
    max_iter: int = 300
    tol: float | None = None  # None: tighter after the search than after a plain start
    spherical: bool = False  # the rows have unit length, and so shall the centres
    on_step: Observer | None = None


def effort(k: int) -> float:
    """How much work a cell takes in one step, for `Memory`."""
    return 1 + k / 16


def kmeans(
    data: Screened, k: int, settings: Settings, random: np.random.Generator, rules: Rules = NO_RULES
) -> Partition:
    """The best of the restarts, or with `init="auto"`, what the search makes of the best."""
    init, restarts, max_iter, tol, spherical, on_step = settings
    if rules.given:
        return _constrained(data, k, settings, random, rules)
    if isinstance(init, str) and init == "auto":
        start = _search(data, k, settings, random)
        return lloyd(data, start, max_iter, _SEARCH_TOL if tol is None else tol, spherical, on_step)
    tol = _PLAIN_TOL if tol is None else tol
    runs = (lloyd(data, start, max_iter, tol, spherical, on_step) for start in starts(data, k, init, restarts, random))
    return min(runs, key=lambda run: run.sse)


def _constrained(data: Screened, k: int, settings: Settings, random: np.random.Generator, rules: Rules) -> Partition:
    """From the answer without constraints, or straight from given centres."""
    from julei.methods.constraints.fit import constrain
    from julei.methods.prototypes.averages import Averages

    given, weights = isinstance(settings.init, np.ndarray), all_weights(data.source)
    start = np.asarray(settings.init if given else kmeans(data, k, settings, random).centres, np.float64)
    restarts = settings.restarts if given or settings.restarts > 1 else None
    means = Averages.of_numbers(dense_rows(data.source, slice(None)), weights, settings.spherical)
    centres, labels, _, sse, steps = constrain(means, rules, start, restarts, settings.max_iter, random)
    return Partition(centres.astype(data.source.dtype), labels, sse, np.bincount(labels, weights, k), steps)


def starts(data: Screened, k: int, init: Init, count: int, random: np.random.Generator) -> Iterator[Array]:
    """Starting centres. Those that chance has no part in come once."""
    source = data.source
    if isinstance(init, np.ndarray):
        yield init
    elif callable(init):
        yield from (init() for _ in range(count))
    elif init == "first":
        yield dense_rows(source, slice(k))
    elif init == "random":
        source = source if source.resident else Memory(*sample(data, _sample_size(data, k), random))
        yield from (dense_rows(source, without_repeats(all_weights(source), k, random)) for _ in range(count))
    else:
        whole = _in_one_block(data, sample(data, _sample_size(data, k), random))
        yield from (kmeans_plus_plus(whole, k, random) for _ in range(count))


def _sample_size(data: Screened, k: int) -> int:
    return max(8192, min(data.source.shape[0] // 8, 32768), 128 * k)


def _patience(n: int, searched: int, k: int) -> int:
    """More breaths where they are cheap: on very few rows, or on a small part of many."""
    return 24 if searched <= 100 else 16 if n >= 4 * searched else 10 if k < 32 else 6


def _in_one_block(data: Screened, rows: Sample) -> Screened:
    if data.source.lone and rows.weights is data.source.lone.weights:
        return data
    return screen(Memory(*rows, effort=0), data.frame)


def _search(data: Screened, k: int, settings: Settings, random: np.random.Generator) -> Array:
    if data.source.shape[1] == 1 and not settings.spherical:
        line = data.source if data.source.resident else Memory(*sample(data, _LINE_ROWS, random))
        return optimal_centres(dense_rows(line, slice(None))[:, 0], all_weights(line), k)
    if k == 1:
        return dense_rows(data.source, slice(1))
    rows = folded(sample(data, _sample_size(data, k), random))
    whole = _in_one_block(data, rows)
    split = whole if whole is data else screen(Memory(*rows, effort=effort(k)), data.frame)
    start = kmeans_plus_plus(whole, k, random)
    if settings.restarts > 1:
        plain = Settings("k-means++", settings.restarts, spherical=settings.spherical)
        start = kmeans(split, k, plain, random).centres
    patience = _patience(data.source.shape[0], len(rows.weights), k)
    assert whole.source.lone is not None
    return breathe(split, whole.source.lone.rows, start, settings.spherical, random, patience)
