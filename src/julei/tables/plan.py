"""The options that every job on a table shares, and the columns that they lead to."""

import os
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, TypedDict

import polars as pl

from julei.engine.arrays import Array, is_collection
from julei.errors import InputError
from julei.spaces.metrics import metric_named
from julei.tables.categories import texts
from julei.tables.column import Column, Role
from julei.tables.columns import ROW_WEIGHTS, infer_columns, row_weights
from julei.tables.contacts import has_contact
from julei.tables.copies import find_copies
from julei.tables.forks import check_process
from julei.tables.header import Options
from julei.tables.inputs import has_column_scales
from julei.tables.opening import Room, open_path
from julei.tables.questionnaires.choices import choice_columns
from julei.tables.read import checked, read
from julei.tables.requests import EVERY, Names, Settings, kinds_asked, weights_asked
from julei.tables.roles import CONSTANT
from julei.tables.spelling import ABSENT, MISSING, PRESENT, form, level_key
from julei.tables.table import Table
from julei.tables.wording import quote, say

if TYPE_CHECKING:
    from julei.tables.parts import Parts


class Reading(TypedDict, total=False):
    sheet: str | int | None
    encoding: str | None
    header: bool | None
    separator: str | None
    decimal: str | None


class Choosing(Reading, total=False):
    columns: Names
    ignore: Names
    id: Names
    describe: Names
    kind: Settings
    missing: Any
    weights: Names
    column_weights: Settings


@dataclass
class Plan:
    table: Table
    columns: list[Column]
    notes: list[str]
    names: list[str] | None = None  # of the rows, where no column holds them
    shares: Array | None = None  # of a summary's rows: how much of the input each stands for, against the usual 1

    @property
    def has_names(self) -> bool:
        return self.names is not None or self.id_column is not None

    @property
    def id_column(self) -> Column | None:
        """The identifier by which outputs name the rows. Contact details never do."""
        return next((column for column in self.columns if column.role == "id" and not column.is_contact), None)

    @property
    def inputs(self) -> list[Column]:
        """With a presence for each choice of a column that lists several."""
        return [own for column in self.columns if column.role == "input" for own in choice_columns(column)]

    @property
    def profiled(self) -> list[Column]:
        """The inputs and the describing columns, by which clusters are explained."""
        shown = (c for c in self.columns if c.role in ("input", "describe") and c.kind != "text")
        return [own for column in shown for own in choice_columns(column)]

    def with_role(self, names: list[str], role: Role, reason: str) -> "Plan":
        """For the inputs that a job cannot use."""
        wanted = set(names)
        chosen = wanted | {column.source for column in self.inputs if column.name in wanted}
        columns = [replace(c, role=role, reason=reason) if c.name in chosen else c for c in self.columns]
        return replace(self, columns=columns)

    @property
    def weights_column(self) -> Column | None:
        return next((column for column in self.columns if column.reason == ROW_WEIGHTS), None)

    def weights(self) -> Array | None:
        if not (column := self.weights_column):
            return self.shares
        return row_weights(self.table, column) * (1.0 if self.shares is None else self.shares)

    def identifiers(self, rows: Array) -> list[str]:
        """Identifiers where the table has them, and otherwise row numbers from 1."""
        if self.names is not None:
            return [self.names[row] for row in rows.tolist()]
        name = next((column.name for column in self.columns if column.role == "id"), None)
        cells = self.table.cells()[name].gather(rows).cast(pl.String) if name else [None] * len(rows)
        return [
            (cell or "").strip() or str(self.table.number(row)) for row, cell in zip(rows.tolist(), cells, strict=True)
        ]

    def row_names(self, rows: Array) -> list[str]:
        """What outputs call the rows: their identifiers, or their numbers where those are contact details."""
        names = self.identifiers(rows) if self.has_names else [""] * len(rows)
        return [
            name if name and not has_contact(name) else str(self.table.number(row))
            for row, name in zip(rows.tolist(), names, strict=True)
        ]

    def with_cycles_cut(self, options: Choosing) -> "Plan":
        """Take as plain numbers the inputs that were found to be cyclic, for a job that has no use for a circle."""
        asked = kinds_asked(self.table, options.get("kind"))
        found = {c.name for c in self.inputs if c.kind == "cyclic" and c.name not in asked and EVERY not in asked}
        columns = [replace(c, kind="numeric", period=0.0, bounds=()) if c.name in found else c for c in self.columns]
        return replace(self, columns=columns)

    def without_copies(self, options: Choosing) -> "Plan":
        """Drop each input that repeats another, unless an option names it."""
        if options.get("columns"):
            return self
        named = {
            *kinds_asked(self.table, options.get("kind")),
            *weights_asked(self.table, options.get("column_weights")),
        }
        copies = {
            copy: original for copy, original in find_copies(self.table, self.inputs).items() if copy not in named
        }

        def reason(copy: str) -> str:
            return say("a copy of {}", quote(copies[copy])) if len(copies) <= 2 else say("copies of other inputs")

        columns = [replace(c, role="dropped", reason=reason(c.name)) if c.name in copies else c for c in self.columns]
        return replace(self, columns=columns)


