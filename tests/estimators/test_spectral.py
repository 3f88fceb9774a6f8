import numpy as np
import pytest
import sklearn.cluster
from scipy import sparse
from scipy.sparse.csgraph import laplacian
from sklearn.datasets import make_blobs, make_circles
from sklearn.metrics import adjusted_rand_score
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.utils.estimator_checks import parametrize_with_checks

from julei import SpectralClustering


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@parametrize_with_checks([SpectralClustering(3)])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


@pytest.mark.parametrize("assign_labels", ["kmeans", "discretize", "cluster_qr"])
@pytest.mark.parametrize("options", [{"affinity": "nearest_neighbors"}, {"gamma": 0.5}, {"affinity": "laplacian"}])
def test_equals_scikit_learn(options, assign_labels):
    rows = make_blobs(600, centers=[(0, 0), (4.5, 0), (0, 4.5)], random_state=0)[0]
    ours, theirs = (
        model(3, assign_labels=assign_labels, random_state=0, **options).fit(rows)
        for model in (SpectralClustering, sklearn.cluster.SpectralClustering)
    )
    assert abs(ours.affinity_matrix_ - theirs.affinity_matrix_).max() < 1e-9
    assert adjusted_rand_score(ours.labels_, theirs.labels_) > 0.98


@pytest.mark.parametrize(("n", "d"), [(100, 2), (1200, 6), (1500, 1)], ids=["direct", "filtered", "factored"])
def test_each_solver_finds_the_lowest_values(n, d):
    rows = np.random.default_rng(0).random((n, d)) if d > 1 else np.c_[np.arange(n)]
    model = SpectralClustering(3, n_neighbors=10 if d > 1 else 2, random_state=0).fit(rows)
    values = np.linalg.eigvalsh(laplacian(model.affinity_matrix_.toarray(), normed=True))
    assert model.eigenvalues_ == pytest.approx(values[:3], rel=1e-3, abs=1e-12)


@pytest.mark.parametrize("factor", [100, 1e-9, 1e9])
def test_widths_come_from_the_data(factor):
    labels = SpectralClustering(3, random_state=0).fit_predict(np.c_[[0, 1, 2, 10, 11, 12, 20, 21, 22]] * factor)
    assert adjusted_rand_score(labels, np.arange(9) // 3) == 1
    rows, truth = make_circles(800, noise=0.05, factor=0.5, random_state=0)
    assert adjusted_rand_score(truth, SpectralClustering(2, random_state=0).fit_predict(rows * factor)) == 1


def test_more_pieces_than_clusters_join_by_distance_and_copies_stay_together():
    rows, truth = make_blobs(300, centers=[[0], [30], [200], [230]], random_state=0)
    labels = SpectralClustering(2, random_state=0).fit_predict(rows.repeat(20, axis=0))
    assert adjusted_rand_score(truth.repeat(20) // 2, labels) == 1


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("gamma", [1e-5, 0.003, 0.1, 5])
def test_the_lowest_values_of_a_graph_that_mixes_fast(gamma, form):
    rows, truth = make_blobs(500, centers=[(0, 0), (10, 0), (5, 9)], random_state=0)
    affinities = rbf_kernel(rows, gamma=gamma)
    model = SpectralClustering(3, affinity="precomputed", random_state=0).fit(form(affinities))
    assert model.eigenvalues_ == pytest.approx(np.linalg.eigvalsh(laplacian(affinities, normed=True))[:3], abs=2e-3)
    assert adjusted_rand_score(truth, model.labels_) == 1


@pytest.mark.parametrize("assign_labels", ["kmeans", "discretize", "cluster_qr"])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("n", [300, 600])
@pytest.mark.parametrize("stray", [-8, -14, -50])
def test_a_stray_row_takes_no_cluster(stray, n, form, assign_labels):
    rows, truth = make_blobs(n, centers=[(0, 0), (5, 0), (0, 5)], random_state=0)
    model = SpectralClustering(3, affinity="precomputed", assign_labels=assign_labels, random_state=0)
    labels = model.fit_predict(form(rbf_kernel(np.r_[rows, [[stray, 0]]], gamma=1)))
    assert adjusted_rand_score(truth, labels[:-1]) > 0.9
