"""The nearest centre of every row, exactly, found again cheaply after the centres move.

Each row keeps an upper bound on the distance to its centre and, for each group of centres, a lower
bound on the distance to the others (Ding et al., "Yinyang k-means", ICML 2015; with one group this is
Hamerly's method). A group is looked at only while its bound does not exceed the upper one: first on
the float32 screen, and if that leaves the bounds crossed, on the row itself in float64.
"""

from typing import NamedTuple

import numpy as np

from julei.engine.arrays import Array, SparseRows, aligned, round_up
from julei.engine.jit import kernel, part, scratch
from julei.engine.simd import (
    as_floats,
    as_integers,
    load,
    lowest_bit,
    maximum,
    minimum,
    pack,
    spread,
    sqrt,
    store,
    two_least,
    where,
    zeros,
)
from julei.search.centres import ABSENT, Centres
from julei.search.rows import fetch_row, squared_distance
from julei.search.scores import BATCH, HEIGHT, LINES, UNDERFLOW, WIDTH, put_on_stage, scores, slack
from julei.search.screen import FAR, LANES, Screen

WORD = 64 // LANES  # vectors in 64 rows
_CHUNK = 2048  # rows handled together, so that they stay in cache from one group to the next
_CHUNK_CELLS = 1 << 18
_LIST = _CHUNK + BATCH
_UP, _DOWN = 1 + 2.0**-22, 1 - 2.0**-22  # outward, past a float32 rounding


class Bounds(NamedTuple):
    """Distances are in the screen's frame. Arrays are padded to whole runs of 64 rows."""

    labels: Array  # (n,) uint32
    upper: Array  # (n,) float32
    lower: Array  # (groups, n) float32

    def move(self, row: int, label: int) -> None:
        """Give a row a centre that may not be its nearest; the next search looks at it afresh."""
        self.labels[row], self.lower[:, row] = label, 0.0


def loose_bounds(n: int, centres: Centres) -> Bounds:
    """Bounds that say nothing, so that the first search looks at everything."""
    padded = round_up(n, 64)
    limits = aligned((len(centres.drift) - len(centres.values) + 1, padded), np.float32)
    limits[0, n:] = -np.inf  # padding never asks for a search
    return Bounds(np.zeros(padded, np.uint32), limits[0], limits[1:])


@kernel
def reassign(rows: Array | SparseRows, screen: Screen, centres: Centres, bounds: Bounds) -> None:
    """Bring labels and bounds up to date with the centres' drift. A tie goes to the first centre."""
    unsure, listed = scratch(_LIST, np.uint32), scratch(_LIST, np.uint32)
    homes, floors = scratch(_CHUNK, np.uint32), scratch(_CHUNK, np.float32)
    groups, reach = len(bounds.lower), _reach(centres)
    chunk = _CHUNK
    while chunk > 256 and chunk * centres.values.shape[1] > _CHUNK_CELLS:
        chunk //= 2
    for start in range(0, len(bounds.upper), chunk):
        stop = min(start + chunk, len(bounds.upper))
        _loosen(bounds, centres, start, stop)
        active = _crossed(bounds, 0, groups, start, stop, unsure)
        if not active:
            continue
        for t in range(active if groups > 1 else 0):
            homes[unsure[t] % _CHUNK] = centres.groups[bounds.labels[unsure[t]]]
        # Two turns over the groups. A row's own goes first: that tightens the upper bound, which rules out
        # most others. (One loop, so that the scan is compiled once.)
        for turn in range(2 * groups if groups > 1 else 1):
            at_home, group = turn < groups, turn % groups
            picked, count = unsure, active
            if not at_home:
                picked, count = listed, _crossed(bounds, group, group + 1, start, stop, listed)
            if groups > 1:
                picked, count = listed, _by_home(picked[:count], homes, group, at_home, listed)
            for t in range(count, count + BATCH):
                picked[np.uint64(t)] = picked[0]
            for at in range(0, count, BATCH):
                _scan(screen, centres, bounds, (group, at_home, reach), picked[at:count], floors)
        for t in range(_crossed(bounds, 0, groups, start, stop, unsure)):
            _settle(rows, unsure[t], centres, bounds)


@part()
def _reach(centres: Centres) -> float:
    """How far from the origin the centres lie at most, in the frame."""
    largest = 0.0
    for square in centres.squares:
        largest = square if square > largest else largest
    return min(np.sqrt(largest) * centres.scale, np.sqrt(FAR))


@part()
def _by_home(rows: Array, homes: Array, group: int, at_home: bool, kept: Array) -> int:
    """List the rows whose own centre is in the group, or those whose own is not."""
    count = 0
    for t in range(len(rows)):
        i = kept[np.uint64(count)] = rows[t]
        count += (homes[i % _CHUNK] == group) == at_home
    return count


