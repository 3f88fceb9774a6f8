"""The types of Parquet, Arrow and pandas that Polars does not read truly by itself."""

import datetime
import uuid
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from processes import lines_of

from julei.errors import InputError
from julei.tables.parquet import ParquetFile
from julei.tables.read import read
from julei.tables.write import FORMATS, write_table

KEYS = [uuid.UUID(int=1), uuid.UUID("f47ac10b-58cc-4372-a567-0e02b2c3d479"), None]
MONTHS = pd.PeriodIndex(["1969-12", "2024-01", None], freq="M")
INDIAN_TIMES = pd.DatetimeIndex(["2024-01-31 05:30", "2024-07-01 12:00", None], tz="+05:30").as_unit("us")
LONG = "1234567890" * 4 + ".25"
# An Arrow array, and the cells that it stands for.
TYPES = {
    "period": (pa.array(MONTHS.array), ["1969-12", "2024-01", None]),
    "interval": (
        pa.array(pd.arrays.IntervalArray.from_tuples([(0, 1.5), (1.5, 3), None], closed="left")),
        ["[0.0, 1.5)", "[1.5, 3.0)", None],
    ),
    "json": (pa.array(['{"a": 1}', "[2]", None], pa.json_()), ['{"a": 1}', "[2]", None]),
    "uuid": (pa.array([key and key.bytes for key in KEYS], pa.uuid()), [key and str(key) for key in KEYS]),
    "bytes": (pa.array([b"\xff\x00", b"ab", None]), ["ff00", "6162", None]),
    "text in bytes": (pa.array(["né".encode(), b"ab", None]), ["né", "ab", None]),
    "long decimal": (pa.array([Decimal(LONG), Decimal(-2), None], pa.decimal256(50, 2)), [LONG, "-2.00", None]),
    "short decimal": (pa.array([Decimal("1.5"), 2, None], pa.decimal256(20, 2)), [Decimal("1.5"), 2, None]),
    "zone": (pa.array(INDIAN_TIMES), [*INDIAN_TIMES[:2].to_pydatetime(), None]),
    "duration": (
        pa.array([108_000, -5, None], pa.duration("s")),
        [datetime.timedelta(hours=30), datetime.timedelta(seconds=-5), None],
    ),
}


def parquet_of(table, tmp_path, **options):
    pq.write_table(table, tmp_path / "a.parquet", **options)
    return tmp_path / "a.parquet"


SOURCES = {
    "parquet": parquet_of,
    "arrow": lambda table, _: table,
    "pandas": lambda table, _: table.to_pandas(),
    "pandas of arrow": lambda table, _: table.to_pandas(types_mapper=pd.ArrowDtype),
}


@pytest.mark.parametrize("source", SOURCES.values(), ids=SOURCES)
@pytest.mark.parametrize(("array", "expected"), TYPES.values(), ids=TYPES)
def test_values(tmp_path, source, array, expected):
    table = read(source(pa.table({"x": [1.5, 2.5, 3.5], "odd": array}), tmp_path))
    assert table.values["odd"].to_list() == expected
    assert table.values["x"].to_list() == [1.5, 2.5, 3.5]


@pytest.mark.parametrize("name", ["period", "interval", "json", "uuid"])
def test_a_polars_frame_is_read_and_gets_its_types_back(name):
    array, expected = TYPES[name]
    frame = pl.DataFrame(pa.table({"odd": array}))
    table = read(frame)
    assert table.values["odd"].to_list() == expected
    assert table.native(table.cells(), keep_index=True).to_arrow() == frame.to_arrow()


def test_an_arrow_table_gets_its_types_back():
    source = pa.table({name: array for name, (array, _) in TYPES.items()})
    table = read(source)
    assert table.native(table.cells().with_columns(cluster=0), keep_index=True).drop("cluster") == source


