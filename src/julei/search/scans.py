"""Neighbours by measuring every pair, a tile at a time: for any space, and for rows too wide for a tree."""

import math
from typing import NamedTuple

import numpy as np

from julei.engine.arrays import Array, aligned, frozen, round_up
from julei.engine.jit import kernel, part
from julei.engine.simd import VECTOR_BYTES, lanes, load, lowest_bit, maximum, minimum, pack, store, total, where, zeros
from julei.engine.threads import parallel_map
from julei.spaces.formulas import HEIGHT
from julei.spaces.pairwise import pair_cost, row_spans
from julei.spaces.space import STRIP, Space, fill, new_strip

_LANES = VECTOR_BYTES // 8
_TASK = 1 << 22  # pairs × columns that are worth a thread
_STEP = 64  # `fill` starts at multiples of this


class _Lists(NamedTuple):
    """In order, after one vector of padding. Places are floats, so that they move in the same lanes as keys."""

    keys: Array
    places: Array
    radii: Array  # for each row, what a key must be below to enter its list
    k: int


def scan(queries: Space, space: Space, k: int) -> tuple[Array, Array]:
    """What `fill` gives from each query to its k nearest rows, and those rows, nearest first."""
    lists = _empty(queries, k)
    parallel_map(
        lambda span: _offer(queries, span, space, (0, space.n), False, new_strip(space), lists),
        row_spans(queries, space.n),
    )
    return _unpadded(lists)


def scan_mutually(space: Space, k: int) -> tuple[Array, Array]:
    """The same from each row to the others, measuring a pair once for both.

    Blocks meet in the rounds of a tournament, so no two threads share a list, and ties fall one way.
    """
    lists = _empty(space, k)
    size = min(round_up(max(space.n // 32, math.isqrt(_TASK // pair_cost(space))), _STEP), 2048)
    spans = [(start, min(start + size, space.n)) for start in range(0, space.n, size)]
    rounds = [[(span, span) for span in spans]]  # near rows first, if rows are in order
    for turn in range(len(spans)):
        rounds.append([(span, spans[turn - i]) for i, span in enumerate(spans) if span < spans[turn - i]])
    for pairs in filter(None, rounds):
        parallel_map(lambda pair: _offer(space, pair[0], space, pair[1], True, new_strip(space), lists), pairs)
    return _unpadded(lists)


def without(keys: Array, rows: Array, selves: Array) -> tuple[Array, Array]:
    """Lists less their own rows. One that is not first in its list is among equals there, so the first stands in."""
    others = rows[:, 1:].copy()
    if (rows[:, 0] != selves).any():
        np.copyto(others, rows[:, :1], where=others == selves[:, None])
    return keys[:, 1:].copy(), others


def _empty(queries: Space, k: int) -> _Lists:
    keys, places = aligned((2, queries.n, _LANES + round_up(k, _LANES)), np.float64)
    keys[:, _LANES - 1], keys[:, _LANES:] = -np.inf, np.inf
    return _Lists(keys, places, np.full(queries.n + _STEP, np.inf, new_strip(queries).dtype), k)


def _unpadded(lists: _Lists) -> tuple[Array, Array]:
    own = slice(_LANES, _LANES + lists.k)
    return lists.keys[:, own].copy(), lists.places[:, own].astype(np.int32)


@kernel
def _offer(
    queries: Space,
    span: tuple[int, int],
    space: Space,
    others: tuple[int, int],
    mutual: bool,
    strip: Array,
    lists: _Lists,
) -> None:
    width = 2 * lanes(strip)
    for start in range(others[0], others[1], strip.shape[1]):
        stop = min(start + strip.shape[1], others[1])
        for row in range(span[0], min(span[1], stop) if mutual else span[1], HEIGHT):
            fill(queries, row, space, start, stop, strip)
            for i in range(row, min(row + HEIGHT, span[1])):
                for at in range(start, stop, width):
                    keys, wanted = load(strip, (i - row, at - start), 2), (1 << min(width, stop - at)) - 1
                    if mutual:
                        wanted &= -1 << min(max(i + 1 - at, 0), width)
                        takers = wanted & pack(keys < load(lists.radii, at, 2))
                        while takers:
                            j, takers = at + lowest_bit(takers), takers & (takers - 1)
                            _enter(lists, j, np.float64(strip[i - row, j - start]), i)
                    near = wanted & pack(keys < lists.radii[i])
                    while near:
                        j, near = at + lowest_bit(near), near & (near - 1)
                        _enter(lists, i, np.float64(strip[i - row, j - start]), j)


@part()
def _enter(lists: _Lists, row: int, key: float, place: int) -> None:
    """Every entry takes its own value, its predecessor's or the new one, so there is no branch to mispredict."""
    for at in range(lists.keys.shape[1] - _LANES, 0, -_LANES):
        own, before = load(lists.keys, (row, at), 1), load(lists.keys, (row, at - 1), 1)
        kept = where(own <= key, load(lists.places, (row, at), 1), np.float64(place))
        store(lists.places, (row, at), where(before <= key, kept, load(lists.places, (row, at - 1), 1)))
        store(lists.keys, (row, at), maximum(before, minimum(own, key)))
    lists.radii[row] = lists.keys[row, _LANES - 1 + lists.k]


def isolated(queries: Space, space: Space, weights: Array, radius: float, mass: float) -> Array:
    """Which queries have less than that mass of rows within the radius.

    The scan stops once a query has enough, which is soon for most if the rows are in a random order.
    """
    padded, masses = frozen(np.append(weights, np.zeros(STRIP))), np.zeros(queries.n)
    parallel_map(
        lambda span: _weigh(queries, span, space, padded, (radius, mass), new_strip(space), masses),
        row_spans(queries, 4 * _STEP),
    )
    return masses < mass


@kernel
def _weigh(
    queries: Space,
    span: tuple[int, int],
    space: Space,
    weights: Array,
    ball: tuple[float, float],
    strip: Array,
    masses: Array,
) -> None:
    (radius, mass), step = ball, min(_STEP, strip.shape[1])
    for row in range(span[0], span[1], HEIGHT):
        start, least = 0, 0.0
        while start < space.n and least < mass:
            stop, least = min(start + step, space.n), np.inf
            fill(queries, row, space, start, stop, strip)
            for i in range(row, min(row + HEIGHT, span[1])):
                sums = zeros(strip, 1, 1)
                for at in range(start, stop, lanes(strip)):
                    sums += where(load(strip, (i - row, at - start), 1) <= radius, load(weights, at, 1), 0.0)
                masses[i] += total(sums)
                least = min(least, masses[i])
            start = stop
