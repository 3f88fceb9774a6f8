"""Periods, which files store as a count since 1970, spelled as pandas prints them: 2024-01, 2024Q1."""

import polars as pl

_WEEKDAYS = ("MON", "TUE", "WED", "THU", "FRI", "SAT", "SUN")
_DAYS_SINCE_MONDAY_AT_EPOCH = 3  # 1 January 1970 was a Thursday
_CLOCK_UNITS = {  # the name of the unit in Polars, and the spelling
    "h": ("hours", "%Y-%m-%d %H:%M"),
    "min": ("minutes", "%Y-%m-%d %H:%M"),
    "s": ("seconds", "%Y-%m-%d %H:%M:%S"),
    "ms": ("milliseconds", "%Y-%m-%d %H:%M:%S%.3f"),
    "us": ("microseconds", "%Y-%m-%d %H:%M:%S%.6f"),
    "ns": ("nanoseconds", "%Y-%m-%d %H:%M:%S%.9f"),
}
_UNITS_BEFORE_PANDAS_2_2 = {"A": "Y", "H": "h", "T": "min", "S": "s", "L": "ms", "U": "us", "N": "ns"}


def period_text(counts: pl.Series, frequency: str) -> pl.Series:
    """Spell periods of a pandas frequency, such as M, 2D or Q-DEC. Those of an unknown one stay counts."""
    unit, _, anchor = frequency.lstrip("0123456789").partition("-")
    unit = _UNITS_BEFORE_PANDAS_2_2.get(unit, unit)
    return counts.cast(pl.Int64).to_frame("count").select(_spelled(pl.col("count"), unit, anchor)).to_series()


def _spelled(count: pl.Expr, unit: str, anchor: str) -> pl.Expr:
    if unit == "Y":
        return (1970 + count).cast(pl.String)
    if unit == "Q":
        return pl.format("{}Q{}", 1970 + count // 4, count % 4 + 1)
    if unit == "M":
        return pl.format("{}-{}", 1970 + count // 12, (count % 12 + 1).cast(pl.String).str.zfill(2))
    if unit == "W" and anchor in _WEEKDAYS:
        last_day = 7 * (count - 1) + (_WEEKDAYS.index(anchor) + 1) % 7 + _DAYS_SINCE_MONDAY_AT_EPOCH
        return pl.format("{}/{}", _day(last_day - 6), _day(last_day))
    if unit == "B":
        since_monday = count + _DAYS_SINCE_MONDAY_AT_EPOCH
        return _day(since_monday // 5 * 7 + since_monday % 5 - _DAYS_SINCE_MONDAY_AT_EPOCH)
    if unit == "D":
        return _day(count)
    if unit in _CLOCK_UNITS:
        name, spelling = _CLOCK_UNITS[unit]
        time_unit = "ns" if unit == "ns" else "us"
        since_epoch = pl.duration(**{name: count}, time_unit=time_unit)  # type: ignore[arg-type]
        return since_epoch.to_physical().cast(pl.Datetime(time_unit)).dt.to_string(spelling)  # type: ignore[arg-type]
    return count


def _day(days_since_epoch: pl.Expr) -> pl.Expr:
    return days_since_epoch.cast(pl.Date).cast(pl.String)
