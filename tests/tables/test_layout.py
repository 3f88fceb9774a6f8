"""Rows and columns that only look like data, and data that only looks like layout."""

import pandas as pd
import polars as pl
import pytest

import julei
from julei.tables.columns import infer_columns
from julei.tables.read import read

ROWS = "".join(f"p{i},{i}.5,{i * i}.25,0.{i}1\n" for i in range(9))


@pytest.mark.parametrize("header", ["country,1990,2005,2020", "sample,400,410,420"])
def test_numbers_name_columns(saved, header):
    assert julei.read_table(saved(f"{header}\n{ROWS}")).columns == header.split(",")


@pytest.mark.parametrize("first", ["z,1990,2020,2005", "z,400,410,425", "z,5,5,5"])
def test_other_numbers_are_data(saved, first):
    assert julei.read_table(saved(f"{first}\n{ROWS}")).height == 10


def test_a_first_row_below_detection_limits_is_data(saved):
    assert julei.read_table(saved(f"n,a,b,c\nz,<0.1,< 5,>20\n{ROWS}")).height == 10


@pytest.mark.parametrize("label", ["Subtotal", "合计"])
def test_a_total_above_the_end_is_reported(saved, label):
    table = read(saved(f"n,a,b,c\n{label},40,200,4\n{ROWS}"))
    assert table.n_rows == 10
    assert any(label in note for note in table.notes)


def test_a_category_named_like_a_total_is_not_reported(saved):
    rows = "".join(f"{rating},{i}\n" for i, rating in enumerate(["poor", "average", "fair", "good"] * 5))
    assert not read(saved(f"rating,a\n{rows}")).notes


def test_a_saved_pandas_index_is_the_identifier(saved):
    frame = pd.DataFrame({"a": [0.5, 1.5, 4.0, 2.5]}, index=[812, 3, 77, 450])
    as_in_parquet = pl.DataFrame({"a": frame["a"].to_list(), "__index_level_0__": frame.index.to_list()})
    for source, roles in [(saved(frame.to_csv()), ["id", "input"]), (as_in_parquet, ["input", "id"])]:
        assert [column.role for column in infer_columns(read(source))[0]] == roles


def test_pandas_types_come_back_unchanged():
    frame = pd.DataFrame(
        {
            "when": pd.date_range("2020", periods=2, tz="Asia/Shanghai"),
            "key": pd.array([2**60 + 1, None], dtype="Int64"),
            "zone": pd.Categorical(["x", "y"]),
        },
        index=["a", "b"],
    )
    table = read(frame)
    pd.testing.assert_frame_equal(table.native(table.cells(), keep_index=True), frame)
