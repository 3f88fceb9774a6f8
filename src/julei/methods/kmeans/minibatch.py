"""Mini-batch k-means (Sculley, "Web-scale k-means clustering", WWW 2010)."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from julei.engine import progress
from julei.engine.arrays import Array
from julei.engine.blocks import Memory, all_weights, dense_rows
from julei.engine.jit import driver, kernel
from julei.methods.kmeans.fit import Init, effort, starts
from julei.methods.kmeans.lloyd import Partition, lloyd
from julei.methods.kmeans.sample import sample
from julei.methods.kmeans.steps import WEIGHT, Run, begin, find_means, measure, sweep
from julei.search.centres import place
from julei.search.nearest import nearest
from julei.search.rows import add_row
from julei.search.screen import Screened, screen


class Settings(NamedTuple):
    init: Init = "auto"
    restarts: int = 1
    max_iter: int = 100  # passes over the rows
    tol: float = 0.0
    spherical: bool = False
    batch_size: int = 1024
    patience: int | None = 10  # batches without a new low in the smoothed error
    init_size: int | None = None
    starving: float = 0.0  # a centre with under this share of the fullest one's weight is moved


@dataclass
class Stream:
    """What the batches so far have taught."""

    centres: Array
    counts: Array  # the weight that each centre is the mean of
    steps: int = 0
    error: float = np.nan  # per unit of weight, smoothed over batches
    unchecked: int = 0  # rows since starving centres were last looked for


def open_stream(data: Screened, k: int, settings: Settings, random: np.random.Generator) -> Stream:
    """The best of the starts, judged on a sample."""
    init, size = settings.init, max(settings.init_size or 3 * settings.batch_size, 3 * k)
    if isinstance(init, np.ndarray) or init == "first":
        return Stream(np.array(next(starts(data, k, init, 1, random)), np.float64), np.zeros(k))
    rows = sample(data, size, random)
    judge = screen(Memory(*rows, effort=0), data.frame)
    candidates = list(starts(judge, k, init, settings.restarts, random))
    if len(candidates) > 1:
        candidates.sort(key=lambda start: (nearest(judge, start).squared_distances * rows.weights).sum())
    return Stream(np.array(candidates[0], np.float64), np.zeros(k))


def learn(stream: Stream, batch: Screened, settings: Settings, random: np.random.Generator) -> tuple[float, float]:
    """Make each centre the mean of all rows that it has ever won. Returns the batch's error per unit
    of weight before the move, and the move's sum of squares."""
    rows, run = begin(batch, stream.centres, settings.spherical)
    stream.unchecked += batch.source.shape[0]
    due = settings.starving and (stream.unchecked >= 10 * len(stream.counts) or not stream.counts.all())
    error, shift = _absorb(rows, run, stream.counts, np.zeros(len(stream.counts)))
    stream.centres, stream.steps = run.means, stream.steps + 1
    if due:
        _move_starving(stream, batch, settings.starving, random)
    return error / batch.weight, shift


@driver
def _absorb(rows: Any, run: Run, counts: Array, errors: Array) -> tuple[float, float]:
    sweep(rows, run.centres, run.totals)
    measure(rows, run.centres, errors)
    return _add_history(run, counts, errors)


@kernel
def _add_history(run: Run, counts: Array, errors: Array) -> tuple[float, float]:
    error = 0.0
    for cluster in range(len(counts)):
        add_row(run.centres.values, cluster, counts[cluster], run.centres.origin, run.totals[cluster])
        counts[cluster] = run.totals[cluster, WEIGHT] = run.totals[cluster, WEIGHT] + counts[cluster]
        error += errors[cluster]
    find_means(run, run.totals)
    return error, place(run.centres, run.means)


def _move_starving(stream: Stream, batch: Screened, share: float, random: np.random.Generator) -> None:
    stream.unchecked = 0
    starving = np.flatnonzero(stream.counts < share * stream.counts.max())
    if 0 < len(starving) < len(stream.counts):
        present = np.flatnonzero(all_weights(batch.source))
        floor = np.delete(stream.counts, starving).min()
        starving = starving[np.argsort(stream.counts[starving], kind="stable")[: len(present) // 2]]
        stream.centres[starving] = dense_rows(batch.source, random.choice(present, len(starving), replace=False))
        stream.counts[starving] = floor


def minibatch(data: Screened, k: int, settings: Settings, random: np.random.Generator) -> Stream:
    """Learn from random batches, drawn by weight, until the error stops falling."""
    stream, n = open_stream(data, k, settings, random), data.source.shape[0]
    size, weights = settings.batch_size, all_weights(data.source)
    if size >= n:  # one batch would hold every row, so drawing could only add noise
        found = lloyd(data, stream.centres, settings.max_iter, settings.tol, settings.spherical)
        return Stream(found.centres.astype(np.float64), found.weights.copy(), found.steps, found.sse / data.weight)
    running = None if weights.min() == weights.max() else np.cumsum(weights)
    smoothing, lowest, idle = min(1.0, 2 * size / (n + 1)), np.inf, 0
    for step in range(settings.max_iter * n // size):
        draws = random.random(size)
        picked = (
            (draws * n).astype(np.intp) if running is None else np.searchsorted(running, draws * running[-1], "right")
        )
        batch = screen(Memory(data.source.take(picked), effort=effort(k)), data.frame)
        error, shift = learn(stream, batch, settings, random)
        # The first error is that of the start, and would only slow the average down.
        stream.error = error if step < 2 else stream.error + smoothing * (error - stream.error)
        if step:
            lowest, idle = min(lowest, stream.error), 0 if stream.error < lowest else idle + 1
            if shift <= settings.tol * data.variance or idle == settings.patience:
                break
        progress.pulse()
    return stream


def label(data: Screened, stream: Stream, spherical: bool) -> Partition:
    """Label every row by the stream's centres. One that wins no row is moved to where it does."""
    return lloyd(data, stream.centres.astype(data.source.dtype), 0, spherical=spherical)
