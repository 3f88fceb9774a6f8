"""Durations as a spreadsheet spells them: 30:00:00, or -1:02:03.5."""

import polars as pl

_NANOSECONDS_PER_SECOND = 10**9
_TICKS_PER_SECOND = {"ms": 10**3, "us": 10**6, "ns": 10**9}


def duration_text(cells: pl.Series) -> pl.Series:
    """Spell durations as [-]h:mm:ss, followed by the fraction of a second if there is one."""
    assert isinstance(cells.dtype, pl.Duration)
    ticks_per_second = _TICKS_PER_SECOND[cells.dtype.time_unit]
    ticks = cells.to_physical()
    seconds = ticks.abs() // ticks_per_second
    nanoseconds = ticks.abs() % ticks_per_second * (_NANOSECONDS_PER_SECOND // ticks_per_second)
    sign = (ticks < 0).replace_strict({True: "-", False: ""}, return_dtype=pl.String)
    clock = _digits(seconds // 3600, 1) + ":" + _digits(seconds // 60 % 60, 2) + ":" + _digits(seconds % 60, 2)
    fraction = ("." + _digits(nanoseconds, 9)).str.strip_chars_end(".0")
    return (sign + clock + fraction).alias(cells.name)


def with_durations_as_text(frame: pl.DataFrame) -> pl.DataFrame:
    """Spell every column of durations, and leave the others as they are."""
    return frame.with_columns(duration_text(cells) for cells in frame.select(pl.selectors.duration()))


def _digits(numbers: pl.Series, width: int) -> pl.Series:
    return numbers.cast(pl.String).str.zfill(width)
