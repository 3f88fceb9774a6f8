"""Saying what preparation did to rows and columns."""

import math
from typing import Any

import numpy as np

from julei.analysis.beyond import FarCounts
from julei.analysis.problem import Problem
from julei.engine.arrays import Array
from julei.tables.circle import wrapped
from julei.tables.features import MOST_LEVELS, Coding, takes_log
from julei.tables.inputs import BY_CELL
from julei.tables.prepare import Preparation, Prepared
from julei.tables.wording import count, joined, quote, say, some
from julei.validity.meaning import restated

_DOMINANT = 0.9
_MANY_FAR = 0.05  # the share of far rows from which a model no longer suits its input
_NAMED_COLUMNS = 4  # in one note
_SCALED = {
    "auto": say("z-score"),
    "zscore": say("z-score"),
    "none": say("unscaled"),
    "center": say("centred"),
    "minmax": say("min-max"),
    "range": say("centred, over its range"),
    "robust": say("median and quartiles"),
    "rank": say("ranks"),
}


def treatment(coding: Coding, preparation: Preparation) -> str:
    """What one input went through, in a few words."""
    by_cell, kind = preparation.metric in BY_CELL, coding.column.kind
    if not coding.is_number:
        unordered = say("compared directly") if preparation.by_cell else say("indicators")
        return say("by rank") if kind == "ordinal" else unordered
    if coding.circle and coding.is_place:
        return say("on the globe")
    if coding.circle:
        return say("on a circle of {:g}", coding.circle.period)
    bend = say("ranks") if coding.scaling.knots else say("skew tamed") if coding.scaling.bend else ""
    curve = say("log") if takes_log(coding.column) else bend
    scaled = say("over its range") if by_cell else _SCALED[preparation.scale]
    return joined(dict.fromkeys(filter(None, [curve, scaled])), ", then ")


def count_gaps(prepared: Prepared) -> Array:
    """The rows with no input, the missing cells of others, those rows, and rows with an unseen category."""
    blank = len(prepared.missing) - len(prepared.kept)
    cells, rows = prepared.missing.sum() - blank * len(prepared.values), np.count_nonzero(prepared.missing) - blank
    return np.array([blank, cells, rows, np.count_nonzero(prepared.unseen)], np.int64)


def row_notes(preparation: Preparation, gaps: Array) -> list[str]:
    notes, (blank, cells, rows, unseen) = [], gaps.tolist()
    if blank:
        notes.append(say("Set aside {} with no value in any input (cluster -1).", count(blank, "row")))
    if cells:
        what = say("{} in {}", count(cells, "missing cell"), count(rows, "row"))
        if preparation.by_cell:
            notes.append(say("Left {} out of the distances.", what))
        else:
            fills = set(map(_filling, preparation.codings))
            notes.append(say("Filled {} with the column's {}.", what, joined(sorted(fills), " or ")))
    if unseen:
        notes.append(say("Flagged {} with a category that the model has not seen.", count(unseen, "row")))
    return notes


def _filling(coding: Coding) -> str:
    return say("mix of categories") if coding.indicated else say("mean") if coding.circle else say("median")


def far_columns(preparation: Preparation, guide: dict[str, Array], far: FarCounts) -> list[dict[str, Any]]:
    """List the inputs that have far cells, those with the most first, each with its fitted range."""
    if not far.rows:
        return []
    totals = far.cells.sum(axis=1)
    columns = []
    for index in np.argsort(-totals, kind="stable")[: np.count_nonzero(totals)].tolist():
        coding = preparation.codings[index]
        below, above = far.cells[index].tolist()
        ends = [_shown(coding, end) for end in guide["ranges"][index].tolist()]
        columns.append({"name": coding.column.name, "below": below, "above": above, "fitted_range": ends})
    return columns


def _shown(coding: Coding, value: float) -> float | str:
    if coding.column.kind == "date":
        return str(np.datetime64(math.floor(value), "D"))
    return float(wrapped(np.array(value), coding.circle.start, coding.circle.period)) if coding.circle else value


