"""Pricing and making swaps between a medoid and another row.

One pass along a candidate's distances prices its swap with every medoid at once (Schubert and Rousseeuw,
"Fast and eager k-medoids clustering", 2021). Here a few candidates share the pass, one in each lane.
"""

from typing import NamedTuple

import numpy as np

from julei.engine.arrays import Array, aligned, round_up
from julei.engine.jit import kernel, part, scratch
from julei.engine.simd import fma, gather, load, minimum, spread, store, transposed, where, zeros
from julei.methods.partition.draws import draw
from julei.spaces.formulas import HEIGHT
from julei.spaces.space import STRIP, Space, fetch, fill, new_few, pick

_COPIES = 4  # of each running sum, so that one addition need not wait for the last
_IN_ORDER = np.arange(HEIGHT)
TRIALS = 8  # candidates for each seed
ROUNDING = 1e-12  # of the cost


class Seating(NamedTuple):
    """Medoids, with each row's two nearest. Arrays over rows are padded with zeros. An empty seat is −1."""

    weights: Array
    medoids: Array
    distances: Array  # (k, rows)
    first: Array  # the distance to the nearest medoid
    second: Array
    owners: Array  # (2, rows): which medoids those are
    cost: Array  # one number each
    swaps: Array


class Prices(NamedTuple):
    """For each row as a candidate."""

    added: Array  # the cost with it as one more medoid
    changes: Array  # in the cost, by its best swap
    leavers: Array  # the medoid that would leave
    dates: Array  # the number of swaps when it was priced


class Desk(NamedTuple):
    """One thread's work space."""

    few: Space
    strip: Array
    losses: Array  # (k, copies, HEIGHT): what each medoid's leaving adds to the cost


def new_seating(weights: Array, k: int) -> Seating:
    n = len(weights)
    lines = aligned((k + 3, round_up(n, HEIGHT)), np.float64)
    lines[:, :n], lines[k, :n] = np.inf, weights
    owners, counts = np.zeros((2, lines.shape[1]), np.uint32), (np.full(1, np.inf), np.zeros(1, np.int64))
    return Seating(lines[k], np.full(k, -1), lines[:k], lines[k + 1], lines[k + 2], owners, *counts)


def new_prices(n: int) -> Prices:
    return Prices(np.empty(n), np.full(n, np.inf), np.zeros(n, np.int64), np.full(n, -1))


def new_desk(space: Space, k: int) -> Desk:
    return Desk(new_few(space), aligned((HEIGHT, STRIP), np.float64), aligned((k, _COPIES, HEIGHT), np.float64))


@kernel
def seat(space: Space, seating: Seating, slot: int, row: int, desk: Desk) -> None:
    """Make a row the medoid `slot`."""
    first, second, owners, cost = seating.first, seating.second, seating.owners, 0.0
    was_empty = seating.medoids[slot] < 0
    seating.medoids[slot] = row
    pick(space, seating.medoids[slot : slot + 1], desk.few)
    for start in range(0, space.n, STRIP):
        fill(desk.few, 0, space, start, min(start + STRIP, space.n), desk.strip)
        for i in range(np.uint64(start), np.uint64(min(start + STRIP, space.n))):
            new = seating.distances[slot, i] = desk.strip[0, i - np.uint64(start)]
            if not was_empty and (owners[0, i] == slot or owners[1, i] == slot):
                _rank_medoids(seating, i)
            elif new < second[i]:
                owners[1, i] = owners[0, i] if new < first[i] else slot
                owners[0, i] = slot if new < first[i] else owners[0, i]
                first[i], second[i] = min(new, first[i]), max(new, first[i])
            cost += seating.weights[i] * first[i]
    seating.cost[0] = cost
    seating.swaps[0] += 1


@part()
def _rank_medoids(seating: Seating, i: int) -> None:
    first, second, owner, next_owner = np.inf, np.inf, 0, 0
    for medoid in range(len(seating.medoids)):
        distance = seating.distances[medoid, i]
        next_owner = owner if distance < first else medoid if distance < second else next_owner
        owner = medoid if distance < first else owner
        first, second = min(first, distance), min(second, max(first, distance))
    seating.first[i], seating.second[i], seating.owners[0, i], seating.owners[1, i] = first, second, owner, next_owner


