"""The one rule by which a distance or a score is too large to be usual."""

import numpy as np

from julei.engine.arrays import Array


def fence(scores: Array) -> float:
    """Beyond the 90th percentile by twice its lead over the median: 3.6 deviations for one normal column.

    Up to a tenth of the scores can be wild without moving it. Where they tie up to there, it is the largest.
    """
    middle, high = np.quantile(scores, [0.5, 0.9])
    return float(high + 2 * (high - middle) if high > middle * (1 + 1e-9) else scores.max())
