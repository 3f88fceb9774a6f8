"""Small inputs that each stand for a kind of fault, for every method that they apply to.

Those that concern one method, a metric, an index or the reader are with its own tests.
"""

import numpy as np
import polars as pl
import pytest
from scipy.spatial.distance import cdist
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import has_fit_parameter
from subjects import LINKAGES, assert_same_partition, clustered, estimator, every, has_estimator, rows_for

import julei
from julei import InputError
from julei.analysis.catalogue import METHODS

PAIRS = np.array([0, 1, 10, 11.0])
SIZED = {"dbscan": {"eps": 2, "min_samples": 2}, "hdbscan": {"min_cluster_size": 2}, "leader": {"threshold": 2}}


def measures_k(method):
    return method.takes_k and method.name != "kmodes"


def is_quadratic(method):
    return method.name == "pam" or (method.family == "trees" and method.name not in ("single", "ward", "genie"))


def takes(metric):
    return lambda method: metric in (method.metrics or [metric])


@every(lambda method: measures_k(method) or method.name in SIZED)
@pytest.mark.parametrize("zeros", [0, 15])
def test_far_from_the_origin(name, zeros):
    rows = np.pad(PAIRS[:, None] + 1.7e9, [(0, 0), (0, zeros)])
    result = clustered(rows, name, 2, scale="none", **SIZED.get(name, {}))
    assert_same_partition(result.labels, [0, 0, 1, 1])
    assert result.scores["silhouette"] == pytest.approx(0.899749, abs=1e-6)
    assert result.assign(rows).labels.tolist() == result.labels.tolist()
    if has_estimator(METHODS[name]):
        assert_same_partition(estimator(name, 2, **SIZED.get(name, {})).fit_predict(rows), [0, 0, 1, 1])


