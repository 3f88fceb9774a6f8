"""The distances between a table's rows, or its columns."""

from typing import NamedTuple

import numpy as np

from julei.analysis.notes import column_notes, count_gaps, row_notes, treatment
from julei.engine.arrays import Array
from julei.engine.memory import require
from julei.errors import InputError
from julei.spaces.measure import Measure, RowError, fit_measure
from julei.spaces.metrics import Metric, metric_named
from julei.spaces.pairwise import rectangle
from julei.tables.column import Column
from julei.tables.features import is_number
from julei.tables.inputs import BY_CELL, input_values, wants_unscaled
from julei.tables.matrix import FROM_CORRELATIONS
from julei.tables.plan import Choosing, Plan, plan
from julei.tables.prepare import Preparation, Prepared, prepare
from julei.tables.table import Table
from julei.tables.wording import count, joined, quote, say, some

MOST_OBJECTS = 20_000
_BYTES_PER_PAIR = 16  # the matrix, and the copy that a tree or an output file takes
_BYTES_PER_INCOMPLETE_PAIR = 64  # with missing cells, each pair of columns has its own count, sums and squares


class Compared(NamedTuple):
    """A table's rows, ready to be measured."""

    rows: Array
    measure: Measure
    metric: Metric
    plan: Plan
    notes: list[str]
    preparation: Preparation
    losses: tuple[str, ...]  # the notes on what was left out or filled in


def default_metric(inputs: list[Column]) -> str:
    return "euclidean" if all(map(is_number, inputs)) else "gower"


def of_rows(
    table: Table, choosing: Choosing, metric_name: str | None, scale: str, p: float | None, reduce: float | None = None
) -> Compared:
    metric = metric_named(metric_name or default_metric(plan(table, choosing).inputs))
    chosen = plan(table, choosing, metric.name)
    preparation, prepared = prepare(table, chosen.inputs, chosen.weights(), scale, metric, p, reduce)
    treatments = dict.fromkeys(treatment(coding, preparation) for coding in preparation.codings)
    notes = [
        say(
            "{} distances on {} ({}).",
            metric.name.capitalize(),
            count(len(chosen.inputs), "column"),
            joined(treatments, "; "),
        )
    ]
    unused, gaps = left_out(chosen), row_notes(preparation, count_gaps(prepared._replace(kept=np.arange(table.n_rows))))
    notes += [*unused, *chosen.notes, *column_notes(preparation), *gaps]
    rows, losses = every_row(table, preparation, prepared), (*unused, *(gaps if metric.name not in BY_CELL else ()))
    return Compared(rows, preparation.measure, metric, chosen, notes, preparation, losses)


def every_row(table: Table, preparation: Preparation, prepared: Prepared) -> Array:
    """With the rows that have no value at all, which only Gower's formula can place."""
    if len(prepared.kept) == table.n_rows:
        return prepared.rows
    if preparation.measure.name != "gower":
        row = int(np.argmax(prepared.missing == len(preparation.codings)))
        raise InputError(f"In {table.name}, {table.place(row)} has no value in any input, so it has no distances.")
    rows = np.full((table.n_rows, prepared.rows.shape[1]), np.nan)
    rows[prepared.kept] = prepared.rows
    return rows


