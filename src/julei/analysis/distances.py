"""The distances between a table's rows, or its columns."""

from typing import NamedTuple

import numpy as np

from julei.analysis.notes import column_notes, row_notes, treatment
from julei.engine.arrays import Array
from julei.errors import InputError
from julei.spaces.measure import Measure, RowError, fit_measure
from julei.spaces.metrics import Metric, metric_named
from julei.tables.columns import Column
from julei.tables.plan import Choosing, Plan, plan
from julei.tables.prepare import BY_CELL, Preparation, Prepared, input_values, prepare
from julei.tables.table import Table
from julei.tables.wording import count, quote, some


class Compared(NamedTuple):
    """Rows or columns, ready to be measured."""

    rows: Array
    measure: Measure
    metric: Metric
    plan: Plan
    notes: list[str]
    preparation: Preparation | None


def default_metric(inputs: list[Column]) -> str:
    return "euclidean" if all(column.kind in ("numeric", "ratio", "date") for column in inputs) else "gower"


def of_rows(
    table: Table, choosing: Choosing, metric_name: str | None, scale: str, p: float | None, reduce: float | None = None
) -> Compared:
    metric = metric_named(metric_name or default_metric(plan(table, choosing).inputs))
    chosen = plan(table, choosing, metric.name)
    preparation, prepared = prepare(table, chosen.inputs, chosen.weights(), scale, metric, p, reduce)
    treatments = dict.fromkeys(treatment(coding, preparation) for coding in preparation.codings)
    notes = [
        f"{metric.name.capitalize()} distances on {count(len(chosen.inputs), 'column')} ({'; '.join(treatments)})."
    ]
    notes += [*left_out(chosen), *chosen.notes, *column_notes(preparation)]
    notes += row_notes(preparation, prepared._replace(kept=np.arange(table.n_rows)))
    return Compared(every_row(table, preparation, prepared), preparation.measure, metric, chosen, notes, preparation)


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


def of_columns(table: Table, choosing: Choosing, metric_name: str, scale: str, p: float | None) -> Compared:
    """Columns are compared on the rows that have a value in all of them."""
    metric = metric_named(metric_name)
    chosen = plan(table, choosing, metric.name if metric.rows == "bits" else "euclidean").without_unordered()
    if len(chosen.inputs) < 2:
        raise InputError(f"Comparing columns needs at least two of numbers, and {table.name} has {len(chosen.inputs)}.")
    if metric.name in ("mahalanobis", "haversine", "gower") or chosen.weights() is not None:
        raise InputError(
            f"Columns cannot be compared {'with --weights' if chosen.weights() is not None else 'by ' + metric.name}."
        )
    unscaled = metric.rows != "as-is" or metric.name in (*BY_CELL, "canberra")
    scale = ("none" if unscaled else "zscore") if scale == "auto" else scale
    _, prepared = prepare(table, chosen.inputs, None, scale, metric_named("euclidean"))
    complete = prepared.missing[prepared.kept] == 0
    if complete.sum() < 2:
        gaps = np.isnan(input_values(table, chosen.inputs)).sum(axis=1)
        raise InputError(
            f"Under 2 rows have a value in every column; {quote(chosen.inputs[gaps.argmax()].name)} lacks the most."
        )
    rows = np.ascontiguousarray(prepared.rows[complete].T)
    measure = fit_measure(metric.name, rows, p=p)
    notes = [*left_out(chosen), *chosen.notes]
    if lacking := table.n_rows - int(complete.sum()):
        notes.append(f"Left out {count(lacking, 'row')} with missing cells.")
    try:
        return Compared(measure.embed(rows), measure, metric, chosen, notes, None)
    except RowError as error:
        raise InputError(f"Column {quote(chosen.inputs[error.row].name)} {error.fault}.") from None


def left_out(chosen: Plan) -> list[str]:
    by_reason: dict[str, list[str]] = {}
    for column in chosen.columns:
        if column.role in ("dropped", "describe") and "--" not in column.reason:
            by_reason.setdefault(column.reason, []).append(column.name)
    return [f"Left out {some(names)}: {reason}." for reason, names in by_reason.items()]
