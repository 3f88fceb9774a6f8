"""Drawing rows by weight and cost."""

import numpy as np

from julei.engine.arrays import Array
from julei.engine.jit import part


def well_observed(observed: Array, weights: Array, k: int) -> Array:
    """Which rows may be centres, from how many cells each has: one with few is close to everything."""
    present = weights > 0
    enough = present & (2 * observed > np.median(observed)) if np.ptp(observed) else present
    return next(rows for rows in (enough, present, weights >= 0) if np.count_nonzero(rows) >= min(k, len(rows)))


def by_weight(weights: Array, count: int, random: np.random.Generator) -> Array:
    """`count` rows, with replacement."""
    running = weights.cumsum()
    return running[:-1].searchsorted(random.random(count) * running[-1], "right")


def without_repeats(weights: Array, count: int, random: np.random.Generator) -> Array:
    """`count` rows by weight, which repeat only if too few have any."""
    return random.choice(len(weights), count, bool(np.count_nonzero(weights) < count), weights / weights.sum())


def coreset(labels: Array, costs: Array, weights: Array, size: int, random: np.random.Generator) -> tuple[Array, Array]:
    """About `size` rows, and weights for them that keep sums unbiased.

    `labels` and `costs` come from a few rough centres. A row's chance rises with its cost and with how
    few rows share its centre, so that a small group far from the rest is kept (Bachem et al., "Practical
    coreset constructions for machine learning", arXiv:1703.06476).
    """
    masses = np.bincount(labels, weights)
    chances = costs * (0.3 * size / (np.einsum("i,i", costs, weights) or 1.0))
    chances += (0.1 * size / len(masses) / np.maximum(masses, 1e-200) + 0.6 * size / masses.sum())[labels]
    chances *= weights
    picked = np.flatnonzero(random.random(len(weights)) < chances)
    return picked, weights[picked] / np.minimum(chances[picked], 1.0)


@part()
def draw(cumulative: Array, uniform: float) -> int:
    """An index, with chances in proportion to the steps of a running sum."""
    target = uniform * cumulative[-1]
    low, high = 0, len(cumulative) - 1
    while low < high:
        middle = (low + high) // 2
        low, high = (low, middle) if cumulative[middle] > target else (middle + 1, high)
    return low
