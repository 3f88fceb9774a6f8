"""A priority queue over fixed items: `ranks[1]` is the item of least cost, the first among equals."""

import numpy as np

from julei.engine.arrays import Array
from julei.engine.jit import kernel, part


def tournament(costs: Array) -> Array:
    ranks = np.tile(np.arange(len(costs)), 2)
    _play_all(ranks, costs)
    return ranks


@kernel
def _play_all(ranks: Array, costs: Array) -> None:
    for node in range(len(costs) - 1, 0, -1):
        _play(ranks, costs, node)


@part()
def set_cost(ranks: Array, costs: Array, item: int, cost: float) -> None:
    costs[item], node = cost, (item + len(costs)) >> 1
    while node:
        _play(ranks, costs, node)
        node >>= 1


@part()
def _play(ranks: Array, costs: Array, node: int) -> None:
    a, b = ranks[np.uint64(2 * node)], ranks[np.uint64(2 * node + 1)]
    first, second = costs[np.uint64(a)], costs[np.uint64(b)]
    ranks[np.uint64(node)] = a if (first < second) | ((first == second) & (a < b)) else b
