"""Spreadsheets: the choice of a sheet, error values, durations and merged cells."""

import datetime

import damage
import numpy as np
import polars as pl
import pytest
import xlsxwriter
import xlwt
from odf import number, opendocument, style, table, text

from julei.engine import memory
from julei.errors import InputError
from julei.tables.read import read, read_table

SHEET = "xl/worksheets/sheet1.xml"


def measures(n_rows, names=("age", "income", "spend")):
    return [list(names), *np.random.default_rng(0).integers(20, 90, (n_rows, len(names))).tolist()]


def words(n_rows, names=("shape", "colour", "state")):
    return [list(names), *([f"{name} {i % 3}" for name in names] for i in range(n_rows))]


def codebook(names):
    return [["Variable", "Type", "Meaning", "Source"], *([name, "number", f"The {name}", "survey"] for name in names)]


@pytest.fixture
def workbook(tmp_path):
    """Save rows by the name of their sheet, and return the path."""

    def save(hidden=(), **sheets):
        with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
            for name, rows in sheets.items():
                sheet = book.add_worksheet(name)
                for i, row in enumerate(rows):
                    sheet.write_row(i, 0, row)
                if name in hidden:
                    sheet.hide()
        return tmp_path / "a.xlsx"

    return save


NAMES = [f"q{i}" for i in range(8)]
WITH_A_DATA_SHEET = {
    "codebook first": {"about": codebook(NAMES), "data": measures(300, NAMES)},
    "codebook as large as the data": {"about": codebook(NAMES), "data": words(4, NAMES)},
    "codebook in other words": {"about": codebook("abcdefgh"), "data": measures(300)},
    "descriptions first": {"items": words(58), "data": measures(69, NAMES), "unknown": measures(8, ["id", *NAMES])},
    "words beside a summary": {"summary": measures(10), "data": words(300)},
    "means under the same names": {"means": measures(6), "data": measures(300)},
    "a summary that names a few rows": {
        "top": measures(2, ["p1", "p2", "p3"]),
        "data": [["who", "town", "age"], *([f"p{i}", "York", i] for i in range(100))],
    },
    "empty sheets": {"blank": [], "data": measures(2), "spare": []},
}


@pytest.mark.parametrize("sheets", WITH_A_DATA_SHEET.values(), ids=WITH_A_DATA_SHEET)
def test_the_data_sheet_is_read(workbook, sheets):
    found = read(workbook(**sheets))
    assert found.names == sheets["data"][0]
    assert found.notes[0].startswith("Read sheet 'data'")


def test_a_hidden_sheet_is_passed_over(workbook):
    assert read(workbook(data=measures(20), raw=measures(300), hidden=["raw"])).n_rows == 20


@pytest.mark.parametrize("second", [measures(280), measures(40), measures(200, "xyz")], ids=["twin", "short", "other"])
def test_alike_sheets_need_a_choice(workbook, second):
    path = workbook(about=codebook(["age", "income", "spend"]), first=measures(300), second=second)
    with pytest.raises(InputError, match=r"could be the data: 'first', 'second'; .* --sheet"):
        read(path)
    assert read(path, sheet="second").n_rows == len(second) - 1


def test_a_workbook_of_empty_sheets_is_refused(workbook):
    with pytest.raises(InputError, match="empty"):
        read(workbook(a=[], b=[]))


def test_a_saved_model_takes_the_sheet_with_its_columns(workbook):
    path = workbook(orders=measures(300), new=measures(1, ["Height", "weight", "note"]))
    assert read(path, expect=["height", "weight"]).names == ["Height", "weight", "note"]


def test_two_sheets_with_a_saved_model_s_columns_need_a_choice(workbook):
    with pytest.raises(InputError, match="'fitted', 'new'"):
        read(workbook(fitted=measures(300), new=measures(3)), expect=["age", "spend"])


@pytest.mark.parametrize("error", ["#SPILL!", "#CALC!", "#FIELD!", "#BLOCKED!", "#PYTHON!", "#TIMEOUT!", "#N/A"])
def test_error_values_are_missing_cells(workbook, error):
    rows = measures(30)
    rows[1][1] = 12345
    path = workbook(data=rows, other=measures(6, "xyz"))
    parts = damage.unzipped(path.read_bytes())
    parts[SHEET] = parts[SHEET].replace(b'"B2"><v>12345', f'"B2" t="e"><v>{error}'.encode())
    path.write_bytes(damage.zipped(parts))
    assert read(path).values["income"].to_list() == [None, *(row[1] for row in rows[2:])]


