"""Where usual scores end. Each rule is the one fence, set on a scale that suits the score."""

import numpy as np

from julei.engine.arrays import Array
from julei.methods.outliers import Neighbourhoods
from julei.spaces.pairwise import condensed
from julei.validity.fence import fence
from julei.validity.samples import repeated

_FENCED_ROWS, _PAIRED_ROWS = 200_000, 300
_WILD = 5


def distance_fence(around: Neighbourhoods) -> float:
    """For distances to the k-th neighbour. No allowance for skew reaches past nine in ten pairs of usual rows."""
    if around.weights.max() >= 0.99 * around.weights.sum():  # beside one pile, no step is a usual one
        return 0.0
    rows = _counted(around)
    cores = around.cores[rows]
    tame = _tamed(cores)
    some = np.random.default_rng(0).permutation(rows[cores <= np.quantile(tame, 0.9)])[:_PAIRED_ROWS]
    span = np.quantile(condensed(around.finder.objects.picked(some).space()), 0.9) if len(some) > 1 else 0.0
    return _skewed_fence(cores, around.dimension, max(float(span), fence(tame)))


def factor_fence(around: Neighbourhoods) -> float:
    return _skewed_fence(around.factors()[_counted(around)], around.dimension, np.inf)


def _counted(around: Neighbourhoods) -> Array:
    """A pile counts k times at most, so that one common row does not make all the others unusual."""
    return repeated(np.minimum(around.weights, around.k), _FENCED_ROWS)


def _skewed_fence(scores: Array, dimension: float, ceiling: float) -> float:
    """In few dimensions, even a normal sample's scores have a long tail.

    So the fence is set on their Box-Cox transform: logs at 2 dimensions, and ever nearer the scores themselves
    in more. Along one line even the logs have a long tail, so there it is a quarter further out. The rim of an
    evenly filled region is not unusual either, so where most scores tie, a multiple of them takes over.
    """
    median, power = float(np.median(scores)), max(1 - 2 / dimension, 1e-9)
    bent = np.expm1(power * np.log(_tamed(scores) / median)) / power
    lead = np.log1p(power * fence(bent)) / power if np.quantile(bent, 0.9) > 1e-9 else 0.0
    fenced = np.exp(min(lead * max(1, 1.5 - dimension / 4), np.log(ceiling / median), 700))
    return float(median * max(fenced, 1 + min(3 / dimension, 2)))


def _tamed(scores: Array) -> Array:
    """Among few scores, a wild one or two would move the fence.

    So up to a quarter of twenty count as a few medians at most, and of five to ten, the largest as the second.
    """
    if len(scores) <= 20 and np.mean(scores > (cap := _WILD * np.median(scores))) <= 0.25:
        scores = np.minimum(scores, cap)
    return np.minimum(scores, np.sort(scores)[-2]) if 4 < len(scores) <= 10 else scores
