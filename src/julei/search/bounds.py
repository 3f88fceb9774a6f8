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
    Tile,
    as_floats,
    as_integers,
    evens,
    fma,
    load,
    lowest_bit,
    maximum,
    minimum,
    odds,
    pack,
    sqrt,
    store,
    where,
)
from julei.search.centres import LANES, MOST_GROUPS, Centres
from julei.search.rows import HEIGHT, scores, squared_distance
from julei.search.screen import FAR, Screen

_CHUNK = 512  # rows handled together, so that they stay in cache from one group to the next
_LIST = _CHUNK + 2 * LANES
_LISTS = _LIST * MOST_GROUPS
WORD = 64 // LANES  # vectors in 64 rows
_UP, _DOWN = 1 + 2.0**-22, 1 - 2.0**-22  # outward, past a float32 rounding
_UNDERFLOW = 1e-35
_LANE_NUMBERS = np.arange(LANES, dtype=np.int32)


class Bounds(NamedTuple):
    """Distances are in the screen's frame. Arrays are padded to whole runs of 64 rows."""

    labels: Array  # (n,) uint32
    upper: Array  # (n,) float32
    lower: Array  # (groups, n) float32


class _Findings(NamedTuple):
    """What a scan says of each listed row: bounds on its two nearest centres in the group."""

    rows: Array
    slot: Array
    above: Array
    below: Array
    next_below: Array


def loose_bounds(n: int, centres: Centres) -> Bounds:
    """Bounds that say nothing, so that the first search looks at everything."""
    padded = round_up(n, 64)
    limits = aligned((len(centres.drift) - len(centres.values) + 1, padded), np.float32)
    limits[0, :n] = np.inf
    limits[0, n:] = -np.inf  # padding never asks for a search
    return Bounds(np.zeros(padded, np.uint32), limits[0], limits[1:])


@kernel
def reassign(rows: Array | SparseRows, screen: Screen, centres: Centres, bounds: Bounds) -> None:
    """Bring labels and bounds up to date with the centres' drift. A tie goes to the first centre."""
    labels, upper, lower = bounds
    unsure, by_group = scratch(_LIST, np.uint32), scratch(_LISTS, np.uint32)
    counts, home, runner_up = (
        scratch(MOST_GROUPS, np.int64),
        scratch(_CHUNK, np.uint32),
        scratch(_CHUNK, np.float32),
    )
    found = _Findings(
        scratch(_LIST, np.uint32),
        scratch(_LIST, np.int32),
        scratch(_LIST, np.float32),
        scratch(_LIST, np.float32),
        scratch(_LIST, np.float32),
    )
    groups = len(lower)
    for start in range(0, len(upper), _CHUNK):
        stop = min(start + _CHUNK, len(upper))
        _loosen(bounds, centres, start, stop)
        active = _crossed(bounds, 0, groups, start, stop, unsure)
        for group in range(groups):
            counts[group] = 0
        for t in range(active):
            i = unsure[t]
            group = centres.groups[labels[i]]
            by_group[np.uint64(group * _LIST + counts[group])] = i
            counts[group] += 1
            home[i % _CHUNK], upper[i], runner_up[i % _CHUNK] = group, np.inf, 0.0
        # A row's own group goes first: that tightens the upper bound, which rules out most others.
        for turn in range(2 * groups if groups > 1 else 1):
            group = turn % groups
            count = 0
            if turn < groups:
                count = counts[group]
                for t in range(count):
                    found.rows[t] = by_group[np.uint64(group * _LIST + t)]
            elif active:
                for t in range(_crossed(bounds, group, group + 1, start, stop, found.rows)):
                    i = found.rows[np.uint64(count)] = found.rows[t]
                    count += home[i % _CHUNK] != group
            _scan(screen, centres, group, found, count)
            for t in range(count):
                i = found.rows[t]
                lower[np.uint64(group), i] = found.below[t]
                if found.above[t] < upper[i]:
                    upper[i], runner_up[i % _CHUNK] = found.above[t], found.next_below[t]
                    labels[i] = centres.members[np.uint32(found.slot[t])]
        for t in range(active):
            i = unsure[t]
            lower[centres.groups[labels[i]], i] = runner_up[i % _CHUNK]
        for t in range(_crossed(bounds, 0, groups, start, stop, unsure) if active else 0):
            _settle(rows, unsure[t], centres, bounds)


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
def _scan(screen: Screen, centres: Centres, group: int, found: _Findings, count: int) -> None:
    """Score the listed rows against a group. A score carries its slot in its lowest bits."""
    base = group * centres.group_size
    first_panel = base // LANES
    last_panel = min(first_panel + centres.group_size // LANES, len(centres.panels))
    mask = LANES - 1
    while mask < centres.group_size - 1:
        mask = 2 * mask + 1
    for t in range(count, count + HEIGHT):
        found.rows[np.uint64(t)] = found.rows[0]
    for at in range(0, count, HEIGHT):
        slots = load(_LANE_NUMBERS, 0, 1)
        rough = scores(screen.rows, screen.squares, found.rows, at, centres.panels, first_panel)
        best = as_floats(as_integers(rough) & ~mask | slots)
        second = maximum(best, np.inf)
        for panel in range(first_panel + 1, last_panel):
            rough = scores(screen.rows, screen.squares, found.rows, at, centres.panels, panel)
            tagged = as_floats(as_integers(rough) & ~mask | (slots | (panel * LANES - base)))
            best, second = minimum(best, tagged), minimum(second, maximum(best, tagged))
        two_best = _halve(_halve(_halve((best, second))))
        if LANES > HEIGHT:
            two_best = _halve(two_best)
        store(found.below, at, two_best[0])
        store(found.next_below, at, two_best[1])
    for t in range(count):
        found.above[t] = screen.squares[found.rows[t]]
    relative = screen.error + (mask + 8) * 2.0**-23
    for at in range(0, count, LANES):
        slack = fma(load(found.above, at, 1), screen.error, _UNDERFLOW)
        least, next_least = load(found.below, at, 1), load(found.next_below, at, 1)
        store(found.slot, at, as_integers(least) & mask)
        above = sqrt((least + slack) * (1 + 2 * relative))
        store(found.above, at, where(least < FAR / 2, above, np.inf))
        store(found.below, at, sqrt(maximum(least * (1 - relative) - slack, 0.0)))
        store(found.next_below, at, sqrt(maximum(next_least * (1 - relative) - slack, 0.0)))
    for t in range(count):
        found.slot[t] += base


@part()
def _halve(two_best: tuple[Tile, Tile]) -> tuple[Tile, Tile]:
    """The two smallest of each pair of neighbouring lanes. Repeated, it leaves one lane for each row."""
    best, second = two_best
    left, right = evens(best), odds(best)
    return minimum(left, right), minimum(maximum(left, right), minimum(evens(second), odds(second)))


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
    bounds.labels[i], bounds.upper[i] = label, np.sqrt(best) * centres.scale * _UP + _UNDERFLOW
    bounds.lower[centres.groups[label], i] = min(np.sqrt(runner_up) * centres.scale * _DOWN, FAR)