@every(measures_k)
@pytest.mark.parametrize("unit", [1e-9, 100, 1e9])
def test_widths_come_from_the_data(name, unit):
    values = np.array([0, 1, 2, 10, 11, 12, 20, 21, 22]) * unit
    assert_same_partition(clustered({"x": values}, name, 3, scale="none").labels, np.arange(9) // 3)


@every(takes("minkowski"))
@pytest.mark.parametrize("unit", [1e4, 1e-4])
def test_high_powers_do_not_overflow(name, unit):
    rows, options = rows_for(name, 80), {"metric": "minkowski", "p": 100, "scale": "none"}
    assert_same_partition(clustered(rows * unit, name, **options).labels, clustered(rows, name, **options).labels)


@every(takes("cosine"))
@pytest.mark.parametrize(
    ("metric", "cell", "fault"), [("cosine", 0, "is all zeros"), ("correlation", 3, "is constant")]
)
def test_an_undefined_distance_names_the_row(name, metric, cell, fault):
    rows = rows_for(name, 30)
    rows[6] = cell
    with pytest.raises(InputError, match=f"row 7 {fault}"):
        clustered(rows, name, metric=metric, scale="none")


@every(lambda method: method.metrics is None and method.takes_k)
@pytest.mark.parametrize("metric", ["jaccard", "dice", "matching"])
def test_empty_binary_rows_are_alike(name, metric):
    rows = np.repeat([[0, 0, 0, 0], [1, 1, 0, 0], [0, 0, 1, 1]], 4, axis=0)
    assert_same_partition(clustered(rows, name, 3, metric=metric).labels, np.arange(12) // 4)


@every(takes("mahalanobis"))
def test_a_dependent_column_adds_nothing(name):
    rows, options = rows_for(name, 80), {"metric": "mahalanobis"} | {"dbscan": {"min_samples": 5}}.get(name, {})
    more = np.column_stack([rows, rows[:, 0] + rows[:, 1]])
    assert_same_partition(clustered(more, name, 2, **options).labels, clustered(rows, name, 2, **options).labels)


@every()
def test_new_rows_go_by_name_and_alike_alone_and_in_a_batch(name, tmp_path):
    rows = rows_for(name, 120)
    table = pl.DataFrame(rows, ["x", "y", "z"]).with_columns(region=pl.Series(np.where(rows[:, 0] > 2, "NA", "EU")))
    clustered(table, name).save(tmp_path / "model.julei")
    model = julei.load(tmp_path / "model.julei")
    batch = model.assign(pl.concat([table, table[:3].with_columns(pl.col("x") * 1000)])).table
    for row in (0, 7):
        alone = model.assign(table[row].select(table.columns[::-1])).table
        assert alone.row(0, named=True) == pytest.approx(batch.select(alone.columns).row(row, named=True))
    with pytest.raises(InputError, match="'y'"):
        model.assign(table.drop("y"))
    if "region" in model.columns:
        unseen = model.assign(table[0].with_columns(region=pl.lit("APAC"))).table.row(0, named=True)
        assert (unseen["unseen_categories"], unseen["outlier"]) == (1, True)
        assert unseen["cluster"] >= 0 or METHODS[name].family == "density"


@every()
def test_neither_an_identifier_nor_rounding_is_signal(name):
    table = pl.DataFrame(rows_for(name, 90), ["x", "y", "z"])
    more = table.with_columns(customer=np.arange(90) + 5000, level=np.tile([1000.3, 1000.1 + 0.2, 1000.3], 30))
    result = clustered(more, name)
    assert {column["name"]: column["role"] for column in result.summary["columns"]}["customer"] == "id"
    assert_same_partition(result.labels, clustered(table, name).labels)


@every(lambda method: "init" in method.options)
def test_an_empty_cluster_is_filled(name):
    start = [0, 4, 2] if METHODS[name].family == "medoids" else [[1], [1], [3]] if name == "kmodes" else [[2], [5], [1]]
    result = clustered([1, 0, 3, 3, 1], name, 3, init=start, scale="none")
    assert_same_partition(result.labels, [1, 0, 3, 3, 1])
    assert result.scores[METHODS[name].cost] == 0


@every(lambda method: method.takes_k)
def test_k_above_the_distinct_rows(name):
    with pytest.raises(InputError, match="only 2 distinct rows"):
        clustered([1, 1, 1, 5, 5], name, 3)
    if has_estimator(METHODS[name]):
        with pytest.warns(ConvergenceWarning, match="only 2 distinct"):
            labels = estimator(name, 3).fit_predict(np.c_[[1, 1, 1, 5, 5]])
        assert_same_partition(labels, [0, 0, 0, 1, 1])


@every()
def test_identical_rows_are_never_split(name):
    rows = np.tile(rows_for(name, 40), (3, 1))
    labels = clustered(rows, name, 9, **{"threshold": 1e-3} if name == "leader" else {}).labels.reshape(3, 40)
    assert (labels == labels[0]).all()


@every(lambda method: method.takes_k)
def test_a_row_of_no_weight_makes_no_cluster(name):
    result = clustered({"x": [0, 4, 90], "w": [1, 1, 0]}, name, 2, weights="w", scale="none")
    assert result.labels[0] != result.labels[1]
    assert name == "kmodes" or sorted(result.profile["x"]) == [0, 4]
    if has_estimator(METHODS[name]) and has_fit_parameter(model := estimator(name, 2), "sample_weight"):
        model.fit(np.c_[[0, 4, 90]], sample_weight=[1, 1, 0])
        assert sorted((model.means_ if name == "mixture" else model.cluster_centers_).ravel()) == pytest.approx([0, 4])


@every()
def test_rows_of_no_weight_sway_nothing(name):
    rows = rows_for(name, 120)
    far = np.column_stack([rows[:20] + (0 if name == "kmodes" else 90), np.zeros(20)])
    more = clustered(np.vstack([np.column_stack([rows, np.ones(120)]), far]), name, 2, weights=4)
    assert_same_partition(more.labels[:120], clustered(rows, name, 2).labels)


# Genie and the normalised cut draw no sample, and both hold a cluster's smallness against it.
@every(lambda method: measures_k(method) and method.name not in ("genie", "spectral"))
def test_a_small_group_is_not_lost_to_sampling(name):
    # Beyond 15,000 rows, halving the large group saves more absolute distance than a medoid for the small one.
    n = 3000 if is_quadratic(METHODS[name]) else 12_000 if METHODS[name].family == "medoids" else 20_000
    result = clustered(np.append(np.random.default_rng(0).normal(size=n), [1000] * 5), name, 2)
    assert result.sizes == [n, 5]


@every(lambda method: method.family == "medoids")
def test_medoids_escape_a_poor_start(name):
    values = np.array([0, 1, 2, 10, 11, 12, 30, 31, 32])
    result = clustered({"x": values}, name, 3, init=[6, 7, 0], scale="none")
    assert (sorted(values[result.medoids]), result.scores["cost"]) == ([1, 11, 31], 6)


@every(lambda method: method.family == "medoids")
@pytest.mark.parametrize("metric", [None, "gower"])
def test_a_nearly_empty_row_is_no_medoid(name, metric):
    rows = np.random.default_rng(0).normal(size=(40, 8))
    rows[5, 1:], rows[5, 0] = np.nan, np.median(rows[:, 0])
    assert clustered(rows, name, 1, metric=metric).medoids != [5]


@every(lambda method: method.family == "trees")
def test_inversions_ties_and_depth(name):
    options = {"scale": "none", "distances": False}
    if name in LINKAGES:
        assert_same_partition(clustered([[0, 0], [2, 0], [1, 1.8]], name, 2, **options).labels, [0, 0, 1])
    assert clustered({"x": [0.5, 1.5, 2.5, 3.5]}, name, 2, **options).k == 2
    with pytest.raises(InputError, match="from 1 up"):
        clustered(PAIRS, name, 0)
    assert clustered({"x": 1.02 ** np.arange(2000)}, name, 3, **options).tree.newick().count("(") == 1999


@every(lambda method: method.metrics is None)
def test_a_negative_distance_is_refused(name):
    matrix = cdist(PAIRS[:, None], PAIRS[:, None])
    matrix[0, 1] = matrix[1, 0] = -1
    with pytest.raises(InputError, match="negative"):
        clustered(matrix, name, 2)


@every(lambda method: method.name != "kmodes")
@pytest.mark.parametrize("cloud", ["random", "normal", "lognormal"])
def test_one_cloud_has_no_clusters(name, cloud):
    assert clustered(getattr(np.random.default_rng(1), cloud)(size=(600, 2)), name, 3).verdict == "none"
