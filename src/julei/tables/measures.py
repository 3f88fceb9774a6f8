"""Columns of numbers and of dates: their slips, their codes for missing, and those that are flags or cycles."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from julei.tables.categories import find_levels
from julei.tables.clock import HOURS_OF_DAY, SECONDS, clock_unit
from julei.tables.column import Column
from julei.tables.contacts import fingerprint, is_quotable
from julei.tables.dates import read_dates
from julei.tables.encoding import strays, without_codes
from julei.tables.findings import Finding, Remark, Topic
from julei.tables.notation import magnitude_of
from julei.tables.numbers import Floats, extremes, has_multipliers, read_numbers, usual_sign
from julei.tables.scale import is_rounding
from julei.tables.spelling import level_key
from julei.tables.table import Table

_HEAD_ROWS = 50  # which rule out most columns before all of their rows are looked at


def as_numbers(table: Table, name: str, codes: Sequence[str]) -> Finding:
    """Read a column as numbers, with the given codes for missing."""
    cells = table.values[name]
    values, decimal, unit = read_numbers(table, name, unit=clock_unit(table, name) or None)
    column = Column(name, "numeric", decimal=decimal, unit=unit, sign=usual_sign(table, name))
    finding = _measured(table, column, values, codes)
    if decimal == ",":
        finding.remarks.append(Remark(Topic.DECIMAL_COMMA))
    if unit == SECONDS:
        finding.remarks.append(Remark(Topic.DURATION))
    elif unit and unit != HOURS_OF_DAY:
        finding.remarks.append(Remark(Topic.UNIT, (unit,)))
    elif has_multipliers(cells):
        finding.remarks.append(Remark(Topic.MULTIPLES))
    return finding


def as_dates(table: Table, name: str, codes: Sequence[str], order: str = "") -> Finding:
    values, order, is_guess = read_dates(table, name, order)
    finding = _measured(table, Column(name, "date", date_order=order), values, codes)
    if is_guess:
        finding.remarks.append(Remark(Topic.DAY_FIRST))
    return replace(finding, is_guess=is_guess)


def _measured(table: Table, column: Column, values: Floats, codes: Sequence[str]) -> Finding:
    remarks = []
    slips = strays(table, column.name, values, codes)
    slip_keys: list[str] = []
    if len(slips):
        slip_keys, remark = as_slips(slips.unique().to_list(), len(slips))
        remarks.append(remark)
        values = np.where(np.isfinite(values), values, np.nan)
    for code in codes:
        if n_coded := int(np.isnan(without_codes(values, [code])).sum() - np.isnan(values).sum()):
            remarks.append(Remark(Topic.CODES, (code,), n_coded))
    values = without_codes(values, codes)
    low, high = extremes(values)
    return Finding(
        replace(column, missing=(*codes, *slip_keys), magnitude=magnitude_of(values)),
        n_missing=int(np.isnan(values).sum()),
        is_constant=low == high or (not (low.is_integer() and high.is_integer()) and is_rounding(low, high)),
        values=values,
        extremes=(low, high),
        codes=tuple(codes),
        remarks=remarks,
    )


def as_slips(cells: Collection[str], n_cells: int) -> tuple[list[str], Remark]:
    """Return how a column remembers cells that do not fit it, and the remark. Neither gives a person away."""
    keys = sorted(set(map(level_key, cells)))
    remembered = [key if is_quotable(key) else fingerprint(key) for key in keys]
    return remembered, Remark(Topic.SLIPS, tuple(filter(is_quotable, keys)), n_cells)


def pair_of_values(finding: Finding) -> tuple[float, float] | None:
    """The least and the greatest of a column of plain numbers that has no others."""
    column = finding.column
    if finding.extremes is None or column.unit or column.sign or not finding.extremes[1] - finding.extremes[0] <= 2:
        return None
    low, high = finding.extremes
    values = finding.values
    has_others = any(((part > low) & (part < high)).any() for part in (values[:_HEAD_ROWS], values))
    return None if has_others else (low, high)


def as_flags(table: Table, finding: Finding, pair: tuple[float, float]) -> Finding:
    """Make a column of two numbers binary, unless its cells spell them in other ways."""
    column = finding.column
    levels = tuple(f"{value:g}" for value in pair)
    if not table.values[column.name].dtype.is_numeric():
        spelled = map(level_key, find_levels(table, column.name, column.missing).names)
        if not all(key in levels or not re.search(r"\d", key) for key in spelled):
            return finding
    return finding.changed(kind="binary", levels=levels)