def far_notes(preparation: Preparation, guide: dict[str, Array], far: FarCounts, n_rows: int) -> list[str]:
    """Say how many new rows lie beyond the fitted ones, and in which columns."""
    if not (columns := far_columns(preparation, guide, far)):
        return []
    clauses = []
    for column in columns[:_NAMED_COLUMNS]:
        low, high = (end if isinstance(end, str) else f"{end:,.7g}" for end in column["fitted_range"])
        rows = count(column["below"] + column["above"], "row")
        clauses.append(say("{} in {} (fitted from {} to {})", quote(column["name"]), rows, low, high))
    where = _with_rest(clauses, len(columns))
    notes = [say("Found {} ({:.1%}) beyond the fitted range: {}.", count(far.rows, "row"), far.rows / n_rows, where)]
    if far.rows > max(1, _MANY_FAR * n_rows):
        notes.append(say("The model has seen nothing like these rows, so their labels are guesses; fit it again."))
    return notes


def _with_rest(clauses: list[str], total: int) -> str:
    shown = joined(clauses, "; ")
    return say("{} and {:,} more", shown, total - len(clauses)) if total > len(clauses) else shown


def _geometry_notes(codings: list[Coding]) -> list[str]:
    notes = []
    if wild := [say("{} in {}", count(c.wild.cells, "wild cell"), quote(c.column.name)) for c in codings if c.wild]:
        where = _with_rest(wild[:_NAMED_COLUMNS], len(wild))
        notes.append(say("Scaled without {}, far from all other values (--scale zscore keeps such cells).", where))
    if places := [coding.column.name for coding in codings if coding.is_place]:
        notes.append(say("Took {} for places on the globe (--scale zscore takes them as plain numbers).", some(places)))
    if cycles := [coding.column.name for coding in codings if coding.column.kind == "cyclic"]:
        notes.append(say("Put {} on a circle, where the ends of the range meet.", some(cycles)))
    return notes


def column_notes(preparation: Preparation) -> list[str]:
    notes = _geometry_notes(preparation.codings)
    if tamed := [coding.column.name for coding in preparation.codings if coding.scaling.bend]:
        notes.append(say("Tamed the heavy skew of {} (--scale zscore leaves it).", some(tamed, 3)))
    if many := [
        c.column.name
        for c in preparation.codings
        if c.column.kind == "nominal" and c.indicated and len(c.column.levels) > MOST_LEVELS and not preparation.direct
    ]:
        notes.append(say("In {}, categories beyond the {} commonest count as one.", some(many), MOST_LEVELS))
    if components := preparation.components:
        kept = count(len(components.variances), "principal component")
        notes.append(say("Reduced the inputs to {}, with {:.0%} of the variance.", kept, components.variances.sum()))
    return notes


def meaning_notes(problem: Problem, labels: Array) -> list[str]:
    """Warnings of clusters that say nothing new."""
    preparation, notes = problem.preparation, []
    if not problem.prepared or len(preparation.codings) < 2:
        return []
    names, shares = [coding.column.name for coding in preparation.codings], preparation.shares()
    if max(shares) >= _DOMINANT and preparation.measure.metric.rows == "as-is" and not preparation.direct:
        cure = (
            say("--scale auto evens the columns")
            if preparation.scale in ("none", "center")
            else say("see --column-weights")
        )
        notes.append(
            say(
                "{} supplies {:.0%} of the distance, so the clusters say little of the other columns; {}.",
                quote(names[int(np.argmax(shares))]),
                max(shares),
                cure,
            )
        )
    rows, levels = np.flatnonzero(problem.draws * len(labels) < 5000), np.array([c.levels for c in preparation.codings])
    if levels.any() and (columns := restated(problem.cells_of(rows), levels, labels[rows])):
        notes.append(
            say(
                "The clusters only restate {}; to look past that, move it to --describe.",
                some([names[j] for j in columns]),
            )
        )
    return notes
