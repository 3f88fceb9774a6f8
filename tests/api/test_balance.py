import numpy as np
import polars as pl
import pytest
from matplotlib.figure import Figure

import julei
from julei.analysis import rebalancing, trials


def loans(n, random):
    bad = np.arange(n) % 5 == 0
    columns = {
        "id": [f"L{i:04}" for i in range(n)],
        "debt": (random.normal(10, 2, n) + 3 * bad).round(1),
        "children": random.integers(0, 5, n),
        "region": np.where(bad, random.choice(["east", "west"], n), random.choice(["east", "north", "west"], n)),
        "state": np.where(bad, "default", "paid"),
    }
    return pl.DataFrame(columns)


@pytest.fixture(scope="module")
def table():
    return loans(200, np.random.default_rng(0))


@pytest.fixture(scope="module")
def compared(table):
    return julei.balance(table, "state", folds=3)


def test_rebalancing_raises_recall(compared):
    results = compared.table
    assert (compared.rare, results.height) == ("default", 30)
    assert results["auc"].min() > 0.7
    recalls = dict(results.group_by("method").agg(pl.col("recall").mean()).rows())
    assert recalls.pop("none") < min(recalls.values())


def test_with_shuffled_labels_every_auc_stays_near_a_half():
    random = np.random.default_rng(1)
    table = loans(900, random).with_columns(noise=random.normal(size=900), state=pl.col("state").shuffle(1))
    aucs = julei.balance(table, "state", folds=3).table["auc"]
    assert (aucs - 0.5).abs().max() < 0.1


def test_test_rows_reach_neither_the_preparation_nor_the_sampler(table, monkeypatch):
    fitted, resampled = [], []

    class Coder(rebalancing.Coder):
        def __init__(self, rows, *settings):
            super().__init__(rows, *settings)
            fitted.append(set(rows.values["id"]))
            assert self.codings[1].scaling.centre == pytest.approx(rows.values["debt"].mean())

    def resample(way, coder, cells, *settings):
        resampled.append(len(cells))
        return rebalancing.resample(way, coder, cells, *settings)

    monkeypatch.setattr(trials, "Coder", Coder)
    monkeypatch.setattr(trials, "resample", resample)
    julei.balance(table, "state", folds=2)
    assert [len(fitted[0]), len(fitted[0] | fitted[1]), *set(resampled)] == [100, 200, 100]


def test_the_order_of_rows_and_columns_and_the_threads_do_not_matter(table, compared):
    assert julei.balance(table.reverse().select(table.columns[::-1]), "state", folds=3, threads=1).table.equals(
        compared.table
    )


@pytest.mark.parametrize(("method", "size", "added"), [("under", 40, 0), ("clusters", 40, 0), ("over", 160, 120)])
def test_sampled_tables_hold_real_rows_only(table, compared, method, size, added):
    rows = compared.rebalanced(method)
    assert rows["state"].value_counts()["count"].to_list() == [size, size]
    assert set(rows.drop("origin").rows()) <= set(table.rows())
    assert (rows["origin"] == "copy").sum() == added == rows.height - rows["id"].n_unique()


def test_synthetic_rows_are_marked_and_look_like_rare_ones(table, compared):
    rows, rare = compared.rebalanced("smote"), table.filter(state="default")
    made = rows.filter(origin="synthetic")
    assert rows.filter(origin="real").drop("origin").equals(table)
    assert (made.height, made["id"].null_count(), set(made["state"])) == (120, 120, {"default"})
    assert set(made["region"]) == {"east", "west"}  # never the code that lies between them
    assert made["debt"].is_between(rare["debt"].min(), rare["debt"].max()).all()
    assert made["debt"].round(1).equals(made["debt"])


def test_clusters_keep_their_shares():
    features = np.repeat([0.0, 50, 100], [600, 300, 100])[:, None] + np.random.default_rng(0).normal(size=(1000, 1))
    kept = rebalancing._representatives(features, 50, 0)
    assert np.histogram(kept, [0, 600, 900, 1000])[0] == pytest.approx([30, 15, 5], abs=2)


def test_a_sample_is_declared_and_scores_at_the_real_ratio(monkeypatch):
    monkeypatch.setattr("julei.analysis.balance._MOST_ROWS", 200)
    random = np.random.default_rng(0)
    found = julei.balance({"x": random.normal(size=5000), "y": np.arange(5000) < 50}, "y", folds=2)
    assert "Compared on a sample of 200 rows, 20 of them rare." in found.notes
    assert found.table.filter(classifier="svm", method="none")["accuracy"][0] == pytest.approx(0.99)
    assert found.rebalanced("under").height == 100


def test_categories_alone_and_inputs_that_tell_nothing():
    found = julei.balance({"c": ["a", "b"] * 20, "y": ["rare"] * 8 + ["x", "x", "z", "z"] * 8}, "y", folds=2)
    assert set(found.rebalanced("smote")["c"]) == {"a", "b"}
    assert "Took the other 2 classes as one; --rare chooses the rare one." in found.notes
    flat = julei.balance({"x": [1.5] * 39 + [2.5], "y": np.arange(40) < 6}, "y", folds=2)
    assert flat.table["auc"].is_between(0.4, 0.6).all()


def test_the_curves_enclose_the_reported_areas(compared):
    lines = compared.plot(Figure().add_subplot(), "svm").lines[1:]
    areas = [np.trapezoid(line.get_ydata(), line.get_xdata()) for line in lines]
    assert areas == pytest.approx(compared.table.filter(classifier="svm")["auc"].to_list(), abs=0.005)
    assert len(compared.plot(Figure().add_subplot()).child_axes) == 6


def test_copies_in_the_table_do_not_leak_into_the_test_folds():
    random = np.random.default_rng(0)
    rows = pl.DataFrame(random.normal(size=(150, 3)), list("abc")).with_columns(y=pl.Series(random.random(150) < 0.3))
    found = julei.balance(pl.concat([rows] * 3), "y", folds=3)
    assert found.table["auc"].max() < 0.65
    with pytest.raises(julei.InputError, match="rebalanced already"):
        julei.balance(found.rebalanced("over"), "y")


def test_copies_of_the_rare_rows_do_not_leak_among_few_values():
    random = np.random.default_rng(0)
    rows = np.c_[random.integers(1, 6, (600, 5)), random.random(600) < 0.06]
    table = dict(zip("abcdey", np.r_[rows, rows[rows[:, -1] == 1]].T, strict=True))
    assert julei.balance(table, "y").table["auc"].max() < 0.7
