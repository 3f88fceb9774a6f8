import datetime
import gzip
import io
import subprocess
import sys
import zipfile

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import xlsxwriter

from julei.errors import InputError
from julei.tables import delimited, limits
from julei.tables.read import read, read_table

CLEAN = "name,x,y\nAnn,1.5,10\nBob,-2.25,2000\nCy,3,30\n"
HEADER, BODY = CLEAN.split("\n", 1)
ROWS = [("Ann", 1.5, 10), ("Bob", -2.25, 2000), ("Cy", 3.0, 30)]
SAME_TABLE = {
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "aligned": " name   x     y\n Ann   1.5    10\n Bob -2.25  2000\n Cy    3      30\n",
    "decimal comma": "name;x;y\nAnn;1,5;10\nBob;-2,25;2.000\nCy;3;30\n",
    "dressed": 'name,x,y\nAnn,150%,$10\nBob,(2.25),"$2,000"\nCy,３,$30\n',
    "typographic minus": CLEAN.replace("-", "−"),
    "units": "name,x,y\nAnn,1.5 kg,10m\nBob,-2.25 kg,2000m\nCy,3 kg,30m\n",
    "declared separator": "sep=;\n" + CLEAN.replace(",", ";"),
    "title": "Sales, 2024\n\n" + CLEAN,
    "padded title": "Sales,,\nRows:,3,\n,,\n" + CLEAN,
    "group row": ",Measures,\n" + CLEAN,
    "units row": f"{HEADER}\n,kg,m\n{BODY}",
    "dashes for units": f"{HEADER}\n,-,-\n{BODY}",
    "empty rows": CLEAN.replace("\nBob", "\n\n,,\n  \nBob") + ",,\n\n",
    "empty column": CLEAN.replace("\n", ",\n"),
    "totals": CLEAN + "Total,2.25,2040\n",
    "footnotes": CLEAN + '"注：a, b"\nSource: a, b\n',
    "code fence": f"```\n{CLEAN}```\n",
}


@pytest.fixture(params=[10**9, 0], ids=["by record", "by Polars"])
def either_parser(request, monkeypatch):
    monkeypatch.setattr(delimited, "LARGE_BYTES", request.param)


@pytest.mark.usefixtures("either_parser")
class TestText:
    @pytest.mark.parametrize("text", SAME_TABLE.values(), ids=SAME_TABLE)
    def test_spellings_of_one_table(self, saved, text):
        frame = read_table(saved(text))
        assert (frame.columns, frame.rows()) == (["name", "x", "y"], ROWS)

    def test_cells_stay_as_typed(self, saved):
        path = saved("id,region,x\n007,NA,1.50\n07,EU,NA\n8,APAC,2\n")
        assert read(path).cells().rows() == [("007", "NA", "1.50"), ("07", "EU", "NA"), ("8", "APAC", "2")]
        assert read_table(path).rows() == [("007", "NA", 1.5), ("07", "EU", None), ("8", "APAC", 2.0)]

    @pytest.mark.parametrize(
        ("ending", "message"),
        [
            ("Dee,4\nEd,5,6\n", "Line 5 .* 2 fields"),
            ("Dee,4,5,6\n", "Line 5 .* 4 fields"),
            ("De", "Line 5 .* 1 field "),
            ('Dee,4,"5', "Line 5 .* quotation mark"),
            ("D" * 200_000 + ",1,2\n", "Line 5 .* 131,072 characters"),
        ],
        ids=["short", "long", "cut", "open quote", "huge cell"],
    )
    def test_ragged_lines_are_named(self, saved, ending, message):
        with pytest.raises(InputError, match=message):
            read(saved(CLEAN + ending))

    @pytest.mark.parametrize(
        ("late", "expected"), [("7,", (7, None)), ("7,n/a", (7, None)), ('7,"1,000.5"', (7, 1000.5)), ("007,1", (7, 1))]
    )
    def test_surprise_after_the_sample(self, saved, late, expected):
        frame = read_table(saved("a,b\n" + "123,2.5\n" * 300 + late + "\n"))
        assert (frame.height, frame.row(-1)) == (301, expected)

    def test_short_line_after_the_sample(self, saved):
        with pytest.raises(InputError, match="Line 302 "):
            read(saved("a,b\n" + "1,2.5\n" * 300 + "7\n1,2\n"))

    def test_sparse_last_row_is_data(self, saved):
        assert read_table(saved(CLEAN + "Dee,,\n")).row(-1) == ("Dee", None, None)


