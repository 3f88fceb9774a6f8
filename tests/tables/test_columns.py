import json
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy import nan
from numpy.testing import assert_allclose, assert_array_equal

from julei.errors import InputError
from julei.tables.column import Column
from julei.tables.columns import infer_columns
from julei.tables.encoding import encode
from julei.tables.read import read

EXAMPLES = Path(__file__).parents[2] / "examples"
SHUFFLED = np.random.default_rng(0).permutation(60)


def infer(source, **options):
    table = read(source)
    columns, notes = infer_columns(table, **options)
    return {c.name: c for c in columns}, {c.name: encode(table, c) for c in columns}, " ".join(notes)


@pytest.mark.parametrize(
    ("name", "cells", "kind", "role"),
    [
        ("income", 20_000 + 731 * SHUFFLED, "numeric", "input"),
        ("number of visits", SHUFFLED % 7, "numeric", "input"),
        ("price index", 100 + 3 * SHUFFLED, "numeric", "input"),
        ("kunde", 5000 + SHUFFLED, "numeric", "id"),
        ("CustomerID", 731 * SHUFFLED, "numeric", "id"),
        ("Sample Number", SHUFFLED % 25, "numeric", "dropped"),
        ("who", [f"{i:04}" for i in SHUFFLED], "text", "id"),
        ("flag", SHUFFLED % 2, "binary", "input"),
        ("flag", SHUFFLED % 2 == 0, "binary", "input"),
        ("fixed", [3.5] * 60, "numeric", "dropped"),
        ("sparse", [1.5, 2.5] + [None] * 58, "numeric", "dropped"),
        ("remark", [f"Some words, {i % 50}" for i in SHUFFLED], "text", "dropped"),
        ("rooms", ["1", "2", "3+"] * 20, "nominal", "input"),
        ("day", [f"2024-01-{i % 28 + 1}" for i in SHUFFLED], "date", "describe"),
        ("order date", 45_000 + 3 * SHUFFLED, "date", "describe"),
    ],
)
def test_kind_and_role_in_any_row_order(name, cells, kind, role):
    frame = pl.DataFrame({"x": SHUFFLED / 7, name: cells})
    columns = infer(frame)[0]
    assert (columns[name].kind, columns[name].role) == (kind, role)
    assert infer(frame.sort("x"))[0] == columns


@pytest.mark.parametrize(
    "source",
    [
        EXAMPLES / "nine-values.csv",
        np.c_[np.arange(60), SHUFFLED],
        {"x": [1, 2, 3, 4], "y": [0, 2, 2, 0]},
        {"x": [1e-18, 2e-18, 3e-18], "y": [1, 2, 999]},
    ],
)
def test_measures_stay_measures(source):
    assert {(c.kind, c.role, c.missing) for c in infer(source)[0].values()} == {("numeric", "input", ())}


def test_one_identifier_whatever_the_order_of_columns():
    data = {"name": ["Ann", "Bob", "Cy"], "id": [7, 3, 9], "x": [1.5, 2, 2]}
    assert [c.role for c in infer(data)[0].values()] == ["dropped", "id", "input"]
    assert [c.role for c in infer(data, id="name")[0].values()] == ["id", "dropped", "input"]


def test_pandas_index_and_ordered_categories():
    grade = pd.Categorical(["high", None, "low"], ["low", "mid", "high"], ordered=True)
    columns, values, _ = infer(pd.DataFrame({"grade": grade}, index=["a", "b", "c"]))
    assert (columns["index"].role, columns["grade"].kind) == ("id", "ordinal")
    assert_array_equal(values["grade"], [2, nan, 0])


def test_spellings_of_a_category_merge():
    columns, values, notes = infer({"c": ["Red", " red", "Red.", "Red", "blue", "?"], "d": list("aAaAbb")})
    assert (columns["c"].levels, columns["d"].levels) == (("blue", "Red"), ("A", "a", "b"))
    assert_array_equal(values["c"], [1, 1, 1, 1, 0, nan])
    assert "'red'" in notes


