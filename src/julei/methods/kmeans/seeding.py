"""Greedy k-means++ (Arthur and Vassilvitskii, SODA 2007), on rows that fit in one block."""

from typing import NamedTuple

import numpy as np

from julei.engine import progress
from julei.engine.arrays import Array, SparseRows, aligned, round_up
from julei.engine.jit import kernel, part, scratch
from julei.engine.simd import fma, load, lowest_bit, maximum, minimum, pack, store, total, zeros
from julei.methods.partition.draws import draw
from julei.search.centres import fill_slot
from julei.search.rows import copy_row, squared_distance
from julei.search.scores import BATCH, HEIGHT, LINES, WIDTH, put_on_stage, scores, slack
from julei.search.screen import FAR, LANES, Frame, Screen, Screened

_TRIALS = 8  # candidates for each seed: a tile scores them together, so fewer would cost as much
_WORK_PER_CALL = 1 << 29


class _Work(NamedTuple):
    distances: Array  # from each row to its nearest seed, squared and exact
    cumulative: Array  # running sum of weight × distance
    rough: Array  # float32 lines in the frame: each trial's scores, then `distances`, then shares of the weight
    candidates: Array  # a row for each trial, then its squared length
    panel: Array
    order: Array  # 0, 1, 2…, padded with the last row


def kmeans_plus_plus(data: Screened, k: int, random: np.random.Generator) -> Array:
    """Each seed is the best of several rows drawn in proportion to their weighted squared distance."""
    block, (n, d) = data.source.lone, data.source.shape
    assert block is not None
    screen, padded = block.state["screen"], round_up(n, BATCH)
    order, rough = np.arange(padded, dtype=np.uint32), aligned((_TRIALS + 2, padded), np.float32)
    order[n:], rough[-1, :n] = n - 1, block.weights / data.weight
    candidates, panel = np.empty((_TRIALS, d + 1)), aligned((1, d + 1, LANES), np.float32)
    work = _Work(np.empty(n), block.weights.cumsum(), rough, candidates, panel, order)
    seeds, draws = np.empty((k, d)), random.random((k, _TRIALS))
    batch = max(1, _WORK_PER_CALL // (n * (d + 16)))
    for first in range(0, k, batch):
        _add_seeds(block.rows, block.weights, screen, data.frame, work, draws[: first + batch], seeds, first)
        progress.pulse()
    return seeds


@kernel
def _add_seeds(
    rows: Array | SparseRows,
    weights: Array,
    screen: Screen,
    frame: Frame,
    work: _Work,
    draws: Array,
    seeds: Array,
    first: int,
) -> None:
    n, d = len(weights), seeds.shape[1]
    for seed in range(first, len(draws)):
        for trial in range(_TRIALS):
            point = work.candidates[trial, :d]
            copy_row(rows, draw(work.cumulative, draws[seed, trial]), point)
            work.candidates[trial, d] = fill_slot(work.panel, trial, point, frame.origin, frame.scale)
        best = _best_trial(screen, work)
        copy_row(work.candidates, best, seeds[seed])
        for at in range(0, n, BATCH):  # only the rows that the seed may have come nearer to are measured exactly
            rough, squares = load(work.rough, (best, at), WIDTH), load(screen.squares, at, WIDTH)
            farther = rough - slack(screen, squares, rough, np.sqrt(FAR)) > load(work.rough, (_TRIALS, at), WIDTH)
            bits = (-1 if seed == 0 else ~pack(farther & (squares < FAR / 2))) & ((1 << min(BATCH, n - at)) - 1)
            while bits:
                i = at + lowest_bit(bits)
                bits &= bits - 1
                distance = squared_distance(rows, i, seeds[seed], work.candidates[best, d])
                work.distances[i] = distance = distance if seed == 0 else min(distance, work.distances[i])
                work.rough[_TRIALS, i] = min(distance * frame.scale**2, FAR)
        running = 0.0
        for i in range(n):
            running += weights[i] * work.distances[i]
            work.cumulative[i] = running


@part()
def _best_trial(screen: Screen, work: _Work) -> int:
    """The candidate that leaves the least error. For the first seed, all tie and the first wins."""
    stage = scratch((LINES, BATCH), np.float32)
    for at in range(0, len(work.order), BATCH):
        squares = put_on_stage(screen, work.order, at, stage)
        for trial in range(0, _TRIALS, HEIGHT):
            store(work.rough, (trial, at), scores(screen.rows, work.order, at, stage, work.panel, trial) + squares)
    best, least = 0, np.inf
    for trial in range(_TRIALS):
        errors = zeros(work.rough, 1, WIDTH)
        for at in range(0, len(work.order), BATCH):
            nearer = minimum(maximum(load(work.rough, (trial, at), WIDTH), 0.0), load(work.rough, (_TRIALS, at), WIDTH))
            errors = fma(nearer, load(work.rough, (_TRIALS + 1, at), WIDTH), errors)
        if total(errors) < least:
            best, least = trial, total(errors)
    return best
