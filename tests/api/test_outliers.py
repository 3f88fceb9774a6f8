import datetime

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import julei

METHODS = ("knn", "lof", "cluster")


@pytest.fixture(scope="module")
def customers():
    """With a wild income in a skewed column, an impossible birth year and a gap."""
    random, n = np.random.default_rng(0), 600
    frame = pd.DataFrame(
        {
            "born": random.normal(1970, 11, n).round(),
            "income": random.lognormal(10.5, 0.8, n).round(),
            "visits": random.poisson(5, n),
            "school": random.choice(["basic", "college", "doctor"], n),
            "member": random.choice(["yes", "no"], n),
        },
        index=[f"c{i}" for i in range(n)],
    )
    frame.loc["c0", "income"], frame.loc["c1", "born"], frame.loc["c2", "income"] = 66_666_666, 1893, np.nan
    return frame


@pytest.mark.parametrize("method", METHODS)
def test_planted_outliers_rank_on_top_with_their_columns(customers, method):
    found = julei.outliers(customers, method)
    assert set(found.ranking[:2]) == {0, 1}
    assert [found.causes[row][0][:2] for row in (0, 1)] == [("income", 66_666_666), ("born", 1893)]
    assert 1945 < found.causes[1][0].usual < 1975
    assert any("Tamed the heavy skew of 'income'" in note for note in found.notes)
    assert found.flagged[2:].mean() < 0.01


@pytest.mark.parametrize("method", ["knn", "lof"])
@pytest.mark.parametrize("d", [1, 2, 3, 5, 10, 50])
def test_under_one_percent_of_a_normal_sample_is_flagged(method, d):
    for n in (400, 4000):
        samples = np.random.default_rng(d).normal(size=(4000 // n, n, d))
        assert np.mean([julei.outliers(rows, method).flagged for rows in samples]) < 0.01


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "mahalanobis", "cosine", "gower"])
def test_the_column_is_named_under_any_metric(metric):
    rows = np.random.default_rng(0).normal(5, 1, (300, 4))
    rows[7, 2] = -9
    found = julei.outliers(rows, metric=metric)
    assert (found.ranking[0], found.causes[7][0].column) == (7, "column 3")


def test_a_row_can_be_unusual_in_no_column_alone():
    random = np.random.default_rng(0)
    rows = random.uniform(-2, 2, (500, 1)) + random.normal(0, 0.05, (500, 2))
    rows[0] = 1, -1
    found = julei.outliers(rows)
    assert (found.ranking[0], len(found.causes[0])) == (0, 2)


def test_the_factor_sees_an_outlier_beside_a_tight_group():
    random = np.random.default_rng(0)
    rows = np.vstack([[[0.6, 0.6]], random.normal(0, 0.03, (200, 2)), random.normal(12, 2, (200, 2))])
    assert julei.outliers(rows, "lof").ranking[0] == julei.outliers(rows, "cluster", k=2).ranking[0] == 0


@pytest.mark.parametrize(
    "values", [[0, 0, 0, 0.1, 1, 2, 3], list(range(100)), [0, 1, 2] * 50, [0] * 2000 + list(np.linspace(-2, 2, 99))]
)
def test_ties_and_piles_neither_hide_an_outlier_nor_make_others(values):
    assert np.flatnonzero(julei.outliers({"x": [*map(float, values), 500.0]}).flagged).tolist() == [len(values)]


def test_weights_are_copies():
    x, copies = np.array([1.0, 2, 3, 4, 5, 6, 30]), np.array([5, 9, 30, 8, 4, 2, 1])
    weighted, repeated = julei.outliers({"x": x, "w": copies}, weights="w"), julei.outliers({"x": x.repeat(copies)})
    np.testing.assert_allclose(weighted.scores.repeat(copies), repeated.scores)
    assert weighted.threshold == pytest.approx(repeated.threshold)


@pytest.mark.parametrize("method", METHODS)
def test_row_order_does_not_matter(customers, method):
    assert (julei.outliers(customers[::-1], method).scores[::-1] == julei.outliers(customers, method).scores).all()


def test_the_table_keeps_its_rows_and_a_blank_one_has_no_score(customers):
    frame = customers.assign(outlier=1)
    frame.loc["c3", list(customers)] = None
    table = julei.outliers(frame).table
    assert list(table)[-5:] == ["outlier", "outlier_2", "outlier_score", "outlier_rank", "outlier_columns"]
    assert table.loc["c1", "outlier_columns"].startswith("born = 1893 (usual 19")
    assert table.loc["c3", ["outlier_score", "outlier_rank"]].isna().all()
    assert not table.loc["c3", "outlier_2"]


def test_dates_are_named_as_dates():
    days = [datetime.date(2024, 1, 1) + datetime.timedelta(i) for i in range(60)] + [datetime.date(1924, 1, 9)]
    found = julei.outliers({"day": days}, columns="day")
    assert found.causes[60][0].value == datetime.date(1924, 1, 9)
    assert found.summary["top"][0]["causes"][0]["value"] == "1924-01-09"


def test_a_sample_is_declared(monkeypatch):
    monkeypatch.setattr("julei.analysis.unusual._WORK", 1)
    found = julei.outliers(np.random.default_rng(0).normal(size=(3000, 6)))
    assert np.isfinite(found.scores).all()
    assert f"in a sample of {found.summary['sampled']:,} rows" in " ".join(str(found).split())


@pytest.mark.parametrize(("columns", "kind"), [(None, "auto"), (None, "scores"), ("born,income", "map")])
def test_figures_name_the_outliers(customers, columns, kind):
    found = julei.outliers(customers, columns=columns)
    ax = found.plot(Figure().add_subplot(), kind)
    assert "c1" in {text.get_text() for text in ax.texts} or kind == "scores"
    assert f"c{found.ranking[0]}" in {text.get_text() for text in ax.texts}
    assert len(next(line for line in ax.lines if line.get_label() == "Outliers").get_xdata()) == found.flagged.sum()


def test_by_cluster_it_flags_what_the_main_job_does():
    rows = np.random.default_rng(0).standard_t(3, (900, 3)) + 40 * (np.arange(900) % 3)[:, None]
    flags = julei.cluster(rows, k=3).table["outlier"].to_list()
    assert (julei.outliers(rows, "cluster", k=3).flagged.tolist(), any(flags)) == (flags, True)


def test_an_outlier_cannot_hide_in_a_cluster_of_its_own():
    rows = np.vstack([np.random.default_rng(0).normal(size=(200, 2)), [[500, 500]]])
    found = julei.outliers(rows, "cluster", "none", k=2)
    assert (found.ranking[0], found.flagged[200]) == (200, True)


def test_scores_that_we_wrote_are_no_inputs():
    table = julei.outliers(np.random.default_rng(0).standard_t(1, (90, 2))).table
    assert julei.cluster(table, "kmeans", 2).columns == ["column 1", "column 2"]


@pytest.mark.parametrize("usual", [[5] * 200, [5] * 200 + [6], [0] * 150 + [1] * 50])
@pytest.mark.parametrize("method", ["knn", "cluster"])
def test_a_wild_value_among_ties_is_flagged(method, usual):
    flagged = julei.outliers({"a": [*usual, 500]}, method).flagged
    assert (flagged[-1], flagged[:200].any()) == (True, False)
