"""Cells such as 9:30 and 30:00:00: times of day, which are read as hours, and durations, which are read as seconds."""

import re

import polars as pl

from julei.tables.spelling import form, words_of
from julei.tables.table import Table

HOURS_OF_DAY = "hh:mm"
SECONDS = "h:mm:ss"
LATEST_DURATION_HOURS = 8  # cells that all lie before 8:00 are more likely laps or calls than a night shift

_CLOCK = (
    r"(?i)^\s*(?<sign>-)?(?<first>\d+):(?<second>[0-5]\d)(?::(?<third>[0-5]\d))?"
    r"(?<fraction>\.\d+)? ?(?<half>[ap]m)?\s*$"
)
_DURATION_NAME = re.compile(r"duration|elapsed|\b(lap|pace|split|length|wait|spent|taken|total)\b|时长|用时|耗时")
_CLOCK_NAME = re.compile(r"\b(start|end|arrival|departure|clock|at|of day)\b|时刻")


def clock_unit(table: Table, name: str) -> str:
    """Return `HOURS_OF_DAY` or `SECONDS` for a column of times or durations, and otherwise nothing."""
    cells = table.values[name]
    if cells.dtype in (pl.Time, pl.Duration):
        return HOURS_OF_DAY if cells.dtype == pl.Time else SECONDS
    if cells.dtype != pl.String or not any(":" in cell for cell in table.sample(name)):
        return ""
    sample = pl.Series([cell for cell in table.sample(name) if form(cell) != "blank"], dtype=pl.String)
    if 2 * sample.str.contains(_CLOCK).sum() <= len(sample):
        return ""
    parts = _parts(cells)
    words = words_of(name)
    largest = parts["first"].max()
    assert isinstance(largest, float)
    if parts["half"].count():
        return HOURS_OF_DAY
    if largest > 24 or parts["sign"].count() or _DURATION_NAME.search(words):
        return SECONDS
    return HOURS_OF_DAY if largest >= LATEST_DURATION_HOURS or _CLOCK_NAME.search(words) else SECONDS


def read_clock(cells: pl.Series, unit: str) -> pl.Series:
    """Read cells in the given unit. A duration of two parts is minutes and seconds."""
    if cells.dtype in (pl.Time, pl.Duration):
        microseconds = cells.cast(pl.Duration("us")).dt.total_microseconds()
        return microseconds / (3600e6 if unit == HOURS_OF_DAY else 1e6)
    first, second, third, fraction, half = map(pl.col, ("first", "second", "third", "fraction", "half"))
    if unit == HOURS_OF_DAY:
        hour = (first % 12 + 12 * (half.str.to_lowercase() == "pm")).fill_null(first)
        value = (3600 * hour + 60 * second + third.fill_null(0) + fraction.fill_null(0)) / 3600
    else:
        seconds = pl.coalesce(3600 * first + 60 * second + third, 60 * first + second) + fraction.fill_null(0)
        value = pl.when(pl.col("sign").is_null()).then(seconds).otherwise(-seconds)
    cells = cells.cast(pl.String)
    return _parts(cells).select(value).to_series().fill_null(cells.cast(pl.Float64, strict=False))


def _parts(cells: pl.Series) -> pl.DataFrame:
    parts = cells.str.extract_groups(_CLOCK).struct.unnest()
    return parts.with_columns(pl.col("first", "second", "third", "fraction").cast(pl.Float64, strict=False))
