"""Lloyd's algorithm from given centres, with empty clusters repaired."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from julei.engine.arrays import Array
from julei.engine.blocks import Block, dense_rows, joined, summed
from julei.methods.kmeans.steps import (
    DREGS,
    GROSS,
    WEIGHT,
    Run,
    begin,
    find_means,
    measure,
    recount,
    share_of,
    tally,
    uncount,
)
from julei.methods.partition.loop import DRAINED, converge
from julei.search.centres import Centres, arrange, place
from julei.search.nearest import own_distances
from julei.search.screen import Screened

Observer: TypeAlias = Callable[[int, Array, float], None]  # the step, the centres after it, and their squared move


class Partition(NamedTuple):
    """Every row has the label of its nearest centre."""

    centres: Array
    labels: Array  # empty unless the source is resident
    sse: float
    weights: Array  # of each cluster; 0 only where there are too few distinct rows to fill them all
    steps: int


def lloyd(
    data: Screened,
    start: Array,
    max_iter: int = 300,
    tol: float = 0.0,
    spherical: bool = False,
    on_step: Observer | None = None,
) -> Partition:
    """Iterate until the centres' squared moves sum to at most `tol` times the mean variance of a column."""
    rows, run = begin(data, start, spherical)
    tolerance, steps, shift = tol * data.variance, 0, np.inf
    while shift > tolerance and steps < max_iter:
        taken, shift = converge(rows, run, 1 if on_step else max_iter - steps, tolerance, True)
        if shift == DRAINED:
            taken, shift = taken + 1, _step_with_repair(data, rows, run)
            converge(rows, run, 0, 0.0, False)
        steps += taken
        if on_step:
            on_step(steps, run.centres.values.copy(), shift)
    _fill_last_gaps(data, rows, run)
    errors = np.zeros(len(start))
    measure(rows, run.centres, errors)
    labels = joined(data.source, _labels, run.centres).view(np.int32) if data.source.resident else np.empty(0, np.int32)
    centres = run.centres.values.astype(data.source.dtype, copy=False)
    return Partition(centres, labels, float(errors.sum()), run.totals[:, WEIGHT], steps)


def _labels(block: Block, centres: Centres) -> Array:
    return share_of(block, centres)[0].bounds.labels[: len(block.weights)]


def _empty_clusters(data: Screened, rows: Any, run: Run) -> Array:
    recount(data.source, run)
    converge(rows, run, 0, 0.0, False)
    return np.flatnonzero(run.totals[:, WEIGHT] == 0)


def _step_with_repair(data: Screened, rows: Any, run: Run) -> float:
    """Move the centres as if the farthest rows had each gone to an empty cluster."""
    empty = _empty_clusters(data, rows, run)
    moves = dict(zip(_farthest_rows(data, run, len(empty)), empty.tolist(), strict=False))
    run.totals[:] = summed(data.source, _totals_after, moves, run.centres, run.totals.shape)
    find_means(run, run.totals)
    return place(run.centres, run.means)


def _totals_after(block: Block, moves: dict[int, int], centres: Centres, shape: tuple[int, ...]) -> Array:
    (share, centres), totals = share_of(block, centres), np.zeros(shape)
    for row, cluster in moves.items():
        if 0 <= row - block.start < len(block.weights):
            share.bounds.move(row - block.start, cluster)
    uncount(share)  # subtracting a far row would leave its rounding in the sums of the rest
    tally(share, centres, totals)
    return totals


def _fill_last_gaps(data: Screened, rows: Any, run: Run) -> None:
    """A run that is cut short can leave a cluster empty. Each round fills one at least."""
    for _ in range(len(run.totals)):
        if (run.totals[:, WEIGHT] > DREGS * run.totals[:, GROSS]).all():
            return
        empty = _empty_clusters(data, rows, run)
        farthest = _farthest_rows(data, run, len(empty))
        if not farthest:
            return
        centres = run.centres.values.copy()
        centres[empty[: len(farthest)]] = dense_rows(data.source, np.array(farthest))
        place(run.centres, centres)
        converge(rows, run, 0, 0.0, False)


def _farthest_rows(data: Screened, run: Run, count: int) -> list[int]:
    """Up to `count` rows, from clusters whose rows are not all identical."""
    if not count:
        return []
    examples = np.max(data.source.map(_last_members, run.centres), axis=0)
    models = arrange(dense_rows(data.source, np.maximum(examples, 0)), data.frame)
    varied = np.any(data.source.map(_differing, run.centres, models), axis=0)
    found = joined(data.source, _farthest_in_block, run.centres, varied, count)
    return found[np.argsort(-found[:, 0], kind="stable")[:count], 1].astype(int).tolist()


def _last_members(block: Block, centres: Centres) -> Array:
    present = np.flatnonzero(block.weights)
    members = np.full(len(centres.values), -1)
    np.maximum.at(members, _labels(block, centres)[present], block.start + present)
    return members


def _differing(block: Block, centres: Centres, models: Centres) -> Array:
    labels = _labels(block, centres)
    differs = (own_distances(block, models, labels) > 0) & (block.weights > 0)
    return np.bincount(labels[differs], minlength=len(models.values)) > 0


def _farthest_in_block(block: Block, centres: Centres, varied: Array, count: int) -> Array:
    labels = _labels(block, centres)
    distances = own_distances(block, centres, labels) * (varied[labels] & (block.weights > 0))
    least = np.partition(distances, -count)[-count] if count < len(distances) else 0.0
    picked = np.flatnonzero((distances >= least) & (distances > 0))
    return np.column_stack([distances[picked], block.start + picked])
