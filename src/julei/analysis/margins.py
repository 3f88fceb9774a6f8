"""Each row's confidence, second choice and outlier flag, worked out alike for fitted rows and new ones.

A model's `guide` holds what that takes beyond its rule: `landmarks` and their `owners`, where the rule has no
centres to serve; `fences`, for each cluster (NaN for a crumb) and last for all else; and the `ranges` of the inputs.
"""

from typing import TYPE_CHECKING

import numpy as np

from julei.analysis.labelled import renumbered, scattered
from julei.engine.arrays import Array
from julei.search.rivals import Rivals, rivals, rivals_nearby
from julei.tables.prepare import Preparation, Prepared

if TYPE_CHECKING:
    from julei.analysis.model import FittedModel

ROUNDED_ONE = 1 + 1e-9  # the remoteness above which a row is an outlier
_MANY_MARKS, _DIGITS = 1000, 3


def margins(model: "FittedModel", prepared: Prepared, labels: Array) -> dict[str, Array]:
    """`labels` and the facts are for all rows of the table. A model from before guides gives what it can."""
    if not len(prepared.kept):
        blank = {"confidence": np.nan, "second_choice": np.int32(-1), "outlier": False}
        return {name: np.full(len(labels), value) for name, value in blank.items() if model.guide}
    kept = prepared.kept if len(prepared.kept) < len(labels) else slice(None)
    if (found := against_marks(model, prepared, labels[kept])) is None:
        return {}
    if hasattr(model.family, "choices") and model.is_as_fitted:
        confidence, seconds = model.family.choices(model.rule, model.preparation, prepared)
        seconds = renumbered(seconds, model.numbers)
    else:
        with np.errstate(invalid="ignore", divide="ignore"):
            confidence, seconds = np.fmax(1 - found.own / found.other, 0.0), found.seconds
    facts = {
        "confidence": (np.where(labels[kept] < 0, np.nan, confidence.round(_DIGITS)), np.nan),
        "second_choice": (seconds, -1),
    }
    if model.guide:
        is_far = remoteness(found, labels[kept], model.guide["fences"]) > ROUNDED_ONE
        if prepared.missing.any():  # what was filled in says nothing of the row
            is_far &= 3 * prepared.missing[kept] <= len(prepared.values)
        facts["outlier"] = is_far | _is_unheard_of(model, prepared)[kept], False
    return {
        name: fact if len(fact) == len(labels) else scattered(fact, prepared.kept, len(labels), elsewhere)
        for name, (fact, elsewhere) in facts.items()
    }


def remoteness(found: Rivals, labels: Array, fences: Array) -> Array:
    """The distance from the row's cluster, or for noise and crumbs from the nearest other, over its fence."""
    limits = fences[np.minimum(labels, len(fences) - 1)]
    homeless = np.flatnonzero((labels < 0) | np.isnan(limits))
    with np.errstate(invalid="ignore", divide="ignore"):
        ratios = found.own / limits
        ratios[homeless] = np.nan_to_num(found.other[homeless], posinf=0.0) / fences[-1]
    return np.nan_to_num(ratios, copy=False)


def against_marks(model: "FittedModel", prepared: Prepared, labels: Array) -> Rivals | None:
    """For the kept rows. None if the model has neither centres nor landmarks."""
    if "landmarks" in model.guide:
        return against(prepared.rows, model.guide["landmarks"], model.guide["owners"], labels, model.preparation)
    if not model.has_centres:
        return None
    centres, owners = model.rule["centres"][model.numbers >= 0], model.numbers[model.numbers >= 0]
    if hasattr(model.family, "spaces") and len(owners):
        space, marks = model.family.spaces(model.rule, model.preparation, prepared, centres)
        return rivals(space, marks, owners, labels)
    return against(prepared.rows, centres, owners, labels, model.preparation)


def against(rows: Array, marks: Array, owners: Array, labels: Array, preparation: Preparation) -> Rivals:
    """Marks are prepared rows or, for a given matrix, the numbers of its columns."""
    if not len(owners):
        return Rivals.none(len(rows))
    if preparation.is_given:
        return Rivals.of(rows[:, marks.astype(np.intp)], owners, labels)
    space, mark_space = preparation.measure.spaces(rows, marks)
    if len(marks) > _MANY_MARKS and preparation.measure.metric.triangle:
        from julei.search.kdtree import spatial_order

        return rivals_nearby(space, mark_space, owners, labels, spatial_order(np.nan_to_num(rows)))
    return rivals(space, mark_space, owners, labels)


def _is_unheard_of(model: "FittedModel", prepared: Prepared) -> Array:
    """A new category, or a number further outside the fitted range than that is wide, which ranks would hide."""
    result = prepared.unseen > 0
    for coding, values, (low, high) in zip(
        model.preparation.codings, prepared.values, model.guide["ranges"], strict=False
    ):
        if coding.is_number and (np.fmin.reduce(values) < 2 * low - high or np.fmax.reduce(values) > 2 * high - low):
            result |= (values < 2 * low - high) | (values > 2 * high - low)
    return result
