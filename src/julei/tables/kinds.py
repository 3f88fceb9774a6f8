"""The kind of a column, judged on all its cells and never on their order."""

import re
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from julei.tables.categories import find_levels, recode, texts
from julei.tables.column import Column
from julei.tables.dates import MICROSECONDS_PER_DAY, may_be_dates, read_dates
from julei.tables.encoding import encode, strays, without_codes
from julei.tables.numbers import Floats, extremes, has_multipliers, may_be_numbers, read_numbers, spread
from julei.tables.scale import is_rounding
from julei.tables.spelling import MISSING, level_key, words_of
from julei.tables.table import Table
from julei.tables.wording import count, quote, say, some

Codes = tuple[str, ...] | None
"""The user's codes for missing. None leaves them to be found."""

MAX_LEVELS = 1000
_MAX_STRAY_SPELLINGS = 50
_NINES = {sign * (10**digits - 1) for digits in range(2, 10) for sign in (1, -1)}
_USUAL_CODES = _NINES | {-9, -200, -99.9, -99.99, -999.9, -999.25, -9999.9, -32768, 999.9, 9999.9}


@dataclass
class Finding:
    """A column's kind, and the facts that its role depends on."""

    column: Column
    n_missing: int
    is_constant: bool
    n_distinct: int | None = None
    """Counted for text only."""
    is_code: bool = False
    """Digits that are a label, such as 007."""
    is_guess: bool = False
    """Dates that read either way."""
    notes: list[str] = field(default_factory=list)


def find_kind(table: Table, name: str, codes: Codes) -> Finding:
    cells = table.values[name]
    if isinstance(cells.dtype, pl.Enum):
        levels = [level for level in cells.dtype.categories if level_key(level) not in (codes or ())]
        finding = as_categories(table, name, codes)
        return replace(finding, column=replace(finding.column, kind="ordinal", levels=tuple(levels)))
    if cells.dtype in (pl.Date, pl.Datetime) or _are_dates_by_name(table, name, codes):
        return as_dates(table, name, codes)
    if cells.dtype.is_numeric() or cells.dtype in (pl.Duration, pl.Null):
        return _binary_if_flags(table, as_numbers(table, name, codes))
    if cells.dtype == pl.String:
        if _is_code(cells):
            return replace(_as_words(table, name, codes), is_code=True)
        if may_be_dates(cells) and _mostly(table, name, read_dates(table, name).values, codes):
            return as_dates(table, name, codes)
        if may_be_numbers(cells) and _mostly(table, name, read_numbers(table, name).values, codes):
            return _binary_if_flags(table, as_numbers(table, name, codes))
    return _as_words(table, name, codes)


def _are_dates_by_name(table: Table, name: str, codes: Codes) -> bool:
    """45322 and 20240131 are dates only under a name that says so."""
    if not re.search(r"^date\b|(?<!to )\bdate$|日期", words_of(name)):
        return False
    return _mostly(table, name, read_dates(table, name).values, codes)


def _is_code(cells: pl.Series) -> bool:
    """Whether digits have leading zeros, or are too many for a number."""
    if not any(cell.strip().isdecimal() for cell in spread(cells)):
        return False
    return cells.str.contains(r"^\s*(0\d+|\d{16,})\s*$").any() and not cells.str.contains(r"\d[.,]\d|^-\d").any()


def _mostly(table: Table, name: str, values: Floats, codes: Codes) -> bool:
    """Whether the cells that were not read are slips, rather than a sign of another kind."""
    if not (n_read := int(np.isfinite(values).sum())):
        return False
    bad = strays(table, name, values, codes or ())
    if n_read <= len(bad) or bad.n_unique() > _MAX_STRAY_SPELLINGS:
        return False
    return len(bad) <= max(1, n_read / 9) or len(np.unique(values)) > 12


def as_numbers(table: Table, name: str, codes: Codes) -> Finding:
    values, decimal, unit = read_numbers(table, name)
    finding = _measured(table, Column(name, "numeric", decimal=decimal, unit=unit), values, codes)
    if unit:
        finding.notes.append(say("Read {} as numbers in {}.", quote(name), quote(unit)))
    elif has_multipliers(table.values[name]):
        finding.notes.append(say("In {}, read k, M, 万 and 亿 as multiples of the number before.", quote(name)))
    return finding


def as_dates(table: Table, name: str, codes: Codes, order: str = "") -> Finding:
    values, order, is_guess = read_dates(table, name, order)
    finding = _measured(table, Column(name, "date", date_order=order), values, codes or ())
    if is_guess:
        finding.notes.append(say("Read the dates in {} day first (--kind '{}=date:mdy' if not).", quote(name), name))
    return replace(finding, is_guess=is_guess)