@pytest.mark.parametrize("name", ["uuid", "long decimal"])
def test_a_database_s_parquet_without_an_arrow_schema(tmp_path, name):
    array, expected = TYPES[name]
    assert read(parquet_of(pa.table({"odd": array}), tmp_path, store_schema=False)).values["odd"].to_list() == expected


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("name", ["uuid", "period", "interval", "json", "long decimal"])
def test_identifiers_come_back_in_every_output(tmp_path, format, name):
    array, expected = TYPES[name]
    table = read(parquet_of(pa.table({"key": array, "x": [1, 2, 3]}), tmp_path))
    write_table(table.cells(), tmp_path / "out", format)
    assert read(tmp_path / "out").cells()["key"].to_list() == expected


@pytest.mark.parametrize(
    "frequency", ["Y", "Y-JUN", "Q", "Q-MAR", "M", "3M", "W", "W-WED", "W-SAT", "D", "h", "min", "s", "ms", "us", "ns"]
)
def test_periods_are_spelled_as_pandas_spells_them(tmp_path, frequency):
    periods = pd.DatetimeIndex(["1955-03-04 05:06:07.123456", "1970-01-01", "2024-12-31 23:59"]).to_period(frequency)
    pd.DataFrame({"when": periods}).to_parquet(tmp_path / "a.parquet")
    assert read(tmp_path / "a.parquet").values["when"].to_list() == list(map(str, periods))


@pytest.mark.filterwarnings("ignore:Period.*(BDay|B]):FutureWarning")
def test_business_days():
    days = pd.period_range("1969-12-24", periods=12, freq="B")
    assert read(pa.table({"day": pa.array(days.array)})).values["day"].to_list() == list(map(str, days))


@pytest.mark.parametrize("source", SOURCES.values(), ids=SOURCES)
def test_categories_keep_what_is_declared_of_them(tmp_path, source):
    frame = pd.DataFrame(
        {
            "grade": pd.Categorical([None, "high", "low"], ["low", "middle", "high"], ordered=True),
            "size": pd.Categorical([10, 9, 100], ordered=True),
            "zone": pd.Categorical([11, 44, 31]),
            "town": pd.Categorical(["b", "a", "b"]),
            "n": [11, 44, 31],
        }
    )
    table = read(source(pa.Table.from_pandas(frame), tmp_path))
    assert table.values.rows() == [(None, "10", 11, "b", 11), ("high", "9", 44, "a", 44), ("low", "100", 31, "b", 31)]
    assert table.values["grade"].dtype == pl.Enum(["low", "middle", "high"])
    assert table.values["size"].dtype == pl.Enum(["9", "10", "100"])
    assert [name for name, metadata in table.metadata.items() if metadata.is_nominal] == ["zone"]


def test_nominal_numbers_beside_a_pandas_index():
    frame = pd.DataFrame({"x": [1, 2], "zone": pd.Categorical([11, 44])}, index=["p", "q"])
    assert list(read(frame).metadata) == ["zone"]


def test_pandas_keeps_a_named_zone():
    times = pd.date_range("2024-01-31", periods=2, tz="Asia/Shanghai")
    cells = read(pd.DataFrame({"at": times})).values["at"]
    assert cells.dtype.time_zone == "Asia/Shanghai"
    assert cells.to_list() == list(times)


def test_numpy_durations():
    assert read(np.array([90, 30], "timedelta64[m]")).values.to_series().dt.total_seconds().to_list() == [5400, 1800]


def test_polars_own_types_in_parquet(tmp_path):
    frame = pl.DataFrame({"big": [2**100], "grade": ["b"]}, {"big": pl.Int128, "grade": pl.Enum(["b", "a"])})
    for columns in (frame, frame.drop("big")):
        columns.write_parquet(tmp_path / "a.parquet")
        assert read(tmp_path / "a.parquet").values.schema == columns.schema


