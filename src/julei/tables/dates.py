"""Dates in their usual spellings, as days since 1970."""

from typing import NamedTuple

import numpy as np
import polars as pl

from julei.tables.categories import texts
from julei.tables.limits import END_DAY, FIRST_DAY
from julei.tables.numbers import Floats, floats, read_numbers
from julei.tables.spelling import form, spread
from julei.tables.table import Table

ORDERS = {"dmy": "%d-%m", "mdy": "%m-%d"}
MICROSECONDS_PER_DAY = 86_400e6
_ISO = {"": "%Y-%m-%d", " ": "%Y-%m-%d %H:%M:%S%.f", "T": "%Y-%m-%dT%H:%M:%S%.f"}
_SERIAL_OF_1970 = 25_569
_TIME = (
    r"[t ]+(?<hour>\d\d?):(?<minute>\d\d)(?::(?<second>\d\d(?:\.\d+)?))? ?(?<half>[ap]m)?"
    r" ?(?:z|utc|gmt)?(?:(?<sign>[-+])(?<zone_hour>\d\d?):?(?<zone_minute>\d\d)?)?$"
)


class Dates(NamedTuple):
    values: Floats
    order: str = ""
    """"dmy" or "mdy", or empty where no cell depends on it."""
    is_guess: bool = False


def may_be_dates(sample: list[str]) -> bool:
    forms = list(map(form, sample))
    return forms.count("date") > (len(forms) - forms.count("blank")) / 5


def are_serials(table: Table, name: str) -> bool:
    """Whether a column may hold a spreadsheet's day numbers, from 1927 to 2099."""
    if any(form(cell) == "date" for cell in spread(texts(table, name), 5)):
        return False
    cells = texts(table, name).cast(pl.Float64, strict=False).fill_nan(None).drop_nulls()
    return not cells.is_empty() and cells.is_between(10_000, 73_050).all()


def read_dates(table: Table, name: str, order: str = "") -> Dates:
    """A column's dates. Where both orders read as many cells, `order` settles it; else it is a guess."""
    cells = table.values[name]
    if cells.dtype in (pl.Date, pl.Datetime):
        return Dates(_days(cells.dt.epoch("us")), order)
    if are_serials(table, name):
        return Dates(read_numbers(table, name).values - _SERIAL_OF_1970, order)
    readings = table.cached(("dates", name), lambda: _readings(texts(table, name)))
    day_first, month_first = readings["dmy"], readings["mdy"]
    if day_first.equals(month_first):
        return Dates(_days(day_first), order)
    if day_first.null_count() != month_first.null_count():
        order = "dmy" if day_first.null_count() < month_first.null_count() else "mdy"
    is_guess = not order and not texts(table, name).str.contains(r"^\s*\d\d?\.\d").any()  # Points put the day first.
    return Dates(_days(readings[order or "dmy"]), order or "dmy", is_guess)


def _days(microseconds: pl.Series) -> Floats:
    """Every route ends in this one division, so that a date has one value however it was spelled."""
    days = floats(microseconds) / MICROSECONDS_PER_DAY
    return np.where((days >= FIRST_DAY) & (days < END_DAY), days, np.nan)


def _readings(cells: pl.Series) -> pl.DataFrame:
    """Microseconds since 1970 under each order. Dates repeat, so each spelling is parsed once."""
    if iso := next((_ISO[mark] for cell in spread(cells, 1) if (mark := cell[10:11]) in _ISO), None):
        times = cells.str.to_datetime(iso, time_unit="us", strict=False).dt.epoch("us")
        if times.null_count() == cells.null_count() and cells.str.contains(r"^\d{4}-").all():
            return pl.DataFrame(dict.fromkeys(ORDERS, times))
    text = pl.col("cell").str.normalize("NFKC").str.strip_chars().str.to_lowercase()
    day = text.str.replace(_TIME, "").str.replace(r"^(\d{4})(\d\d)(\d\d)(\.0)?$", "$1-$2-$3")
    day = day.str.replace_all(r"[-/., 年月日]+", "-").str.strip_chars("-")
    frame = cells.to_frame("cell")
    spellings = frame.unique().with_columns(day=day, time=text.str.extract_groups(_TIME))
    days = spellings.select("cell", **{order: _day(pl.col("day"), order) + _time_of_day() for order in ORDERS})
    return frame.join(days, on="cell", how="left", maintain_order="left")


def _day(text: pl.Expr, order: str) -> pl.Expr:
    def parse(text: pl.Expr, *formats: str) -> pl.Expr:
        return pl.coalesce(text.str.to_date(spelling, strict=False) for spelling in formats)

    starts = [ORDERS[order], "%d-%B", "%B-%d"]
    return (
        pl.when(text.str.contains(r"^\d{4}-"))
        .then(parse(text.str.replace(r"^(\d+-\w+)$", "${1}-1"), "%Y-%m-%d", "%Y-%B-%d"))
        .when(text.str.contains(r"-\d{4}$"))
        .then(parse(text, *(f"{start}-%Y" for start in starts)))
        .otherwise(parse(text, *(f"{start}-%y" for start in starts)))
        .dt.epoch("us")
    )


def _time_of_day() -> pl.Expr:
    """Microseconds into the day, in UTC where the cell names its zone."""
    field = pl.col("time").struct.field

    def number(name: str) -> pl.Expr:
        return field(name).cast(pl.Float64, strict=False).fill_null(0)

    hour = (number("hour") % 12 + 12 * (field("half") == "pm")).fill_null(number("hour"))
    zone = (number("zone_hour") + number("zone_minute") / 60) * pl.when(field("sign") == "-").then(-1).otherwise(1)
    return (((hour - zone) * 3600 + number("minute") * 60 + number("second")) * 1e6).round().cast(pl.Int64)
