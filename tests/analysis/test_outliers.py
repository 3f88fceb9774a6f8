import numpy as np
import pytest

import julei
from julei.analysis.blame import responsible
from julei.analysis.outliers import Reference, by_neighbours, quick_size, strays
from julei.analysis.request import Request, pose
from julei.engine.threads import threads
from julei.tables.plan import open_table


def problem_of(data, scale="auto", **options):
    request = Request(scale, reduce=None, metric=None, p=None, distances=None, seed=0)
    return pose(open_table(data, options), options, request)[1]


def in_table_order(problem, values):
    return values[np.argsort(problem.places)]


@pytest.fixture(scope="module")
def many():
    """Ten lone rows, a group of five, a tight group of sixty, a pile of forty, and the bulk."""
    random = np.random.default_rng(0)
    rows = random.normal(size=(40_000, 5))
    rows[:10] = 12 * np.vstack([np.eye(5), -np.eye(5)])
    rows[10:15], rows[15:75], rows[75:115] = rows[10:15] * 0.1 + 9, rows[15:75] * 0.1 - 9, [9, -9, 9, -9, 9]
    return rows


def test_strays_are_lone_rows_and_tiny_groups_but_not_groups_that_the_sample_misses(many):
    problem = problem_of(many)
    flagged = in_table_order(problem, strays(problem))
    assert flagged[:15].all()
    assert not flagged[15:115].any()
    assert flagged[115:].mean() < 0.005


def test_stopping_early_changes_no_flag(many):
    problem = problem_of(many)
    ranked = by_neighbours(problem, "knn", 20, quick_size(problem))
    assert ranked.sampled == pytest.approx(5000, rel=0.1)
    assert (strays(problem) == (ranked.scores > ranked.threshold)).all()


def test_a_sample_finds_the_same_outliers_by_their_factors(many):
    problem = problem_of(many)
    ranked = by_neighbours(problem, "lof", 20, 2000)
    assert set(problem.places[np.argsort(-ranked.scores)[:15]]) == set(range(15))


def test_strays_do_not_depend_on_row_order_or_threads(many):
    order = np.random.default_rng(1).permutation(len(many))
    plain, shuffled = problem_of(many), problem_of(many[order])
    with threads(1):
        flagged = in_table_order(plain, strays(plain))
    assert (in_table_order(shuffled, strays(shuffled)) == flagged[order]).all()


def test_in_a_short_table_strays_are_the_flagged_rows(many):
    problem = problem_of(many[:900])
    assert (in_table_order(problem, strays(problem)) == julei.outliers(many[:900]).flagged).all()


def test_rows_without_weight_are_scored_but_are_no_neighbours():
    problem = problem_of({"x": [0.0, 1, 2, 50, 51], "w": [1, 1, 1, 0, 0]}, "none", weights="w")
    scores = Reference(problem, slice(None), 1, 100).scores("knn")
    assert in_table_order(problem, scores).tolist() == [1, 1, 1, 48, 49]


def test_a_row_is_compared_with_its_cluster_or_with_rows_like_it():
    x, kinds = np.r_[np.linspace(-1, 1, 41), np.linspace(99, 101, 41), 100.5], ["a"] * 41 + ["b"] * 42
    problem = problem_of({"x": x, "kind": kinds}, "zscore")
    row, labels = problem.located(np.array([82]), "row"), np.array([0] * 41 + [1] * 41 + [0])[problem.places]
    (far, category) = responsible(problem, row, labels)[0]
    assert (far.column, far.value, far.usual) == ("x", 100.5, pytest.approx(0))
    assert category[:3] == ("kind", "b", "a")
    assert far.share + category.share == pytest.approx(1)
    for label in (-1, 2):  # noise, or a cluster of its own
        labels[row] = label
        assert responsible(problem, row, labels) == responsible(problem, row)
    assert all(cause.usual > 99 for cause in responsible(problem, row)[0])


def test_a_matrix_has_strays_but_no_columns_to_blame():
    x = np.r_[np.arange(30.0), 500]
    problem = problem_of(abs(x[:, None] - x))
    assert problem.places[strays(problem)].tolist() == [30]
    assert responsible(problem, np.array([0, 1])) == [[], []]
