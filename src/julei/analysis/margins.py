"""Each row's confidence, second choice and outlier flag, worked out alike for fitted rows and new ones.

A model's `guide` holds what that takes beyond its rule:

- `landmarks` and their `owners`, where the rule has no centres to serve;
- `fences`, for each cluster (NaN for a crumb) and last for all else;
- the inputs' `ranges` and `limits`, which `beyond` explains;
- for a mixture, `radii`: how far from each cluster's landmarks its probabilities are still trusted.
"""

from typing import TYPE_CHECKING

import numpy as np

from julei.analysis.beyond import FarCells, confidence_ceilings, far_rows
from julei.analysis.labelled import Labelled, renumbered, scattered
from julei.engine.arrays import Array
from julei.search.rivals import Rivals, rivals, rivals_nearby
from julei.tables.prepare import Preparation, Prepared

if TYPE_CHECKING:
    from julei.analysis.model import FittedModel

ROUNDED_ONE = 1 + 1e-9  # the remoteness above which a row is an outlier
_MANY_MARKS = 1000  # from which it pays to compare each row with the nearby ones alone
_DIGITS = 3  # of a confidence


def margins(model: "FittedModel", prepared: Prepared, labelled: Labelled, far: dict[int, FarCells]) -> dict[str, Array]:
    """Return the table's facts with the margins before them. A model from before guides gives what it can."""
    n_rows = labelled.n_rows
    if not len(prepared.kept):
        blank = {"confidence": np.nan, "second_choice": np.int32(-1), "outlier": False}
        return {name: np.full(n_rows, value) for name, value in blank.items() if model.guide} | labelled.facts
    kept = prepared.kept if len(prepared.kept) < n_rows else slice(None)
    labels = labelled.labels[kept]
    if (found := against_marks(model, prepared, labels)) is None:
        return labelled.facts

    def laid_out(fact: Array, elsewhere: float) -> Array:
        return fact if len(fact) == n_rows else scattered(fact, prepared.kept, n_rows, elsewhere)

    confidence, seconds, is_extrapolated = _choices(model, prepared, labels, found)
    if far and "limits" in model.guide:
        confidence = np.minimum(confidence, confidence_ceilings(far, n_rows)[kept])
    if prepared.missing.any():
        share_observed = 1 - prepared.missing[kept] / len(prepared.values)
        confidence = np.where(prepared.is_mostly_blank()[kept], np.minimum(confidence, share_observed), confidence)
    facts = {
        "confidence": laid_out(np.where(labels < 0, np.nan, confidence.round(_DIGITS)), np.nan),
        "second_choice": laid_out(seconds, -1),
    }
    is_far = np.zeros(n_rows, np.bool_)
    is_far[far_rows(far)] = True
    if model.guide:
        is_remote = remoteness(found, labels, model.guide["fences"]) > ROUNDED_ONE
        if prepared.missing.any():  # what was filled in says nothing of the row
            is_remote &= 3 * prepared.missing[kept] <= len(prepared.values)
        facts["outlier"] = laid_out(is_remote | (is_far | (prepared.unseen > 0))[kept], False)
    facts |= labelled.facts
    if "radii" in model.guide and "probability" in facts:
        is_replaced = is_extrapolated | is_far[kept]
        facts["probability"] = laid_out(np.where(is_replaced, confidence, facts["probability"][kept]), np.nan)
    return facts


def _choices(model: "FittedModel", prepared: Prepared, labels: Array, found: Rivals) -> tuple[Array, Array, Array]:
    """Return each row's confidence, its second choice, and whether a mixture's probability fails there."""
    confidence = margin(found.own, found.other)
    is_extrapolated = has_strayed(model, found, labels) if "radii" in model.guide else np.zeros(len(labels), np.bool_)
    if not (hasattr(model.family, "choices") and model.is_as_fitted):
        return confidence, found.seconds, is_extrapolated
    likeliest, probabilities, seconds = model.family.choices(model.rule, model.preparation, prepared)
    is_extrapolated |= (labels >= 0) & (renumbered(likeliest, model.numbers) != labels)
    return (
        np.where(is_extrapolated, np.minimum(confidence, probabilities), probabilities),
        np.where(is_extrapolated, found.seconds, renumbered(seconds, model.numbers)),
        is_extrapolated,
    )


def margin(own_distances: Array, other_distances: Array) -> Array:
    """Return 1 − a / b, which is 0 on a border and 1 at a mark."""
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.fmax(1 - own_distances / other_distances, 0.0)


def has_strayed(model: "FittedModel", found: Rivals, labels: Array) -> Array:
    """Say which of a mixture's rows lie outside their cluster's radius."""
    return found.own > np.append(model.guide["radii"], np.inf)[labels]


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
