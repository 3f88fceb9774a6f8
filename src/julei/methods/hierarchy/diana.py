"""DIANA (Kaufman and Rousseeuw, "Finding Groups in Data", 1990, chapter 6).

A cluster splits when its most remote object starts a splinter group, and others follow while they are
nearer to it on average than to the rest. The height of the split is the cluster's diameter.
"""

from typing import NamedTuple

import numpy as np

from julei.engine import progress
from julei.engine.arrays import Array
from julei.engine.jit import kernel, part
from julei.methods.hierarchy.tree import by_height, new_merges
from julei.search.sweeps import Edges
from julei.spaces.pairwise import square
from julei.spaces.space import Space

_WORK_PER_CALL = 1 << 26


class _Division(NamedTuple):
    distances: Array
    weights: Array
    order: Array  # each cluster is a run of it, in rising order
    stack: Array  # the runs still to split, after a row that counts them
    homes: Array  # where each object's run starts
    farthest: Array  # each object's farthest in its cluster, or −1
    sums: Array  # (2, n): its summed distance to its cluster, and to the splinter group
    turns: Array  # when it last joined a splinter group, counting from 1 within that
    spare: Array


def diana(space: Space, weights: Array) -> Edges:
    state, merges, left = _undivided(space, weights), new_merges(space.n), space.n - 1
    while left:
        left = _divide(state, merges, left)
        progress.pulse()
    return by_height(merges)


def splinter_group(space: Space, weights: Array) -> Array:
    """The objects that leave in the first split, in the order in which they do."""
    state = _undivided(space, weights)
    _divide(state, new_merges(2), min(1, space.n - 1))
    return np.argsort(state.turns)[np.count_nonzero(state.turns == 0) :]


def _undivided(space: Space, weights: Array) -> _Division:
    n = space.n
    distances, stack = square(space), np.zeros((n + 1, 2), np.int64)
    np.fill_diagonal(distances, 0.0)
    stack[0, 0], stack[1, 1] = 1, n
    return _Division(
        distances,
        np.array(weights),
        np.arange(n),
        stack,
        np.zeros(n, np.int64),
        np.full(n, -1),
        np.zeros((2, n)),
        np.zeros(n, np.int64),
        np.empty(n, np.int64),
    )


@kernel
def _divide(state: _Division, merges: Edges, left: int) -> int:
    """Splits are written from the last merge backwards. Returns how many remain."""
    stack, work = state.stack, 0
    while left and work < _WORK_PER_CALL:
        start, stop = stack[stack[0, 0], 0], stack[stack[0, 0], 1]
        stack[0, 0] -= 1
        members = state.order[start:stop]
        diameter, measured = _diameter(state, members, start)
        count = _splinter(state, members) if diameter > 0 else len(members) // 2
        left, work = left - 1, work + (measured + count) * len(members)
        merges.firsts[left], merges.seconds[left], merges.lengths[left] = members[0], members[-1], diameter
        for low, high in ((start, stop - count), (stop - count, stop)):
            for member in state.order[low:high]:
                state.homes[member] = low
            if high - low > 1:
                stack[0, 0] += 1
                stack[stack[0, 0], 0], stack[stack[0, 0], 1] = low, high
    return left


@part()
def _diameter(state: _Division, members: Array, home: int) -> tuple[float, int]:
    """Only an object whose farthest has left is measured again, which also renews its sum."""
    diameter, measured = 0.0, 0
    for i in members:
        row = state.distances[i]
        if state.farthest[i] < 0 or state.homes[state.farthest[i]] != home:
            largest, total, measured = -1.0, 0.0, measured + 1
            for j in members:
                total += state.weights[np.uint64(j)] * row[np.uint64(j)]
                if row[np.uint64(j)] > largest:
                    largest, state.farthest[i] = row[np.uint64(j)], j
            state.sums[0, i] = total
        diameter = max(diameter, row[state.farthest[i]])
    return diameter, measured


@part()
def _splinter(state: _Division, members: Array) -> int:
    """Move the splinter group to the end of `members`, and return its length."""
    weights, within, across, gone = state.weights, state.sums[0], state.sums[1], state.spare
    rest, splinter, count = 0.0, 0.0, 0
    for i in members:
        rest, across[i], gone[i] = rest + weights[i], 0.0, 0
    while count < len(members) - 1:
        chosen, most = -1, 0.0 if count else -1.0
        for i in members:
            remote = (within[i] - across[i]) / (rest - min(weights[i], 1.0))
            gain = remote - (across[i] / splinter if count else 0.0)
            if gain > most + 1e-13 * remote and not gone[i]:  # a tie stays a tie, however the sums were rounded
                chosen, most = i, gain
        if chosen < 0:
            break
        for i in members:
            across[np.uint64(i)] += weights[chosen] * state.distances[chosen, np.uint64(i)]
        gone[chosen], rest, splinter, count = 1, rest - weights[chosen], splinter + weights[chosen], count + 1
        state.turns[chosen] = count
    for i in members:
        within[i] = across[i] if gone[i] else within[i] - across[i]
        across[i] = gone[i]
    kept, moved = 0, 0
    for i in members:  # a stable partition, with `spare` now free to hold those that go
        if across[i]:
            state.spare[moved], moved = i, moved + 1
        else:
            members[kept], kept = i, kept + 1
    for t in range(moved):
        members[kept + t] = state.spare[t]
    return count