def test_cells_keep_their_types(workbook):
    rows = [["code", "n", "flag", "key", "mixed"], ["2.474", 1, True, 1e17, 0.1], ["1.5", 2, False, 2e17, "n/a"]]
    assert read(workbook(data=rows)).values.rows() == [
        ("2.474", 1, True, "1" + "0" * 17, "0.1"),
        ("1.5", 2, False, "2" + "0" * 17, "n/a"),
    ]


def test_number_cells_among_text_with_decimal_commas(workbook):
    path = workbook(data=[["x", "y"], [2.474, 1], ["1,5", 2], ["2.474", 3]])
    assert read_table(path, decimal=",")["x"].to_list() == [2.474, 1.5, 2474]


def save_xlsx(path, rows, number_format="General", merged=()):
    """`merged` lists cells as (row, column, number of rows). The table starts at C2."""
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        for row, column, n_rows in merged:
            sheet.merge_range(row + 1, column + 2, row + n_rows, column + 2, "")
        for i, row in enumerate(rows):
            sheet.write_row(i + 1, 2, row[:-1])
            sheet.write(i + 1, len(row) + 1, row[-1], book.add_format({"num_format": number_format}))


def save_xls(path, rows, number_format="General", merged=()):
    book = xlwt.Workbook()
    sheet = book.add_sheet("data", cell_overwrite_ok=True)
    for row, column, n_rows in merged:
        sheet.merge(row + 1, row + n_rows, column + 2, column + 2)
    for i, row in enumerate(rows):
        for j, value in enumerate(row):
            sheet.write(i + 1, j + 2, value, xlwt.easyxf(num_format_str=number_format if j == len(row) - 1 else None))
    book.save(str(path))


def save_ods(path, rows, number_format="General", merged=(), style_on_column=False):
    book = opendocument.OpenDocumentSpreadsheet()
    clock = number.TimeStyle(name="clock", truncateonoverflow=str("[" not in number_format).lower())
    for letter, element in (("h", number.Hours), ("m", number.Minutes), ("s", number.Seconds)):
        if letter in number_format:
            clock.addElement(element())
    book.styles.addElement(clock)
    book.automaticstyles.addElement(style.Style(name="timed", family="table-cell", datastylename="clock"))
    sheet = table.Table(name="data")
    sheet.addElement(table.TableColumn(numbercolumnsrepeated=len(rows[0]) + 1))
    sheet.addElement(table.TableColumn(**{"defaultcellstylename": "timed"} if style_on_column else {}))
    spans = {(row, column): {"numberrowsspanned": n_rows} for row, column, n_rows in merged}
    for i, row in enumerate([[], *rows], -1):
        line = table.TableRow()
        line.addElement(table.TableCell(numbercolumnsrepeated=2))
        for j, value in enumerate(row):
            is_time = number_format != "General" and j == len(row) - 1 and not isinstance(value, str)
            own_style = {"stylename": "timed"} if is_time and not style_on_column else {}
            line.addElement(ods_cell(value, is_time, spans.get((i, j), {}) | own_style))
        sheet.addElement(line)
    book.spreadsheet.addElement(sheet)
    book.save(str(path))


def ods_cell(value, is_time, attributes):
    if value is None:
        return table.CoveredTableCell()
    if is_time:
        minutes, seconds = divmod(round(abs(value) * 86_400), 60)
        spelled = f"{'-' * (value < 0)}PT{minutes // 60:02}H{minutes % 60:02}M{seconds:02}S"
        return table.TableCell(valuetype="time", timevalue=spelled, **attributes)
    if not isinstance(value, str):
        return table.TableCell(valuetype="float", value=value, **attributes)
    cell = table.TableCell(valuetype="string", **attributes)
    cell.addElement(text.P(text=value))
    return cell


def save_ods_with_column_style(path, rows, number_format):
    save_ods(path, rows, number_format, style_on_column=True)


def timed_column(path, save, number_format, seconds):
    save(path, [["n", "time"], *([i, None if n is None else n / 86_400] for i, n in enumerate(seconds))], number_format)
    return read(path).values["time"]


@pytest.mark.parametrize("save", [save_xlsx, save_xls, save_ods, save_ods_with_column_style])
@pytest.mark.parametrize(
    ("number_format", "seconds"),
    [
        ("[h]:mm:ss", [108_000, 86_400, None, 0, -3723]),
        ("[h]:mm:ss", [7200, 9000]),
        ("mm:ss", [185, 1800, 0]),
        ("h:mm", [3600, 108_000, 86_400]),
    ],
    ids=["long", "under a day", "minutes", "past midnight"],
)
def test_durations(tmp_path, save, number_format, seconds):
    cells = timed_column(tmp_path / "a", save, number_format, seconds)
    assert cells.dtype == pl.Duration
    assert cells.dt.total_seconds().to_list() == seconds


