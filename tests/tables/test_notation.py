"""Numbers that read two ways, and new rows that write them in another way."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from planted import planned

from julei.errors import InputError
from julei.tables.encoding import encode
from julei.tables.read import read

AMOUNTS = np.random.default_rng(0).integers(20, 90, 40)


def grouped(numbers):
    return [f"{number:,}".replace(",", ".") for number in numbers]


@pytest.mark.parametrize("n_rows", [3, 30_000])
def test_points_between_thousands(saved, n_rows):
    incomes = np.sort(np.r_[707, np.random.default_rng(0).integers(300, 9000, n_rows - 1)])
    rows = [f"{20 + i % 50};{income}" for i, income in enumerate(grouped(incomes))]
    text = "\n".join(["Alter;Einkommen", *rows])
    assert_array_equal(planned(saved(text))[1]["Einkommen"], incomes)
    with pytest.raises(InputError, match=r"Einkommen.*--decimal"):
        planned(saved(text.replace(";", "\t")))


def test_three_decimals_need_their_mark_only_where_nothing_shows_it(saved):
    assert planned(saved("a,b\n1,2.474\n2,6.307\n"))[1]["b"].tolist() == [2.474, 6.307]
    assert planned(saved("a;b\n1.5;2.474\n2;6.307\n"))[1]["b"].tolist() == [2.474, 6.307]
    assert planned(saved("a;b\n1.200.000;2.474\n2;6.307\n"))[1]["b"].tolist() == [2474, 6307]
    with pytest.raises(InputError, match="--decimal"):
        planned(saved("a;b\n1;2.474\n2;6.307\n"))


@pytest.mark.parametrize("row", [0, 5000])
def test_one_padded_number_is_a_number(saved, row):
    cells = np.random.default_rng(0).integers(50, 400, 30_000).astype(str)
    cells[row] = "095"
    assert planned(saved("x,y\n" + "".join(f"{cell},1.5\n" for cell in cells)))[1]["x"][row] == 95


def as_cells(pattern):
    return [pattern.format(amount) for amount in AMOUNTS]


@pytest.mark.parametrize(
    ("fitted", "new"),
    [
        ("{}", "{}%"),
        ("{}%", "{}"),
        ("0.{}%", "0.{}"),
        ("{}100", "{}.100"),
        ("{}.5", "{},500"),
        ("${}", "¥{}"),
        ("${}", "HK${}"),
        ("1.{}", "{}%"),
        ("{} €", "{} £"),
        ("{}k", "{}000"),
        ("{}", "{}k"),
        ("{}万", "{}0000"),
        ("{} kg", "{} lb"),
        ("{}:00", "{}"),
    ],
)
@pytest.mark.parametrize("n_rows", [1, 40])
def test_a_changed_notation_is_refused(saved, fitted, new, n_rows):
    column = planned({"x": as_cells(fitted)})[0]["x"]
    with pytest.raises(InputError, match="column 'x'"):
        encode(read(saved("x,y\n" + "".join(f'"{cell}",a\n' for cell in as_cells(new)[:n_rows]))), column)


@pytest.mark.parametrize(
    ("fitted", "new"),
    [
        ("0.{}", "{}%"),
        ("{}%", "0.{}"),
        ("{}100", "{},100"),
        ("${}", "{}"),
        ("{}", "${}"),
        ("{}000", "{}k"),
        ("{}k", "{}"),
    ],
)
def test_another_spelling_of_the_same_numbers_is_read(fitted, new):
    columns, values, _ = planned({"x": as_cells(fitted)})
    assert_allclose(encode(read({"x": as_cells(new)}), columns["x"]), values["x"])


def test_thousands_points_in_a_long_file_of_new_rows(saved):
    column = planned({"x": as_cells("{}100")})[0]["x"]
    with pytest.raises(InputError, match="--decimal"):
        encode(read(saved("x,y\n" + "45.100,3\n72.350,1\n" * 10_000)), column)


def test_ordinary_decimals_in_a_single_new_row_are_read():
    column = planned({"x": as_cells("1{}.125")})[0]["x"]
    assert encode(read({"x": ["1.229"]}), column).tolist() == [1.229]


def test_a_whole_hundred_among_three_decimals_is_no_sign_of_thousands(saved):
    assert planned(saved("a,b\n25,100\n61,99.474\n59,96.307\n"))[1]["b"].tolist() == [100, 99.474, 96.307]


def test_a_unit_in_the_singular_or_another_case_is_the_same():
    columns, values, _ = planned({"x": ["1 day", *as_cells("{} days")]})
    assert (values["x"][0], encode(read({"x": ["3 Days"]}), columns["x"])[0]) == (1, 3)


def test_values_outside_a_cycle_do_not_wrap_round():
    hours = np.arange(240) % 24
    hours[:2] = 25, -1
    columns, values, notes = planned({"hour": hours, "x": np.arange(240) / 7})
    assert (columns["hour"].kind, np.isnan(values["hour"]).sum(), "2 cells" in notes) == ("cyclic", 2, True)
    with pytest.raises(InputError, match="'2330', which is outside its cycle of 24"):
        encode(read({"hour": [2330, 800]}), columns["hour"])
