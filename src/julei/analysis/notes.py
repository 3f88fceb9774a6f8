"""Saying what preparation did to rows and columns."""

import numpy as np

from julei.analysis.problem import Problem
from julei.engine.arrays import Array
from julei.tables.features import MOST_LEVELS, Coding, takes_log
from julei.tables.inputs import BY_CELL
from julei.tables.prepare import Preparation, Prepared
from julei.tables.wording import count, quote, some
from julei.validity.meaning import restated

_DOMINANT = 0.9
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
        return "by rank" if kind == "ordinal" else "compared directly" if preparation.by_cell else "indicators"
    curve = (
        "log"
        if takes_log(coding.column)
        else "ranks"
        if coding.scaling.knots
        else "skew tamed" * bool(coding.scaling.bend)
    )
    scaled = "over its range" if by_cell else _SCALED[preparation.scale]
    return ", then ".join(dict.fromkeys(filter(None, [curve, scaled])))


def count_gaps(prepared: Prepared) -> Array:
    """The rows with no input, the missing cells of others, those rows, and rows with an unseen category."""
    blank = len(prepared.missing) - len(prepared.kept)
    cells, rows = prepared.missing.sum() - blank * len(prepared.values), np.count_nonzero(prepared.missing) - blank
    return np.array([blank, cells, rows, np.count_nonzero(prepared.unseen)], np.int64)


def row_notes(preparation: Preparation, gaps: Array) -> list[str]:
    notes, (blank, cells, rows, unseen) = [], gaps.tolist()
    if blank:
        notes.append(f"Set aside {count(blank, 'row')} with no value in any input (cluster -1).")
    if cells:
        what = f"{count(cells, 'missing cell')} in {count(rows, 'row')}"
        if preparation.by_cell:
            notes.append(f"Left {what} out of the distances.")
        else:
            fills = {"mix of categories" if coding.indicated else "median" for coding in preparation.codings}
            notes.append(f"Filled {what} with the column's {' or '.join(sorted(fills))}.")
    if unseen:
        notes.append(f"Flagged {count(unseen, 'row')} with a category that the model has not seen.")
    return notes


def column_notes(preparation: Preparation) -> list[str]:
    notes = []
    if tamed := [coding.column.name for coding in preparation.codings if coding.scaling.bend]:
        notes.append(f"Tamed the heavy skew of {some(tamed, 3)} (--scale zscore leaves it).")
    if many := [
        c.column.name
        for c in preparation.codings
        if c.column.kind == "nominal" and c.indicated and len(c.column.levels) > MOST_LEVELS and not preparation.direct
    ]:
        notes.append(f"In {some(many)}, categories beyond the {MOST_LEVELS} commonest count as one.")
    if components := preparation.components:
        kept = count(len(components.variances), "principal component")
        notes.append(f"Reduced the inputs to {kept}, with {components.variances.sum():.0%} of the variance.")
    return notes


def meaning_notes(problem: Problem, labels: Array) -> list[str]:
    """Warnings of clusters that say nothing new."""
    preparation, notes = problem.preparation, []
    if not problem.prepared or len(preparation.codings) < 2:
        return []
    names, shares = [coding.column.name for coding in preparation.codings], preparation.shares()
    if max(shares) >= _DOMINANT and preparation.measure.metric.rows == "as-is" and not preparation.direct:
        cure = "--scale auto evens the columns" if preparation.scale in ("none", "center") else "see --column-weights"
        notes.append(
            f"{quote(names[int(np.argmax(shares))])} supplies {max(shares):.0%} of the distance, so the clusters say "
            f"little of the other columns; {cure}."
        )
    rows, levels = np.flatnonzero(problem.draws * len(labels) < 5000), np.array([c.levels for c in preparation.codings])
    if levels.any() and (columns := restated(problem.cells_of(rows), levels, labels[rows])):
        notes.append(
            f"The clusters only restate {some([names[j] for j in columns])}; to look past that, move it to --describe."
        )
    return notes