def _measured(table: Table, column: Column, values: Floats, codes: Codes) -> Finding:
    notes, label = [], quote(column.name)
    bad = strays(table, column.name, values, codes or ())
    slips = tuple(sorted({level_key(cell) for cell in bad.unique()})) if len(bad) else ()
    if slips:
        wanted = say("date") if column.kind == "date" else say("number")
        notes.append(
            say("In {}, took {} with no {} as missing: {}.", label, count(len(bad), "cell"), wanted, some(slips))
        )
        values = without_codes(values, slips)
    if codes is None:
        codes = () if table.is_array else _find_codes(values)
    for code in codes:
        if n_coded := int(np.isnan(without_codes(values, [code])).sum() - np.isnan(values).sum()):
            notes.append(say("In {}, took {} as missing in {} (see --missing).", label, code, count(n_coded, "cell")))
    values = without_codes(values, codes)
    low, high = extremes(values)
    is_constant = low == high or (not (low.is_integer() and high.is_integer()) and is_rounding(low, high))
    return Finding(replace(column, missing=codes + slips), int(np.isnan(values).sum()), is_constant, notes=notes)


def _find_codes(values: Floats) -> tuple[str, ...]:
    """Extremes such as -200 or 999 that repeat, far from the other values or alone below zero."""
    codes = []
    for code in filter(_USUAL_CODES.__contains__, extremes(values)):
        is_code = values == code
        low, high = extremes(np.where(is_code, np.nan, values))
        gap = max(low - code, code - high)
        is_apart = low < high and (gap > high - low or code < 0 <= low)
        is_price = code > 0 and low >= 9 and np.mean(values[~is_code] % 10 == 9) > 0.5
        if is_apart and not is_price and (code <= -999 or (is_code.sum() > 1 and len(values) >= 20)):
            codes.append(f"{code:.10g}")
    return tuple(codes)


def _binary_if_flags(table: Table, finding: Finding) -> Finding:
    column = finding.column
    values = without_codes(read_numbers(table, column.name).values, column.missing)
    if column.unit or any(((part != 0) & (part != 1) & ~np.isnan(part)).any() for part in (values[:50], values)):
        return finding
    is_plain = table.values[column.name].dtype.is_numeric() or (
        set(find_levels(table, column.name, column.missing).names) <= {"0", "1", "0.0", "1.0"}
    )
    is_binary = is_plain and finding.n_missing < table.n_rows
    return replace(finding, column=replace(column, kind="binary", levels=("0", "1"))) if is_binary else finding


def as_categories(table: Table, name: str, codes: Codes) -> Finding:
    levels, merged, n_missing = find_levels(table, name, codes or ())
    column = Column(name, "binary" if len(levels) == 2 else "nominal", levels=levels, missing=codes or ())
    notes = [say("In {}, merged other spellings of a category: {}.", quote(name), some(merged))] if merged else []
    return Finding(column, n_missing, len(levels) == 1, len(levels), notes=notes)


def _as_words(table: Table, name: str, codes: Codes) -> Finding:
    """Categories, or text where they are too many or too long to be."""
    cells = texts(table, name)
    if (n_distinct := cells.drop_nulls().hash().n_unique()) > MAX_LEVELS:  # Hashes count far faster than text.
        return Finding(Column(name, "text"), cells.null_count(), False, n_distinct)
    finding = as_categories(table, name, codes)
    levels, n_filled = finding.column.levels, table.n_rows - finding.n_missing
    is_varied = len(levels) > max(20, n_filled / 2) or len(levels) >= max(9, 0.9 * n_filled)
    if is_varied or (len(levels) > 5 and np.mean([len(level) for level in levels]) > 60):
        return replace(finding, column=Column(name, "text"), notes=[])
    return finding


def parsed(table: Table, name: str) -> pl.Series:
    """A column in its natural type. Nothing that was typed is lost: a column with slips stays text."""
    cells = table.values[name]
    if cells.dtype != pl.String and not table.separator:
        return cells.fill_nan(None) if cells.dtype.is_float() else cells
    finding = find_kind(table, name, ())
    column = finding.column
    is_number = column.kind == "numeric" or column.levels == ("0", "1")
    if column.kind != "date" and (cells.dtype != pl.String or (is_number and not column.missing)):
        numbers = pl.Series(read_numbers(table, name).values, nan_to_null=True)
        return numbers.cast(pl.Int64) if ((numbers % 1 == 0) & (numbers.abs() < 2**53)).all() else numbers
    if column.kind == "date" and not column.missing and not finding.is_guess:
        days = pl.Series(encode(table, column), nan_to_null=True)
        times = (days * MICROSECONDS_PER_DAY / 1000).round().cast(pl.Int64).cast(pl.Datetime("ms"))
        return times.dt.date() if (days % 1 == 0).all() else times
    blanks = MISSING - set(map(level_key, column.levels))
    return cells.clone().scatter(np.flatnonzero(recode(table, name, lambda key: float(key in blanks)) == 1), None)