def test_codes_for_missing():
    data = {"x": [-200, -200, *SHUFFLED[2:] / 2]}
    _, values, notes = infer(data)
    assert np.isnan(values["x"]).sum() == 2
    assert "-200 as missing in 2 cells" in notes
    assert infer(data, missing="none")[1]["x"][0] == -200
    assert_array_equal(infer({"x": [1, 2, 9], "y": [9, 1, 2]}, missing=["x=9"])[1]["x"], [1, 2, nan])
    assert_array_equal(infer({"x": [1, 2, 9], "y": [9, 1, 2]}, missing=[1, 2])[1]["y"], [9, nan, nan])


def test_slips_among_numbers_are_reported():
    _, values, notes = infer({"x": ["1.5", "5x", "3", "4"], "y": [1, np.inf, 2, 3]})
    assert_array_equal([values["x"], values["y"]], [[1.5, nan, 3, 4], [1, nan, 2, 3]])
    assert "'5x'" in notes
    assert "'inf'" in notes


@pytest.mark.parametrize(
    ("cell", "days"),
    [
        *((cell, 19753) for cell in ("2024-01-31", "31/01/2024", "1/31/24", "31 Jan 2024", "January 31, 2024")),
        ("2024年1月31日", 19753),
        ("2024-01-31T14:00:00+02:00", 19753.5),
        ("1/31/2024 6:00 PM", 19753.75),
        ("01.02.2024", 19754),
        (20240131, 19753),
        (45322, 19753),
    ],
)
def test_dates_are_days(cell, days):
    assert_allclose(infer({"d": [cell]}, kind="d=date")[1]["d"], [days], rtol=1e-12)


def test_ambiguous_dates_need_their_order():
    data = {"d": ["01/02/1970", "03/02/1970"]}
    with pytest.raises(InputError, match="date:mdy"):
        infer(data, columns="d")
    assert_array_equal(infer(data, kind="d=date:mdy")[1]["d"], [1, 60])


def test_kinds_of_the_mixed_example():
    kinds = ["count=ratio,grade=ordinal:low<mid<high", "Rare_Sign=presence"]
    columns, values, _ = infer(EXAMPLES / "mixed.csv", kind=kinds, column_weights="2=3")
    assert [c.kind for c in columns.values()][1:] == ["numeric", "ratio", "nominal", "ordinal", "binary", "presence"]
    assert_array_equal(values["grade"], [0, 2, 1, 1, 0, 2])
    assert columns["length"].weight == 3
    assert all(Column.from_json(json.loads(json.dumps(c.to_json()))) == c for c in columns.values())


@pytest.mark.parametrize("spec", ["*=presence", "*=presence:Y,P"])
def test_presence_keeps_signs_that_all_rows_share(spec):
    columns, values, _ = infer(EXAMPLES / "patients.csv", ignore="gender", kind=spec)
    signs = np.column_stack([values[name] for name, c in columns.items() if c.role == "input"])
    assert_array_equal(signs, [[1, 0, 1, 0, 0, 0], [1, 0, 1, 0, 1, 0], [1, 1, 0, 0, 0, 0]])


