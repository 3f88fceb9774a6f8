import datetime
import decimal
import errno
import zipfile

import openpyxl
import polars as pl
import pytest
from processes import lines_of

from julei.errors import InputError
from julei.tables.columns import infer_columns
from julei.tables.formulas import with_apostrophes, without_apostrophes
from julei.tables.read import read, read_table
from julei.tables.write import FORMATS, check_writable, write_parts, write_table
from julei.tables.write_options import WriteOptions, write_options_for


def test_csv_defuses_formulas_but_not_numbers(tmp_path):
    cells = ["=1+1", "@x", "-1+1", " +A1", "-5", "-200,5", "-", "007", None]
    write_table(pl.DataFrame({"=h": cells, "'=h": [-1] * 9}), tmp_path / "a.csv", "csv")
    lines = (tmp_path / "a.csv").read_text(encoding="utf-8").splitlines()
    assert lines[0] == "\ufeff'=h,''=h"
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


def test_columns_beyond_a_sheet_are_refused_rather_than_cut(tmp_path):
    frame = pl.DataFrame({f"x{i}": [1] for i in range(16_385)})
    with pytest.raises(InputError, match="16,385"):
        write_parts([frame], tmp_path / "a.xlsx", "xlsx")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("limit", [100, 30_000, 0], ids=["first rows", "later rows", "packing"])
def test_a_disk_that_fills_up_is_an_os_error_and_leaves_no_scratch_files(tmp_path, limit):
    pytest.importorskip("resource")
    code = """
import os, resource, signal, sys, tempfile, polars as pl, xlsxwriter
from julei.tables.write import write_table
tempfile.tempdir, limit = sys.argv[1], int(sys.argv[2])
sys.unraisablehook = lambda fault: print("unraisable", fault.exc_value)
frame = pl.DataFrame({"x": range(3000)})
if not limit:  # the rows fit, and the disk is full when they are packed
    close = xlsxwriter.Workbook.close
    xlsxwriter.Workbook.close = lambda book: (resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500)), close(book))
else:
    resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
try: write_table(frame, os.path.join(sys.argv[1], "a.xlsx"), "xlsx")
except OSError as error: print(error.errno)"""
    assert lines_of(code, tmp_path, str(limit)) == [str(errno.EFBIG)]
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "text",
    ["-13.0 °C", "-13,5°C", "+2 kg", "-5m/s²", "-3 m2", "-1.2万", "-4 ‰", "-$5", "+44 20 7946 0958", "-1:02:03.5"],
)
def test_harmless_text_gets_no_apostrophe(text):
    assert with_apostrophes(pl.Series([text, "=1"])).to_list() == [text, "'=1"]


@pytest.mark.parametrize(
    "text",
    ["-2+3", "+1-555-0100", "-A1", "-1/A1", "-1 kg+A1", "-1*PI()", "+SUM(A1)", "-2 a|b!c", "-1:30", "\t1 kg", "-5\n=1"],
)
def test_text_that_would_run_gets_an_apostrophe(text):
    assert with_apostrophes(pl.Series([text])).item() == f"'{text}"


def test_apostrophes_are_undone_in_cells_and_names(tmp_path):
    cells = ["=1+1", "'=1+1", "''@x", "'-5", "-5", "'tis", "'", " -x", None]
    frame = pl.DataFrame({"=h": cells, "'=h": cells, "'h": cells})
    write_table(frame, tmp_path / "a.csv", "csv")
    assert without_apostrophes(pl.read_csv(tmp_path / "a.csv", infer_schema=False)).equals(frame)


def test_apostrophes_of_the_first_release_are_undone():
    frame = pl.DataFrame({"t": ["'-13.0 °C", "2.0 °C"], "n": [1, 2]})
    assert without_apostrophes(frame).rows() == [("-13.0 °C", 1), ("2.0 °C", 2)]


def test_durations_and_times_in_csv(tmp_path):
    seconds = [108_000, -3723.5, 0, 59.001, None]
    durations = [None if n is None else datetime.timedelta(seconds=n) for n in seconds]
    write_table(pl.DataFrame({"took": durations, "at": datetime.time(7, 5)}), tmp_path / "a.csv", "csv")
    cells = pl.read_csv(tmp_path / "a.csv", infer_schema=False)
    assert cells["took"].to_list() == ["30:00:00", "-1:02:03.5", "0:00:00", "0:00:59.001", None]
    assert cells["at"].unique().to_list() == ["07:05:00"]


