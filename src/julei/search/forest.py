"""Union-find: `parents[i]` leads to the root that stands for i's set."""

import numpy as np

from julei.engine.arrays import Array
from julei.engine.jit import kernel, part, replace_if


@part()
def find(parents: Array, i: int) -> int:
    at = np.uint64(i)
    while np.uint64(parents[at]) != at:
        above = parents[at] = parents[np.uint64(parents[at])]
        at = np.uint64(above)
    return int(np.int64(at))


@part()
def join(parents: Array, a: int, b: int) -> bool:
    """Put two sets under the lower root, and say whether they were two. Threads may do this at once."""
    while True:
        a, b = find(parents, a), find(parents, b)
        if a == b or replace_if(parents, max(a, b), max(a, b), min(a, b)):
            return a != b


@kernel
def join_all(parents: Array, firsts: Array, seconds: Array, joined: Array) -> None:
    """Join each pair in turn under the lower root, and mark those that were not yet in one set."""
    for edge in range(len(firsts)):
        a, b = find(parents, firsts[edge]), find(parents, seconds[edge])
        parents[max(a, b)], joined[edge] = min(a, b), a != b


@kernel
def number_sets(parents: Array, numbers: Array) -> int:
    """Number the sets of `join_all` in the order of their first members, and return how many there are."""
    count = 0
    for i in range(len(parents)):
        numbers[i] = count if parents[i] == i else numbers[np.uint64(parents[i])]
        count += parents[i] == i
    return count


def components(n: int, firsts: Array, seconds: Array) -> tuple[Array, int, Array]:
    """Each vertex's component, how many there are, and which edges make a spanning forest."""
    parents, numbers, joined = np.arange(n, dtype=np.int32), np.empty(n, np.int32), np.empty(len(firsts), np.bool_)
    join_all(parents, np.asarray(firsts, np.int32), np.asarray(seconds, np.int32), joined)
    return numbers, number_sets(parents, numbers), joined
