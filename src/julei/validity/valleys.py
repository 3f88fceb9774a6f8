"""Evidence that two groups of points are two, and not parts of one cloud. Each measure is 1 at its bar."""

import functools
import math

import numpy as np

from julei.engine.arrays import Array
from julei.engine.jit import kernel
from julei.search.forest import find

_FINEST, _COARSEST, _STEP = 1.0, 12, 1.6  # widths of the smoothing: in cells, and as a part of the grid
_GRID = 0.4  # eighths of the grid's side for each root of the points' number
_DIP, _SURE = 0.7, 2.1  # a valley is under this share of the peak, by this many standard errors
FEWEST = 8  # points in a group whose density is counted
_MET = 1.7  # at a clean border each group has half the density, and smoothing adds a little
_CHANCE, _ROOM = 1e-3, 1.5


def valley(points: Array, first: Array, second: Array, dip: float = _DIP, given: bool = False) -> tuple[float, float]:
    """How surely the density dips on every way between the groups' peaks, and the dip over the lower peak.

    The points near the two groups are counted on the plane that best parts them, at several scales.
    Groups that are `given` may pass over a dip in the points, so where they meet counts as a way too.
    """
    if min(len(first), len(second)) < FEWEST:
        return 0.0, 1.0
    plane, owners = _plane(points, first, second)
    side, best = 8 * int(np.clip(round(_GRID * math.sqrt(len(first) + len(second))), 3, 12)), (0.0, 1.0)
    places = np.floor(plane * side).astype(np.intp)
    inside = ((places >= 0) & (places < side)).all(axis=1)
    cells = (owners[inside] * side + places[inside, 0]) * side + places[inside, 1]
    counts, smoothers = np.bincount(cells, minlength=3 * side**2).reshape(3, 1, side, side), _smoothers(side)
    smooth = (smoothers @ counts.astype(np.float32) @ smoothers).reshape(3, len(smoothers), -1)
    for density, own, other in zip(smooth.sum(axis=0), smooth[0], smooth[1], strict=True):
        peaks = int(own.argmax()), int(other.argmax())
        peak = float(min(density[peaks[0]], density[peaks[1]]))
        floor = _saddle(density, np.argsort(-density), side, *peaks, np.full(side**2, -1))
        if given and own.any() and other.any():
            floor = max(floor, _MET * peak * float(np.minimum(own / own.max(), other / other.max()).max()))
        best = max(best, (2 * (math.sqrt(peak * dip) - math.sqrt(floor)) / _SURE, floor / (peak + 1e-300)))
    return best


@functools.cache
def _smoothers(side: int) -> Array:
    widths = side / _COARSEST / _STEP ** np.arange(1 + int(math.log(side / _COARSEST / _FINEST, _STEP) + 0.3))
    gaps = np.subtract.outer(np.arange(side), np.arange(side)) / widths[:, None, None]
    return np.where(np.abs(gaps) < 5, np.exp(-0.5 * gaps**2), 0.0).astype(np.float32)


def _plane(points: Array, first: Array, second: Array) -> tuple[Array, Array]:
    """Grid coordinates for the groups' points and others as near to the plane, and 0, 1 or 2 for whose each is."""
    both, d, sides = np.append(first, second), points.shape[1], (len(first), len(second))
    means = np.array([points[first].mean(axis=0), points[second].mean(axis=0)])
    inner = points[both] - means.repeat(sides, axis=0)
    scatter = inner.T @ inner / len(both)
    steadied = scatter + np.eye(d) * (np.trace(scatter) / d * (0.01 + 4 * d / len(both)) + 1e-300)
    inverse, centred = np.linalg.inv(steadied), points - means.mean(axis=0)
    direction = inverse @ (means[1] - means[0])
    length = np.linalg.norm(direction) + 1e-300
    axis = direction / length
    along = centred @ axis
    if d > 2:  # leave each point out of its own mean: in many columns, even noise is nearer to a mean that it made
        pulls = np.einsum("ij,ij->i", inner @ inverse, inner) * (1 - 2 / d)
        along[both] += pulls / length * np.repeat([1 / sides[0], -1 / sides[1]], sides)
    rest = centred - np.outer(centred @ axis, axis)
    side = np.linalg.eigh(rest[both].T @ rest[both])[1][:, -1]
    across = rest @ side
    owners = np.full(len(points), 2)
    owners[first], owners[second] = 0, 1
    off = np.einsum("ij,ij->i", rest, rest) - across**2
    near = (owners < 2) | (off <= np.median(off[both])) if d > 2 else slice(None)
    plane = np.column_stack([along, across])
    ends = np.array([np.sort(plane[own], axis=0)[[len(own) // 40, -1 - len(own) // 40]] for own in (first, second)])
    low, high = ends[:, 0].min(axis=0), ends[:, 1].max(axis=0)
    return (plane[near] - (low + high) / 2) / (1.25 * (high - low).max() + 1e-300) + 0.5, owners[near]


@kernel
def _saddle(density: Array, falling: Array, side: int, start: int, end: int, parents: Array) -> float:
    """The highest level at which two cells are joined."""
    for cell in falling:
        parents[cell], (row, column) = cell, divmod(cell, side)
        for other_row in range(max(row - 1, 0), min(row + 2, side)):
            for other in range(other_row * side + max(column - 1, 0), other_row * side + min(column + 2, side)):
                if parents[other] >= 0:
                    parents[find(parents, other)] = find(parents, cell)
        if parents[start] >= 0 and parents[end] >= 0 and find(parents, start) == find(parents, end):
            return float(density[cell])
    return 0.0


def chasm(points: Array, first: Array, second: Array) -> float:
    """For groups too small to count on: how unlikely it is that a cloud leaves them so tight and so far apart."""
    if min(len(first), len(second)) < 2:
        return 0.0
    small, large = (points[own] for own in sorted([first, second], key=len))
    odds = _tightness(small, large)
    # A few stray rows far from a tight group are no pair of groups.
    odds += min(_tightness(large, small), odds * max(1, len(small) - 2))
    return odds / math.log(len(points) / min(len(first), len(second)) / _CHANCE)


def _tightness(own: Array, other: Array) -> float:
    centre = own.mean(axis=0)
    radius, gap = (
        math.sqrt(pick(np.square(rows - centre).sum(axis=1))) for pick, rows in ((np.max, own), (np.min, other))
    )
    return (len(own) - 1) * math.log(max(gap / (_ROOM * radius + 1e-12 * gap + 1e-300), 1.0))
