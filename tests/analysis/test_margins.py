import numpy as np
import polars as pl
import pytest
from scipy.spatial.distance import cdist

import julei
from julei.analysis.catalogue import METHODS
from julei.search.kdtree import spatial_order
from julei.search.rivals import Rivals, rivals, rivals_nearby
from julei.spaces.measure import Measure

FACTS = ["cluster", "cluster_name", "confidence", "second_choice", "outlier"]
FITTED = ("kmeans", "minibatch", "kmedoids", "pam", "clara", "kmodes", "kprototypes", "mixture")


def groups(n=300, seed=0):
    random, own = np.random.default_rng(seed), np.arange(n) % 3
    numbers = np.array([[0, 0], [8, 1], [3, 9]])[own] + random.normal(size=(n, 2))
    kinds = np.where(random.random((2, n)) < 0.9, own, random.integers(0, 3, (2, n)))
    words = {name: np.array(["red", "green", "blue"])[line] for name, line in zip("uv", kinds, strict=True)}
    return pl.DataFrame({"x": numbers[:, 0], "y": numbers[:, 1], **words})


@pytest.mark.parametrize("method", METHODS)
def test_every_method_assigns_alike_before_and_after_saving(method, tmp_path):
    rows, new = groups(), groups(90, seed=1)
    result = julei.cluster(rows, method, 3 if METHODS[method].takes_k else None)
    result.save(tmp_path / "m.julei")
    model = julei.load(tmp_path / "m.julei")
    assigned = model.assign(new).table
    assert assigned.equals(result.assign(new).table)
    assert assigned[:1].select(FACTS).equals(model.assign(new[:1]).table.select(FACTS))
    if method in FITTED:
        assert model.assign(rows).table.select(FACTS).equals(result.table.select(FACTS))
    inside = assigned.filter(pl.col("cluster") >= 0)
    assert inside["confidence"].is_between(0, 1).all()
    assert (inside["second_choice"] != inside["cluster"]).all()
    assert inside["cluster_name"].to_list() == [result.names[c] for c in inside["cluster"]]
    assert assigned["outlier"].mean() < 0.1
    strange = new[:2].with_columns(x=pl.Series([-999.0, 0.0]), u=pl.Series(["red", "pink"]))
    assert model.assign(strange).table["outlier"].to_list()[method == "kmodes" :][:1] == [True]


def test_confidence_is_the_margin_over_the_second_centre():
    result = julei.cluster({"x": [0, 1, 2, 10, 11, 12, 30, 32]}, "kmeans", 3, "none")
    table = result.assign({"x": [1, 5, 6, 20]}).table
    assert table["confidence"].to_list() == [1, round(1 - 4 / 6, 3), 0, round(1 - 9 / 11, 3)]
    assert table["second_choice"].to_list() == [1, 1, 1, 2]


def test_a_mixtures_confidence_is_its_probability():
    table = julei.cluster(groups().select("x"), "mixture", 3).table
    np.testing.assert_allclose(table["confidence"], table["probability"], atol=5.1e-4)


@pytest.mark.parametrize(("n", "d"), [(5000, 1), (5000, 8), (60, 3), (100, 300)])
@pytest.mark.parametrize("method", ["kmeans", "ward"])
def test_rows_like_the_fitted_ones_are_seldom_flagged(method, n, d):
    def draw(n, seed):
        return np.random.default_rng(seed).normal(size=(n, d)) + 20 * (np.arange(n) % 2)[:, None]

    flags = julei.cluster(draw(n, 0), method, 2).assign(draw(4000, 1)).table["outlier"]
    assert flags.mean() < (0.01 if n > 100 else 0.03)


def test_a_row_in_the_hole_of_a_ring_is_flagged():
    angles = np.random.default_rng(0).uniform(0, 2 * np.pi, 1200)
    rings = np.column_stack([np.cos(angles), np.sin(angles)]) * np.tile([5, 12], 600)[:, None]
    table = julei.cluster(rings, "single", 2).assign([[0, 0], [5, 0], [0, -12]]).table
    assert (table["outlier"].to_list(), table["confidence"][1:].min() > 0.6) == ([True, False, False], True)


