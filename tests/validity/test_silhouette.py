import numpy as np
import oracles
import pytest
from scipy.spatial.distance import cdist

from julei.engine.threads import threads
from julei.metrics import silhouette_samples, silhouette_score

B = np.array([[0.0], [1], [10], [11]])


@pytest.mark.parametrize("metric", ["euclidean", "cityblock", "precomputed"])
@pytest.mark.parametrize(("n", "d", "k"), [(5, 1, 2), (130, 3, 60), (1700, 4, 3), (1100, 100, 7), (600, 2, 40)])
def test_equals_the_definition(metric, n, d, k):
    random = np.random.default_rng(n)
    rows, labels = random.integers(0, 4, (n, d)) * 1.0, random.permutation(np.arange(n) ** 2 // 3 % k)
    distances = cdist(rows, rows, "euclidean" if metric == "precomputed" else metric)
    found = silhouette_samples(distances if metric == "precomputed" else rows, labels, metric=metric)
    np.testing.assert_allclose(found, oracles.silhouettes(distances, labels), atol=1e-12)


@pytest.mark.parametrize("rows", [B, B + 1.7e9, B * 1e-9, B * 1e200, B.astype(np.float32) * 1e30])
def test_origin_and_unit_change_nothing(rows):
    assert silhouette_score(rows, [0, 0, 1, 1]) == pytest.approx(0.899749, abs=1e-6)


def test_noise_takes_no_part():
    assert silhouette_score([[0], [1], [10], [11], [-50], [60]], [0, 0, 1, 1, -1, -1]) == pytest.approx(
        0.899749, abs=1e-6
    )


def test_weights_act_as_repeats():
    (rows, labels), counts = oracles.blobs(90, 2, 4, spread=3), np.arange(90) % 5
    repeated = silhouette_score(np.repeat(rows, counts, axis=0), np.repeat(labels, counts))
    assert silhouette_score(rows, labels, sample_weight=counts) == pytest.approx(repeated)


def test_threads_change_no_bit():
    rows, labels = oracles.blobs(5000, 3, 4)
    with threads(1):
        alone = silhouette_samples(rows, labels)
    with threads(3):
        assert np.array_equal(silhouette_samples(rows, labels), alone)


def test_labels_may_be_text_and_a_sample_may_stand_in():
    rows, labels = oracles.blobs(3000, 2, 3)
    names = np.array(["a", "b", "c"])[labels]
    assert silhouette_score(rows, names, sample_size=800, random_state=0) == pytest.approx(
        silhouette_score(rows, labels), abs=0.03
    )


@pytest.mark.parametrize("labels", [[0, 0, 0, 0], [0, 1, 2, 3], [0, 1]])
def test_labels_that_have_no_silhouette_raise(labels):
    with pytest.raises(ValueError, match="label"):
        silhouette_score(B, labels)