@part()
def _loosen(bounds: Bounds, centres: Centres, start: int, stop: int) -> None:
    k = len(centres.values)
    for i in range(np.uint64(start), np.uint64(stop)):
        bounds.upper[i] = (bounds.upper[i] + centres.drift[bounds.labels[i]]) * np.float32(_UP)
    for group in range(len(bounds.lower)):
        for i in range(start, stop, 64):
            loosened = (load(bounds.lower, (group, i), WORD) - centres.drift[k + group]) * _DOWN
            store(bounds.lower, (group, i), maximum(loosened, 0.0))


@part()
def _crossed(bounds: Bounds, first_group: int, last_group: int, start: int, stop: int, rows: Array) -> int:
    """List the rows for which one of the groups may hold a centre as near as their own."""
    count = 0
    for i in range(start, stop, 64):
        nearest = load(bounds.lower, (first_group, i), WORD)
        for group in range(first_group + 1, last_group):
            nearest = minimum(nearest, load(bounds.lower, (group, i), WORD))
        bits = pack(nearest <= load(bounds.upper, i, WORD))
        while bits:
            rows[np.uint64(count)] = i + lowest_bit(bits)
            count += 1
            bits &= bits - 1
    return count


@part()
def _scan(
    screen: Screen, centres: Centres, bounds: Bounds, task: tuple[int, bool, float], picked: Array, floors: Array
) -> None:
    """Score a batch of rows against a group. `floors` holds a lower bound on each row's own distance."""
    (group, at_home, reach), (labels, upper, lower) = task, bounds
    stage = scratch((LINES, BATCH), np.float32)
    base, mask = group * centres.group_size, centres.tag_mask
    squares = put_on_stage(screen, picked, 0, stage)
    least = second = zeros(stage, 1, WIDTH) + 2 * ABSENT
    end, ahead = min(base + centres.group_size, len(centres.values)), BATCH
    stride = BATCH // ((end - base + HEIGHT - 1) // HEIGHT) + 1
    for slot in range(base, end, HEIGHT):
        for t in range(ahead, min(ahead + stride, len(picked), 2 * BATCH)):  # the next batch, a little at a time
            fetch_row(screen.rows, np.int64(picked[np.uint64(t)]))
        ahead += stride
        rough = scores(screen.rows, picked, 0, stage, centres.panels, slot) + squares
        tagged = as_integers(rough) & ~mask | spread(centres.tags, slot - base, HEIGHT)  # the slot, in its lowest bits
        least, second = two_least(as_floats(tagged), least, second)
    slots, above = scratch(BATCH, np.int32), scratch(BATCH, np.float32)
    below, next_below = scratch(BATCH, np.float32), scratch(BATCH, np.float32)
    blur = (mask + 4) * 2.0**-23
    margin = slack(screen, squares, least, reach) + abs(least) * blur
    store(slots, 0, as_integers(least) & mask)
    store(above, 0, where(least < FAR / 2, sqrt(least + margin), np.inf))
    store(below, 0, sqrt(maximum(least - margin, 0.0)))
    store(next_below, 0, sqrt(maximum(second * (1 - blur) - slack(screen, squares, second, reach), 0.0)))
    members, own = centres.members[base:], lower[group]
    for t in range(min(len(picked), BATCH)):
        i = picked[t]
        if not at_home:
            if not above[t] < upper[i]:
                own[i] = below[t]
                continue
            lower[centres.groups[labels[i]], i] = floors[i % _CHUNK]
        labels[i] = members[np.uint32(slots[t])]
        upper[i] = above[t]
        own[i] = next_below[t]
        floors[i % _CHUNK] = below[t]


@part()
def _settle(rows: Array | SparseRows, i: int, centres: Centres, bounds: Bounds) -> None:
    """Decide a close call by direct differences, among the groups that the screen left in the running."""
    k = len(centres.values)
    label, best, runner_up = np.int64(bounds.labels[i]), np.inf, np.inf
    own = centres.groups[label]
    for group in range(len(bounds.lower)):
        if group != own and bounds.lower[group, i] > bounds.upper[i]:
            continue
        first, second = np.inf, np.inf
        for slot in range(group * centres.group_size, min((group + 1) * centres.group_size, k)):
            centre = np.int64(centres.members[slot])
            distance = squared_distance(rows, np.int64(i), centres.values[centre], centres.squares[centre])
            if distance < second:
                first, second = min(first, distance), max(first, distance)
            if distance < best or (distance == best and centre < label):
                label, best = centre, distance
        bounds.lower[group, i] = min(np.sqrt(first) * centres.scale * _DOWN, FAR)
        if centres.groups[label] == group:
            runner_up = second
    bounds.labels[i], bounds.upper[i] = label, np.sqrt(best) * centres.scale * _UP + UNDERFLOW
    bounds.lower[centres.groups[label], i] = min(np.sqrt(runner_up) * centres.scale * _DOWN, FAR)