def test_ranks_do_not_hide_a_wild_value():
    result = julei.cluster(groups().select("x", "y"), "kmeans", 3, "rank")
    assert result.assign({"x": [-999, 0], "y": [0, 0]}).table["outlier"].to_list() == [True, False]


@pytest.mark.parametrize("options", [{"drop_small": 5}, {"merge_close": 9.0}, {"split_loose": 0.9}, {"max_size": 80}])
def test_margins_follow_refined_and_constrained_clusters(options, tmp_path):
    rows = np.vstack([groups().select("x", "y"), [[60, 60]]])
    result = julei.cluster(rows, "kmeans", 4, "none", **options)
    result.save(tmp_path / "m.julei")
    for table in (result.table, julei.load(tmp_path / "m.julei").assign(rows).table):
        assert (table["second_choice"] != table["cluster"]).all()
        assert table["second_choice"].max() < result.k
        assert (table["confidence"].is_null() == (table["cluster"] < 0)).all()


def test_a_new_object_of_a_matrix_gets_margins(examples):
    result = julei.cluster(examples / "indicators.csv", "average", 3)
    far = result.assign(dict.fromkeys(result.columns, 50.0)).table
    assert (far["outlier"].to_list(), result.table["outlier"].any()) == ([True], False)


def test_outliers_set_aside_sway_nothing():
    rows = groups().select("x", "y")
    dirty = pl.concat([rows, pl.DataFrame({"x": [900.0, -700], "y": [5.0, 4000]})])
    result = julei.cluster(dirty, "kmeans", 3, outliers="aside")
    kept = result.labels >= 0
    assert (kept[-2:].any(), result.table["outlier"].to_numpy()[~kept].all(), kept.mean() > 0.97) == (False, True, True)
    assert result.labels[kept].tolist() == julei.cluster(dirty.filter(kept), "kmeans", 3).labels.tolist()
    assert sorted(result.sizes)[0] > 95


def test_our_own_columns_are_not_clustered_again():
    result = julei.cluster(groups(), "kmeans", 3)
    again = julei.cluster(result.table, "kmeans", 3)
    assert (again.columns, again.labels.tolist()) == (result.columns, result.labels.tolist())
    assert julei.cluster(again.table, "kmeans", 3).columns == result.columns


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
def test_rivals_equal_the_naive_ones_ties_included(metric):
    random = np.random.default_rng(0)
    rows, marks = random.integers(0, 99, (5000, 2)).astype(float), random.integers(0, 99, (1200, 2)).astype(float)
    owners = random.integers(0, 700, 1200)
    distances = cdist(rows, marks, metric.replace("manhattan", "cityblock"))
    labels = np.where(random.random(5000) < 0.9, owners[distances.argmin(axis=1)], random.integers(-1, 700, 5000))
    others = np.where(owners == labels[:, None], np.inf, distances)
    own = np.where(owners == labels[:, None], distances, np.inf).min(axis=1)
    given = *Measure(metric).spaces(rows, marks), owners, labels
    for found in (rivals(*given), rivals_nearby(*given, spatial_order(rows)), Rivals.of(distances, owners, labels)):
        np.testing.assert_array_equal(found, [own, others.min(axis=1), owners[others.argmin(axis=1)]])


def test_a_wild_row_is_flagged_in_a_cluster_of_its_own():
    result = julei.cluster(np.vstack([groups().select("x", "y"), [[90, 90]]]), "ward", 4)
    assert (result.sizes[-1], result.table["outlier"][-1]) == (1, True)


@pytest.mark.parametrize("seed", range(8))
def test_no_landmark_of_a_mixture_is_a_row(seed):
    random = np.random.default_rng(seed)
    rows = np.vstack([random.normal(0, 1, (200, 2)), random.normal(30, 1, (200, 2)), [[0, -12]]])
    assert cdist(julei.cluster(rows, "mixture", 2, "none")._fitted.guide["landmarks"], rows).min() > 1e-6
