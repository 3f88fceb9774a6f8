"""Mixtures on columns that wrap round.

A component on a circle is a wrapped normal, whose density at an angle is taken as the greater of those at the
angle's two nearest images on the line. So the seam, at which the circle is cut open, parts no component.
"""

from typing import NamedTuple

import numpy as np

from julei.engine.arrays import Array
from julei.methods.mixture.em import evaluate
from julei.methods.mixture.fit import source_of
from julei.methods.mixture.model import Form, Mixture
from julei.tables.prepare import Preparation

_REACH = 8.0  # deviations from its mean, beyond which a component takes no row across the seam


class Turn(NamedTuple):
    """One full turn of a circle, in the mixture's units."""

    column: int  # among the mixture's numbers
    start: float
    length: float


def crossed_turns(preparation: Preparation, mixture: Mixture) -> list[Turn]:
    """Return the circles whose seam some component reaches."""
    numbers = [coding for coding in preparation.codings if preparation.direct and not coding.levels]
    covariances = mixture.covariances
    reaches = _REACH * np.sqrt(covariances.diagonal(axis1=1, axis2=2) if covariances.ndim == 3 else covariances)
    turns = []
    for column, coding in enumerate(numbers):
        if (circle := coding.circle) and circle.axis != "latitude":
            unit = circle.unit * coding.factor
            turn = Turn(column, (circle.seam - circle.mean) * unit, circle.period * unit)
            offsets = np.abs(mixture.means[:, column] - turn.start - turn.length / 2)
            turns += [turn] * bool(turn.length and (offsets + reaches[:, column] > turn.length / 2).any())
    return turns


def likeliest_images(preparation: Preparation, rows: Array, mixture: Mixture, form: Form) -> Array:
    """Move each row a turn across the seam, wherever the mixture finds it likelier there."""

    def likelihoods(images: Array) -> Array:
        source = source_of(images, None, len(mixture.weights))
        return evaluate(source, mixture, form.levels, form.has_gaps).likelihoods

    for column, start, length in crossed_turns(preparation, mixture):
        moved = rows.copy()
        moved[:, column] += np.where(rows[:, column] < start + length / 2, length, -length)
        rows = np.where((likelihoods(moved) > likelihoods(rows))[:, None], moved, rows)
    return rows
