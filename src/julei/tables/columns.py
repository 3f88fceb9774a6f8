"""Decide each column's kind and role: from its cells, unless the user says otherwise."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from julei.engine.arrays import Array
from julei.errors import InputError
from julei.tables.column import Column, Role
from julei.tables.encoding import encode
from julei.tables.kinds import Finding, find_kind
from julei.tables.numbers import check_one_unit
from julei.tables.requests import (
    EVERY,
    Names,
    Settings,
    codes_asked,
    kinds_asked,
    resolve,
    resolve_single,
    weights_asked,
)
from julei.tables.roles import CONSTANT, ROW_LABELS, find_role, names_rows_well
from julei.tables.specs import apply_spec
from julei.tables.table import Table
from julei.tables.wording import quote, say, some

ROW_WEIGHTS = say("the row weights")
_LEFT_OUT = say("not in --columns")
_ROLE_OF: dict[str, Role] = {
    "--columns": "input",
    "--describe": "describe",
    "--weights": "describe",
    "--id": "id",
    "--ignore": "dropped",
}


def infer_columns(
    table: Table,
    *,
    columns: Names = None,
    ignore: Names = None,
    id: Names = None,
    describe: Names = None,
    kind: Settings = None,
    missing: Any = None,
    weights: Names = None,
    column_weights: Settings = None,
) -> tuple[list[Column], list[str]]:
    """One `Column` for each of the table's, in order, and notes on how their cells were read."""
    named = {"--columns": columns, "--describe": describe, "--ignore": ignore}
    named |= {"--id": resolve_single(table, id, "--id"), "--weights": resolve_single(table, weights, "--weights")}
    options = _options_by_column(table, named)
    asked = _Asked(options, "--columns" in options.values(), kinds_asked(table, kind), codes_asked(table, missing))
    findings = [_decide(table, name, asked) for name in table.names]
    found = _with_one_id([finding.column for finding in findings], options)
    found = _weighted(found, weights_asked(table, column_weights))
    notes = [note for finding in findings if _is_reported(finding, options) for note in finding.notes]
    if with_comma := [column.name for column in found if column.decimal == ","]:
        notes.insert(0, say("Read a decimal comma in {}.", some(with_comma)))
    return found, notes


@dataclass
class _Asked:
    options: dict[str, str]
    """The option that names each column, where one does."""
    has_columns: bool
    kinds: dict[str, str]
    codes: dict[str, tuple[str, ...]]


def _options_by_column(table: Table, named: dict[str, Names]) -> dict[str, str]:
    options: dict[str, str] = {}
    for option, names in named.items():
        for name in resolve(table, names, option):
            if options.setdefault(name, option) != option:
                raise InputError(f"Column {quote(name)} is named by both {options[name]} and {option}.")
    return options


def _decide(table: Table, name: str, asked: _Asked) -> Finding:
    codes = asked.codes.get(name, asked.codes.get(EVERY))
    finding = find_kind(table, name, codes)
    role, reason = _role(table, finding, asked)
    if spec := _spec(finding, role, asked):
        finding = apply_spec(table, finding, spec, codes)
    if finding.column.kind == "text" and role == "input":
        role, reason = "dropped", say("text, by --kind")
    finding.column = replace(finding.column, role=role, reason=reason)
    _check(table, finding)
    return finding


def _spec(finding: Finding, role: Role, asked: _Asked) -> str | None:
    """The kind that was asked for, or that the column needs in order to have its role."""
    name = finding.column.name
    if asked.options.get(name) == "--weights":
        return "numeric"
    if role != "input":
        return asked.kinds.get(name)
    needed = ("numeric" if finding.is_code else "nominal") if finding.column.kind == "text" else None
    return asked.kinds.get(name, asked.kinds.get(EVERY, needed))


def _role(table: Table, finding: Finding, asked: _Asked) -> tuple[Role, str]:
    name = finding.column.name
    if option := asked.options.get(name):
        reason = {"--columns": "", "--weights": ROW_WEIGHTS}.get(option, say("asked for by {}", option))
        return _ROLE_OF[option], reason
    role, reason = find_role(table, finding)
    if asked.has_columns and (role == "input" or reason == CONSTANT):
        return "dropped", _LEFT_OUT
    # A sign that every row shares counts towards likeness, and a checklist is blank but for its ticks.
    is_sign = finding.is_constant and asked.kinds.get(EVERY, "").lower().startswith("presence")
    return ("input", "") if (name in asked.kinds or is_sign) and not asked.has_columns else (role, reason)


def _check(table: Table, finding: Finding) -> None:
    column = finding.column
    if column.role == "input" and finding.n_missing == table.n_rows:
        raise InputError(f"Column {quote(column.name)} is empty, so it cannot be clustered on.")
    if column.role == "input" and finding.is_guess:
        raise InputError(
            f"The dates in {quote(column.name)} can be read day first or month first; "
            f"give --kind '{column.name}=date:dmy' or date:mdy."
        )
    if column.role == "input" and column.kind in ("numeric", "ratio"):
        check_one_unit(table, column.name)
    if column.reason == ROW_WEIGHTS and not row_weights(table, column).any():
        raise InputError(f"The --weights in column {quote(column.name)} are all 0.")


def row_weights(table: Table, column: Column) -> Array:
    weights = encode(table, column)
    if len(bad := np.flatnonzero(~(weights >= 0))):
        raise table.cell_error(table.find(column.name) or "", int(bad[0]), "but --weights must be numbers of 0 or more")
    return weights


def _with_one_id(columns: list[Column], options: dict[str, str]) -> list[Column]:
    """One identifier names the rows: the user's choice, else one named so, else the first."""
    ids = [column for column in columns if column.role == "id"]
    chosen = max(ids, key=lambda c: (c.name in options, c.reason == ROW_LABELS, names_rows_well(c.name)), default=None)
    return [replace(c, role="dropped") if c.role == "id" and c is not chosen else c for c in columns]


def _weighted(columns: list[Column], weights: dict[str, float]) -> list[Column]:
    for column in columns:
        if column.name in weights and column.role != "input":
            raise InputError(f"Column {quote(column.name)} has a weight but is not an input ({column.reason}).")
    default = weights.get(EVERY, 1.0)
    return [replace(c, weight=weights.get(c.name, default)) for c in columns] if weights else columns


def _is_reported(finding: Finding, options: dict[str, str]) -> bool:
    """How a column was read does not matter once the user has left it out."""
    column = finding.column
    return options.get(column.name) != "--ignore" and column.reason != _LEFT_OUT
