"""Choosing DBSCAN's eps: at the bend of the k-distance curve, or past it where the clusters hold steady."""

from collections.abc import Callable

import numpy as np

from julei.engine.arrays import Array
from julei.methods.density.dbscan import Dense

_STEP, _STEPS = 1.18, 7
_STEADY, _ONE_CLUSTER = 1.01, 0.9  # of the chance that two cores are together: its growth over two steps, and its size


def knee(distances: Array) -> float:
    """Where rising k-distances bend upwards: furthest below the line between the curve's ends, the last 1% aside."""
    curve = distances[: max(2, int(0.99 * np.count_nonzero(np.isfinite(distances))))]
    bend = curve[np.argmax(np.linspace(curve[0], curve[-1], len(curve)) - curve)] if curve[-1] > curve[0] else curve[0]
    return float(bend or distances[np.argmax(distances > 0)] / 2 or 1.0)


def steady(bend: float, cluster: Callable[[float], Dense], masses: Array) -> tuple[float, Dense]:
    """An eps of three digits, and its clusters.

    The bend leaves some rows as noise even where there is none, and so breaks clean groups at their thin
    places. If a wider eps mends those and then changes nothing for a while, it is taken instead.
    """
    tried: list[tuple[float, Dense]] = []
    together: list[float] = []
    for step in range(_STEPS):
        eps = float(f"{bend * 1.005 * _STEP**step:.3g}")
        tried.append((eps, cluster(eps)))
        cores = tried[0][1].is_core
        sizes = np.bincount(tried[-1][1].labels[cores], masses[cores])
        together.append(float(np.square(sizes / sizes.sum()).sum()) if sizes.any() else 1.0)
        if together[-1] >= _ONE_CLUSTER:
            break
        if step >= 2 and together[-1] <= _STEADY * together[-3]:
            return tried[-2]
    return tried[0]
