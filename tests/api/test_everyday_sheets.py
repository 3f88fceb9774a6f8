"""Sheets as people keep them give what the tidy table would."""

import numpy as np
import pandas as pd
import pytest
import xlsxwriter
from scipy.spatial.distance import pdist

import julei
from julei import InputError

HEIGHTS, WEIGHTS = [170, 172, 168, 175, 171, 169, 174, 171], [60, 65, 58, 70, 64, 61, 68, 63]


def saved(tmp_path, *lines):
    (tmp_path / "t.csv").write_text("\n".join(lines), "utf-8")
    return tmp_path / "t.csv"


def roles(data):
    return {column["name"]: column["role"] for column in julei.cluster(data, "kmeans", 2).summary["columns"]}


def test_multiples():
    cells = {"a": ["1.2万", "8500", "3.5 万", "1.2亿"], "b": ["30k", "120K", "1.1M", "$2.5k"], "c": ["1k", "2k"] * 2}
    assert julei.read_table(cells).rows() == [(12e3, 30e3, 1), (8500, 120e3, 2), (35e3, 1.1e6, 1), (1.2e8, 2500, 2)]


@pytest.mark.parametrize(("unit", "odd"), [(" cm", ["1.80 m"]), ("", ["<100", ">200"])])
def test_measures_in_mixed_units_are_not_taken_for_categories(unit, odd):
    heights = [f"{height}{unit}" for height in HEIGHTS[len(odd) :]] + odd
    result = julei.cluster({"weight": WEIGHTS, "height": heights}, "kmeans", 2)
    assert f"numbers, but for cells such as '{odd[0]}'" in " ".join(str(result).split())
    assert result.summary["columns"][1]["role"] == "dropped"


@pytest.mark.parametrize("closing", [["平均分", "最高分", "标准差"], ["Mean", "Max", "Std dev", "Min"]])
def test_closing_statistics_are_skipped_but_a_max_is_a_person(closing, tmp_path):
    rows = [f"{name},{h},{w}" for name, h, w in zip([*"ABCDEFG", "Max"], HEIGHTS, WEIGHTS, strict=True)]
    table = julei.read_table(saved(tmp_path, "name,h,w", *rows, *(f"{name},1,2" for name in closing)))
    assert table["h"].to_list() == HEIGHTS


@pytest.mark.parametrize("left", [0, 2])
def test_a_merged_cell_counts_in_each_of_its_rows(left, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        book.add_worksheet("cover").merge_range("A3:A9", "other")
        sheet = book.add_worksheet("shops")
        sheet.write_blank(0, 0, None, book.add_format({"bold": True}))
        sheet.merge_range(1, left, 1, left + 2, "Shops")
        sheet.write_row(3, left, ["region", "h", "w"])
        sheet.merge_range(4, left, 7, left, "North")
        sheet.merge_range(9, left, 11, left, "South")
        sheet.write_column(4, left + 1, HEIGHTS)
        sheet.write_column(4, left + 2, WEIGHTS)
    table = julei.read_table(tmp_path / "t.xlsx", sheet="shops")
    assert table["region"].to_list() == [*["North"] * 4, None, *["South"] * 3]


def test_names_and_phones_are_no_inputs():
    phones, measures = [13812345678 + 7919 * i * i for i in range(8)], {"h": HEIGHTS, "w": WEIGHTS}
    assert list(roles({"name": list("ABCDEFGH"), "手机": phones} | measures).values())[:2] == ["id", "dropped"]
    assert roles({"姓名": list("ABCDEFGA")} | measures)["姓名"] == "describe"


def test_new_rows_may_not_mix_per_cents_with_bare_numbers():
    with pytest.raises(InputError, match="one unit"):
        julei.cluster({"h": HEIGHTS, "w": WEIGHTS}, "kmeans", 2).assign({"h": [170, 171], "w": ["50%", "50"]})


def test_truth_values_beside_numbers_are_numbers():
    frame = pd.DataFrame({"id": range(8), "w": [-999, *WEIGHTS[1:]], "flag": [True, False] * 4})
    np.testing.assert_allclose(julei.pdist(frame), pdist(frame.astype(float)))


@pytest.mark.parametrize("slips", [1, 2])
def test_slips_in_a_short_table_are_outliers(slips):
    rows = np.c_[HEIGHTS, WEIGHTS]
    rows[[4, 7][:slips], [0, 1][:slips]] *= 10
    assert np.flatnonzero(julei.outliers(rows).flagged).tolist() == [4, 7][:slips]


@pytest.mark.parametrize("command", ["variables", "distance"])
def test_in_chinese(command, run, examples):
    status, out, err = run(command, examples / "provinces.csv", "--lang", "zh")
    assert (status, "变量" in out + err, " the " in out + err) == (0, True, False)


def test_genotypes_keep_their_case_and_prices_their_nines():
    table = {"geno": ["AA", "Aa", "aa"] * 10, "price": [9, 19, 29, 39, 99, 99] * 5, "truth": ["a", "b", None] * 10}
    result = julei.score(table, "geno", "truth")
    assert (result.k, "missing" in str(result), "10 rows with no known label" in str(result)) == (3, False, True)
