import json

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import julei
from julei import InputError


def tables(result):
    return [table for step in result.steps for table in step["tables"].values()]


def traced(data, method, *k, **options):
    result = julei.cluster(data, method, *k, scale="none", steps=True, **options)
    json.dumps(result.summary, allow_nan=False)
    return result


def test_kmeans_rounds_match_the_hand_calculation(examples):
    result = traced(examples / "nine-values.csv", "kmeans", 2, init="first")
    first, *_, last = tables(result)
    values = np.ravel(first["values"])
    assert np.ravel(result.steps[0]["before"]).tolist() == [2, 4]
    assert (first["to centre 0"], first["to centre 1"]) == (abs(values - 2).tolist(), abs(values - 4).tolist())
    assert first["cluster"] == (values > 3).tolist()  # the tie at 3 goes to the first centre
    assert (last["cluster"], len(tables(result))) == (result.labels.tolist(), 5)
    assert all(text in str(result) for text in ("4.75", "19.6", "SSE 150.00"))


@pytest.mark.parametrize("init", [None, "random", "k-means++"])
def test_each_round_follows_from_the_one_before(init):
    rows = np.random.default_rng(0).normal(size=(40, 2))
    result = traced(rows, "kmeans", 3, init=init)
    assert result.labels.tolist() == julei.cluster(rows, "kmeans", 3, "none", init=init).labels.tolist()
    for step, table in zip(result.steps, tables(result), strict=False):
        labels = cdist(rows, step["before"]).argmin(axis=1)
        assert table["cluster"] == labels.tolist()
        np.testing.assert_allclose(step["centres"], [rows[labels == c].mean(axis=0) for c in range(3)], atol=1e-12)


def test_leader_decisions_match_the_worked_example(examples):
    result = traced(examples / "five-points.csv", "leader", threshold=3)
    distances = [np.round(list(step["distances"].values()), 2).tolist() for step in result.steps]
    assert distances == [[], [2], [1.8], [4.55], [4.69, 2]]
    assert [step["decision"] for step in result.steps] == ["starts", "joins", "joins", "starts", "joins"]
    np.testing.assert_allclose([result.steps[2]["centre"], result.steps[4]["centre"]], [(0.5, 2 / 3), (5, 1)])


@pytest.mark.parametrize("method", ["pam", "kmedoids"])
def test_pam_makes_the_cheapest_swap_and_accounts_for_it_row_by_row(method):
    values = np.array([0, 1, 2, 10, 11, 12, 30, 31, 32.0])
    result = traced({"name": list("abcdefghi"), "x": values}, method, init="g,h,a", id="name")
    assert result.steps[0]["cost"] == 37
    for before, step in zip(result.steps, result.steps[1:], strict=False):
        prices, moves = list(step["tables"].values())[:2]
        assert sum(moves["change"]) == step["change"] == step["cost"] - before["cost"]
        assert (sum(moves["distance"]), sum(moves["new distance"])) == (before["cost"], step["cost"])
        assert prices[f"for {step['leaves']}"][prices["enters"].index(step["enters"])] == step["change"]
        assert min(min(line) for name, line in prices.items() if name != "enters") == step["change"]
    assert (sorted(result.steps[-1]["medoids"]), result.steps[-1]["cost"]) == (["b", "e", "h"], 6)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(
    "method", ["single", "complete", "average", "weighted", "centroid", "median", "ward", "ward.D", "centroid.D"]
)
def test_each_merge_is_the_least_cell_of_its_matrix(method, weighted):
    random = np.random.default_rng(1)
    data = {"x": random.normal(size=9), "y": random.normal(size=9), "w": random.integers(1, 4, 9)}
    result = traced(data, method, 2, **{"weights" if weighted else "ignore": "w"})
    assert len(tables(result)) == 8
    for step, matrix in zip(result.steps, tables(result), strict=True):
        names = matrix.pop("row")
        cells = {(a, b): d for a in names for b, d in zip(names, matrix[a], strict=True) if a != b and d is not None}
        assert set(min(cells, key=cells.get)) == {step["first"], step["second"]}
        assert min(cells.values()) == pytest.approx(step["height"])


def test_the_indicators_merge_into_the_textbooks_groups(examples):
    steps = julei.cluster(examples / "indicators.csv", "single", 3, steps=True).steps
    assert [len(step["tables"]) for step in steps] == [1] * 7
    assert "x2" in next(iter(steps[5]["tables"].values()))["row"]


def test_diana_matches_kaufman_and_rousseeuw():
    """The five objects of chapter 6."""
    cells = [[0, 2, 6, 10, 9], [2, 0, 5, 9, 8], [6, 5, 0, 4, 5], [10, 9, 4, 0, 3], [9, 8, 5, 3, 0]]
    result = traced({"name": list("abcde")} | dict(zip("abcde", cells, strict=True)), "diana", 2)
    first = tables(result)[0]
    assert [step["height"] for step in result.steps] == [10, 5, 3, 2]
    assert first["mean distance"] == [6.75, 6, 5, 6.5, 6.25]
    assert first["gain after a"][1:] == pytest.approx([16 / 3, -4 / 3, -14 / 3, -11 / 3])
    assert (first["gain after b"], first["moves"]) == ([None, None, -1, -6, -4.5], [1, 2, None, None, None])


def test_dbscan_expands_its_cores():
    result = traced({"x": [0, 1, 2, 3, 5.9, 8.5, 10, 11, 11.5, 50]}, "dbscan", eps=3, min_samples=4)
    by_row = {int(step["row"]) - 1: step for step in result.steps}
    assert [by_row[row]["cluster"] for row in range(10)] == result.labels.tolist()
    assert [by_row[row]["point"] for row in range(10)] == result.table["point"].to_list()
    assert (result.steps[0]["neighbours"], result.steps[0]["adds"]) == (["1", "2", "3", "4"], ["2", "3", "4"])
    assert (by_row[3]["adds"], "5" in by_row[5]["adds"]) == ([], True)


@pytest.mark.parametrize("method", ["kmeans", "pam", "ward", "diana", "genie", "leader", "dbscan"])
def test_long_tables_keep_their_steps_short(method):
    result = traced(np.random.default_rng(0).normal(size=(700, 2)), method)
    assert 0 < len(result.steps) <= 200
    assert len(str(result).splitlines()) < 700


def test_methods_without_steps_say_which_have_them(examples):
    with pytest.raises(InputError, match="kmeans, kmedoids, pam, leader, dbscan, the hierarchical methods"):
        julei.cluster(examples / "ages.csv", "mixture", steps=True)
