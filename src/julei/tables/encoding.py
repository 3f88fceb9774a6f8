"""A column's cells as numbers, read in the way that was decided at the fit."""

from collections.abc import Collection
from contextlib import suppress

import numpy as np
import polars as pl

from julei.errors import InputError
from julei.tables.categories import is_listed, recode, spellings, texts
from julei.tables.column import NUMERICAL, UNSEEN, Column
from julei.tables.dates import read_dates
from julei.tables.missing_codes import SPELLED_CODES, TOP_ANSWER, USUAL_CODES
from julei.tables.notation import check_notation
from julei.tables.numbers import Floats, read_numbers
from julei.tables.questionnaires.choices import encode_choice
from julei.tables.spelling import ABSENT, MISSING, NO_VALUE, is_no_answer, level_key
from julei.tables.table import Table
from julei.tables.wording import quote, some

NUMERIC_PAIRS = (("0", "1"), ("1", "2"), ("-1", "1"))  # the levels of numbers that are read as binary
_NO_CELLS = pl.Series(dtype=pl.String)
MAX_SLIP_SHARE = 0.25  # more cells that cannot be right are no slips
MIN_ROWS_FOR_RECODING = 10  # so many answers, none of them known, show that the answers are spelled anew


def encode(table: Table, column: Column) -> Floats:
    """One value for each row: the number, days since 1970, or the index of the level.

    Missing is NaN, as is all free text and a whole list of choices. A category that the fit did not see is -1.
    The array may be shared and read-only.
    """
    name = table.find(column.source)
    if name is None:
        raise InputError(f"Column {quote(column.source)} is not in {table.name}, which has {some(table.names, 8)}.")
    if column.kind in ("text", "multi"):
        return np.full(table.n_rows, np.nan)
    if column.kind == "date":
        dates = read_dates(table, name, column.date_order)
        if dates.is_guess:
            raise InputError(f"The dates in {quote(name)} can be read day or month first; write them as 2024-01-31.")
        return _checked(table, name, column, dates.values, "a date")
    if column.listed_in:
        return encode_choice(table, name, column)
    if column.kind == "presence":
        return _presence(table, name, column)
    if column.kind not in NUMERICAL and not column.edges:
        return _level_codes(table, name, column)
    values = read_numbers(table, name, column.decimal, column.unit).values
    values = _checked(table, name, column, values, "a number")
    if column.is_in_battery:
        values = _without_new_codes(values)
    check_notation(table, name, column, values)
    if column.bounds:
        return _within_bounds(table, name, column, values)
    return np.where(np.isnan(values), np.nan, np.digitize(values, column.edges)) if column.edges else values


def count_blanks(table: Table, column: Column) -> int:
    """How many cells of a column are missing."""
    if column.kind == "text":
        return texts(table, column.name).null_count()
    return int(np.isnan(encode(table, column)).sum())


def strays(table: Table, name: str, values: Floats, codes: Collection[str]) -> pl.Series:
    """The cells that gave no finite value and are not a spelling of missing."""
    cells = table.values[name]
    unread = np.isinf(values) if cells.dtype.is_numeric() else ~np.isfinite(values)
    if not unread.any():
        return _NO_CELLS
    key = ("strays", name, np.packbits(unread).tobytes())
    cells = table.cached(key, lambda: _unknown(texts(table, name).filter(unread).drop_nulls(), NO_VALUE))
    return _unknown(cells, codes) if codes and len(cells) else cells


def _unknown(cells: pl.Series, known: Collection[str]) -> pl.Series:
    keys = {cell: level_key(cell) for cell in cells.unique()}
    unknown = [cell for cell, key in keys.items() if not is_listed(key, known) and not is_no_answer(key)]
    return cells.filter(cells.is_in(unknown))


def without_codes(values: Floats, codes: Collection[str]) -> Floats:
    numbers = []
    for code in codes:
        with suppress(ValueError):
            numbers.append(float(code))
    return np.where(np.isin(values, numbers), np.nan, values) if numbers else values


def _checked(table: Table, name: str, column: Column, values: Floats, wanted: str) -> Floats:
    if len(bad := strays(table, name, values, column.missing)):
        row = texts(table, name).index_of(bad[0]) or 0
        raise table.cell_error(name, row, f"which is not {wanted}; correct it or leave it empty")
    return without_codes(values, column.missing)


def _without_new_codes(ratings: Floats) -> Floats:
    """Take as missing the usual codes beyond a rating scale, unless they are so many that the scale is another."""
    beyond = ratings[(ratings < 0) | (ratings > TOP_ANSWER)]
    if not 0 < len(beyond) <= max(1, MAX_SLIP_SHARE * len(ratings)):
        return ratings
    return np.where(np.isin(ratings, list(USUAL_CODES.intersection(beyond.tolist()))), np.nan, ratings)


def _within_bounds(table: Table, name: str, column: Column, values: Floats) -> Floats:
    """An hour of 99 must not wrap round to 3. A few such cells are missing, and many show another notation."""
    is_outside = (values < column.bounds[0]) | (values > column.bounds[1])
    if is_outside.sum() > MAX_SLIP_SHARE * np.count_nonzero(~np.isnan(values)):
        raise table.cell_error(name, int(is_outside.argmax()), f"which is outside its cycle of {column.period:g}")
    return np.where(is_outside, np.nan, values)


def _level_codes(table: Table, name: str, column: Column) -> Floats:
    missing = MISSING | set(column.missing)
    if column.kind != "nominal":  # among unordered categories, 99 may be a new one
        missing |= SPELLED_CODES
    codes: dict[str, float] = {level_key(level): code for code, level in enumerate(column.levels)}
    if column.levels == ("0", "1"):
        missing |= NO_VALUE
        codes |= {"false": 0, "true": 1}

    def code_of(key: str) -> float | None:
        return codes.get(key, None if is_listed(key, missing) or is_no_answer(key) else UNSEEN)

    if column.levels in NUMERIC_PAIRS and table.values[name].dtype.is_numeric():
        numbers = without_codes(read_numbers(table, name).values, column.missing)
        low, high = map(float, column.levels)
        values = np.where(numbers == high, 1.0, np.where(numbers == low, 0.0, np.nan))
        others = np.flatnonzero(np.isnan(values) & ~np.isnan(numbers))
        values[others[~np.isin(numbers[others], list(USUAL_CODES))]] = UNSEEN
    else:
        values = recode(table, name, code_of)
    if column.kind != "nominal" and column.role == "input":
        _check_not_recoded(table, name, column, values)
    return values


def _check_not_recoded(table: Table, name: str, column: Column, codes: Floats) -> None:
    """Refuse rows that answer with 1 and 2, say, where the fitted rows said Yes and No."""
    is_unseen = codes == UNSEEN
    if is_unseen.sum() >= MIN_ROWS_FOR_RECODING and not (codes >= 0).any() and spellings(table, name).height > 1:
        complaint = f"and no row has any of the values that the model knows, which are {some(column.levels, 7)}"
        raise table.cell_error(name, int(is_unseen.argmax()), complaint)


def _presence(table: Table, name: str, column: Column) -> Floats:
    missing = (MISSING - ABSENT) | set(column.missing)
    if column.blank_is_absent:
        missing |= {code for code in SPELLED_CODES if code.startswith("-")}
    present = {level_key(value).casefold() for value in column.present}

    def code_of(key: str) -> float | None:
        if is_listed(key, missing) and key not in present:
            return None
        return float(key.casefold() in present if present else key.casefold() not in ABSENT)

    values = recode(table, name, code_of)
    return np.nan_to_num(values) if column.blank_is_absent else values
