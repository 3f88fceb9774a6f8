"""What a file's format says of its columns reaches the outputs, from one file, a folder or parts."""

import datetime
import uuid

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyreadstat
import pytest

import julei
from julei.tables import parts
from julei.tables.header import Options
from julei.tables.opening import Room, open_path
from julei.tables.read import read
from julei.tables.table import ColumnMetadata

GRADES = ["low", "middle", "high"]
IN_PARTS = Room(memory=1)


@pytest.fixture
def customers():
    random = np.random.default_rng(0)
    group = np.arange(3000) % 3
    return pd.DataFrame(
        {
            "id": [uuid.UUID(bytes=random.bytes(16)) for _ in group],
            "spend": group * 50 + random.normal(size=3000),
            "took": pd.to_timedelta(30 + 10 * group, unit="h"),
            "grade": pd.Categorical.from_codes(group, GRADES, ordered=True),
            "zone": pd.Categorical(np.array([11, 44, 31])[group]),
            "month": pd.period_range("2000-01", periods=3000, freq="M"),
            "at": pd.date_range("2024-01-01", periods=3000, freq="min", tz="+05:30"),
        }
    )


@pytest.mark.parametrize("format", ["csv", "xlsx", "parquet"])
def test_a_pandas_parquet_file_joins_with_its_labels(customers, run, tmp_path, format):
    customers.to_parquet(tmp_path / "c.parquet")
    status, _, _ = run("cluster", "c.parquet", "-m", "kmeans", "-k", 3, "--format", format, "--out", "out")
    assert status == 0
    labelled = read(tmp_path / "out" / f"clusters.{format}").cells()
    assert labelled["id"].to_list() == list(map(str, customers["id"]))
    assert labelled["month"][0] == "2000-01"
    assert labelled["took"][0] == ("30:00:00" if format == "csv" else datetime.timedelta(hours=30))


@pytest.mark.parametrize("dropped", [[], ["at"]], ids=["by PyArrow", "by Polars"])
def test_parquet_in_parts_is_the_whole(customers, tmp_path, monkeypatch, dropped):
    monkeypatch.setattr(parts, "PART_BYTES", 1)
    monkeypatch.setattr(parts, "_PARTS_IN_A_PIECE", 1)
    customers.drop(columns=dropped).to_parquet(tmp_path / "c.parquet", row_group_size=700)
    whole = open_path(str(tmp_path / "c.parquet"), Options(), Room())
    in_parts = open_path(str(tmp_path / "c.parquet"), Options(), IN_PARTS)
    assert in_parts.gathered().values.equals(whole.values)
    assert in_parts.blank.values["grade"].dtype == pl.Enum(GRADES)
    assert in_parts.blank.metadata == in_parts.gathered().metadata == {"zone": ColumnMetadata(is_nominal=True)}


def test_the_files_of_a_folder_share_the_order_of_their_categories(tmp_path):
    for name, grades, sizes in (("a", ["low", "high"], [10, 100]), ("b", GRADES, [9, 20, 20])):
        frame = pd.DataFrame({"grade": pd.Categorical(grades, grades, True), "size": pd.Categorical(sizes, None, True)})
        frame.to_parquet(tmp_path / name)
    values = open_path(str(tmp_path), Options(), Room()).values
    assert values.dtypes == [pl.Enum(GRADES), pl.Enum(["9", "10", "20", "100"])]
    assert values["grade"].to_list() == ["low", "high", *GRADES]


def test_a_folder_of_spss_files_keeps_labels_and_missing_values(tmp_path):
    ends = {1: "Never", 5: "Always"}
    for name, answers, label in (("a", [1, 5, 9], None), ("b", [5, 3, 9], "Income")):
        pyreadstat.write_sav(
            pd.DataFrame({"q": answers, "income": [10.5, 999, 20]}),
            str(tmp_path / name),
            column_labels={"income": label},
            variable_value_labels={"q": ends},
            variable_measure={"q": "ordinal"},
            missing_ranges={"q": [9], "income": [999]},
        )
    table = open_path(str(tmp_path), Options(), Room())
    assert table.values["q"].to_list() == ["Never", "Always", None, "Always", "3", None]
    assert table.values["income"].to_list() == [10.5, None, 20] * 2
    assert table.metadata == {"q": ColumnMetadata(value_labels=ends), "income": ColumnMetadata(label="Income")}


@pytest.fixture
def german(tmp_path):
    rows = (f"{20 + i % 3 * 20},{i % 7};{2 + i % 3}.{100 + i}" for i in range(300))
    (tmp_path / "g.csv").write_text("\n".join(["Alter;Einkommen", *rows]))
    return tmp_path / "g.csv"


@pytest.mark.parametrize("format", ["csv", "xlsx", "parquet"])
@pytest.mark.parametrize("command", ["cluster", "outliers"])
def test_a_decimal_comma_table_reads_back_with_its_values(german, run, tmp_path, format, command):
    out = f"clusters.{format}"
    arguments = ["-k", 3, "--format", format, "--out", "."] if command == "cluster" else ["--out", out]
    assert run(command, german, *arguments)[0] == 0
    assert julei.read_table(tmp_path / out).select("Alter", "Einkommen").equals(julei.read_table(german))


def test_added_columns_take_the_decimal_mark_of_the_new_rows(german, tmp_path):
    model = julei.cluster(german, "kmeans", 3)
    (tmp_path / "new.csv").write_text("Alter,Einkommen\n20.5,2100\n41.25,3200\n")
    for source, mark in ((german, ","), (tmp_path / "new.csv", ".")):
        model.assign(source).write(tmp_path / "out", force=True)
        distances = pl.read_csv(tmp_path / "out" / "clusters.csv", infer_schema=False)["distance"]
        assert distances.str.contains(mark, literal=True).all()


def test_declared_codes_stay_text_in_a_sheet(tmp_path):
    (tmp_path / "t.csv").write_text("x,code\n" + "".join(f"{i}.5,{1 + i % 2}.50\n" for i in range(20)))
    julei.cluster(tmp_path / "t.csv", "kmeans", 2, kind="code=nominal").write(tmp_path / "out", format="xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "out" / "clusters.xlsx").active
    assert [sheet["A2"].value, sheet["B2"].value] == [0.5, "1.50"]
