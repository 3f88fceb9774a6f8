"""Labelling prepared rows by a model, with the safeguards for rows that lie beyond the fitted ones.

A family's own rule can mislead out there. A mixture's widest component wins wherever all are unlikely. Gower's
formula finds a far cell equally unlike every cluster. Ranks make it look like the last fitted value.
"""

from typing import TYPE_CHECKING

import numpy as np

from julei.analysis.beyond import far_cells, far_rows
from julei.analysis.margins import against_marks, has_strayed, margin
from julei.engine.arrays import Array
from julei.tables.features import measured, unmeasured
from julei.tables.inputs import BY_CELL
from julei.tables.numbers import extremes
from julei.tables.preparation import Preparation, Prepared

if TYPE_CHECKING:
    from julei.analysis.model import FittedModel


def assign_rows(model: "FittedModel", prepared: Prepared) -> tuple[Array, dict[str, Array]]:
    """Return the labels of the kept rows, as users see them, and the family's facts about each."""
    if not len(prepared.kept):
        return np.empty(0, np.int32), {}
    judged = _as_judged(model, prepared)
    family_labels, facts = model.family.assign(model.rule, model.preparation, judged)
    labels = model.numbered(family_labels, judged)
    if "radii" in model.guide:
        _move_strays(model, judged, labels, facts["probability"])
    if model.method.has_noise and "limits" in model.guide:
        labels[np.isin(prepared.kept, _hidden_far_rows(model, prepared))] = -1
    return labels, facts


def with_wild_cells_clipped(preparation: Preparation, prepared: Prepared) -> Prepared:
    """Move each wild cell to the nearer end of its column's other values, so that the row's other cells count."""
    changed = {}
    for index, (coding, values) in enumerate(zip(preparation.codings, prepared.values, strict=True)):
        if coding.wild and (is_wild := coding.is_wild(values)).any():
            clipped = unmeasured(coding.column, coding.wild.clip(measured(coding.column, values)))
            changed[index] = np.where(is_wild, clipped, values)
    return _with_values(preparation, prepared, changed)


def _as_judged(model: "FittedModel", prepared: Prepared) -> Prepared:
    """Return the rows as the family's rule is to see them. A method with noise sees how far out they are."""
    preparation = model.preparation
    if model.method.has_noise:
        return prepared
    prepared = with_wild_cells_clipped(preparation, prepared)
    if "limits" not in model.guide or not ("radii" in model.guide or preparation.metric == "gower"):
        return prepared
    changed = {}
    for index, (coding, (low, high)) in enumerate(zip(preparation.codings, model.guide["ranges"], strict=True)):
        values = prepared.values[index]
        line = coding.unwrap(values)
        least, greatest = extremes(line)
        if coding.is_number and (least < low or greatest > high):
            changed[index] = np.where((line < low) | (line > high), np.clip(line, low, high), values)
    return _with_values(preparation, prepared, changed)


def _with_values(preparation: Preparation, prepared: Prepared, changed: dict[int, Array]) -> Prepared:
    """Replace some inputs' values, and prepare again the rows that differ."""
    differs = [np.abs(values - prepared.values[index])[prepared.kept] > 0 for index, values in changed.items()]
    if not np.any(differs):
        return prepared
    row_indices = np.flatnonzero(np.any(differs, axis=0))
    values = [changed.get(index, line) for index, line in enumerate(prepared.values)]
    rows = prepared.rows.copy(order="K")
    rows[row_indices] = preparation.rows_of([line[prepared.kept[row_indices]] for line in values])
    return prepared._replace(rows=rows, values=values)


def _move_strays(model: "FittedModel", prepared: Prepared, labels: Array, probabilities: Array) -> None:
    """Give a mixture's row to the nearest cluster, if it lies further from its likeliest than any fitted row did."""
    found = against_marks(model, prepared, labels)
    assert found is not None
    moved = has_strayed(model, found, labels) & (found.other < found.own)
    labels[moved] = found.seconds[moved]
    probabilities[moved] = margin(found.other[moved], found.own[moved])


def _hidden_far_rows(model: "FittedModel", prepared: Prepared) -> Array:
    """Return the rows with a far cell whose distance ranks, or Gower's cap, would hide."""
    preparation = model.preparation
    far = far_cells(preparation, model.guide, prepared.values)
    is_capped = preparation.metric in BY_CELL
    return far_rows({j: cells for j, cells in far.items() if is_capped or preparation.codings[j].scaling.knots})