@pytest.mark.parametrize(
    ("text", "names", "n_rows"),
    [
        ("北京,1.5,2\n天津,2.5,3\n", ["column 1", "column 2", "column 3"], 2),
        ("A11,6,A34\nA12,48,A32\nA11,12,A34\n", ["column 1", "column 2", "column 3"], 3),
        ("a,,1\nb,2,3\nc,4,5\nd,6,7\n", ["column 1", "column 2", "column 3"], 4),
        ("y,n\nn,n\ny,y\n", ["column 1", "column 2"], 3),
        ("vote, party\ny,left\nn,right\n", ["vote", "party"], 2),
        ("area,2016,2017\nx,1.5,2\ny,3,4\n", ["area", "2016", "2017"], 2),
        (",0,1\n0,5,7\n1,6,9\n", ["column 1", "0", "1"], 2),
        ("x,x,x (2)\n1,2,3\n", ["x", "x (3)", "x (2)"], 1),
        ("x\ty\nAnn\t1\t2\nBob\t3\t4\n", ["column 1", "x", "y"], 2),
        ("name\nAnn Lee\nBob Ray\n", ["name"], 2),
        ("3\n1\n2\n", ["column 1"], 3),
    ],
)
def test_header(saved, text, names, n_rows):
    table = read(saved(text))
    assert (table.names, table.n_rows) == (names, n_rows)


def test_expected_names_settle_the_header_of_a_short_file(saved):
    assert read(saved("red,small\n"), expect=["column 1", "column 2"]).n_rows == 1
    assert read(saved("Size,Colour\nsize,colour\n"), expect=["colour", "size"]).names == ["Size", "Colour"]


@pytest.mark.parametrize("encoding", ["gbk", "utf-8", "utf-8-sig", "utf-16"])
def test_chinese_encodings(saved, encoding):
    frame = read_table(saved("地区,产值\n北京市,1\n天津市,2\n河北省,3\n", encoding=encoding))
    assert frame["地区"].to_list() == ["北京市", "天津市", "河北省"]


WESTERN = ["Temp °C", "°C,°F", "Size µm", "Café", "£k", "Area m²", "2019–20", "it’s", "±SD", "São Paulo", "Año"]
WESTERN += ["Ação", "Élève", "Größe", "sähköä", "Ångström", "½cup"]
CHINESE = ["地区", "男", "鑫", "A组", "A股B股", "T恤", "身高cm", "Temp ℃", "x（y）", "王玥", "備註", "編號", "綠色"]


@pytest.mark.parametrize(("encoding", "names"), [("cp1252", WESTERN), ("gbk", CHINESE)])
def test_the_encoding_of_one_short_word(saved, encoding, names):
    for name in names:
        path = saved(f"id;{name};x\n1;2.5;3\n2;3.5;4\n", encoding=encoding)
        assert read(path, separator=";").names == ["id", name, "x"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("a,b\n", "no rows of data"),
        ("x\n1,5\n2,5\n", "--decimal"),
        ("a;b\n1,234;1\n2,345;2\n", "line 2, column 'a' .* --decimal"),
        (gzip.compress(CLEAN.encode())[:-9], "truncated gzip"),
        (b"PK\x03\x04 and nothing else", "damaged"),
        (b"PAR1\x15 and nothing else", "damaged"),
        ('{"a": 1}\n{"a": \n', "Line 2 .* JSON"),
        (bytes(range(256)), "known format"),
    ],
    ids=range(9),
)
def test_refusals_name_the_cause(saved, content, message):
    with pytest.raises(InputError, match=message):
        read_table(saved(content))


def test_options_settle_ambiguity(saved):
    assert read_table(saved("x\n1,5\n2,5\n"), decimal=",").rows() == [(1.5,), (2.5,)]
    assert read_table(saved("a;b\n1,234;1\n"), decimal=",").rows() == [(1.234, 1)]
    assert read_table(saved("1:2\n3:4\n"), separator=":", header=True).columns == ["1", "2"]
    assert read_table(saved("a\nМир\n", encoding="cp1251"), encoding="cp1251").item() == "Мир"


def test_limits(saved, monkeypatch):
    with pytest.raises(InputError, match="100,001 columns"):
        read(saved("1," * limits.MAX_COLUMNS + "1\n"), separator=",")
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 10)
    with pytest.raises(InputError, match="unpacks to more"):
        read(saved(gzip.compress(CLEAN.encode())))


