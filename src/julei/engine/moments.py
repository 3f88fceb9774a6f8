"""Means and scatter that can be worked out part by part."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from julei.engine.arrays import Array


class Moments(NamedTuple):
    """Of one column, or with a vector and a matrix, of several."""

    weight: float
    mean: Any
    variance: Any  # over the weight, not the weight less 1

    @classmethod
    def of(cls, values: Array, weights: Array | None = None) -> "Moments":
        if not (weight := float(len(values) if weights is None else weights.sum())):
            return cls(0.0, 0.0, 0.0)
        offsets = values - values[0]
        offsets -= (mean := np.average(offsets, axis=0, weights=weights))
        if values.ndim == 1:
            return cls(weight, values[0] + mean, np.average(np.square(offsets, out=offsets), weights=weights))
        return cls(weight, values[0] + mean, (offsets.T if weights is None else offsets.T * weights) @ offsets / weight)


def pooled(parts: Iterable[Moments]) -> Moments:
    """By the update of Chan, Golub and LeVeque (1979)."""
    weight, mean, variance = 0.0, 0.0, 0.0
    for part in parts:
        if part.weight:
            weight += part.weight
            share, gap = part.weight / weight, part.mean - mean
            between = np.multiply.outer(gap * share, gap * (1 - share))
            mean, variance = mean + gap * share, (1 - share) * variance + share * part.variance + between
    return Moments(weight, mean, variance)
