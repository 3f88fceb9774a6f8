"""Whatever julei writes, it reads back with the same values."""

import datetime
from collections.abc import Callable
from typing import Any, NamedTuple

import damage
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from julei.tables.read import read, read_table
from julei.tables.write import FORMATS, write_parts
from julei.tables.write_options import WriteOptions

MILLISECOND = datetime.timedelta(milliseconds=1)  # as fine as a sheet's times are read
MOMENTS = st.integers(-5 * 10**12, 5 * 10**12).map(lambda n: datetime.datetime(1970, 1, 1) + n * MILLISECOND)
AWKWARD = ["=1+1", "'=1+1", "@a", "-13.0 °C", "+44 20 7946 0958", "-", 'a "b"', "a,b;c", "a\nb", " a ", "_x0041_"]
AWKWARD += ["<r>&</r>", "TRUE", "#N/A", "http://a.b", "组", "PT30H", "'tis"]


def duration_of(text):
    hours, minutes, seconds = map(float, text.lstrip("-").split(":"))
    duration = datetime.timedelta(hours=hours, minutes=minutes, seconds=seconds)
    return -duration if text.startswith("-") else duration


class ColumnType(NamedTuple):
    dtype: Any
    values: st.SearchStrategy
    parse: Callable[[str], Any]
    """Gives the value that text stands for, where a format has no such type."""


COLUMN_TYPES = [
    ColumnType(pl.Int64, st.integers(-(2**63), 2**63 - 1), int),
    ColumnType(pl.UInt8, st.integers(0, 255), int),
    ColumnType(pl.Float64, st.floats(-1e150, 1e150).map(lambda x: float(f"{x:.15g}")), float),
    ColumnType(pl.Float64, st.sampled_from([0.5, 1.0, float("inf"), -float("inf")]), float),
    ColumnType(pl.Boolean, st.booleans(), {"true": True, "false": False}.get),
    ColumnType(pl.Date, st.dates(), datetime.date.fromisoformat),
    ColumnType(pl.Datetime("us"), MOMENTS, datetime.datetime.fromisoformat),
    ColumnType(
        pl.Datetime("us", "Asia/Kolkata"),
        MOMENTS.map(lambda moment: moment.replace(2000, tzinfo=datetime.UTC)),
        datetime.datetime.fromisoformat,
    ),
    ColumnType(pl.Time, MOMENTS.map(datetime.datetime.time), datetime.time.fromisoformat),
    ColumnType(pl.Duration("us"), st.integers(-(10**10), 10**10).map(MILLISECOND.__mul__), duration_of),
    ColumnType(pl.String, st.sampled_from(AWKWARD) | st.text("ab=+-@'\" ,;\né", min_size=1), str),
    ColumnType(pl.String, st.from_regex(r"0[0-9]{1,3}|[1-9][0-9]{15,17}", fullmatch=True), str),
    ColumnType(pl.Enum(["low", "=mid", "high"]), st.sampled_from(["low", "=mid", "high"]), str),
]


@st.composite
def typed_tables(draw):
    """A frame that ends in labels, as every output does, and the types of its other columns."""
    types = draw(st.lists(st.sampled_from(COLUMN_TYPES), min_size=1, max_size=6))
    n_rows = draw(st.integers(2, 6))
    columns = [
        pl.Series(
            f"{draw(st.sampled_from(['x', '=x', '列,']))}{position}",
            draw(st.lists(st.none() | column.values, min_size=n_rows, max_size=n_rows)),
            column.dtype,
        )
        for position, column in enumerate(types)
    ]
    return pl.DataFrame(columns).with_columns(cluster=pl.int_range(n_rows), distance=0.5), types


def as_value(cell, column):
    if isinstance(cell, str):
        return column.parse(cell)
    if type(cell) is datetime.date and column.dtype == pl.Datetime:  # a sheet has one type for both
        return datetime.datetime.combine(cell, datetime.time())
    return cell


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("round trip") / "clusters"


@pytest.mark.parametrize("format", FORMATS)
@settings(damage.SEEDED, max_examples=60)
@given(table=typed_tables())
def test_typed_columns(path, format, table):
    frame, types = table
    write_parts([frame[:1], frame[1:]], path, format)
    back = read(path).cells()
    assert back.columns == frame.columns
    for column, written, found in zip(types, frame, back, strict=False):
        assert [as_value(cell, column) for cell in found] == written.to_list()


def spelled(number, n_decimals, is_grouped, unit, decimal):
    text = f"{number:{',' * is_grouped}.{n_decimals}f}{unit}"
    return text.translate(str.maketrans(",.", ".,")) if decimal == "," else text


@pytest.mark.parametrize("format", FORMATS)
@settings(damage.SEEDED, max_examples=40)
@given(
    units=st.lists(st.integers(-(10**7), 10**7), min_size=2, max_size=6),
    n_decimals=st.integers(0, 4),
    is_grouped=st.booleans(),
    unit=st.sampled_from(["", " €", " °C", " kg"]),
    decimal=st.sampled_from(".,"),
)
def test_numbers_as_typed(path, format, units, n_decimals, is_grouped, unit, decimal):
    numbers = [n / 10**n_decimals for n in units]
    cells = [spelled(number, n_decimals, is_grouped, unit, decimal) for number in numbers]
    frame = pl.DataFrame({"x": cells, "cluster": range(len(cells)), "distance": 0.25})
    write_parts([frame], path, format, WriteOptions(decimal=decimal))
    back = read_table(path)
    assert back["x"].to_list() == numbers
    assert back["distance"].unique().to_list() == [0.25]