@kernel
def price(space: Space, seating: Seating, candidates: Array, prices: Prices, desk: Desk) -> None:
    square, losses = scratch((HEIGHT, HEIGHT), np.float64), desk.losses
    for at in range(0, len(candidates), HEIGHT):
        pick(space, candidates[at:], desk.few)
        for medoid in range(len(losses)):
            store(losses, (medoid, 0, 0), zeros(losses, 1, _COPIES))
        added = zeros(losses, HEIGHT, 1)
        for start in range(0, space.n, STRIP):
            stop = min(start + STRIP, space.n)
            fill(desk.few, 0, space, start, stop, desk.strip)
            for i in range(start, stop, HEIGHT):
                fetch(desk.few, i + STRIP)
                new = transposed(gather(_IN_ORDER, 0, desk.strip, i - start))
                kept, weights = minimum(new, spread(seating.first, i, HEIGHT)), spread(seating.weights, i, HEIGHT)
                added = fma(kept, weights, added)
                store(square, (0, 0), (minimum(new, spread(seating.second, i, HEIGHT)) - kept) * weights)
                for t in range(HEIGHT):
                    place = seating.owners[0, np.uint64(i + t)], t % _COPIES, 0
                    store(losses, place, load(losses, place, 1) + load(square, (t, 0), 1))
        store(square, (0, 0), added)
        _note_prices(square, losses, candidates[at : at + HEIGHT], seating, prices)


@part()
def _note_prices(sums: Array, losses: Array, rows: Array, seating: Seating, prices: Prices) -> None:
    """`sums` is used up."""
    added, least, leavers = zeros(sums, 1, 1), zeros(sums, 1, 1) + np.inf, zeros(sums, 1, 1)
    for t in range(HEIGHT):
        added += load(sums, (t, 0), 1)
    for medoid in range(len(losses)):
        loss = zeros(sums, 1, 1)
        for copy in range(_COPIES):
            loss += load(losses, (medoid, copy, 0), 1)
        least, leavers = minimum(loss, least), where(loss < least, np.float64(medoid), leavers)
    store(sums, (0, 0), added)
    store(sums, (1, 0), added + least - seating.cost[0])
    store(sums, (2, 0), leavers)
    for lane, row in enumerate(rows):
        prices.added[row], prices.changes[row], prices.leavers[row] = sums[0, lane], sums[1, lane], int(sums[2, lane])
        prices.dates[row] = seating.swaps[0]


@kernel
def swap_eagerly(space: Space, seating: Seating, candidates: Array, prices: Prices, desk: Desk, laps: int) -> None:
    """FasterPAM: go round the candidates a few at a time, making each swap that helps, until none does."""
    for _ in range(laps):
        for at in range(0, len(candidates), HEIGHT):
            if prices.dates[candidates[at]] == seating.swaps[0]:
                return
            best = _cheapest(space, seating, candidates[at : at + HEIGHT], prices, desk, prices.changes)
            if prices.changes[best] < -ROUNDING * seating.cost[0]:
                seat(space, seating, prices.leavers[best], best, desk)


@kernel
def seed(space: Space, seating: Seating, eligible: Array, prices: Prices, desk: Desk, draws: Array) -> None:
    """Fill each empty seat with the best of a few rows, drawn by their share of the cost."""
    drawn, running = scratch(TRIALS, np.int64), prices.changes[: len(eligible)]
    for slot in range(len(seating.medoids)):
        total = 0.0
        for t, row in enumerate(eligible):
            total += seating.weights[row] * (seating.first[row] if slot else 1.0)
            running[t] = total
        for t in range(TRIALS):
            drawn[t] = eligible[draw(running, draws[slot, t])]
        seat(space, seating, slot, _cheapest(space, seating, drawn, prices, desk, prices.added), desk)


@part()
def _cheapest(space: Space, seating: Seating, candidates: Array, prices: Prices, desk: Desk, costs: Array) -> int:
    price(space, seating, candidates, prices, desk)
    best = candidates[0]
    for row in candidates:
        best = row if costs[row] < costs[best] else best
    return best
