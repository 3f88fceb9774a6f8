"""Saying what preparation did to rows and columns."""

import numpy as np

from julei.tables.features import MOST_LEVELS, Coding, takes_log
from julei.tables.inputs import BY_CELL
from julei.tables.prepare import Preparation, Prepared
from julei.tables.wording import count, some

_SCALED = {
    "auto": "z-score",
    "zscore": "z-score",
    "none": "unscaled",
    "center": "centred",
    "minmax": "min-max",
    "range": "centred, over its range",
    "robust": "median and quartiles",
    "rank": "ranks",
}


def treatment(coding: Coding, preparation: Preparation) -> str:
    """What one input went through, in a few words."""
    by_cell, kind = preparation.metric in BY_CELL, coding.column.kind
    if not coding.is_number:
        return "by rank" if kind == "ordinal" else "compared directly" if by_cell else "indicators"
    curve = (
        "log"
        if takes_log(coding.column)
        else "ranks"
        if coding.scaling.knots
        else "skew tamed" * bool(coding.scaling.bend)
    )
    scaled = "over its range" if by_cell else _SCALED[preparation.scale]
    return ", then ".join(dict.fromkeys(filter(None, [curve, scaled])))


def row_notes(preparation: Preparation, prepared: Prepared) -> list[str]:
    notes, inputs = [], len(preparation.codings)
    if blank := len(prepared.missing) - len(prepared.kept):
        notes.append(f"Set aside {count(blank, 'row')} with no value in any input (cluster -1).")
    if cells := int(prepared.missing.sum()) - blank * inputs:
        what = f"{count(cells, 'missing cell')} in {count(int(np.count_nonzero(prepared.missing)) - blank, 'row')}"
        if preparation.metric in BY_CELL:
            notes.append(f"Left {what} out of the distances.")
        else:
            fills = {"mix of categories" if coding.indicated else "median" for coding in preparation.codings}
            notes.append(f"Filled {what} with the column's {' or '.join(sorted(fills))}.")
    if unseen := int(np.count_nonzero(prepared.unseen)):
        notes.append(f"Flagged {count(unseen, 'row')} with a category that the model has not seen.")
    return notes


def column_notes(preparation: Preparation) -> list[str]:
    notes = []
    if tamed := [coding.column.name for coding in preparation.codings if coding.scaling.bend]:
        notes.append(f"Tamed the heavy skew of {some(tamed, 3)} (--scale zscore leaves it).")
    if many := [
        c.column.name
        for c in preparation.codings
        if c.column.kind == "nominal" and c.indicated and len(c.column.levels) > MOST_LEVELS
    ]:
        notes.append(f"In {some(many)}, categories beyond the {MOST_LEVELS} commonest count as one.")
    if components := preparation.components:
        kept = count(len(components.variances), "principal component")
        notes.append(f"Reduced the inputs to {kept}, with {components.variances.sum():.0%} of the variance.")
    return notes
