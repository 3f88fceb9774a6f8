"""The two halves of Lloyd's iteration."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from julei.engine.arrays import Array, SparseRows
from julei.engine.blocks import Block, Source, summed
from julei.engine.jit import kernel, part, same_as, scratch
from julei.engine.simd import load, lowest_bit, pack, prefetch
from julei.methods.partition import loop
from julei.search.bounds import WORD, Bounds, loose_bounds, reassign
from julei.search.centres import Centres, arrange, place
from julei.search.rows import add_row, fetch_row, squared_distance
from julei.search.screen import Screen, Screened, screen_of

WEIGHT, GROSS = -2, -1  # the columns of `Run.totals` after the sums
DREGS = 1e-7  # a cluster left with no more than this share of its gross weight has drained
_UNCOUNTED = np.iinfo(np.uint32).max
_NOTHING = np.empty(0)
_SMALL_WORK = 3e7  # rows × columns × centres up to which a whole loop is too short for Ctrl-C to notice


class Share(NamedTuple):
    """One block's part in a run."""

    rows: Array | SparseRows
    weights: Array
    screen: Screen
    bounds: Bounds
    counted: Array  # the label under which each row stands in the totals
    errors: Array  # each row's part in the SSE when it was last measured, or empty if nobody asks


class Run(NamedTuple):
    centres: Centres
    totals: Array  # per cluster: its rows' sum about the origin, their weight, and all weight ever added
    means: Array  # where the centres go next
    single: bool  # centres are rounded to float32, like the rows
    spherical: bool  # centres are kept at unit length
    transfers: bool  # centres are plain means of dense rows, which single transfers can update cheaply

    def assign(self, rows: Any) -> None:
        _assign(self, rows)

    def move(self, careful: bool) -> float:
        return _move(self, careful)


def begin(data: Screened, start: Array, spherical: bool, errors: Array = _NOTHING) -> tuple[Any, Run]:
    """A run from the centres `start`, and what its steps take for the rows: the source, or a lone share."""
    source, (k, d) = data.source, start.shape
    centres = arrange(start, data.frame, grouped=source.shape[0] > 2000)
    if source.resident:
        source.map(_join, centres, errors)
    small = source.lone and source.shape[0] * (d + 8) * (k + 16) < _SMALL_WORK
    single, transfers = source.dtype == np.float32, not (spherical or source.sparse)
    run = Run(centres, np.zeros((k, d + 2)), np.empty((k, d)), single, spherical, transfers)
    return source.lone.state["share"] if source.lone and small else source, run


def _join(block: Block, centres: Centres, errors: Array) -> None:
    block.state["share"] = _new_share(block, centres, errors[block.start : block.start + len(block.weights)])


def _new_share(block: Block, centres: Centres, errors: Array) -> Share:
    bounds = loose_bounds(len(block.weights), centres)
    counted = np.zeros(len(bounds.labels), np.uint32)
    counted[: len(block.weights)] = _UNCOUNTED
    return Share(block.rows, block.weights, screen_of(block, centres.frame), bounds, counted, errors)


def share_of(block: Block, centres: Centres) -> tuple[Share, Centres]:
    """A block's share in the run, and the centres as its bounds know them.

    A block that is not resident may have missed any number of steps. So it moves centres of its own from
    where it last saw them, which keeps its bounds true, and counts all its rows anew.
    """
    if "share" in block.state:
        return block.state["share"], centres
    share, own = block.state.pop("followed", (None, None))
    if own is None or len(own.values) != len(centres.values):
        own = arrange(centres.values, centres.frame, grouped=True)
        share = _new_share(block, own, _NOTHING)
    place(own, centres.values)
    reassign(share.rows, share.screen, own, share.bounds)
    _forget(own.drift)
    uncount(share)
    block.state["followed"] = share, own
    return share, own


def uncount(share: Share) -> None:
    share.counted[: len(share.weights)] = _UNCOUNTED


def _over_blocks(step: Callable[[Share, Centres, Array], None]) -> Callable[[Any, Centres, Array], None]:
    """Compile a step that adds to `out`, and let it take a whole source as well as one share."""
    compiled = kernel(step)

    @same_as(compiled)
    @functools.wraps(step)  # so that it is pickled by name
    def everywhere(rows: Source | Share, centres: Centres, out: Array) -> None:
        if isinstance(rows, Share):
            return compiled(rows, centres, out)
        if not rows.resident:
            out.fill(0.0)
        out += summed(rows, _on_block, everywhere, centres, out.shape)
        return None

    return everywhere