@pytest.mark.parametrize("name", TYPES)
def test_parts_are_the_whole(tmp_path, name):
    rows = np.arange(50) % 3
    grades = pd.Categorical.from_codes(np.arange(50) // 20, ["low", "middle", "high"], ordered=True)
    sizes = pd.Categorical(50 - np.arange(50) // 10, ordered=True)
    columns = {"odd": TYPES[name][0].take(rows), "grade": pa.array(grades), "size": pa.array(sizes)}
    file = ParquetFile(parquet_of(pa.table(columns), tmp_path, row_group_size=7), "a.parquet")
    parts = [*file.parts(range(20), 10), *file.parts(range(20, 50), 10)]
    sizes = [part.n_rows for part in parts]
    assert file.shape() == (50, 3)
    assert max(sizes) <= 10
    assert [part.rows_before for part in parts] == np.cumsum([0, *sizes[:-1]]).tolist()
    assert pl.concat(part.values for part in parts).equals(file.whole().values)
    assert file.blank().values.schema == file.whole().values.schema


@pytest.mark.parametrize("name", ["zone", "uuid"])
def test_a_file_that_is_open_as_the_copy_of_a_pipe_is(tmp_path, name):
    array, expected = TYPES[name]
    with parquet_of(pa.table({"odd": array}), tmp_path).open("rb", buffering=0) as stream:
        file = ParquetFile(stream, "standard input")
        assert file.shape() == (3, 1)
        assert [part.values["odd"].to_list() for part in file.parts(range(3), 2)] == [expected[:2], expected[2:]]


def test_a_damaged_file_that_polars_is_not_given(tmp_path):
    path = parquet_of(pa.table({"at": TYPES["zone"][0]}), tmp_path)
    sound = path.read_bytes()
    path.write_bytes(sound[:5] + b"\xff" * 20 + sound[25:])
    with pytest.raises(InputError, match="damaged or truncated Parquet"):
        read(path)


def test_needs_no_pandas(tmp_path):
    grades = pa.array(pd.Categorical(["b", "a", "b"], ["b", "a"], ordered=True))
    path = parquet_of(pa.table({"grade": grades} | {name: array for name, (array, _) in TYPES.items()}), tmp_path)
    code = """
import sys
sys.modules.update(pandas=None)
from julei.tables.read import read
print(*read(sys.argv[1]).values.select("grade", "period").row(0))"""
    assert lines_of(code, path) == ["b 1969-12"]


def test_a_plain_file_does_not_wait_for_pyarrow_to_be_imported(tmp_path):
    pd.DataFrame({"zone": pd.Categorical([11, 44]), "town": pd.Categorical(["a", "b"])}).to_parquet(tmp_path / "a")
    code = """
import sys
from julei.tables.read import read
print(*read(sys.argv[1]).metadata, "pyarrow" in sys.modules)"""
    assert lines_of(code, tmp_path / "a") == ["zone False"]


@pytest.mark.parametrize("beside", [{}, {"at": INDIAN_TIMES}], ids=["alone", "beside an odd zone"])
def test_ordered_categories_of_other_types_in_parquet(tmp_path, beside):
    flags = pd.Categorical([True, False, True], ordered=True)
    pd.DataFrame({"flag": flags, "dose": pd.Categorical([10, 0.5, 2], ordered=True)} | beside).to_parquet(
        tmp_path / "a"
    )
    assert read(tmp_path / "a").values.dtypes[:2] == [pl.Enum(["False", "True"]), pl.Enum(["0.5", "2.0", "10.0"])]


def test_bins_keep_their_order_in_arrow():
    bins = pd.DataFrame({"age": pd.cut([11, 1, 5], [0, 2, 10, 20])})
    assert read(pa.table(bins)).values["age"].dtype == pl.Enum(["(0, 2]", "(2, 10]", "(10, 20]"])


def test_row_groups_with_their_own_categories(tmp_path):
    groups = [pa.table({"grade": pa.array(pd.Categorical(own, own, True))}) for own in (["z", "y"], ["z", "y", "a"])]
    with pq.ParquetWriter(tmp_path / "a", groups[0].schema) as writer:
        for group in groups:
            writer.write_table(group)
    assert ParquetFile(tmp_path / "a", "a").blank().values["grade"].dtype == pl.Enum(["z", "y", "a"])
