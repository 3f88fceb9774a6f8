"""Drawing rows by weight and cost."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from julei.engine.arrays import Array
from julei.engine.blocks import Block, Source, all_weights, dense, summed, uniforms
from julei.engine.jit import part

Rough: TypeAlias = Callable[[Block], tuple[Array, Array]]


class Sample(NamedTuple):
    rows: Any
    weights: Array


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
    chances = _chances(labels, costs, weights, _totals(labels, costs, weights, 0), size)
    picked = np.flatnonzero(random.random(len(weights)) < chances)
    return picked, weights[picked] / np.minimum(chances[picked], 1.0)


def _totals(labels: Array, costs: Array, weights: Array, k: int) -> Array:
    """Each centre's weight, and last the cost of all rows."""
    return np.append(np.bincount(labels, weights, k), np.einsum("i,i", costs, weights))


def _chances(labels: Array, costs: Array, weights: Array, totals: Array, size: int) -> Array:
    masses = totals[:-1]
    chances = costs * (0.3 * size / (totals[-1] or 1.0))
    chances += (0.1 * size / len(masses) / np.maximum(masses, 1e-200) + 0.6 * size / masses.sum())[labels]
    chances *= weights
    return chances


def coreset_over(source: Source, rough: Rough | None, k: int, size: int, random: np.random.Generator) -> Sample:
    """`coreset` for a dense source that is not resident, from a step that gives a block's labels and costs
    under k rough centres. With no step, rows are drawn by weight alone."""
    totals, seed = summed(source, _block_totals, rough, k), int(random.integers(2**63))
    size = size if rough else int(size / 0.7)
    return Sample(*map(np.concatenate, zip(*source.map(_block_coreset, rough, totals, size, seed), strict=True)))


def _roughly(block: Block, rough: Rough | None) -> tuple[Array, Array]:
    return rough(block) if rough else (np.zeros(len(block.weights), np.int32), np.zeros(len(block.weights)))


def _block_totals(block: Block, rough: Rough | None, k: int) -> Array:
    return _totals(*_roughly(block, rough), block.weights, k)


def _block_coreset(block: Block, rough: Rough | None, totals: Array, size: int, seed: int) -> Sample:
    chances = _chances(*_roughly(block, rough), block.weights, totals, size)
    picked = np.flatnonzero(uniforms(seed, block.start, len(chances)) < chances)
    return Sample(dense(block)[picked], block.weights[picked] / np.minimum(chances[picked], 1.0))


def whole_of(source: Source) -> Sample:
    """Every row, of a source that has few."""
    return Sample(source.take(slice(None)), all_weights(source))


@part()
def draw(cumulative: Array, uniform: float) -> int:
    """An index, with chances in proportion to the steps of a running sum."""
    target = uniform * cumulative[-1]
    low, high = 0, len(cumulative) - 1
    while low < high:
        middle = (low + high) // 2
        low, high = (low, middle) if cumulative[middle] > target else (middle + 1, high)
    return low
