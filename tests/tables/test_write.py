import datetime
import zipfile

import polars as pl
import pytest

from julei.errors import InputError
from julei.tables.read import read
from julei.tables.write import check_writable, write_table


def test_csv_defuses_formulas_but_not_numbers(tmp_path):
    cells = ["=1+1", "@x", "-1+1", " +A1", "-5", "-200,5", "-", "007", None]
    write_table(pl.DataFrame({"=h": cells, "'=h": [-1] * 9}), tmp_path / "a.csv", "csv")
    lines = (tmp_path / "a.csv").read_text(encoding="utf-8").splitlines()
    assert lines[0] == "\ufeff'=h,'=h"
    assert [line[:-3] for line in lines[1:]] == ["'=1+1", "'@x", "'-1+1", "' +A1", "-5", '"-200,5"', "-", "007", ""]


def test_xlsx_keeps_text_as_text(tmp_path):
    day, path = datetime.date(2024, 1, 31), tmp_path / "a.xlsx"
    columns = {"=h": ["=1+1", "http://a.b"], "id": ["007", "8"], "x": ["1.50", "NA"], "day": [day, None]}
    write_table(pl.DataFrame(columns | {"big": [2**60, 1]}), path, "xlsx")
    assert read(path).cells().rows() == [("=1+1", "007", "1.5", day, str(2**60)), ("http://a.b", "8", "NA", None, "1")]
    with zipfile.ZipFile(path) as archive:
        sheet = archive.read("xl/worksheets/sheet1.xml")
    assert b"<f>" not in sheet
    assert b"hyperlink" not in sheet


def test_parquet(tmp_path):
    frame = pl.DataFrame({"a": ["=1"], "b": [1.5]})
    write_table(frame, tmp_path / "a", "parquet")
    assert read(tmp_path / "a").cells().equals(frame)


def test_limits_of_a_sheet():
    check_writable(1_048_575, 16_384, "xlsx")
    with pytest.raises(InputError, match="--format csv"):
        check_writable(1_048_576, 1, "xlsx")