def test_other_formats(saved, tmp_path, monkeypatch):
    frame = pl.DataFrame(ROWS, ["name", "x", "y"], orient="row")
    frame.write_parquet(tmp_path / "a.parquet")
    frame.write_ndjson(tmp_path / "a.jsonl")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(CLEAN.encode())))
    for path in (tmp_path / "a.parquet", tmp_path / "a.jsonl", saved(gzip.compress(CLEAN.encode())), "-"):
        assert read_table(path).rows() == ROWS


def test_workbook(tmp_path):
    path, day = tmp_path / "a.xlsx", datetime.date(2024, 1, 31)
    rows = [("007", "NA", 0.123456789012345, day), ("08", "EU", 1e-20, day)]
    with xlsxwriter.Workbook(path, {"default_date_format": "yyyy-mm-dd"}) as book:
        book.add_worksheet("Notes").write("A1", "Read me")
        sheet = book.add_worksheet("Data")
        for i, row in enumerate([["Title"], [], ["id", "region", "x", "day"], *rows, ["合计", None, 1]]):
            sheet.write_row(i + 1, 1, row)
    table = read(path)
    assert (table.cells().rows(), table.place(0)) == (rows, "row 5")
    assert "Read sheet 'Data'" in table.notes[0]
    assert read_table(path, sheet=2).rows() == read_table(path, sheet="data").rows() == rows
    with pytest.raises(InputError, match="'Notes', 'Data'"):
        read(path, sheet="Other")


COLUMNS = {"a": [1, 2], "b": ["x", None]}


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pa.table])
def test_frames_come_back_in_their_library(make):
    table = read(make(COLUMNS))
    assert table.cells().to_dict(as_series=False) == COLUMNS
    assert type(table.native(table.cells())) is type(make(COLUMNS))


def test_pandas_index_is_restored():
    source = pd.DataFrame({"x": [1.0, 2.0]}, index=pd.Index(["p", "q"], name="who"))
    table = read(source)
    assert table.names == ["who", "x"]
    pd.testing.assert_frame_equal(table.native(table.cells(), keep_index=True), source)


def test_arrays_and_lists():
    assert read_table(np.array([1.5, np.nan])).rows() == [(1.5,), (None,)]
    assert read_table([[1, "a"], [2.5, "b"]]).rows() == [(1.0, "a"), (2.5, "b")]
    assert read_table([["a", "b"], [1, 2]], header=True).to_dicts() == [{"a": 1, "b": 2}]
    assert read_table(np.ma.masked_equal([1, 9], 9)).rows() == [(1,), (None,)]
    for bad in ([[1, 2], [3]], {"a": [1, 2], "b": [1]}, np.zeros((2, 2, 2)), [], None, "no such file.csv"):
        with pytest.raises(InputError):
            read(bad)


def test_needs_neither_pandas_nor_pyarrow(tmp_path):
    code = f"""
import sys
sys.modules.update(pandas=None, pyarrow=None, numba=None, sklearn=None)
from julei.tables.read import read_table
from julei.tables.write import write_table
write_table(read_table({{"a": [1, 2]}}), path := {str(tmp_path / "a.xlsx")!r}, "xlsx")
assert read_table(path).rows() == [(1,), (2,)]
"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_small_files_that_span_too_many_cells(saved, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", 1)
        sheet.write("XFD100000", 1)
    for path in (tmp_path / "a.xlsx", saved("1," * 9999 + "1" + "\n" * 100_000)):
        with pytest.raises(InputError, match="spans 100,000 rows"):
            read(path, separator=",")


def test_ods(tmp_path):
    prefix = "urn:oasis:names:tc:opendocument:xmlns"
    cells = ['"string"><text:p>x</text:p>', '"float" office:value="1.5">']
    rows = "".join(
        f"<table:table-row><table:table-cell office:value-type={cell}</table:table-cell></table:table-row>"
        for cell in cells
    )
    spaces = " ".join(f'xmlns:{space}="{prefix}:{space}:1.0"' for space in ("office", "table", "text"))
    with zipfile.ZipFile(tmp_path / "a.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr("content.xml", f'<a {spaces}><table:table table:name="S">{rows}</table:table></a>')
    assert read_table(tmp_path / "a.ods").to_dicts() == [{"x": 1.5}]
