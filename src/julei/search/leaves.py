"""The two primitives of searches in which a leaf of rows asks together: which leaf next, and the keys to it.

Each has a version for a k-d tree, whose boxes rule leaves and rows out, and one for any space. A set of
a leaf's rows is the bits of an integer.
"""

from typing import TYPE_CHECKING, NamedTuple, TypeAlias

import numpy as np

from julei.engine.arrays import Array, aligned
from julei.engine.jit import kernel, part, scratch
from julei.engine.simd import Tile, fma, load, lowest_bit, maximum, pack, store, zeros
from julei.search.kdtree import FAN, FAN_VECTORS, LEAF, LEAF_VECTORS, KdTree
from julei.spaces.formulas import HEIGHT
from julei.spaces.space import Space, fill

if TYPE_CHECKING:
    from julei.search.sieve import Sieved

PLAIN, FUSED, SUMMED, LARGEST = range(4)  # how differences make a key; the first two are squares
NO_GROUP = np.nan
STACK = 10 * FAN
_DEPTH, _TOP, HOME, _FORWARD, RANKED = range(STACK, STACK + 5)
DOWN = 1 - 2.0**-45  # past what rounding can part a box's key from a row's


class Boxed(NamedTuple):
    tree: KdTree
    fold: int
    n: int


Searched: TypeAlias = "Boxed | Sieved | Space"


class Walk(NamedTuple):
    """One thread's way through the leaves."""

    waiting: Array  # a stack of leaves and nodes, then the walk's state
    floors: Array  # their least keys
    radii: Array  # for each of the asking rows, the largest key that matters
    keys: Array  # (LEAF, LEAF)


def new_walk() -> Walk:
    return Walk(
        np.empty(STACK + 5, np.int64), np.empty(STACK), np.empty(LEAF), aligned((LEAF, LEAF), np.float64, np.empty)
    )


@part()
def begin(walk: Walk, home: int, forward: bool, ranked: bool) -> None:
    """Start at a leaf itself, and go on to the others, or only to those `forward` of it.

    Unless keys are `ranked`, all that matters is on which side of the radii they lie.
    """
    walk.waiting[0], walk.floors[0], walk.waiting[_DEPTH] = home, 0.0, 1
    walk.waiting[_TOP], walk.waiting[HOME], walk.waiting[_FORWARD] = home, home, forward
    walk.waiting[RANKED] = ranked


@part()
def rows_of(n: int, leaf: int) -> int:
    return (1 << min(LEAF, n - leaf * LEAF)) - 1


