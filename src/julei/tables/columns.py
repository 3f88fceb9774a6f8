"""Decide each column's kind and role: from its cells, unless the user says otherwise."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from julei.engine.arrays import Array
from julei.errors import InputError
from julei.tables.column import Column, Role
from julei.tables.encoding import encode
from julei.tables.findings import Finding, notes_on
from julei.tables.identifiers import names_rows_well
from julei.tables.kinds import find_kinds
from julei.tables.numbers import check_one_unit
from julei.tables.questionnaires.exports import check_no_header_rows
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
from julei.tables.roles import CONSTANT, CONTACT, NEARLY_EMPTY, ROW_LABELS, find_role
from julei.tables.specs import apply_spec
from julei.tables.table import Table
from julei.tables.wording import quote, say
from julei.tables.words import Codes

ROW_WEIGHTS = say("the row weights")
_LEFT_OUT = say("not in --columns")
_SAMPLING_MARGIN = 0.25  # how far the share of missing cells in a sample, with its witnesses, may be off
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
    check_no_header_rows(table)
    named = {"--columns": columns, "--describe": describe, "--ignore": ignore}
    named |= {"--id": resolve_single(table, id, "--id"), "--weights": resolve_single(table, weights, "--weights")}
    options = _options_by_column(table, named)
    asked = _Asked(options, "--columns" in options.values(), kinds_asked(table, kind), codes_asked(table, missing))
    kinds = [_labelled(table, finding) for finding in find_kinds(table, asked.codes_of).values()]
    findings = [_decide(table, *pair, asked) for pair in zip(kinds, _missing_shares(table, kinds), strict=True)]
    found = _with_one_id([finding.column for finding in findings], options)
    found = _weighted(found, weights_asked(table, column_weights))
    return found, notes_on(finding for finding in findings if _is_reported(finding, options))


@dataclass
class _Asked:
    options: dict[str, str]
    """The option that names each column, where one does."""
    has_columns: bool
    kinds: dict[str, str]
    codes: dict[str, tuple[str, ...]]

    def codes_of(self, name: str) -> Codes:
        return self.codes.get(name, self.codes.get(EVERY))


def _options_by_column(table: Table, named: dict[str, Names]) -> dict[str, str]:
    options: dict[str, str] = {}
    for option, names in named.items():
        for name in resolve(table, names, option):
            if options.setdefault(name, option) != option:
                raise InputError(f"Column {quote(name)} is named by both {options[name]} and {option}.")
    return options


def _labelled(table: Table, finding: Finding) -> Finding:
    label = table.label(finding.column.name)
    return finding.changed(label=label) if label and label != finding.column.name else finding


def _missing_shares(table: Table, findings: list[Finding]) -> list[float]:
    """Where a sample cannot tell whether a column is nearly empty, all rows are counted."""
    shares = [finding.n_missing / table.n_rows for finding in findings]
    in_doubt = [j for j, share in enumerate(shares) if abs(share - NEARLY_EMPTY) < _SAMPLING_MARGIN and share < 1]
    if in_doubt and table.count_missing and table.sampled_from:
        for j, n_missing in zip(in_doubt, table.count_missing([findings[j].column for j in in_doubt]), strict=True):
            shares[j] = n_missing / table.sampled_from
    return shares


def _decide(table: Table, finding: Finding, share_missing: float, asked: _Asked) -> Finding:
    name = finding.column.name
    role, reason = _role(table, finding, share_missing, asked)
    if finding.column.is_contact and name not in asked.kinds and role in ("input", "describe"):
        raise InputError(
            f"Column {quote(name)} holds contact details, which stay out of the model and the report; leave it out "
            f"of {asked.options[name]}. If they are no such thing, say what they are with --kind."
        )
    if spec := _spec(finding, role, asked):
        label, is_contact = finding.column.label, finding.column.is_contact and role != "input"
        finding = apply_spec(table, finding, spec, asked.codes_of(name)).changed(label=label, is_contact=is_contact)
    if finding.column.kind == "text" and role == "input":
        role, reason = "dropped", say("text, by --kind")
    if (role, reason) != (finding.column.role, finding.column.reason):
        finding = finding.changed(role=role, reason=reason)
    _check(table, finding)
    return finding


def _spec(finding: Finding, role: Role, asked: _Asked) -> str | None:
    """The kind that was asked for, or that the column needs in order to have its role."""
    name = finding.column.name
    if asked.options.get(name) == "--weights":
        return "numeric"
    if role != "input":
        return asked.kinds.get(name)
    if finding.column.kind == "multi":  # its choices are presences and categories already
        return asked.kinds.get(name)
    needed = ("numeric" if finding.is_code else "nominal") if finding.column.kind == "text" else None
    return asked.kinds.get(name, asked.kinds.get(EVERY, needed))


def _role(table: Table, finding: Finding, share_missing: float, asked: _Asked) -> tuple[Role, str]:
    name = finding.column.name
    if option := asked.options.get(name):
        reason = {"--columns": "", "--weights": ROW_WEIGHTS}.get(option, say("asked for by {}", option))
        return _ROLE_OF[option], reason
    role, reason = find_role(table, finding, share_missing)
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
    """How a column was read does not matter once it is left out, unless that left it empty or constant."""
    column = finding.column
    if options.get(column.name) == "--ignore" or column.reason in (_LEFT_OUT, CONTACT):
        return False
    return column.role != "dropped" or finding.is_constant or finding.n_missing > 0