@pytest.mark.parametrize("save", [save_xlsx, save_ods])
@pytest.mark.parametrize("number_format", ["mm:ss", "mm:ss.0", 'm"min" ss"s";@'])
def test_minutes_beyond_the_hour_are_durations(tmp_path, save, number_format):
    assert timed_column(tmp_path / "a", save, number_format, [185, 4500]).dt.total_seconds().to_list() == [185, 4500]


@pytest.mark.parametrize("save", [save_xlsx, save_xls, save_ods, save_ods_with_column_style])
def test_times_of_day(tmp_path, save):
    cells = timed_column(tmp_path / "a", save, "hh:mm:ss", [0, 45_000, 86_399])
    assert cells.to_list() == [datetime.time(0), datetime.time(12, 30), datetime.time(23, 59, 59)]


@pytest.mark.parametrize("save", [save_xlsx, save_ods])
def test_times_just_after_midnight_are_times_of_day(tmp_path, save):
    assert timed_column(tmp_path / "a", save, "hh:mm:ss", [60, 1800]).dtype == pl.Time


def test_durations_among_words_are_spelled_in_hours(tmp_path):
    save_xlsx(tmp_path / "a", [["n", "time"], [1, 1.25], [2, "gave up"], [3, 0.5]], "[h]:mm:ss")
    assert read(tmp_path / "a").values["time"].to_list() == ["30:00:00", "gave up", "12:00:00"]


@pytest.mark.parametrize("save", [save_xlsx, save_xls, save_ods])
def test_a_merged_cell_counts_in_each_of_its_rows(tmp_path, save):
    rows = [["region", "rate", "x"], ["North", 0.5, 1], [None, None, 2], [None, 1.5, 3], [None, 2.5, 4]]
    rows += [["South", 3.5, 5], [None, 4.5, 6]]
    save(tmp_path / "a", rows, merged=[(1, 0, 3), (1, 1, 2), (5, 0, 9)])
    found = read(tmp_path / "a")
    assert found.values["region"].to_list() == ["North", "North", "North", None, "South", "South"]
    assert found.values["rate"].to_list() == [0.5, 0.5, 1.5, 2.5, 3.5, 4.5]
    assert found.notes == ["Gave the value of a merged cell to each row that it spans."]
    assert found.place(0) == "row 3"


@pytest.mark.parametrize("save", [save_xlsx, save_xls, save_ods])
def test_a_merged_name_does_not_become_data(tmp_path, save):
    save(tmp_path / "a", [["region", "x", "y"], [None, 1, 2], ["South", 3, 4], ["West", 5, 6]], merged=[(0, 0, 2)])
    assert read(tmp_path / "a").values["region"].to_list() == [None, "South", "West"]


def test_a_span_that_the_reader_allows_but_memory_does_not_is_refused(tmp_path, monkeypatch):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", 1)
        sheet.write("CA1000000", 1)
    monkeypatch.setattr(memory, "available", lambda: 2**30)
    with pytest.raises(InputError, match="1,000,000 rows by 79 columns"):
        read(tmp_path / "a.xlsx")


def test_a_span_of_cells_without_references_is_refused(tmp_path):
    parts = damage.unzipped(damage.sound_files()["xlsx"])
    cell = b"<c><v>1</v></c>"
    rows = b"<row>" + cell * 16_000 + b"</row>" + (b"<row>" + cell + b"</row>") * 7000
    parts[SHEET] = b"<worksheet><sheetData>" + rows + b"</sheetData></worksheet>"
    (tmp_path / "a.xlsx").write_bytes(damage.zipped(parts))
    with pytest.raises(InputError, match="more than 100 million cells"):
        read(tmp_path / "a.xlsx")


def test_a_first_sheet_that_may_be_meant_is_not_passed_over(tmp_path):
    def with_first(rows):
        with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
            first = book.add_worksheet("Data")
            for position, row in enumerate(rows):
                first.write_row(position, 0, row)
            if not rows:
                first.write_formula(0, 0, "=UNIQUE(Lookup!A:B)", None, "#NAME?")
            lookup = book.add_worksheet("Lookup")
            for position, row in enumerate([["zone", "town"], *([i, f"t{i % 50}"] for i in range(3000))]):
                lookup.write_row(position, 0, row)
        return tmp_path / "t.xlsx"

    with pytest.raises(InputError, match=r"Sheet 'Data' .* errors"):
        read(with_first([]))
    with pytest.raises(InputError, match="Several sheets"):
        read(with_first([["a", "b"], *([i / 7, i / 3] for i in range(100))]))
