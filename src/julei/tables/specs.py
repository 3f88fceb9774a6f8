"""Kinds that the user asks for: `nominal`, `ordinal:low<mid<high`, `presence:Y,P` and so on."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from julei.errors import InputError
from julei.tables.categories import texts
from julei.tables.column import KINDS, PRESENCE_LEVELS, UNSEEN, Column
from julei.tables.dates import ORDERS
from julei.tables.encoding import encode
from julei.tables.findings import Finding, Remark, Topic
from julei.tables.measures import as_dates, as_numbers
from julei.tables.spelling import form, level_key
from julei.tables.table import Table
from julei.tables.wording import quote, some
from julei.tables.words import Codes, as_categories, as_choices


def apply_spec(table: Table, found: Finding, spec: str, codes: Codes) -> Finding:
    """The column as the kind that `spec` names, given what it was found to be."""
    name = found.column.name
    kind, _, detail = (part.strip() for part in spec.partition(":"))
    match kind.lower(), detail:
        case "numeric", "":
            return _numbers(table, found, codes).changed(kind="numeric")
        case "ratio", "" | "log" | "rank" | "none":
            return _numbers(table, found, codes).changed(kind="ratio", treatment=detail or "log")
        case "cyclic", _:
            return _numbers(table, found, codes).changed(kind="cyclic", period=_period(name, detail))
        case "date", order if order in ("", *ORDERS):
            return _dates(table, found, order, codes)
        case "text", "":
            return replace(found, column=Column(name, "text"), remarks=[])
        case "nominal", "":
            return _categories(table, found, codes).changed(kind="nominal")
        case "binary", "":
            return found if found.column.kind == "binary" else _binary(_categories(table, found, codes))
        case "multi", "":
            return found if found.column.kind == "multi" else _choices(table, name)
        case "presence", "" if found.column.kind in ("presence", "multi"):
            return found
        case "presence", _:
            return _presence(table, _categories(table, found, codes), detail)
        case "ordinal", _ if detail.isdecimal() or detail.startswith("cut:"):
            return _binned(table, _numbers(table, found, codes), detail)
        case "ordinal", _:
            return _ordered(table, found, detail, codes)
    raise InputError(f"--kind does not know {quote(spec)} for {quote(name)}; the kinds are {', '.join(KINDS)}.")


def _numbers(table: Table, found: Finding, codes: Codes) -> Finding:
    return _readable(table, as_numbers(table, found.column.name, found.codes), found, codes)


def _period(name: str, detail: str) -> float:
    try:
        period = float(detail)
    except ValueError:
        period = np.nan
    if not 0 < period < np.inf:
        raise InputError(f"Give the period of {quote(name)} as a positive number, as in --kind '{name}=cyclic:24'.")
    return period


def _dates(table: Table, found: Finding, order: str, codes: Codes) -> Finding:
    finding = as_dates(table, found.column.name, codes or (), order)
    if order not in ("", finding.column.date_order):
        raise InputError(f"The dates in {quote(found.column.name)} are not in the order {order} that --kind gives.")
    return _readable(table, finding, found, codes)


def _readable(table: Table, finding: Finding, found: Finding, codes: Codes) -> Finding:
    """Refuse to make numbers or dates of a column that mostly holds something else."""
    if finding.n_missing - found.n_missing > (table.n_rows - found.n_missing) / 2:
        encode(table, replace(finding.column, missing=codes or ()))
    return finding


def _categories(table: Table, found: Finding, codes: Codes) -> Finding:
    """Codes for missing that were found among numbers still hold, but words are now categories."""
    finding = as_categories(table, found.column.name, found.codes or codes)
    return finding.changed(*(remark for remark in found.remarks if remark.topic == Topic.CODES))


def _choices(table: Table, name: str) -> Finding:
    finding = as_choices(table, name, is_asked=True)
    if finding is None:
        raise InputError(f"{quote(name)} is not multi: none of the choices in its cells comes twice.")
    return finding


def _presence(table: Table, finding: Finding, detail: str) -> Finding:
    present = tuple(value.strip() for value in detail.split(",") if value.strip())
    finding = finding.changed(kind="presence", levels=PRESENCE_LEVELS, present=present)
    if not finding.n_missing or (encode(table, finding.column) == 0).any():
        return finding
    return replace(finding.changed(Remark(Topic.BLANKS_ABSENT), blank_is_absent=True), n_missing=0)


def _binary(finding: Finding) -> Finding:
    name, levels = finding.column.name, finding.column.levels
    if len(levels) > 2:
        raise InputError(f"{quote(name)} is not binary: it holds {some(levels)}; make it nominal or presence.")
    return finding.changed(kind="binary")


def _ordered(table: Table, found: Finding, order: str, codes: Codes) -> Finding:
    name, finding = found.column.name, _categories(table, found, codes)
    levels = finding.column.levels
    if not order:
        if found.column.kind == "ordinal":
            return found
        if len(levels) > 2 and not all(level.lstrip("-")[:1].isdigit() for level in levels):
            raise InputError(f"Give the order of {quote(name)}, as in --kind '{name}=ordinal:{'<'.join(levels[:9])}'.")
        return finding.changed(kind="ordinal")
    levels = tuple(level.strip() for level in order.split("<" if "<" in order else ","))
    if len(set(map(level_key, levels))) < len(levels) or not all(levels):
        raise InputError(f"The order {quote(order)} for {quote(name)} has an empty or repeated level.")
    if set(map(level_key, levels)) & set(finding.column.missing):  # such as "Not sure", which the user gives a place
        finding = as_categories(table, name, codes or ())
    finding = finding.changed(kind="ordinal", levels=levels)
    if len(unlisted := np.flatnonzero(encode(table, finding.column) == UNSEEN)):
        is_number = form(texts(table, name)[int(unlisted[0])]) == "number"
        hint = f"; to cut numbers there, write ordinal:cut:{','.join(levels)}" if is_number else ""
        raise table.cell_error(name, int(unlisted[0]), f"which is not in the order given by --kind{hint}")
    return finding


def _binned(table: Table, finding: Finding, detail: str) -> Finding:
    edges = _quantiles(table, finding.column, int(detail)) if detail.isdecimal() else _cuts(detail)
    shown = [f"{edge:.10g}" for edge in edges]
    levels = (f"< {shown[0]}", *(f"{low} to < {high}" for low, high in pairwise(shown)), f"≥ {shown[-1]}")
    return finding.changed(kind="ordinal", levels=levels, edges=edges)


def _quantiles(table: Table, column: Column, n_bins: int) -> tuple[float, ...]:
    """Edges that are values of the column, so that no bin is empty. Ties can leave fewer bins."""
    values = np.sort(encode(table, column))
    values = values[~np.isnan(values)]
    if not 2 <= n_bins <= len(values) or values[0] == values[-1]:
        raise InputError(f"{quote(column.name)} cannot be cut into {n_bins} bins.")
    edges = values[-(-np.arange(1, n_bins) * len(values) // n_bins)]
    return tuple(np.unique(np.maximum(edges, values[values > values[0]][0])).tolist())


def _cuts(detail: str) -> tuple[float, ...]:
    try:
        edges = tuple(float(edge) for edge in detail.removeprefix("cut:").replace("<", ",").split(","))
    except ValueError:
        edges = (np.nan,)
    if not np.isfinite(edges).all() or any(low >= high for low, high in pairwise(edges)):
        raise InputError(f"Cut points must be rising numbers, as in ordinal:cut:18,35,65, not {quote(detail)}.")
    return edges
