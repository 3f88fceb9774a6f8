"""How far the fitted rows reach: the part of a model's guide that must be of all rows, not of a sample."""

import functools
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from julei.analysis.beyond import fit_limits, fit_ranges, spanning
from julei.analysis.margins import ROUNDED_ONE, against_marks
from julei.analysis.model import FittedModel
from julei.engine.arrays import Array
from julei.tables.preparation import Prepared

if TYPE_CHECKING:
    from julei.tables.parts import Parts
    from julei.tables.pieces import Part


class Extent(NamedTuple):
    ranges: Array  # of each input
    radii: Array  # for a mixture, each cluster's greatest distance from a row to its landmarks; otherwise zeros
    n_rows: float

    @classmethod
    def of(cls, model: FittedModel, prepared: Prepared, labels: Array, n_rows: float) -> "Extent":
        """Measure the kept rows. Only a mixture's `labels` are read."""
        radii = np.zeros(model.k + 1)  # the last is for noise
        if _has_radii(model) and len(labels):
            found = against_marks(model, prepared, labels)
            assert found is not None
            np.maximum.at(radii, labels, found.own)
        return cls(fit_ranges(model.preparation, prepared), radii[:-1], n_rows)

    def joined(self, other: "Extent") -> "Extent":
        radii = np.maximum(self.radii, other.radii)
        return Extent(spanning(self.ranges, other.ranges), radii, self.n_rows + other.n_rows)


def with_extent(model: FittedModel, extent: Extent) -> FittedModel:
    """Add the ranges, the limits and a mixture's radii to a guide that has its fences."""
    guide = model.guide | {
        "ranges": extent.ranges,
        "limits": fit_limits(model.preparation, extent.ranges, extent.n_rows),
    }
    if _has_radii(model):
        guide["radii"] = np.fmax(extent.radii, guide["fences"][:-1]) * ROUNDED_ONE
    return replace(model, guide=guide)


def extent_of_parts(model: FittedModel, parts: "Parts") -> Extent:
    return functools.reduce(Extent.joined, parts.typed.map(_of_part, model))


def _of_part(part: "Part", model: FittedModel) -> Extent:
    preparation = model.preparation
    prepared = preparation.without_wild_rows(preparation.apply(part.table))
    labels = np.empty(0, np.int32)
    if _has_radii(model) and len(prepared.kept):
        labels = model.numbered(model.family.assign(model.rule, preparation, prepared)[0], prepared)
    return Extent.of(model, prepared, labels, len(prepared.kept))


def _has_radii(model: FittedModel) -> bool:
    return model.method.family == "mixtures"
