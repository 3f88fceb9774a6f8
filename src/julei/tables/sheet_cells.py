"""From the Python values of a sheet's cells, each of which has its own type, to columns of one type."""

import datetime
import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from julei.tables.durations import duration_text

EXACT_BELOW = 1e15  # a sheet shows 15 digits, so a longer whole number is a code
_DAY_ZERO = datetime.datetime(1899, 12, 31)  # the day of a time that has no date
_LAST_OVERFLOW = datetime.datetime(1900, 2, 28)  # beside times, an earlier date is a time that ran past 24:00
_ISO_DURATION = re.compile(r"(-?)P(?:(\d{1,6})D)?T(?=\d)(?:(\d{1,7})H)?(?:(\d{1,9})M)?(?:(\d{1,9}(?:\.\d+)?)S)?")
_NUMBERS = {int, float}
_DATES = {datetime.date, datetime.datetime}
_TIMES = {datetime.time, datetime.timedelta}


def to_column(values: Sequence[Any], decimal: str, is_duration: bool = False) -> pl.Series:
    """Make a column of the type that the cells share, or else of text.

    `decimal` is the mark for numbers that become text. `is_duration` says that times are not times of day.
    """
    types = set(map(type, values)) - {type(None)}
    if str in types and "" in values:  # an error, or a formula that gives no text
        return to_column([None if value == "" else value for value in values], decimal, is_duration)
    if not types:
        return pl.Series(values, dtype=pl.Null)
    if types == {str}:
        return pl.Series(values, dtype=pl.String)
    if types <= _NUMBERS:
        return narrowed(pl.Series(values, dtype=pl.Float64))
    if types == {bool}:
        return pl.Series(values, dtype=pl.Boolean)
    if types == {datetime.date}:
        return pl.Series(values, dtype=pl.Date)
    if types <= _DATES:
        return _dates(values)
    if types == {datetime.time} and not is_duration:
        return pl.Series(values, dtype=pl.Time)
    if types & _TIMES and types <= _TIMES | _DATES and None not in map(_duration, filter(None, values)):
        return pl.Series([_duration(value) for value in values], dtype=pl.Duration("us"))
    return to_text(values, decimal)


def to_text(values: Sequence[Any], decimal: str) -> pl.Series:
    """Spell cells of any types."""
    types = set(map(type, values))
    text = pl.Series([value if type(value) is str else None for value in values], dtype=pl.String)
    if types & _NUMBERS:
        numbers = pl.Series([value if type(value) in _NUMBERS else None for value in values], dtype=pl.Float64)
        text = text.fill_null(number_text(numbers).str.replace(".", decimal, literal=True))
    if datetime.timedelta in types:
        durations = [value if type(value) is datetime.timedelta else None for value in values]
        text = text.fill_null(duration_text(pl.Series(durations, dtype=pl.Duration("us"))))
    if others := types & {bool, datetime.time, *_DATES}:
        text = text.fill_null(pl.Series([_other_text(value) if type(value) in others else None for value in values]))
    return text


def with_iso_durations(values: Sequence[Any]) -> list[Any]:
    """Parse cells such as PT30H00M00S, which the reader leaves as they are stored where no time of day fits."""
    return [_iso_duration(value) if type(value) is str else value for value in values]


def _iso_duration(text: str) -> datetime.timedelta | str:
    if not (found := _ISO_DURATION.fullmatch(text)):
        return text
    days, hours, minutes, seconds = (float(part or 0) for part in found.groups()[1:])
    duration = datetime.timedelta(days=days, hours=hours, minutes=minutes, seconds=seconds)
    return -duration if found[1] else duration


def narrowed(numbers: pl.Series) -> pl.Series:
    """Make integers of floats that are all whole, or text if they are too long to be anything but codes."""
    filled = numbers.drop_nulls().to_numpy()
    if not (np.isfinite(filled).all() and (np.floor(filled) == filled).all()):
        return numbers
    return numbers.cast(pl.Int64) if (np.abs(filled) < EXACT_BELOW).all() else number_text(numbers)


def number_text(numbers: pl.Series) -> pl.Series:
    """Spell whole numbers with all their digits, and others in the shortest way that is exact."""
    whole_numbers = numbers.cast(pl.Int64, strict=False)
    is_whole = (whole_numbers == numbers).fill_null(False)
    return whole_numbers.cast(pl.String).zip_with(is_whole, numbers.cast(pl.String))


def _dates(values: Sequence[Any]) -> pl.Series:
    times = pl.Series([None if value is None else _as_datetime(value) for value in values], dtype=pl.Datetime("us"))
    return times.dt.date() if (times.dt.time() == datetime.time()).all() else times


def _as_datetime(value: datetime.date) -> datetime.datetime:
    return value if isinstance(value, datetime.datetime) else datetime.datetime(value.year, value.month, value.day)


def _duration(value: Any) -> datetime.timedelta | None:
    """Return how long after 0:00 a cell is, or None if it is empty or a real date."""
    if value is None or isinstance(value, datetime.timedelta):
        return value
    moment = datetime.datetime.combine(_DAY_ZERO, value) if isinstance(value, datetime.time) else _as_datetime(value)
    return moment - _DAY_ZERO if _DAY_ZERO <= moment < _LAST_OVERFLOW else None


def _other_text(value: Any) -> str:
    return str(_as_datetime(value) if isinstance(value, datetime.date) else value).lower()