@part()
def next_leaf(space: Space, walk: Walk, radius: float, group: float) -> int:
    """The next leaf that may lie within `radius`, nearer ones first on the whole; −1 at the end.

    Going forward, a tree may pass over leaves whose rows all have that group, or none.
    """
    count, home, step = (space.n + LEAF - 1) // LEAF, walk.waiting[HOME], walk.waiting[_DEPTH] - 1
    walk.waiting[_DEPTH] += 1
    if walk.waiting[_FORWARD]:
        return int(home + step if home + step < count else -1)
    return int((home + (-step // 2 if step % 2 else step // 2)) % count if step < count else -1)


@part(of=next_leaf, on=Boxed)
def _(boxed: Boxed, walk: Walk, radius: float, group: float) -> int:
    return next_in_tree(boxed, walk, radius, group)


@part()
def next_in_tree(boxed: "Boxed | Sieved", walk: Walk, radius: float, group: float) -> int:
    tree, state, leaves = boxed.tree, walk.waiting, len(boxed.tree.leaves)
    while True:
        if state[_DEPTH]:
            state[_DEPTH] -= 1
            child, wanted = state[np.uint64(state[_DEPTH])], -1
            if walk.floors[np.uint64(state[_DEPTH])] > radius:
                continue
            if child < leaves:
                return int(child)
            node = child - leaves
        elif state[_TOP] == len(tree.parents):
            return -1
        else:  # climb, and look at the siblings
            node = tree.parents[state[_TOP]]
            lane, state[_TOP] = state[_TOP] - tree.children[node], leaves + node
            wanted = -2 << lane if state[_FORWARD] else ~(1 << lane)
        _push_children(boxed, walk, node, wanted, radius, group)


@part()
def _push_children(boxed: "Boxed | Sieved", walk: Walk, node: int, wanted: int, radius: float, group: float) -> None:
    tree, state, floors = boxed.tree, walk.waiting, scratch(FAN, np.float64)
    d, parent = tree.leaves.shape[1] - 2, tree.parents[state[HOME]]
    lane, keys = state[HOME] - tree.children[parent], zeros(floors, 1, FAN_VECTORS)
    for line in range(d):
        below = load(tree.lows, (node, line, 0), FAN_VECTORS) - tree.highs[parent, line, lane]
        above = tree.lows[parent, line, lane] - load(tree.highs, (node, line, 0), FAN_VECTORS)
        keys = grown(keys, maximum(maximum(below, above), 0.0), boxed.fold)
    store(floors, 0, keys * DOWN)
    lows, highs = load(tree.lows, (node, d + 1, 0), FAN_VECTORS), load(tree.highs, (node, d + 1, 0), FAN_VECTORS)
    passed = pack((highs < lows) | ((highs <= group) & (group <= lows))) if state[_FORWARD] else 0
    bits = wanted & pack(keys * DOWN <= radius) & ~passed
    first, top = state[_DEPTH], state[_DEPTH]
    while bits:
        lane, place = lowest_bit(bits), top
        bits, top = bits & (bits - 1), top + 1
        while place > first and walk.floors[np.uint64(place - 1)] < floors[lane] and not state[_FORWARD]:
            state[np.uint64(place)] = state[np.uint64(place - 1)]
            walk.floors[np.uint64(place)] = walk.floors[np.uint64(place - 1)]
            place -= 1
        state[np.uint64(place)], walk.floors[np.uint64(place)] = tree.children[node] + lane, floors[lane]
    state[_DEPTH] = top


@part()
def grown(keys: Tile, gaps: Tile, fold: int) -> Tile:
    if fold == FUSED:
        return fma(gaps, gaps, keys)
    if fold == PLAIN:
        return keys + gaps * gaps
    return keys + abs(gaps) if fold == SUMMED else maximum(keys, abs(gaps))


@part()
def measure(space: Space, walk: Walk, rows: int, leaf: int) -> int:
    """Put the keys from some rows of the home leaf to a leaf in `walk.keys`, with NaN past the last place.

    Returns the rows that were measured; the others have nothing there within their radii.
    """
    _fill_keys(space, walk.waiting[HOME], rows, leaf, walk.keys)
    return rows


@kernel
def _fill_keys(space: Space, home: int, rows: int, leaf: int, keys: Array) -> None:
    count = min(LEAF, space.n - leaf * LEAF)
    for first in range(0, LEAF, HEIGHT):
        if rows >> first & (1 << HEIGHT) - 1:
            fill(space, home * LEAF + first, space, leaf * LEAF, leaf * LEAF + count, keys[first:])
    for i in range(LEAF if count < LEAF or leaf == home else 0):
        keys[i, i] = 0.0 if leaf == home else keys[i, i]
        keys[i, count:] = np.nan


@part(of=measure, on=Boxed)
def _(boxed: Boxed, walk: Walk, rows: int, leaf: int) -> int:
    tree, home, fold = boxed.tree, walk.waiting[HOME], boxed.fold
    d, node = tree.leaves.shape[1] - 2, tree.parents[leaf]
    lane, keys = leaf - tree.children[node], zeros(walk.keys, 1, LEAF_VECTORS)
    for line in range(d):
        cells = load(tree.leaves, (home, line, 0), LEAF_VECTORS)
        gaps = maximum(tree.lows[node, line, lane] - cells, cells - tree.highs[node, line, lane])
        keys = grown(keys, maximum(gaps, 0.0), fold)
    rows = left = rows & pack(keys * DOWN <= load(walk.radii, 0, LEAF_VECTORS))
    while left:  # two rows at a time, which keeps the multipliers busy
        i, left = lowest_bit(left), left & (left - 1)
        j, left = lowest_bit(left) if left else i, left & (left - 1)
        keys = others = zeros(walk.keys, 1, LEAF_VECTORS)
        for line in range(d):
            cells = load(tree.leaves, (leaf, line, 0), LEAF_VECTORS)
            keys = grown(keys, cells - tree.leaves[home, line, i], fold)
            others = grown(others, cells - tree.leaves[home, line, j], fold)
        store(walk.keys, (i, 0), keys)
        store(walk.keys, (j, 0), others)
    return rows


@part()
def within(walk: Walk, row: int) -> int:
    """The rows of the last leaf measured that lie within a row's radius."""
    return int(pack(load(walk.keys, (row, 0), LEAF_VECTORS) <= walk.radii[row]))
