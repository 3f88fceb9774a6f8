"""Whatever a file holds, it is read or refused with a message."""

import contextlib
import datetime
import io

import damage
import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from processes import lines_of

import julei
from julei import InputError

SHEET = "xl/worksheets/sheet1.xml"
CELL = '<table:table-cell table:number-columns-repeated="{}" office:value-type="float" office:value="1"/>'


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzz") / "table"


def read_or_refused(path, data):
    path.write_bytes(data)
    with contextlib.suppress(InputError):
        rows, result = julei.read_table(path).height, julei.cluster(path, "kmeans", 2)
        assert result.table.height == len(result.labels) == rows
        return result


@pytest.mark.parametrize("form", damage.sound_files())
def test_damaged_files(form, path):
    path.write_bytes(damage.sound_files()[form])
    assert julei.read_table(path).height >= 3

    @settings(damage.SEEDED, max_examples=12 if form == "long csv" else 40)
    @given(damage.damaged_tables(form))
    def check(data):
        read_or_refused(path, data)

    check()


@settings(damage.SEEDED, max_examples=150)
@given(damage.odd_tables(), st.sampled_from(["csv", "xlsx", "parquet"]))
def test_odd_cells(path, data, format):
    if result := read_or_refused(path, data):
        assert result.assign(path).write(path.with_name("out"), format=format, force=True).exists()


def test_sheets_that_would_hang_or_end_the_process(tmp_path):
    book = damage.unzipped(damage.sound_files()["xlsx"])
    files = {
        "unclosed": damage.ods("<table:table-row><table:table-cell/></table:table-row><!--"),
        "repeated": damage.ods(
            f'<table:table-row table:number-rows-repeated="99999">{CELL.format(9999)}</table:table-row>'
        ),
        "far": damage.zipped(book | {SHEET: book[SHEET].replace(b'r="D13"', b'r="XFD1048576"')}),
    }
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
    code = """
import sys, julei
for path in sys.argv[1:]:
    try: julei.read_table(path)
    except julei.InputError as error: print(error)"""
    unclosed, repeated, far = lines_of(code, *(tmp_path / name for name in files))
    assert ("damaged" in unclosed, "99,999 rows by 9,999" in repeated, "1,048,576 rows" in far) == (True, True, True)


def test_the_blank_rest_of_an_ods_sheet_spans_nothing(path):
    blank = '<table:table-cell table:number-columns-repeated="16000"/>'
    rows = f"<table:table-row>{CELL.format(2)}{blank}</table:table-row>" * 3
    path.write_bytes(
        damage.ods(f'{rows}<table:table-row table:number-rows-repeated="1048000">{blank}</table:table-row>')
    )
    assert julei.read_table(path).shape == (3, 2)


@pytest.mark.parametrize("kind", [pl.Date, pl.Datetime("ms")])
@pytest.mark.parametrize("sign", [1, -1])
def test_dates_beyond_the_calendar(path, kind, sign):
    last = 2**31 - 1 if kind == pl.Date else 2**62
    pl.DataFrame({"x": [1.5, 2, 9], "until": pl.Series([0, 1, sign * last]).cast(kind)}).write_parquet(path)
    with pytest.raises(InputError, match=r"'until'.*years 1 to 9999"):
        julei.cluster(path)


def test_the_ends_of_the_calendar():
    days = ["0000-01-01", "0001-01-01", "9999-12-31", "9999-12-31", *["2024-01-31"] * 9]
    result = julei.cluster({"x": [0.5, 50, 99, 99.5, *np.arange(9) / 9 + 200], "day": days}, "kmeans", 4)
    assert result.profile["day"][1] == datetime.date(9999, 12, 31)
    assert any("0000-01-01" in note for note in result.notes)


@pytest.mark.parametrize(
    "text",
    [r'[{"a": "\ud800"}]', r'[{"\ud800": 1}]', '{"a": ' + "9" * 5000 + "}", '{"a": ' + "[" * 99_999],
    ids=range(4),
)
def test_json_that_no_table_can_hold(path, text):
    path.write_text(text)
    with pytest.raises(InputError):
        julei.read_table(path)


def test_a_parquet_file_whose_footer_misleads(path):
    sound = io.BytesIO()
    pl.DataFrame({"x": np.arange(999.0)}).write_parquet(sound, compression="uncompressed")
    path.write_bytes(sound.getvalue()[:100] + sound.getvalue()[5000:])
    with pytest.raises(InputError, match="damaged"):
        julei.read_table(path)


@pytest.mark.parametrize("seconds", [-1e299, 1e15])
def test_an_spss_date_beyond_the_calendar(path, seconds):
    first = np.float64((datetime.date(2024, 1, 1) - datetime.date(1582, 10, 14)).days * 86_400).tobytes()
    path.write_bytes(damage.sound_files()["spss"].replace(first, np.float64(seconds).tobytes()))
    with pytest.raises(InputError, match=r"damaged|years 1 to 9999"):
        julei.read_table(path)


def test_minus_zero_is_the_category_zero():
    result = julei.cluster({"a": [0.0, -0.0, 0.0, 2, 2, 3], "b": ["-0", "0.0", "-0.0", "2", "2", "3"]}, "kmodes", 3)
    assert (result.labels.tolist(), result.scores["cost"]) == ([0, 0, 0, 1, 1, 2], 0)
