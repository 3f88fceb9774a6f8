"""Searches in a whole square of distances, which is quickest while the rows are few."""

import numpy as np

from julei.engine.arrays import Array
from julei.engine.jit import kernel, part
from julei.engine.simd import lanes, least, load, maximum, minimum, store, where, zeros
from julei.search.sweeps import Edges
from julei.spaces.formulas import PANEL_BYTES, WIDE

_PLACES = np.arange(PANEL_BYTES // 8, dtype=np.float64)
_HUGE = np.finfo(np.float64).max


@part()
def first_least(line: Array, veils: Array, start: int, stop: int) -> tuple[float, int]:
    """The least finite value whose veil is 0 rather than NaN, and its first place; or infinity and −1.

    It reads whole panels, from the one that holds `start`.
    """
    step = WIDE * lanes(line)
    lows, found = zeros(line, 1, WIDE) + np.inf, zeros(line, 1, WIDE) - 1.0
    places = load(_PLACES, 0, WIDE) + start // step * step
    for at in range(start // step * step, stop, step):
        values = load(line, at, WIDE) + load(veils, at, WIDE)
        found, lows, places = where(values < lows, places, found), minimum(values, lows), places + step
    low = least(lows)
    return low, int(least(where(lows <= low, found, np.inf)))


def prim(keys: Array, floors: Array) -> Edges:
    """The spanning tree of a `square`, in which no edge is shorter than the floors of its ends."""
    n, lines = len(floors), np.zeros((4, keys.shape[1]))
    lines[0, :n] = floors
    edges = Edges(np.empty(n - 1, np.int64), np.empty(n - 1, np.int64), np.empty(n - 1))
    _grow(keys, lines, edges)
    return edges


@kernel
def _grow(keys: Array, lines: Array, edges: Edges) -> None:
    floors, veils, reaches, sources = lines[0], lines[1], lines[2], lines[3]
    n, newest = len(edges.lengths) + 1, 0
    for j in range(len(veils)):
        veils[j], reaches[j] = 0.0 if j < n else np.nan, _HUGE
    for t in range(n - 1):
        veils[newest], floor = np.nan, floors[newest]
        for at in range(0, n, WIDE * lanes(keys)):
            offers = maximum(maximum(load(floors, at, WIDE), floor), load(keys, (newest, at), WIDE))
            store(sources, at, where(offers < load(reaches, at, WIDE), np.float64(newest), load(sources, at, WIDE)))
            store(reaches, at, minimum(offers, load(reaches, at, WIDE)))
        edges.lengths[t], newest = first_least(reaches, veils, 0, n)
        edges.firsts[t], edges.seconds[t] = int(sources[newest]), newest
