import numpy as np
import pandas as pd
import pyreadstat
import pytest
from numpy.testing import assert_array_equal
from planted import AGREEMENT, N, blobs, planned, ratings, ticks

from julei.tables.encoding import encode
from julei.tables.read import read


def with_codes(answers, codes, seed, share=0.08):
    random = np.random.default_rng(seed)
    is_coded = random.random(answers.shape) < share
    return np.where(is_coded, random.choice(codes, answers.shape), answers), np.where(is_coded, np.nan, answers)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("first", "n_points", "codes"),
    [
        (1, 5, [-1]),
        (1, 5, [-3, -2]),
        (1, 5, [9]),
        (1, 4, [7, 8, 9]),
        (1, 7, [9]),
        (1, 7, [-9, -8, 99]),
        (0, 11, [77, 88, 99]),
        (0, 11, [-1]),
        (1, 10, [98, 99]),
        (0, 2, [-3]),
        (1, 2, [8, 9]),
    ],
)
def test_codes_on_a_battery_of_items(first, n_points, codes, seed):
    coded, tidy = with_codes(first + ratings(seed, n_points=n_points), codes, seed)
    columns, values, notes = planned(pd.DataFrame(coded).add_prefix("q"))
    offset = first if columns["q0"].kind == "binary" else 0
    assert_array_equal(np.column_stack(list(values.values())) + offset, tidy)
    assert notes.count("as missing") == 1


@pytest.mark.parametrize("codes", [[-1], [9], [99], [88, 99]])
def test_codes_on_a_lone_item(codes):
    coded, tidy = with_codes(1 + ratings()[:, 0], codes, 0)
    assert_array_equal(planned(blobs(q=coded))[1]["q"], tidy)


@pytest.mark.parametrize("codes", [[-1], [999], [998], [998, 999], [-9, -8]])
def test_codes_among_ages(codes):
    coded, tidy = with_codes(np.random.default_rng(0).integers(18, 80, N), codes, 0)
    assert_array_equal(planned(blobs(age=coded))[1]["age"], tidy)


def test_items_vouch_for_a_single_code_and_for_new_rows():
    answers = 1 + ratings()
    answers[:20, :2] = 9
    answers[5, 2] = 9
    columns, values, _ = planned(pd.DataFrame(answers).add_prefix("q"))
    assert np.isnan(values["q2"]).sum() == 1
    assert np.isnan(encode(read({"q5": [9]}), columns["q5"]))


@pytest.mark.parametrize(
    "choices",
    [
        [5, 20, 99],
        [100, 250, 999],
        [10, 25, 50, 99],
        [9, 19, 49, 99],
        [-1, 0, 1],
        [-2, -1, 0, 1, 2],
        [-2, -1, 1, 2],
        [-9, -5, 0, 3, 8],
        [1, 2, 3, 4, 6, 8],
        [1, 2, 3, 7, 8, 9],
        [1, 3, 5, 7, 9],
        list(range(-2, 9)),
        list(range(1, 10)),
        list(range(100)),
    ],
    ids=str,
)
@pytest.mark.parametrize("n_columns", [1, 4])
def test_values_that_only_look_like_codes(choices, n_columns):
    cells = np.random.default_rng(0).choice(choices, (N, n_columns))
    values = planned(pd.DataFrame(cells).add_prefix("x"))[1]
    assert_array_equal(np.column_stack(list(values.values())), cells)


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("mean", [0.7, 1.5, 2.5])
def test_the_tails_of_counts_are_values(mean, seed):
    cells = np.random.default_rng(seed).poisson(mean, (100, 30))
    assert not any(column.missing for column in planned(pd.DataFrame(cells).add_prefix("x"))[0].values())


def test_pairs_of_codes_are_yes_or_no():
    cells = np.random.default_rng(0).integers(1, 3, (N, 3))
    assert {column.kind for column in planned(pd.DataFrame(cells).add_prefix("q"))[0].values()} == {"binary"}
    assert planned(blobs(cars=cells[:, 0]))[0]["cars"].kind == "numeric"


@pytest.mark.parametrize(
    "choices", [[-2, -1, 1, 2, 3, 4, 5, 6], [1, 2, 3, 5, 10, 66, 88], [0, 1, 2, 3, 5, 10, 99]], ids=str
)
def test_a_lone_column_needs_a_usual_scale(choices):
    cells = np.random.default_rng(0).choice(choices, N)
    assert_array_equal(planned(blobs(x=cells))[1]["x"], cells)


@pytest.mark.parametrize("slip", [6, 33, 2.5])
def test_a_slip_does_not_hide_an_item_s_codes(slip):
    coded, tidy = with_codes(1.0 + ratings(), [9], 0)
    coded[0, 0] = tidy[0, 0] = slip
    assert_array_equal(planned(pd.DataFrame(coded).add_prefix("q"))[1]["q0"], tidy[:, 0])


def test_a_code_in_tick_boxes_is_no_tick():
    ticked = ticks()
    for tick, untick in [(1, -99), ("Yes please", "-99"), (1, np.where(np.arange(N)[:, None] % 2, -99, np.nan))]:
        columns, values, _ = planned(pd.DataFrame(np.where(ticked, tick, untick)).add_prefix("q"))
        assert {column.kind for column in columns.values()} == {"presence"}
        assert_array_equal(np.column_stack(list(values.values())), ticked)


@pytest.mark.parametrize("code", ["-99", "-1", "99"])
@pytest.mark.parametrize("words", [AGREEMENT, ["No", "Yes"]])
def test_codes_among_worded_answers(words, code):
    answers = ratings(n_points=len(words))
    _, tidy = with_codes(answers, [0], seed=0)
    worded = pd.DataFrame(np.array(words)[answers]).add_prefix("q")
    coded = worded.mask(np.isnan(tidy), code)
    assert_array_equal(np.column_stack(list(planned(coded)[1].values())), tidy)
    assert_array_equal(encode(read(coded), planned(worded)[0]["q0"]), tidy[:, 0])


@pytest.mark.parametrize("n_points", [2, 5, 10])
def test_codes_that_only_new_rows_have(n_points):
    answers = 1 + ratings(n_points=n_points)
    coded, tidy = with_codes(answers, [-1, 99], seed=0)
    column = planned(pd.DataFrame(answers).add_prefix("q"))[0]["q0"]
    values = encode(read(pd.DataFrame(coded).add_prefix("q")), column)
    assert_array_equal(values + (column.kind == "binary"), tidy[:, 0])


@pytest.mark.parametrize("measure", ["ordinal", "nominal"])
def test_codes_behind_labels_that_do_not_say_so(measure, tmp_path):
    coded, tidy = with_codes(1 + ratings(), [-2, 97], seed=0)
    frame = pd.DataFrame(coded).add_prefix("q")
    labels = {-2: "Filtered out", **dict(enumerate(AGREEMENT, 1)), 97: "Broke off"}
    pyreadstat.write_sav(
        frame,
        tmp_path / "survey.sav",
        variable_value_labels=dict.fromkeys(frame, labels),
        variable_measure=dict.fromkeys(frame, measure),
    )
    assert_array_equal(np.column_stack(list(planned(tmp_path / "survey.sav")[1].values())) + 1, tidy)
