import datetime

import pandas as pd
import polars as pl
import pyreadstat
import pytest

from julei.tables.read import read, read_table
from julei.tables.table import ColumnMetadata

AGREE = {1: "Disagree", 2: "Neutral", 3: "Agree"}


@pytest.fixture
def spss(tmp_path):
    def save(columns, **options):
        pyreadstat.write_sav(pd.DataFrame(columns), str(tmp_path / "a.sav"), **options)
        return tmp_path / "a.sav"

    return save


@pytest.fixture
def stata(tmp_path):
    def save(columns, **options):
        pyreadstat.write_dta(pd.DataFrame(columns), str(tmp_path / "a.dta"), **options)
        return tmp_path / "a.dta"

    return save


@pytest.mark.parametrize("compress", [False, True], ids=["sav", "zsav"])
def test_spss_labels(spss, compress):
    path = spss(
        {"grade": [2.0, 1.0, None], "x": [1.5, 2, 3]},
        variable_value_labels={"grade": {1: "low", 2: "high"}},
        variable_measure={"grade": "ordinal"},
        compress=compress,
    )
    grade = read_table(path)["grade"]
    assert grade.to_list() == ["high", "low", None]
    assert grade.dtype == pl.Enum(["low", "high"])


def test_spss_metadata(spss):
    path = spss(
        {"q1": [3, 1, 2], "q2": [1, 2, 3], "age": [1, 2, 3], "zone": [11, 44, 31], "x": [0.5, 1, 2]},
        column_labels={"q1": "I like  tea", "zone": "Sales zone"},
        variable_value_labels={"q1": AGREE, "q2": {1: "Never", 3: "Always"}, "age": AGREE},
        variable_measure={"q1": "nominal", "q2": "ordinal", "age": "scale", "zone": "nominal", "x": "scale"},
    )
    table = read(path)
    assert table.values.row(0) == ("Agree", 1, 1, 11, 0.5)
    assert table.metadata == {
        "q1": ColumnMetadata(label="I like tea", is_nominal=True, value_labels=AGREE),
        "q2": ColumnMetadata(value_labels={1: "Never", 3: "Always"}),
        "age": ColumnMetadata(value_labels=AGREE),
        "zone": ColumnMetadata(label="Sales zone", is_nominal=True),
    }


def test_spss_codes_for_missing_are_missing(spss):
    path = spss(
        {"q": [1, 9, 8, 3], "income": [10.5, -1, 999, None], "town": ["York", "ZZ", "", "Hull"]},
        variable_value_labels={"q": AGREE | {9: "Refused"}, "income": {999: "Don't know"}},
        missing_ranges={"q": [{"lo": 8, "hi": 9}], "income": [{"lo": -9, "hi": -1}, 999], "town": ["ZZ"]},
        variable_measure={"q": "ordinal"},
    )
    table = read(path)
    assert table.values.rows() == [("Disagree", 10.5, "York"), (None,) * 3, (None,) * 3, ("Agree", None, "Hull")]
    assert table.values["q"].dtype == pl.Enum(list(AGREE.values()))
    assert table.metadata == {"q": ColumnMetadata(value_labels=AGREE)}
    assert table.cells().equals(table.values)


@pytest.mark.parametrize("format", ["TIME8", "TIME11.2", "DTIME11", "MTIME8"])
def test_spss_durations(spss, format):
    cells = read(spss({"took": [108_000, -90.25, None]}, variable_format={"took": format})).values["took"]
    assert cells.to_list() == [datetime.timedelta(hours=30), datetime.timedelta(seconds=-90.25), None]


@pytest.mark.parametrize("program", ["spss", "stata"])
def test_dates(request, program):
    rows = [(datetime.date(2024, 1, 31), datetime.datetime(2024, 1, 31, 7, 5, 3))]
    rows += [(datetime.date(1950, 6, 1), datetime.datetime(1950, 6, 1, 23, 59, 59))]
    path = request.getfixturevalue(program)(pd.DataFrame(rows, columns=["day", "moment"]))
    assert read(path).values.rows() == rows


def test_spss_keeps_fractions_of_a_second(spss):
    seconds = (datetime.datetime(2024, 1, 31, 7, 5, 3) - datetime.datetime(1582, 10, 14)).total_seconds() + 0.25
    path = spss({"at": [seconds]}, variable_format={"at": "DATETIME23.2"})
    assert read(path).values.item() == datetime.datetime(2024, 1, 31, 7, 5, 3, 250_000)


def test_stata_formats(stata):
    columns = {"at": [45_000_000.0], "month": [768], "quarter": [257], "day": [23_406]}
    formats = {"at": "%tcHH:MM", "month": "%tm", "quarter": "%tq", "day": "%tdDD/NN/CCYY"}
    row = read(stata(columns, variable_format=formats)).values.row(0)
    assert row == (datetime.time(12, 30), "2024-01", "2024Q2", datetime.date(2024, 1, 31))


@pytest.mark.parametrize("version", [8, 12, 13, 15])
def test_stata_labels_and_extended_missing_values(stata, version):
    path = stata(
        {"q": [3, "a", 1], "income": [10.5, "b", None], "town": ["a", "b", "c"]},
        column_labels={"q": "I like tea"},
        variable_value_labels={"q": AGREE | {"a": "Refused"}},
        missing_user_values={"q": ["a"], "income": ["b"]},
        version=version,
    )
    table = read(path)
    assert table.values.rows() == [("Agree", 10.5, "a"), (None, None, "b"), ("Disagree", None, "c")]
    assert table.metadata == {"q": ColumnMetadata(label="I like tea", value_labels=AGREE)}


def test_stata_s_short_floats_keep_their_decimals(tmp_path):
    pd.DataFrame({"x": [0.1, 2.7]}, dtype="float32").to_stata(tmp_path / "a.dta", write_index=False)
    assert read(tmp_path / "a.dta").values["x"].to_list() == [0.1, 2.7]