def of_columns(
    table: Table, choosing: Choosing, metric_name: str, scale: str, p: float | None
) -> tuple[Array, Plan, list[str]]:
    """The square matrix between the inputs. Correlations use the rows that a pair has; other metrics, full rows."""
    metric = metric_named(metric_name)
    chosen = _comparable(table, choosing, metric)
    _require_pairs(len(chosen.inputs), _BYTES_PER_PAIR)
    scale = ("none" if wants_unscaled(metric) else "zscore") if scale == "auto" else scale
    _, prepared = prepare(table, chosen.inputs, None, scale, metric_named("euclidean"))
    present = ~np.isnan(input_values(table, chosen.inputs))[:, prepared.kept]
    complete, notes = present.all(axis=0), [*left_out(chosen), *chosen.notes]
    if metric.name in FROM_CORRELATIONS and not complete.all():
        r = _pairwise_correlations(prepared.rows.T, present, chosen.inputs)
        lacking = int((~present).sum())
        notes.append(say("Each correlation uses the rows that have both values (missing cells: {:,}).", lacking))
        return FROM_CORRELATIONS[metric.name](r), chosen, notes
    if complete.sum() < 2:
        emptiest = chosen.inputs[present.sum(axis=1).argmin()].name
        raise InputError(f"Under 2 rows have a value in every column; {quote(emptiest)} lacks the most.")
    if lacking := table.n_rows - int(complete.sum()):
        notes.append(say("Left out {} with missing cells.", count(lacking, "row")))
    rows = np.ascontiguousarray(prepared.rows[complete].T)
    measure = fit_measure(metric.name, rows, p=p)
    try:
        return square(measure, measure.embed(rows)), chosen, notes
    except RowError as error:
        raise InputError(f"Column {quote(chosen.inputs[error.row].name)} {error.fault}.") from None


def _require_pairs(n_columns: int, bytes_per_pair: int) -> None:
    what = f"The distances between {n_columns:,} columns"
    require(bytes_per_pair * n_columns**2, what, "Choose fewer with --columns.")


def _comparable(table: Table, choosing: Choosing, metric: Metric) -> Plan:
    """A plan in which each input is one number."""
    chosen = plan(table, choosing, metric.name if metric.rows == "bits" else "euclidean").with_cycles_cut(choosing)
    unordered = [column.name for column in chosen.inputs if column.kind == "nominal"]
    chosen = chosen.with_role(unordered, "dropped", say("categories without an order"))
    cyclic = [column.name for column in chosen.inputs if column.kind == "cyclic"]
    chosen = chosen.with_role(cyclic, "dropped", say("cyclic, so it has no high or low"))
    if len(chosen.inputs) < 2:
        raise InputError(f"Comparing columns needs at least two of numbers, and {table.name} has {len(chosen.inputs)}.")
    if metric.name in ("mahalanobis", "haversine", "gower"):
        raise InputError(f"Columns cannot be compared by the {metric.name} metric.")
    if chosen.weights() is not None:
        raise InputError("Columns cannot be compared with --weights.")
    return chosen


def square(measure: Measure, rows: Array) -> Array:
    if len(rows) > MOST_OBJECTS:
        raise InputError(f"A matrix for {len(rows):,} objects is too large to write; the limit is {MOST_OBJECTS:,}.")
    (space,) = measure.spaces(rows)
    values = rectangle(space, space)
    np.fill_diagonal(values, 0.0)
    return values


def _pairwise_correlations(columns: Array, present: Array, inputs: list[Column]) -> Array:
    _require_pairs(len(columns), _BYTES_PER_INCOMPLETE_PAIR)
    there = present.astype(np.float64)
    values = (columns - np.median(columns, axis=1, keepdims=True)) * there
    values /= np.maximum(np.abs(values).max(axis=1, keepdims=True), 1e-300)
    counts, sums, squares = there @ there.T, values @ there.T, values**2 @ there.T
    spreads = counts * squares - sums**2
    if len(undefined := np.argwhere((counts < 3) | (spreads <= 1e-12 * counts * squares))):
        first, second = (quote(inputs[i].name) for i in undefined[0])
        raise InputError(
            f"{first} does not vary over 3 or more rows that it shares with {second}; leave one out with --ignore."
        )
    r = np.clip((counts * (values @ values.T) - sums * sums.T) / np.sqrt(spreads * spreads.T), -1, 1)
    np.fill_diagonal(r, 1.0)
    return (r + r.T) / 2


def left_out(chosen: Plan) -> list[str]:
    by_reason: dict[str, list[str]] = {}
    for column in chosen.columns:
        if column.role in ("dropped", "describe") and not column.reason.startswith(("asked for", "not in")):
            by_reason.setdefault(column.reason, []).append(column.name)
    return [say("Left out {}: {}.", some(names), reason) for reason, names in by_reason.items()]