def test_a_duration_in_xlsx_is_a_number_that_shows_its_hours(tmp_path):
    write_table(pl.DataFrame({"took": [datetime.timedelta(hours=30)]}), tmp_path / "a.xlsx", "xlsx")
    cell = openpyxl.load_workbook(tmp_path / "a.xlsx").active["A2"]
    assert cell.value == datetime.timedelta(hours=30)
    assert cell.number_format == "[h]:mm:ss"


GERMAN = "Alter;Einkommen;Miete;Quote\n25;707;350 €;0,5\n61;2.474;1.200 €;1,25\n59;6.307;2.050 €;n/a\n"


def written_back(source, path, format):
    table = read(source)
    options = write_options_for(table, infer_columns(table)[0])
    write_table(table.cells().with_columns(confidence=pl.Series([0.125, 1.5, 0.75])), path, format, options)
    return path


@pytest.mark.parametrize("format", FORMATS)
def test_a_decimal_comma_table_reads_back_with_its_values(saved, tmp_path, format):
    frame = read_table(written_back(saved(GERMAN), tmp_path / "out", format))
    assert frame.rows() == [(25, 707, 350, 0.5, 0.125), (61, 2474, 1200, 1.25, 1.5), (59, 6307, 2050, None, 0.75)]


def test_a_decimal_comma_table_gains_no_decimal_points_and_stays_comma_separated(saved, tmp_path):
    lines = written_back(saved(GERMAN), tmp_path / "out", "csv").read_text("utf-8").splitlines()
    assert lines[2] == '61,2.474,1.200 €,"1,25","1,5"'


def test_decimal_commas_become_numbers_in_xlsx(saved, tmp_path):
    sheet = openpyxl.load_workbook(written_back(saved(GERMAN), tmp_path / "out.xlsx", "xlsx")).active
    assert [cell.value for cell in sheet[3]] == [61, 2474, "1.200 €", 1.25, 1.5]


@pytest.mark.parametrize("format", FORMATS)
def test_a_table_with_both_decimal_marks_keeps_both(saved, tmp_path, format):
    source = saved("a;b\n0,05;2.474\n12,125;1.25\n103,75;0.5\n")
    frame = read_table(written_back(source, tmp_path / "out", format))
    assert frame.select("a", "b").rows() == [(0.05, 2.474), (12.125, 1.25), (103.75, 0.5)]


def test_csv_with_semicolons(tmp_path):
    frame = pl.DataFrame({"a": ["1,5"], "b;c": [0.25]})
    write_table(frame, tmp_path / "a.csv", "csv", WriteOptions(decimal=",", separator=";"))
    assert (tmp_path / "a.csv").read_text("utf-8") == '\ufeffa;"b;c"\n1,5;0,25\n'


@pytest.mark.parametrize(
    ("cells", "is_code", "expected"),
    [
        (["1.50", "1.5"], {}, ["1.50", "1.5"]),
        (["1.50", "2.10"], {"x": True}, ["1.50", "2.10"]),
        (["1.50", "1.5"], {"x": False}, [1.5, 1.5]),
        (["1.50", "2.10"], {}, [1.5, 2.1]),
        (["11", "44"], {"x": True}, [11, 44]),
        ([decimal.Decimal("1234567890123456.75")], {}, ["1234567890123456.75"]),
        ([decimal.Decimal("100.250")], {}, [100.25]),
        ([datetime.date(1850, 1, 31), datetime.date(2024, 1, 31)], {}, ["1850-01-31", "2024-01-31"]),
        ([1.5, float("inf")], {}, ["1.5", "inf"]),
    ],
)
def test_xlsx_has_text_where_a_number_would_be_another_value(tmp_path, cells, is_code, expected):
    write_table(pl.DataFrame({"x": cells}), tmp_path / "a.xlsx", "xlsx", WriteOptions(is_code=is_code))
    assert read(tmp_path / "a.xlsx", header=True).cells()["x"].to_list() == expected
