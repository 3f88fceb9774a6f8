import numpy as np
import oracles
import pytest
import sklearn.metrics
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial.distance import cdist

import julei
from julei import metrics
from julei.validity.samples import blurred


@pytest.mark.parametrize("name", ["calinski_harabasz_score", "davies_bouldin_score"])
@pytest.mark.parametrize(("factor", "shift"), [(1, 0), (1e-9, 0), (1e9, 0), (1, 1.7e9)])
def test_equals_scikit_learn_in_any_unit_with_weights_and_noise(name, factor, shift):
    (rows, labels), counts = oracles.blobs(120, 3, 4, spread=3), np.arange(120) % 3
    expected = getattr(sklearn.metrics, name)(rows.repeat(counts, axis=0), labels.repeat(counts))
    rows, labels, counts = np.vstack([rows, [99] * 3]), np.append(labels, -1), np.append(counts, 1)
    assert getattr(metrics, name)(rows * factor + shift, labels, sample_weight=counts) == pytest.approx(
        expected, rel=1e-5
    )


def test_degenerate_indices_are_infinite():
    assert metrics.davies_bouldin_score(np.c_[[-1, 1, -5, 5]], [0, 0, 1, 1]) == np.inf
    assert metrics.calinski_harabasz_score(np.c_[[0, 0, 9, 9]], [0, 0, 1, 1]) == np.inf


def test_by_hand():
    rows, labels = np.c_[[0, 1, 2, 10, 11, 15]], list("aaabbb")
    assert (metrics.sse_score(rows, labels), metrics.r_squared_score(rows, labels)) == pytest.approx(
        (16, 181.5 / 197.5)
    )
    assert (
        metrics.dunn_score(rows, labels) == metrics.dunn_score(cdist(rows, rows), labels, metric="precomputed") == 8 / 5
    )
    assert metrics.davies_bouldin_score(rows, labels, metric="manhattan") == pytest.approx((2 / 3 + 5 / 3) / 10)
    assert metrics.silhouette_by_cluster(rows, labels)["b"] == pytest.approx(
        metrics.silhouette_samples(rows, labels)[3:].mean()
    )


@pytest.mark.parametrize("seed", range(5))
def test_agreement_equals_scikit_learn(seed):
    first, second = np.random.default_rng(seed).integers(0, 1 + seed, (2, 200))
    for name in ("adjusted_rand_score", "normalized_mutual_info_score"):
        assert getattr(metrics, name)(first, second) == pytest.approx(
            getattr(sklearn.metrics, name)(first, second), abs=1e-12
        )
    assert (
        metrics.cross_table(first, second).tolist()
        == sklearn.metrics.cluster.contingency_matrix(first, second).tolist()
    )


def test_counts_do_not_overflow():
    i = np.arange(400_000)
    assert metrics.adjusted_rand_score(i % 2, i // 2 % 2) == pytest.approx(-1 / 399_998, rel=1e-12)


def test_dbcv_equals_the_definition_and_noise_does_not_win():
    """Up to the choice among spanning trees, whose edges tie at the core distances."""
    rows = np.c_[[0, 3, 7, 12, 18, 40, 42, 47, 53, 61, 70.0]]
    labels, distances, cores, inner, sparseness = np.arange(11) // 5 > 0, cdist(rows, rows), np.empty(11), [], []
    for own in (np.flatnonzero(~labels), np.flatnonzero(labels)):
        block = distances[np.ix_(own, own)]
        cores[own] = (len(own) - 1) / np.divide(1, block, where=block > 0, out=np.zeros_like(block)).sum(axis=1)
        tree = minimum_spanning_tree(
            np.maximum(block, np.maximum.outer(cores[own], cores[own])) + 1e-9 * block
        ).toarray()
        is_inner = np.count_nonzero(tree + tree.T, axis=1) > 1
        inner.append(own[is_inner]), sparseness.append(tree[np.ix_(is_inner, is_inner)].max())
    gap = np.maximum(distances, np.maximum.outer(cores, cores))[np.ix_(*inner)].min()
    expected = np.average((gap - np.array(sparseness)) / gap, weights=[5, 6])
    assert metrics.dbcv_score(rows, labels * 1) == pytest.approx(expected, abs=0.03)
    assert metrics.dbcv_score(rows, np.where(np.isin(np.arange(11), [3, 4, 5, 6]), -1, labels * 1)) < expected


def test_gap_hopkins_and_stability_tell_groups_from_an_even_spread():
    (rows, labels), even = oracles.blobs(300, 2, 3, spread=0.4), np.random.default_rng(0).random((600, 2))
    assert (metrics.gap_statistic(rows, range(1, 6)).k, metrics.gap_statistic(even, range(1, 4)).k) == (3, 1)
    assert (metrics.hopkins(rows) > 0.85, metrics.hopkins(even)) == (True, pytest.approx(0.5, abs=0.07))
    assert metrics.stability(rows, labels, julei.KMeans(3, random_state=0), rounds=5) == {0: 1, 1: 1, 2: 1}


@pytest.mark.parametrize("labels", [["a", None, "b", "b"], [1, np.nan, 2, 2]])
def test_missing_labels_are_refused(labels):
    with pytest.raises(julei.InputError, match="none missing"):
        metrics.silhouette_score(np.c_[[0, 1, 2, 3]], labels)


def test_a_few_values_off_a_grid_do_not_turn_its_steps_into_gaps():
    values = np.append(np.repeat([5.5, 5.6, 5.7, 5.8, 5.9], [500, 400, 300, 200, 100]), [5.51, 5.52, 5.58, 5.62, 5.69])
    spread = np.sort(blurred(values[:, None], np.random.default_rng(0))[:, 0])
    assert np.diff(spread).max() < 0.01


def test_nor_does_a_logarithm():
    counts = np.log(np.random.default_rng(0).geometric(0.15, 5000))
    assert np.diff(np.sort(blurred(counts[:, None], np.random.default_rng(0))[:, 0]))[:4500].max() < 0.02


def test_noise_is_noise_in_an_array_of_objects():
    rows, labels = [[0], [1], [10], [11], [50], [90]], [0, 0, 1, 1, -1, -1]
    assert metrics.silhouette_score(rows, np.array(labels, object)) == metrics.silhouette_score(rows[:4], labels[:4])
    assert list(metrics.silhouette_by_cluster(rows, np.array(list("aabbcc"), object))) == ["a", "b", "c"]
