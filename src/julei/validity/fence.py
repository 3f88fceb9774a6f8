"""The one rule by which a distance or a score is too large to be usual."""

import numpy as np

from julei.engine.arrays import Array


def fence(scores: Array) -> float:
    """Beyond the 90th percentile by twice its lead over the median: 3.6 deviations for one normal column.

    Up to a tenth of the scores can be wild without moving it. Where they tie up to there, it is that of the
    larger ones, unless those are too few to be usual.
    """
    middle, high = np.quantile(scores, [0.5, 0.9])
    larger = scores[scores > middle + 1e-9 * abs(middle)]
    if high > middle + 1e-9 * abs(middle) or 100 * len(larger) <= len(scores):
        return float(high + 2 * (high - middle))
    return fence(larger)
