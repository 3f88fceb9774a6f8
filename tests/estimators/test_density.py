import numpy as np
import oracles
import pytest
import sklearn.cluster
import sklearn.neighbors
from scipy.spatial.distance import cdist
from sklearn.metrics import adjusted_rand_score
from sklearn.utils.estimator_checks import parametrize_with_checks

import julei
from julei import DBSCAN, HDBSCAN, Clique
from julei.methods.density.dbscan import dbscan
from julei.search.index import Index
from julei.search.knn import nearest_neighbours
from julei.spaces.given import objects_of


def expected_failures(estimator):
    return {"check_clustering": "50 rows are too few for a grid"} if isinstance(estimator, Clique) else {}


@parametrize_with_checks([DBSCAN(), HDBSCAN(), Clique()], expected_failed_checks=expected_failures)
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


@pytest.mark.parametrize("name", ["DBSCAN", "HDBSCAN", "SpectralClustering"])
def test_takes_every_parameter_of_scikit_learn(name):
    assert getattr(julei, name)().get_params().keys() == getattr(sklearn.cluster, name)().get_params().keys()


def table(seed, n):
    """Whole numbers, tenths or any, so that many rows are exactly eps apart."""
    random, d = np.random.default_rng(seed), (1, 2, 3, 5, 12, 70)[seed % 6]
    rows = random.normal(size=(n, d)) * 2 + random.integers(0, 3, (n, 1)) * 6
    return rows.round((0, 1, 9)[seed // 6 % 3] if d < 8 else (0, 9)[seed // 6 % 2])


@pytest.mark.parametrize("metric", ["euclidean", "cityblock", "chebyshev", "precomputed", "canberra"])
@pytest.mark.parametrize("seed", range(18))
def test_dbscan_equals_the_naive_one(seed, metric):
    random, rows = np.random.default_rng(seed), table(seed, (33, 700, 257)[seed % 3] + 2000 * (seed == 7))
    rows = rows.round() if metric == "cityblock" else rows
    distances = (
        julei.cdist(rows, rows, metric)
        if metric == "canberra"
        else cdist(rows, rows, metric.replace("precomputed", "euclidean"))
    )
    weights, least = (
        random.integers(0, 3, len(rows)) if seed % 2 else np.ones(len(rows)),
        int(random.choice([1, 2, 5, 40])),
    )
    for share in (0.002, 0.02, 0.3):
        eps = np.quantile(distances, share, method="lower") * (1 + 1e-9 * (rows.shape[1] > 7 and (rows % 1).any()))
        model = DBSCAN(eps, min_samples=least, metric=metric).fit(
            distances if metric == "precomputed" else rows, sample_weight=weights
        )
        labels, is_core = oracles.dbscan(distances, eps, least, weights)
        assert model.core_sample_indices_.tolist() == np.flatnonzero(is_core).tolist()
        assert model.labels_.tolist() == labels.tolist()


@pytest.mark.parametrize("metric", ["cosine", "haversine", "sqeuclidean", "mahalanobis"])
def test_metrics_that_go_through_the_tree(metric):
    rows = np.random.default_rng(0).uniform(-1.5, 1.5, (500, 2)) * [1, 2]
    distances = julei.cdist(rows, rows, metric)
    eps = np.quantile(distances, 0.0101) * 1.0001
    assert (
        DBSCAN(eps, metric=metric).fit_predict(rows).tolist()
        == oracles.dbscan(distances, eps, 5, np.ones(500))[0].tolist()
    )


@pytest.mark.parametrize("metric", ["euclidean", "cityblock", "canberra"])
@pytest.mark.parametrize(("seed", "k"), [(0, 1), (1, 7), (8, 32), (3, 33), (11, 200)])
def test_neighbours_are_the_nearest(seed, k, metric):
    rows = table(seed, 411)
    (found, neighbours), distances = nearest_neighbours(Index(objects_of(rows, metric)), k), cdist(rows, rows, metric)
    assert found == pytest.approx(np.sort(distances, axis=1)[:, :k])
    assert found == pytest.approx(np.take_along_axis(distances, neighbours, axis=1))
    assert np.diff(np.sort(neighbours, axis=1), axis=1).all()


@pytest.mark.parametrize(
    "rows", [np.random.default_rng(0).random((200_000, 2)), np.zeros((200_000, 2))], ids=["even", "equal"]
)
def test_an_eps_that_covers_everything_needs_no_neighbourhoods(rows):
    assert not DBSCAN(10).fit_predict(rows).any()


@pytest.mark.parametrize("step", [1, -1])
def test_row_order_is_no_matter(step):
    labels = DBSCAN(3, min_samples=4).fit_predict(np.c_[[0, 1, 2, 3, 5.9, 8.5, 10, 11, 11.5]][::step])[::step]
    assert labels[3] != labels[4] == labels[5] >= 0
    labels = HDBSCAN(3, 2).fit_predict(np.c_[[0, 1, 2, 5, 8, 9, 10]][::step])[::step]
    assert adjusted_rand_score(labels, [0, 0, 0, -1, 1, 1, 1]) == 1 == -labels[3]


@pytest.mark.parametrize("metric", ["euclidean", "precomputed", "chebyshev"])
@pytest.mark.parametrize("seed", range(18))
def test_hdbscan_equals_the_naive_one_with_ties(seed, metric):
    rows, size, least, leaves = table(seed, 150), 3 + seed % 5, 1 + seed % 4, seed % 5 == 0
    distances = cdist(rows, rows, metric.replace("precomputed", "euclidean"))
    distances = julei.cdist(rows, rows) if metric == "euclidean" and rows.shape[1] in range(8, 32) else distances
    model = HDBSCAN(size, least, metric=metric, cluster_selection_method="leaf" if leaves else "eom")
    labels = model.fit_predict(distances if metric == "precomputed" else rows)
    found = {frozenset(np.flatnonzero(labels == c).tolist()) for c in range(labels.max() + 1)}
    assert found == oracles.hdbscan(distances, size, least, leaves)
    assert ((model.probabilities_ > 0) == (labels >= 0)).all()


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"cluster_selection_method": "leaf"},
        {"cluster_selection_epsilon": 0.4},
        {"max_cluster_size": 60},
        {"allow_single_cluster": True, "cluster_selection_epsilon": 9.0},
        {"store_centers": "both"},
    ],
)
def test_hdbscan_equals_scikit_learn_where_no_edges_tie(options):
    rows = table(13, 400)
    rows[5], rows[6] = np.nan, np.inf
    rows = rows[7:] if "store_centers" in options else rows
    ours, theirs = (model(8, 1, copy=True, **options).fit(rows) for model in (HDBSCAN, sklearn.cluster.HDBSCAN))
    assert adjusted_rand_score(ours.labels_, theirs.labels_) == 1
    assert np.minimum(ours.labels_, 0).tolist() == np.minimum(theirs.labels_, 0).tolist()
    assert ours.probabilities_ == pytest.approx(theirs.probabilities_, nan_ok=True)
    assert adjusted_rand_score(ours.dbscan_clustering(0.5), theirs.dbscan_clustering(0.5)) == 1
    for name in ("centroids_", "medoids_") if "store_centers" in options else ():
        assert np.sort(getattr(ours, name), axis=0) == pytest.approx(np.sort(getattr(theirs, name), axis=0))


