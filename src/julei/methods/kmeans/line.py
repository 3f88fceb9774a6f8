"""The exact optimum of k-means on one column, in linear memory.

Clusters on a line are intervals, and their cost is concave Monge. So for a price per cluster, the
best partition takes one pass, and some price gives exactly k clusters (Grønlund et al., "Fast exact
k-means, k-medians and Bregman divergence clustering in 1D", arXiv:1701.07204).
"""

from typing import NamedTuple

import numpy as np

from julei.engine import progress
from julei.engine.arrays import Array
from julei.engine.jit import kernel, part

_COARSE = 32  # values to a bin in the rough problem that suggests a price


class _Cuts(NamedTuple):
    cuts: Array  # 0, the start of each later cluster, n
    sse: float


def optimal_centres(values: Array, weights: Array, k: int) -> Array:
    """Ascending centres of shape (k, 1). With fewer than k distinct values, the last one repeats."""
    points, masses = _distinct(values, weights)
    cuts = _solve(points, masses, k)[0] if len(points) > k else np.arange(len(points) + 1)
    centres = _means(points, masses, cuts)
    return centres[np.minimum(np.arange(k), len(centres) - 1), None]


def _distinct(values: Array, weights: Array) -> tuple[Array, Array]:
    if weights.min() == weights.max():
        values = np.sort(values)
    else:
        order = np.argsort(values)
        order = order[weights[order] > 0]
        values, weights = values[order], weights[order]
    firsts = np.flatnonzero(np.concatenate([[True], values[1:] != values[:-1]]))
    if len(firsts) == len(values):
        return values, np.array(weights)
    return values[firsts], np.add.reduceat(weights, firsts)


def _means(points: Array, masses: Array, cuts: Array) -> Array:
    means = np.empty(len(cuts) - 1)
    _describe(points, masses, cuts, means)
    return means


def _solve(points: Array, masses: Array, k: int) -> tuple[Array, float]:
    """The optimal cuts, and a price that gives them."""
    n = len(points)

    def priced(cuts: Array) -> _Cuts:
        return _Cuts(cuts, _describe(points, masses, cuts, np.empty(len(cuts))))

    fewer, more, guess = priced(np.array([0, n])), _Cuts(np.arange(n + 1), 0.0), 0.0
    if k == 1:
        return fewer.cuts, 0.0
    if n > 8 * _COARSE * k:
        bins = np.append(np.arange(0, n, _COARSE), n)
        guess = _solve(_means(points, masses, bins), np.add.reduceat(masses, bins[:-1]), k)[1]
    sums, links = np.empty((n + 1, 3)), np.empty((3, n + 1), np.int64)
    while True:
        price = guess or (fewer.sse - more.sse) / (len(more.cuts) - len(fewer.cuts))
        cuts = links[1, _partition(points, masses, price, sums, links) :].copy()
        progress.pulse()
        if len(cuts) == k + 1:
            return cuts, price
        if len(fewer.cuts) < len(cuts) <= k:
            fewer = priced(cuts)
        elif k + 1 < len(cuts) < len(more.cuts):
            more = priced(cuts)
        elif not guess:
            return _splice(fewer.cuts, more.cuts, k), price
        guess = 0.0


def _splice(fewer: Array, more: Array, k: int) -> Array:
    """Two partitions that tie at one price cross somewhere, and joining them there ties too."""
    extra = k + 1 - len(fewer)
    at = int(np.argmax(more[extra + 1 : k + 1] <= fewer[1:]))
    return np.concatenate([more[: at + extra + 1], fewer[at + 1 :]])


@kernel
def _describe(points: Array, masses: Array, cuts: Array, means: Array) -> float:
    """Fill in the clusters' means, and return the SSE."""
    sse = 0.0
    for cluster in range(len(cuts) - 1):
        first, last = np.uint64(cuts[cluster]), np.uint64(cuts[cluster + 1])
        mass, moment = 0.0, 0.0
        for i in range(first, last):
            mass += masses[i]
            moment += masses[i] * (points[i] - points[first])
        mean = means[cluster] = points[first] + moment / mass
        for i in range(first, last):
            sse += masses[i] * (points[i] - mean) ** 2
    return sse


@kernel
def _partition(points: Array, masses: Array, price: float, sums: Array, links: Array) -> int:
    """Minimise SSE + price · clusters. The cuts end up in `links[1]`, from the returned index on."""
    n, start = len(points), 0
    for stop in range(1, n + 1):
        # A gap worth more than the price is always cut. Solving each stretch about its own middle
        # keeps a far group from swamping the digits of the others.
        if stop == n or (points[stop] - points[stop - 1]) ** 2 * min(masses[stop], masses[stop - 1]) > 2 * price:
            _partition_stretch(points, masses, price, start, stop, sums, links)
            start = stop
    at, links[1, n] = n, n
    while links[1, at] > 0:
        links[1, at - 1] = links[0, links[1, at]]
        at -= 1
    return at


@part()
def _partition_stretch(
    points: Array, masses: Array, price: float, start: int, stop: int, sums: Array, links: Array
) -> None:
    """Set `previous[i]` to the last cut of the best partition up to i.

    A later cut that beats an earlier one at some i does so at every larger i, so a queue holds the
    cuts that can still win, each with the i from which it does.
    """
    previous, queue, wins_from = links[0], links[1], links[2]
    middle = points[(start + stop) // 2]
    sums[start, 0] = sums[start, 1] = sums[start, 2] = 0.0
    for i in range(start, stop):
        sums[i + 1, 0] = sums[i, 0] + masses[i]
        sums[i + 1, 1] = sums[i, 1] + masses[i] * (points[i] - middle)
    head, tail, queue[0], wins_from[0] = 0, 0, start, start + 1
    for i in range(start + 1, stop + 1):
        while head < tail and wins_from[head + 1] <= i:
            head += 1
        previous[i] = queue[head]
        sums[i, 2] = _cost(sums, queue[head], i) + price
        if i == stop or not _beats(sums, i, queue[tail], stop):
            continue
        high = stop
        while tail > head and _beats(sums, i, queue[tail], wins_from[tail]):
            high, tail = wins_from[tail], tail - 1
        low, leap = max(wins_from[tail], i), 1
        while low + 1 < high:  # gallop, then bisect: the crossing is usually a step or two on
            probe = min(low + leap, (low + high) // 2)
            low, high = (low, probe) if _beats(sums, i, queue[tail], probe) else (probe, high)
            leap = min(2 * leap, stop)
        tail += 1
        queue[tail], wins_from[tail] = i, high


@part()
def _cost(sums: Array, cut: int, end: int) -> float:
    """Of the best partition up to `cut` and one cluster from there, less a sum that all share."""
    a, b = np.uint64(cut), np.uint64(end)
    mass = sums[b, 0] - sums[a, 0]
    return sums[a, 2] - ((sums[b, 1] - sums[a, 1]) ** 2 / mass if mass > 0 else 0.0)


@part()
def _beats(sums: Array, later: int, earlier: int, end: int) -> bool:
    return _cost(sums, later, end) < _cost(sums, earlier, end)
