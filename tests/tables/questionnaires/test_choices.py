import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from planted import OPTIONS, N, blobs, planned, ticks

from julei.errors import InputError
from julei.tables.encoding import encode
from julei.tables.questionnaires.choices import choice_columns
from julei.tables.read import read

LETTERS = np.array(list("ABCDEFGHI"))


def lists(separator, options=OPTIONS):
    return [separator.join(options[row]) for row in ticks()]


def as_ticks(values, options=OPTIONS):
    return np.column_stack([values[f"q - {option}"] for option in options])


@pytest.mark.parametrize("marks", [LETTERS, OPTIONS, ["x"] * 9, ["1"] * 9, list("123456789")], ids=lambda m: m[1])
@pytest.mark.parametrize("is_saved", [False, True])
def test_tick_boxes_are_presences(marks, is_saved, saved):
    frame = pd.DataFrame(np.where(ticks(), marks, "")).add_prefix("q")
    columns, values, notes = planned(saved(frame.assign(id=range(N)).to_csv(index=False)) if is_saved else frame)
    assert {columns[name].kind for name in frame} == {"presence"}
    assert_array_equal(np.column_stack(list(values.values())), ticks())
    assert notes.count("as absent") == 1


def test_a_lone_tick_box_and_a_constant_with_gaps():
    gaps = np.arange(N) % 10 == 0
    columns = planned(blobs(vip=np.where(gaps, "✓", ""), x=np.arange(N) / 7, country=np.where(gaps, "", "Peru")))[0]
    assert [(columns[name].kind, columns[name].role) for name in ("vip", "country")] == [
        ("presence", "input"),
        ("nominal", "dropped"),
    ]


@pytest.mark.parametrize("options", [OPTIONS, LETTERS, np.arange(1, 10).astype(str)], ids=lambda own: own[0])
@pytest.mark.parametrize("separator", [";", "; ", ", ", ",", "┋", "|", "、"])
def test_lists_become_presences(separator, options):
    columns, values, _ = planned({"q": lists(separator, options)})
    assert columns["q"].kind == "multi"
    assert_array_equal(as_ticks(values, options), ticks())


def test_choices_with_commas_of_their_own_and_write_ins():
    options = np.array(["Yes, at home", "Sport (gym, pool)", "Over $1,000", *OPTIONS[3:]])
    cells = lists(", ", options)
    cells[4] += ", ask Ann on 0151 234 5678"
    columns, values, _ = planned({"q": cells})
    assert sorted(columns["q"].choices) == sorted(options)
    assert_array_equal(as_ticks(values, options), ticks())


@pytest.mark.parametrize("is_saved", [False, True])
def test_ticked_codes_beside_decimal_points(is_saved, saved):
    frame = blobs(q=["1", "2", "1,3", "2,4"] * (N // 4))
    columns, values, _ = planned(saved(frame.to_csv(index=False)) if is_saved else frame)
    assert columns["q"].kind == "multi"
    assert as_ticks(values, "1234")[:4].tolist() == [[1, 0, 0, 0], [0, 1, 0, 0], [1, 0, 1, 0], [0, 1, 0, 1]]


def test_the_same_cells_beside_decimal_commas_are_numbers(saved):
    frame = blobs(q=[1, 2, 1.3, 2.4] * (N // 4))
    assert_array_equal(planned(saved(frame.to_csv(index=False, sep=";", decimal=",")))[1]["q"], frame["q"])


@pytest.mark.parametrize(
    "categories",
    [
        ["Austin, TX", "Dallas, TX", "Seattle, Washington", "Washington, DC", "Remote"],
        ["Yes", "Yes, often", "Yes, once", "No"],
        [f"{last}, {first}" for last in ("Li", "Ng", "Wu") for first in ("Ann", "Bo", "Cy", "Di")],
        ["$1,000", "$2,500 and up", "none, thanks"],
    ],
)
def test_categories_with_commas_stay_whole(categories):
    assert planned({"q": categories * 30})[0]["q"].kind == "nominal"


def test_new_rows_may_use_another_separator_and_new_choices_are_noticed():
    columns = {own.present[0]: own for own in choice_columns(planned({"q": lists(";")})[0]["q"])}
    new = read({"q": ["tv, Gym", None, "Gym┋Chess"]})
    assert [encode(new, columns[choice]).tolist() for choice in ("TV", "Gym")] == [[1, 0, -1], [1, 0, 1]]
    with pytest.raises(InputError, match="no row lists"):
        encode(read({"q": lists(";", LETTERS)}), columns["TV"])


def test_the_kind_can_be_asked_for_and_overruled():
    assert planned({"q": ["a,b", "a", "a,b", "a"]}, kind="q=multi")[0]["q"].choices == ("a", "b")
    assert planned({"q": lists(";")}, kind="q=nominal")[0]["q"].kind == "nominal"


@pytest.mark.parametrize("separator", [";", "┋"])
def test_a_file_of_one_column_of_lists(separator, saved):
    cells = [cell for cell in lists(separator, LETTERS) if cell]
    values = planned(saved("\n".join(["q", *cells])))[1]
    assert_array_equal(as_ticks(values, LETTERS), ticks()[ticks().any(axis=1)])