@pytest.mark.parametrize(
    ("spec", "codes"),
    [("ordinal:2", [0, 0, 1, 1, nan]), ("ordinal:cut:18,65", [0, 1, 1, 2, nan]), ("ordinal", [0, 1, 2, 3, nan])],
)
def test_numbers_as_ordinals(spec, codes):
    assert_array_equal(infer({"age": [9, 18, 40, 100, nan]}, kind={"age": spec})[1]["age"], codes)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"ignore": "color"}, "did you mean 'colour'"),
        ({"columns": "count", "ignore": "3"}, "both --columns and --ignore"),
        ({"kind": "count=log"}, "NAME=KIND"),
        ({"kind": "colour=numeric"}, "line 2, column 'colour' holds 'red'"),
        ({"kind": "colour=binary"}, "not binary"),
        ({"kind": "colour=ordinal"}, "Give the order"),
        ({"kind": "grade=ordinal:low<high"}, "line 4, column 'grade' holds 'mid'"),
        ({"kind": "count=ordinal:18<35"}, "ordinal:cut:18,35"),
        ({"weights": "length"}, "line 4, column 'length' is empty"),
        ({"column_weights": {"count": -1}}, "0 or more"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(InputError, match=message):
        infer(EXAMPLES / "mixed.csv", **options)


def test_new_rows_are_read_as_at_the_fit(saved):
    columns = infer(saved("x;c;d\n1,5;NA;01/02/1970\n1.234;EU;01/20/1970\n2;NA;01/03/1970\n"))[0]
    new = read(saved("D;C ;X\n01/02/1970;na;1.234\n"))
    assert [encode(new, column).item() for column in columns.values()] == [1234, 1, 1]
    assert encode(read({"c": ["APAC"]}), columns["c"]) == -1
    assert np.isnan(encode(read({"c": [None]}), columns["c"]))
    with pytest.raises(InputError, match="Column 'x' is not in"):
        encode(read({"c": ["EU"]}), columns["x"])
    with pytest.raises(InputError, match="holds 'many', which is not a number"):
        encode(read({"x": ["many"]}), columns["x"])


@pytest.mark.parametrize("change", [{"kind": "other"}, {"levels": [1]}, {"weight": "1"}, {"edges": [1]}, {"x": 1}])
def test_damaged_description(change):
    with pytest.raises(InputError, match="damaged"):
        Column.from_json(Column("a", "numeric").to_json() | change)


def test_blanks_of_a_checklist_are_absent():
    _, values, notes = infer({"tick": ["x"] + [None] * 5, "asked": ["y", "n", None] * 2}, kind="*=presence")
    assert_array_equal([values["tick"], values["asked"]], [[1, 0, 0, 0, 0, 0], [1, 0, nan] * 2])
    assert "blanks in 'tick'" in notes


def test_new_dates_are_never_guessed():
    column = infer({"d": ["2024-01-31", "2024-02-01"]}, columns="d")[0]["d"]
    assert encode(read({"d": ["31/01/2024"]}), column) == 19753
    with pytest.raises(InputError, match="day or month first"):
        encode(read({"d": ["01/02/2024"]}), column)


@pytest.mark.parametrize(("cells", "odd"), [(["12%", "15", "20%"], "'15'"), (["$12", "€15", "$20"], "€15")])
def test_mixed_units_are_refused(cells, odd):
    with pytest.raises(InputError, match=odd):
        infer_columns(read({"x": cells}))


def test_ages_in_a_table_of_frequencies_are_a_measure():
    columns, _ = infer_columns(read({"age": list(range(18, 60)), "count": [3, 4] * 21}), weights="count")
    assert columns[0].role == "input"


@pytest.mark.parametrize("index", [None, ["a", "b", "c"]])
def test_the_numbers_that_pandas_gave_columns_select_them(index):
    frame = pd.DataFrame([[1.5, 2, 3], [4, 5.5, 6], [7, 8, 9.5]], index=index)
    table = read(frame)
    (chosen,) = (column for column in infer_columns(table, columns=[1])[0] if column.role == "input")
    assert encode(table, chosen).tolist() == [2, 5.5, 8]


@pytest.mark.parametrize("last", ["average,3,3", "Source Ltd,3,"])
def test_a_last_row_of_data_is_not_taken_for_a_footer(tmp_path, last):
    (tmp_path / "t.csv").write_text(f"rating,a,b\ngood,1,2\nbad,5,6\ngood,2,2\n{last}\n")
    assert read(tmp_path / "t.csv").n_rows == 4
