"""The cheapest labels under limits on the clusters' sizes: a transportation problem, solved exactly.

It has many rows and few clusters, so shortest paths run over the clusters alone: a step from one to
another moves the row that minds least, which a heap for each pair keeps at hand. Each cluster has a
price, under which every row is in its cheapest cluster throughout.
"""

from typing import NamedTuple

import numpy as np

from julei.engine import progress
from julei.engine.arrays import Array
from julei.engine.jit import kernel, part

_PATHS_PER_CALL = 1 << 16


class _Flow(NamedTuple):
    """Arrays over clusters have one more place, for a hub that takes up their quotas."""

    costs: Array
    labels: Array
    prices: Array
    quotas: Array  # the size that each cluster is heading for
    surplus: Array  # its size less its quota; for the hub, the quotas less the rows
    least: int
    most: int


class _Heaps(NamedTuple):
    """The heap of moves from a to b starts at `starts[a]` of line b. A row that has left stays until it surfaces."""

    rows: Array
    keys: Array
    starts: Array
    counts: Array  # (k, k); −1 until a move is made, when only the cheapest is in place
    members: Array  # the rows of each cluster at the start, from `starts[a]` on, and those that came since
    sizes: Array


def transport(costs: Array, least: int, most: int, prices: Array) -> Array:
    """Labels with `least` to `most` rows each, which must be possible. `prices` is updated in place;
    those of similar costs make a good start, and zeros will do."""
    n, k = costs.shape
    labels = np.empty(n, np.int32)
    _label_cheapest(costs, prices, labels)
    sizes = np.bincount(labels, minlength=k)
    quotas = np.where(prices > 0, most, np.where(prices < 0, least, sizes.clip(least, most)))
    surplus = np.append(sizes - quotas, quotas.sum() - n)
    flow = _Flow(costs, labels, np.append(prices, 0.0), quotas, surplus, least, most)
    while surplus.any():
        starts = np.append(0, (np.bincount(labels, minlength=k) + n // (2 * k) + 64).cumsum())
        rows, keys = np.empty((k, starts[-1]), np.int32), np.empty((k, starts[-1]))
        heaps = _Heaps(rows, keys, starts, np.full((k, k), -1), np.empty(starts[-1], np.int32), np.zeros(k, np.int64))
        _find_cheapest(flow, heaps)
        while _augment(flow, heaps, np.empty(k + 1), np.empty((2, k + 1), np.int64), _PATHS_PER_CALL // k + 1):
            progress.pulse()
    prices[:] = flow.prices[:k] - flow.prices[k]
    return labels


@kernel
def _label_cheapest(costs: Array, prices: Array, labels: Array) -> None:
    for i in range(len(costs)):
        label, least = 0, np.inf
        for cluster in range(len(prices)):
            cost = costs[i, cluster] + prices[cluster]
            label, least = (cluster, cost) if cost < least else (label, least)
        labels[i] = label


@kernel
def _find_cheapest(flow: _Flow, heaps: _Heaps) -> None:
    for a in range(len(heaps.sizes)):
        heaps.keys[:, heaps.starts[a]] = np.inf
    for i in range(len(flow.labels)):
        _enter(flow, heaps, i, flow.labels[i])


@part()
def _enter(flow: _Flow, heaps: _Heaps, row: int, a: int) -> None:
    start = heaps.starts[a]
    flow.labels[row], heaps.members[start + heaps.sizes[a]] = a, row
    heaps.sizes[a] += 1
    for b in range(len(heaps.sizes)):
        key = flow.costs[row, b] - flow.costs[row, a]
        if heaps.counts[a, b] >= 0:
            _push(heaps.keys[b, start:], heaps.rows[b, start:], heaps.counts[a, b], key, row)
            heaps.counts[a, b] += 1
        elif key < heaps.keys[b, start]:
            heaps.keys[b, start], heaps.rows[b, start] = key, row


@part()
def _push(keys: Array, rows: Array, place: int, key: float, row: int) -> None:
    while place and key < keys[(place - 1) >> 1]:
        keys[place], rows[place], place = keys[(place - 1) >> 1], rows[(place - 1) >> 1], (place - 1) >> 1
    keys[place], rows[place] = key, row


@part()
def _cheapest_move(flow: _Flow, heaps: _Heaps, a: int, b: int) -> float:
    """Bring to the top a row that is still in a, and return what its move to b costs."""
    keys, rows = heaps.keys[b, heaps.starts[a] :], heaps.rows[b, heaps.starts[a] :]
    while keys[0] < np.inf and flow.labels[rows[0]] != a:
        count = heaps.counts[a, b] - 1
        if count < 0:
            count = 0
            for row in heaps.members[heaps.starts[a] :][: heaps.sizes[a]]:
                _push(keys, rows, count, flow.costs[row, b] - flow.costs[row, a], row)
                count += 1
        else:
            place = 0
            while 2 * place + 1 < count:  # sink the hole to the bottom, then let the last entry rise from there
                child = 2 * place + 1 + (keys[2 * place + 2] < keys[2 * place + 1])
                keys[place], rows[place], place = keys[child], rows[child], child
            _push(keys, rows, place, keys[count], rows[count])
        heaps.counts[a, b] = count
        keys[0] = keys[0] if count else np.inf
    return keys[0]


@kernel
def _augment(flow: _Flow, heaps: _Heaps, lengths: Array, marks: Array, paths: int) -> bool:
    """Move a row along each of some paths. Says whether to go on: not when done, or when a heap is full."""
    hub, before = len(heaps.sizes), marks[0]
    for _ in range(paths):
        for a in range(hub):
            if heaps.starts[a] + heaps.sizes[a] == heaps.starts[a + 1]:
                return False
        b = _shortest_path(flow, heaps, lengths, before, marks[1])
        if b < 0:
            return False
        flow.surplus[b] += 1
        while before[b] >= 0:
            a = before[b]
            if hub in (a, b):
                flow.quotas[min(a, b)] += 1 if b == hub else -1
            else:
                _enter(flow, heaps, heaps.rows[b, heaps.starts[a]], b)
            b = a
        flow.surplus[b] -= 1
    return True


@part()
def _shortest_path(flow: _Flow, heaps: _Heaps, lengths: Array, before: Array, reached: Array) -> int:
    """Dijkstra's, from every surplus to the nearest lack, which it returns. The prices then make the path free."""
    hub, prices = len(heaps.sizes), flow.prices
    for node in range(hub + 1):
        lengths[node], before[node], reached[node] = 0.0 if flow.surplus[node] > 0 else np.inf, -1, 0
    while True:
        a = -1
        for node in range(hub + 1):
            if not reached[node] and lengths[node] < (np.inf if a < 0 else lengths[a]):
                a = node
        if a < 0 or flow.surplus[a] < 0:
            break
        reached[a] = 1
        for b in range(hub + 1):
            if reached[b]:
                continue
            if hub in (a, b):
                step = 0.0 if (flow.quotas[a] < flow.most if b == hub else flow.quotas[b] > flow.least) else np.inf
            else:
                step = _cheapest_move(flow, heaps, a, b)
            length = lengths[a] + max(step + prices[b] - prices[a], 0.0)
            if length < lengths[b]:
                lengths[b], before[b] = length, a
    for node in range(hub + 1):
        prices[node] += lengths[a] - lengths[node] if reached[node] else 0.0
    return a
