import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import julei

THREE = [["x1", "x7"], ["x2"], ["x3", "x4", "x5", "x6", "x8"]]


@pytest.mark.parametrize("method", ["single", "complete", "average"])
@pytest.mark.parametrize("options", [{"k": 3}, {}, {"threshold": 0.35}])
def test_the_textbook_indicators(examples, expected, method, options):
    result = julei.cluster_variables(examples / "indicators.csv", method=method, **options)
    assert result.groups == THREE
    assert result.tree.matrix[:, 2] == pytest.approx(expected["indicators_cut_at_3"][method]["heights"])
    x5 = result.table.filter(variable="x5").to_dicts()[0]
    assert (result.keep, x5["r2_own"], x5["r2_nearest"]) == (
        ["x7", "x2", "x5"],
        pytest.approx(0.7975),
        pytest.approx(0.55),
    )


def test_data_and_its_correlations_give_the_same_groups():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        np.repeat(random.normal(size=(200, 3)), 2, axis=1) * [1, -1, 1, 9, 1, 1], columns=list("abcdef")
    )
    frame += random.normal(size=(200, 6)) * 0.2
    from_data, from_matrix = julei.cluster_variables(frame), julei.cluster_variables(frame.corr())
    assert from_data.groups == from_matrix.groups == [["a", "b"], ["c", "d"], ["e", "f"]]
    pd.testing.assert_frame_equal(from_data.table, from_matrix.table)
    assert from_data.table["r2_own"][0] == pytest.approx(frame["a"].corr(frame["b"]) ** 2)


def test_the_command(run, examples):
    status, out, _ = run("variables", examples / "indicators.csv", "-k", 3, "--out", "v.csv", "--plot", "v.svg")
    assert (status, "Keep: x7, x2, x5" in out) == (0, True)
    assert julei.read_table("v.csv").height == 8
    assert ">x8<" in Path("v.svg").read_text("utf-8")
    assert json.loads(run("variables", examples / "indicators.csv", "--json")[1])["groups"] == THREE
    assert run("variables", examples / "indicators.csv", "-k", 9)[::2] == (
        2,
        "julei: Cannot make 9 groups of 8 variables.\n",
    )


def test_each_correlation_uses_the_rows_that_have_both_values():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(40, 12)) + random.normal(size=(40, 1)) + 1e6).add_prefix("v")
    frame = frame.mask(random.random(frame.shape) < 0.3)
    wanted = julei.linkage(1 - (frame - 1e6).corr().to_numpy() ** 2, "average", "precomputed")
    np.testing.assert_allclose(julei.cluster_variables(frame, 3).tree.matrix, wanted, atol=1e-8)
    with pytest.raises(julei.InputError, match="shares with"):
        julei.cluster_variables({"a": [1.5, 2, 4, None, None, 7], "b": [None, None, 1, 2.5, 9, 3]})