def _on_block(block: Block, step: Callable[..., None], centres: Centres, shape: tuple[int, ...]) -> Array:
    out = np.zeros(shape)
    step(*share_of(block, centres), out)
    return out


@_over_blocks
def sweep(share: Share, centres: Centres, totals: Array) -> None:
    """Give each row its nearest centre, and bring the totals up to date."""
    reassign(share.rows, share.screen, centres, share.bounds)
    tally(share, centres, totals)


@_over_blocks
def tally(share: Share, centres: Centres, totals: Array) -> None:
    """Carry the rows whose label has changed from total to total."""
    waiting, count = scratch(2 * 64, np.int64), 0
    for start in range(0, len(share.counted), 64):
        moved = pack(load(share.bounds.labels, start, WORD) != load(share.counted, start, WORD))
        while moved:  # movers are scattered, so fetch many before waiting on any
            i = waiting[count] = start + lowest_bit(moved)
            fetch_row(share.rows, i)
            prefetch(share.weights, i)
            moved, count = moved & (moved - 1), count + 1
        if count >= 32 or start + 64 == len(share.counted):
            for t in range(count):
                carry(share, np.uint64(waiting[t]), centres.origin, totals)
            count = 0


@part()
def carry(share: Share, i: int, origin: Array, totals: Array) -> None:
    """Count row i under its new label, and no longer under its old one."""
    old, new, weight = share.counted[i], share.bounds.labels[i], share.weights[i]
    if old != _UNCOUNTED:
        add_row(share.rows, i, -weight, origin, totals[old])
        totals[old, WEIGHT] -= weight
    add_row(share.rows, i, weight, origin, totals[new])
    totals[new, WEIGHT] += weight
    totals[new, GROSS] += weight
    share.counted[i] = new


@_over_blocks
def measure(share: Share, centres: Centres, errors: Array) -> None:
    """Add each row's weighted squared distance to its cluster's error."""
    for i in range(len(share.weights)):
        label = share.bounds.labels[i]
        distance = squared_distance(share.rows, i, centres.values[label], centres.squares[label])
        errors[label] += share.weights[i] * distance
        if len(share.errors):
            share.errors[i] = share.weights[i] * distance


def recount(source: Source, run: Run) -> None:
    """Make the totals anew at the next sweep, free of the rounding that departed rows left in them."""
    if source.resident:
        source.map(lambda block: uncount(block.state["share"]))
    run.totals.fill(0.0)


@kernel
def find_means(run: Run, totals: Array) -> int:
    """Set `run.means`, and return how many clusters have next to no weight left. Those stay put."""
    centres, _, means, single, spherical, _ = run
    k, d = means.shape
    drained = 0
    for cluster in range(k):
        weight = totals[cluster, WEIGHT]
        length = 0.0
        for j in range(d):  # rounding once, in the division, keeps the ties of whole numbers exact
            origin, offset = centres.origin[j], totals[cluster, j]
            far = abs(offset) < 1e-4 * abs(origin * weight)  # there the product itself would round the most
            means[cluster, j] = origin + offset / weight if far else (origin * weight + offset) / weight
            length += means[cluster, j] ** 2
        filled = weight > DREGS * totals[cluster, GROSS]
        drained += not filled
        factor = 1 / np.sqrt(length) if spherical else 1.0
        for j in range(d):
            mean = means[cluster, j] * factor if filled and factor < 1e12 else centres.values[cluster, j]
            means[cluster, j] = np.float32(mean) if single else mean
    return drained


@part(of=loop.assign, on=Run)
def _assign(run: Run, rows: Any) -> None:
    sweep(rows, run.centres, run.totals)
    _forget(run.centres.drift)


@part(of=loop.move, on=Run)
def _move(run: Run, careful: bool) -> float:
    """Returns the sum of the centres' squared moves."""
    return loop.DRAINED if find_means(run, run.totals) and careful else place(run.centres, run.means)


@kernel
def _forget(drift: Array) -> None:
    for i in range(len(drift)):
        drift[i] = 0.0