def open_table(data: Any, options: Reading, expect: tuple[str, ...] = ()) -> Table:
    return read(data, **_reading(options, Choosing), expect=expect)


def open_large(
    data: Any, options: Reading, room: Room, allowed: Any = Choosing, expect: tuple[str, ...] = ()
) -> "Table | Parts":
    """As `open_table`, but also a folder, a pattern or a Dask collection. What `room` cannot hold is left in parts."""
    reading = _reading(options, allowed)
    if isinstance(data, str | os.PathLike):
        return open_path(os.fspath(data), checked(Options(**reading, expect=expect)), room)
    if is_collection(data):
        from julei.tables.parts import from_collection

        return from_collection(data, room)
    if room.workers:
        raise InputError("A scheduler's workers take a path or a Dask collection, not a table that is in memory.")
    return read(data, **reading, expect=expect)


def _reading(options: Reading, allowed: Any) -> dict[str, Any]:
    check_process()
    if unknown := options.keys() - allowed.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    return {key: value for key, value in options.items() if key in Reading.__annotations__}


def plan(table: Table, options: Choosing, metric: str = "euclidean") -> Plan:
    """Decide the columns. Binary metrics read them as presences, and matching as categories."""
    choices: dict[str, Any] = {key: value for key, value in options.items() if key not in Reading.__annotations__}
    implied = {"jaccard": "presence", "dice": "presence", "matching": "nominal"}.get(metric)
    if implied:
        choices["kind"] = {EVERY: implied} | kinds_asked(table, choices.get("kind"))
    columns, notes = infer_columns(table, **choices)
    if metric in ("matching", "gower", "cosine", "correlation", "1-r2", "1-|r|", "haversine"):
        # A constant adds nothing to a sum of differences, but it counts in these.
        kinds = ("numeric", "nominal", "binary") if metric in ("matching", "gower") else ("numeric",)
        columns = [
            replace(c, role="input", reason="") if c.reason == CONSTANT and c.kind in kinds else c for c in columns
        ]
    result = Plan(table, columns, [*table.notes, *notes])
    if not has_column_scales(metric_named(metric)):
        result = result.with_cycles_cut(options)
    if not result.inputs and table.n_rows == 1:
        raise InputError(f"{table.name} has only one row. Put each object on a line of its own.")
    if not result.inputs:
        reasons = "; ".join(f"{quote(column.name)}: {column.reason}" for column in columns[:6])
        raise InputError(f"No column of {table.name} can be used ({reasons}). Name some with --columns.")
    if implied == "presence":
        _check_presences(result, kinds_asked(table, options.get("kind")), metric)
    return result


def _check_presences(chosen: Plan, asked: dict[str, str], metric: str) -> None:
    for column in chosen.inputs:
        if column.kind != "presence":
            raise InputError(f"The {metric} metric takes presences only, but {quote(column.name)} is {column.kind}.")
        if column.blank_is_absent or column.listed_in:
            continue
        if column.name in asked or EVERY in asked or chosen.table.values[column.name].dtype.is_numeric():
            continue
        words = {level_key(cell).casefold() for cell in texts(chosen.table, column.name).drop_nulls().unique()}
        if unclear := [word for word in words - PRESENT - ABSENT - MISSING if form(word) != "number"]:
            raise InputError(
                f"The {metric} metric needs yes or no, and {quote(column.name)} holds {quote(min(unclear))}. Leave it "
                f"out with --ignore, or say what is present with --kind '{column.name}=presence:VALUE'."
            )