@pytest.mark.parametrize("factor", [1, 1e-9, 1e9])
def test_hdbscan_takes_weights_as_repeats_in_any_unit(factor):
    rows, weights = table(13, 120), np.random.default_rng(0).integers(1, 9, 120)
    weighted, repeated = (
        HDBSCAN(7).fit(rows * factor, sample_weight=weights),
        HDBSCAN(7).fit(rows.repeat(weights, axis=0)),
    )
    assert adjusted_rand_score(weighted.labels_.repeat(weights), repeated.labels_) == 1


@pytest.mark.parametrize("noise", ["random", "standard_normal"])
@pytest.mark.parametrize("seed", range(3))
def test_clique_finds_clusters_planted_in_three_of_twenty_columns(seed, noise):
    random = np.random.default_rng(seed)
    rows, truth = getattr(random, noise)((3000, 20)), random.integers(-1, 3, 3000)
    rows[:, [2, 9, 17]] = random.random((3000, 3))
    for cluster, centre in enumerate([(0.2, 0.3, 0.8), (0.5, 0.75, 0.2), (0.8, 0.25, 0.5)]):
        rows[np.ix_(truth == cluster, [2, 9, 17])] = random.normal(
            centre, 0.04, (np.count_nonzero(truth == cluster), 3)
        )
    model = Clique().fit(rows)
    assert (model.subspaces_, model.exhaustive_) == ([(2, 9, 17)] * 3, True)
    assert adjusted_rand_score(truth, model.labels_) > 0.85
    assert model.predict(rows).tolist() == model.labels_.tolist()
    assert Clique().fit(random.random((3000, 20))).subspaces_ == []


def test_dbscan_takes_a_sparse_graph_of_distances():
    rows = table(13, 400)
    graph = sklearn.neighbors.radius_neighbors_graph(rows, 1.0, mode="distance")
    assert DBSCAN(0.6, metric="precomputed").fit_predict(graph).tolist() == DBSCAN(0.6).fit_predict(rows).tolist()


def test_piles_are_clusters_but_a_grid_of_them_is_one():
    assert HDBSCAN().fit_predict(np.c_[[1.5, 4.7, 12.3] * 10]).max() == 2
    assert HDBSCAN().fit_predict(np.c_[[1, 2, 3, 4, 11, 12, 13, 14] * 10]).max() == 1


def test_many_equal_rows_are_folded_without_changing_the_answer():
    random = np.random.default_rng(0)
    rows, weights = random.poisson(3, (20_000, 4)).astype(float), random.integers(0, 3, 20_000).astype(float)
    model, plain = (
        julei.DBSCAN(1, min_samples=40).fit(rows, None, weights),
        dbscan(Index(objects_of(rows)), 1.0, 40.0, weights),
    )
    assert (model.labels_.tolist(), model.core_sample_indices_.tolist()) == (
        plain.labels.tolist(),
        np.flatnonzero(plain.is_core).tolist(),
    )


def test_eps_is_rounded_as_a_float32_matrix_was():
    assert not DBSCAN(0.6, min_samples=2, metric="precomputed").fit_predict(np.float32([[0, 0.6], [0.6, 0]])).any()


@pytest.mark.parametrize("metric", ["cosine", "correlation"])
def test_multiples_of_a_row_are_identical_by_angle(metric):
    assert not julei.pdist(np.outer(np.arange(1, 31), [1, 2, 3, 7]), metric).any()
