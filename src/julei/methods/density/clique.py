"""CLIQUE (Agrawal et al., SIGMOD 1998): dense cells of a grid, joined where they touch, in subspaces of the columns.

Subspaces grow a column at a time. One is kept only if, in some dense cell, each of its columns gathers
the rows more than that column does anyway; otherwise every idle column would ride along.
"""

from functools import lru_cache, partial
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy import special

from julei.engine import progress
from julei.engine.arrays import Array
from julei.errors import InputError
from julei.search.forest import components

MOST_COLUMNS, MOST_DIMENSIONS, MOST_INTERVALS, MOST_KEPT, MOST_TRIED = 200, 8, 200, 200, 5000
_SEARCHED_ROWS, _CHANCE, _LIFT, _LEAST_SHARE = 20_000, 0.01, 1.5, 0.01
Subspace = tuple[int, ...]


class Grid(NamedTuple):
    lows: Array
    widths: Array
    intervals: Array  # how many each column has

    @classmethod
    def over(cls, rows: Array, intervals: int) -> "Grid":
        """A column with fewer values than intervals gets one for each."""
        some = rows[:: len(rows) // _SEARCHED_ROWS + 1]
        counts = np.array([max(1, min(intervals, np.count_nonzero(np.isfinite(np.unique(line))))) for line in some.T])
        lows, highs = np.nan_to_num([np.fmin.reduce(rows), np.fmax.reduce(rows)]).astype(np.float64)
        return cls(lows, np.where(highs > lows, highs - lows, 1.0) / counts, counts)

    def places(self, rows: Array) -> Array:
        """By column, each row's interval; −1 for a value that is missing or off the grid."""
        steps = ((np.asarray(rows, np.float64) - self.lows) / self.widths).T + 1e-9
        inside = (steps >= 0) & (steps <= self.intervals[:, None] + 2e-9)
        return np.ascontiguousarray(np.where(inside, np.minimum(steps, self.intervals[:, None] - 1), -1), np.int16)

    def keys(self, places: Array, columns: Subspace) -> Array:
        """A number for each row's cell, or −1."""
        keys = np.zeros(places.shape[1], np.int64)
        for column in columns:
            keys *= self.intervals[column]
            keys += places[column]
        keys[places[list(columns)].min(axis=0) < 0] = -1
        return keys


class Region(NamedTuple):
    """A cluster: dense cells that touch."""

    columns: Subspace
    cells: Array  # their keys, rising

    def bounds(self, grid: Grid) -> Array:
        """The lowest and highest value in each of its columns."""
        columns = list(self.columns)
        places = np.array(np.unravel_index(self.cells, grid.intervals[columns]))
        return (grid.lows[columns] + grid.widths[columns] * [places.min(axis=1), places.max(axis=1) + 1]).T


class Subspaces(NamedTuple):
    grid: Grid
    regions: list[Region]  # those in the most columns first
    exhaustive: bool  # no bound cut the search short


def label(grid: Grid, regions: list[Region], rows: Array) -> Array:
    """The first region that holds each row, or −1."""
    labels, places = np.full(len(rows), -1, np.int32), grid.places(rows)
    for number in range(len(regions) - 1, -1, -1):
        labels[np.isin(grid.keys(places, regions[number].columns), regions[number].cells)] = number
    return labels


def clique(
    rows: Array, weights: Array | None, intervals: int | None, density: float | None, random: np.random.Generator
) -> Subspaces:
    """A cell is dense with that share of the weight or, by default, with more rows than chance would put there."""
    limits = ("columns", rows.shape[1], MOST_COLUMNS), ("intervals", intervals, MOST_INTERVALS), ("density", density, 1)
    for name, value, most in limits:
        if (value or 0) > most:
            raise InputError(f"CLIQUE's limit on {name} is {most}, and this is {value:,}.")
    weights = np.ones(len(rows)) if weights is None else weights
    kept = np.flatnonzero(weights)
    grid = Grid.over(rows[kept], int(intervals or np.clip(np.sqrt(max(weights.sum(), len(kept)) / 4), 3, 10)))
    kept = kept if len(kept) <= _SEARCHED_ROWS else np.sort(random.choice(kept, _SEARCHED_ROWS, replace=False))
    masses = weights[kept] * max(1.0, len(kept) / weights[kept].sum())
    search = _Search(grid, grid.places(rows[kept]), masses, density)
    found, is_cut = search.subspaces()
    candidates = [region for columns in found for region in search.regions(columns)]
    sizes = [masses[search.members(region)].sum() for region in candidates]
    regions, free = list[Region](), np.ones(len(kept), np.bool_)
    for i in sorted(range(len(sizes)), key=lambda i: (-len(candidates[i].columns), -sizes[i])):
        least = max(0.6 * sizes[i], _LEAST_SHARE * masses.sum(), 2)
        # What is mostly in earlier clusters is only their shadow on fewer columns.
        if sizes[i] >= least and masses[(members := search.members(candidates[i])) & free].sum() >= least:
            regions, free = [*regions, candidates[i]], free & ~members
    return Subspaces(grid, regions, not is_cut)


class _Search:
    def __init__(self, grid: Grid, places: Array, masses: Array, density: float | None) -> None:
        self.grid, self.places, self.masses, self.density = grid, places, masses, density
        self._counted = lru_cache(MOST_KEPT)(partial(_counted, grid, places, masses))  # subspaces share their faces
        self._usual = [self._baseline(column) for column in range(len(places))]

    def subspaces(self) -> tuple[list[Subspace], bool]:
        width, is_cut = len(self.places), False
        found: list[Subspace] = [(column,) for column in range(width) if self._evidence((column,))]
        tried: list[Subspace] = list(combinations(range(width), 2))
        while tried:
            scored = sorted((-evidence, columns) for columns in tried if (evidence := self._evidence(columns)))
            kept = [columns for _, columns in scored[:MOST_KEPT]]
            unions = (tuple(sorted({*a, *b})) for a, b in combinations(kept, 2))
            joined = [columns for columns in dict.fromkeys(unions) if len(columns) == len(kept[0]) + 1]
            tried = [columns for columns in joined[:MOST_TRIED] if len(columns) <= MOST_DIMENSIONS]
            found, is_cut = found + kept, is_cut or len(scored) > len(kept) or len(joined) > len(tried)
        return found, is_cut

    def regions(self, columns: Subspace) -> list[Region]:
        cells, shape = self._dense(columns)[0], self.grid.intervals[list(columns)]
        places, strides = np.unravel_index(cells, shape), np.append(shape[:0:-1].cumprod()[::-1], 1)
        pairs = []
        for place, size, stride in zip(places, shape, strides, strict=True):
            touching = np.flatnonzero((place + 1 < size) & np.isin(cells + stride, cells))
            pairs.append((touching, cells.searchsorted(cells[touching] + stride)))
        numbers, count, _ = components(len(cells), *map(np.concatenate, zip(*pairs, strict=True)))
        return [Region(columns, cells[numbers == number]) for number in range(count)]

    def members(self, region: Region) -> Array:
        progress.pulse()
        return np.isin(self.grid.keys(self.places, region.columns), region.cells)

    def _dense(self, columns: Subspace) -> tuple[Array, Array]:
        (cells, counts), size = self._counted(columns), float(self.grid.intervals[list(columns)].prod())
        if self.density is not None:
            is_dense = counts >= self.density * self.masses.sum() * (1 - 1e-12)
        else:
            is_dense = _is_beyond(counts, counts.sum() / size, _CHANCE * 10 / size, 1.2)
        return cells[is_dense], counts[is_dense]

    def _baseline(self, column: int) -> Array:
        """The share of rows that each interval gets anyway: its own if the column has one hump, or else an even one."""
        own, count = self.places[column] + 1, self.grid.intervals[column]
        counts = np.bincount(own, self.masses, count + 1)[1:]
        walls = np.minimum(np.maximum.accumulate(counts), np.maximum.accumulate(counts[::-1])[::-1])
        has_valley = (walls - counts > np.maximum(3.5 * np.sqrt(walls + counts), walls / 4)).any()
        return np.full(count, 1 / count) if has_valley else counts / max(counts.sum(), 1e-300)

    def _evidence(self, columns: Subspace) -> float:
        """The weight of the dense cells in which every column gathers the rows."""
        progress.pulse()
        (cells, counts), shape = self._dense(columns), self.grid.intervals[list(columns)]
        places, gathers = np.unravel_index(cells, shape), np.ones(len(cells), np.bool_)
        chance = _CHANCE / shape.prod() / len(self.places) ** min(len(columns), 2) * 10
        for i, column in enumerate(columns):
            if not gathers.any():
                break
            others, totals = columns[:i] + columns[i + 1 :], self.masses.sum()
            if others:
                known, sums = self._counted(others)
                totals = sums[
                    known.searchsorted(np.ravel_multi_index(places[:i] + places[i + 1 :], np.delete(shape, i)))
                ]
            gathers &= _is_beyond(counts, totals * self._usual[column][places[i]], chance, _LIFT)
        return float(counts[gathers].sum())


def _counted(grid: Grid, places: Array, masses: Array, columns: Subspace) -> tuple[Array, Array]:
    """The cells that hold rows, rising, and their weights."""
    keys = grid.keys(places, columns) + 1
    if grid.intervals[list(columns)].prod() <= 16 * len(keys):
        counts = np.bincount(keys, masses)[1:]
        cells = np.flatnonzero(counts > 0)
        return cells, counts[cells]
    cells, which = np.unique(keys, return_inverse=True)
    return cells[cells > 0] - 1, np.bincount(which, masses)[cells > 0]


def _is_beyond(counts: Array, expected: Array | float, chance: float, lift: float) -> Array:
    """Whether counts are `lift` times what is expected, and more than Poisson's law leaves that chance for."""
    return (counts >= lift * expected) & (special.gammainc(counts, expected) < chance)
