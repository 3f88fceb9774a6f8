"""Stand-ins for the rows, on which indices are measured."""

import math

import numpy as np

from julei.engine.arrays import Array

_FEWEST_SAMPLED, _COMMON = 30, 0.02
_GIVERS, _FEW_VALUES = 1000, 12


def stratified(labels: Array, weights: Array, size: int, draws: Array) -> tuple[Array, Array]:
    """About `size` rows and their weights, with enough from every cluster, however small, if there is room."""
    masses = np.maximum(np.bincount(labels, weights), 1e-200)
    fewest = min(_FEWEST_SAMPLED, size / len(masses))
    chances = weights * np.maximum(size / masses.sum(), fewest / masses)[labels]
    picked = np.flatnonzero(draws < chances)
    return picked, weights[picked] / np.minimum(chances[picked], 1.0)


def repeated(weights: Array, most: int) -> Array:
    """Rows in proportion to their weights, each as often as it counts, or evenly thinned to `most`."""
    running = np.cumsum(weights)
    size = int(min(most, max(running[-1], np.count_nonzero(weights))))
    return np.searchsorted(running, (np.arange(size) + 0.5) * (running[-1] / size))


def completed(points: Array) -> Array:
    """With each NaN taken from the row that is nearest in the other columns. A median may lie between the groups."""
    if not (gaps := np.isnan(points)).any():
        return points
    seen, means = 1.0 - gaps, np.nansum(points, axis=0) / np.maximum((~gaps).sum(axis=0), 1)
    cells, result = np.where(gaps, 0.0, points - means), np.where(gaps, means, points)
    takers, givers = np.flatnonzero(gaps.any(axis=1)), np.arange(0, len(points), len(points) // _GIVERS + 1)
    a, b, shared = cells[takers], cells[givers], seen[takers] @ seen[givers].T
    squares = a**2 @ seen[givers].T + seen[takers] @ (b**2).T - 2 * a @ b.T
    costs = ((squares + cells.var(axis=0).mean()) / (shared + 1e-9)).astype(np.float32)  # few shared cells say little
    for column in np.flatnonzero(gaps.any(axis=0) & ~gaps[givers].all(axis=0)):
        own = np.flatnonzero(gaps[takers, column])
        nearest = np.where(gaps[givers, column], np.inf, costs[own]).argmin(axis=1)
        result[takers[own], column] = points[givers[nearest], column]
    return result


def coincidence(rows: Array) -> float:
    """The chance that two rows are equal, were their columns independent."""
    return math.prod(np.square(np.unique(line, return_counts=True)[1] / len(line)).sum() for line in rows.T)


def may_coincide(rows: Array) -> bool:
    """Whether these different rows lie on a grid that is full enough for others to equal them by chance."""
    counts = np.array([len(np.unique(line)) for line in rows.T])
    is_fine = counts > _FEW_VALUES
    if not all(map(is_grid, rows.T[is_fine & (2 * counts > len(rows))])):
        return False
    return bool(len(rows) * coincidence(rows[:, is_fine]) > 0.1)


def blurred(points: Array, random: np.random.Generator) -> Array:
    """Columns of counts, grades or categories, spread over the cells of their grid.

    The empty space between whole numbers is no gap between groups. A wider gap than the usual stays.
    """
    points = np.array(points, np.float64)
    for column in points.T:
        values, which = np.unique(column, return_inverse=True)
        if len(values) <= len(column) / 3 and len(regular := _regular(values, np.bincount(which))) < len(values):
            values, which = regular, np.searchsorted((regular[1:] + regular[:-1]) / 2, column)
        steps = np.diff(values)
        if (1 if points.shape[1] > 1 else 2) < len(values) <= len(column) / 3 and is_grid(values):
            halves = np.minimum(steps, 3 * _usual(steps, np.bincount(which) / len(which))) / 2
            below, above = np.append(halves[0], halves)[which], np.append(halves, halves[-1])[which]
            column[:] = values[which] + (random.random(len(column)) * (below + above) - below)
    return points


def _usual(steps: Array, shares: Array) -> Array:
    """The median step. A bent scale spreads the commonest values furthest, so theirs are judged by their neighbours."""
    beside = np.pad(steps, 1, constant_values=np.inf)
    local = np.where(np.minimum(shares[:-1], shares[1:]) >= _COMMON, np.minimum(beside[:-2], beside[2:]), 0.0)
    return np.maximum(np.quantile(steps, 0.5, method="lower"), local)


def _regular(values: Array, counts: Array) -> Array:
    """Without rare values that stand between two neighbours on the grid, as 5.52 does among 5.5, 5.6 and 5.7."""
    common = np.flatnonzero(
        20 * counts >= np.minimum(np.maximum.accumulate(counts), np.maximum.accumulate(counts[::-1])[::-1])
    )
    steps, kept = np.pad(np.diff(values[common]), 1), np.ones(len(values), np.bool_)
    for i in np.flatnonzero((np.diff(common) > 1) & (steps[1:-1] < 1.8 * np.maximum(steps[:-2], steps[2:]))):
        kept[common[i] + 1 : common[i + 1]] = False
    return values[kept]


def is_grid(values: Array) -> bool:
    """Few values, or steps that are each like the last; not so where rows of any values are merely repeated."""
    steps = np.diff(np.unique(values[~np.isnan(values)]))
    return len(steps) < _FEW_VALUES or bool(np.median(np.abs(np.diff(np.log(steps)))) < 0.6)
