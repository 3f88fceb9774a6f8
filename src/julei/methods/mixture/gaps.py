"""Missing numbers inside the model: a component's guess at them, given the rest of the row (Dempster et al., 1977)."""

import math

import numpy as np

from julei.engine.arrays import Array
from julei.engine.jit import part

_HALF_LOG_TAU = math.log(2 * math.pi) / 2


def new_gaps(d: int) -> tuple[Array, Array]:
    return np.empty(d, np.int64), np.empty((d + 1, d))


@part(inline=False)
def complete(centred: Array, precision: Array, work: tuple[Array, Array], share: float, seconds: Array) -> float:
    """Put the conditional means in place of NaN, and add `share` times their covariance to `seconds`.

    Returns what turns the log density of the completed row into that of the cells that it had.
    """
    (holes, inverse), count = work, 0
    for j in range(len(centred)):
        if np.isnan(centred[j]):
            holes[count], centred[j], count = j, 0.0, count + 1
    for a in range(count):
        for b in range(count):
            inverse[a, b] = precision[holes[a], holes[b]]
    gain = count * _HALF_LOG_TAU - _invert(inverse, count) / 2
    pulls = inverse[-1]
    for a in range(count):
        pull = 0.0
        for j in range(len(centred)):
            pull += precision[holes[a], j] * centred[j]
        pulls[a] = pull
    for a in range(count):
        for b in range(count):
            centred[holes[a]] -= inverse[a, b] * pulls[b]
            if share and (a == b or len(seconds) > 1):
                seconds[min(holes[a], len(seconds) - 1), holes[b]] += share * inverse[a, b]
    return gain


@part()
def _invert(matrix: Array, size: int) -> float:
    """In place, by Gauss and Jordan, for a positive definite one. Returns the log of its determinant."""
    log = 0.0
    for p in range(size):
        pivot, matrix[p, p] = matrix[p, p], 1.0
        log += np.log(pivot)
        for b in range(size):
            matrix[p, b] /= pivot
        for a in range(size):
            if a != p:
                factor, matrix[a, p] = matrix[a, p], 0.0
                for b in range(size):
                    matrix[a, b] -= factor * matrix[p, b]
    return log
