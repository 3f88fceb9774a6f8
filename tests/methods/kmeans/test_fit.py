import numpy as np
import oracles
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.cluster import KMeans

from julei.engine.blocks import Memory
from julei.methods.kmeans.fit import Settings, kmeans
from julei.methods.kmeans.sample import Sample, folded, sample
from julei.search.screen import screen


def fit(rows, k, weights=None, **options):
    return kmeans(screen(Memory(rows, weights)), k, Settings(**options), np.random.default_rng(0))


@settings(derandomize=True, deadline=None, max_examples=120, database=None)
@given(
    st.lists(st.tuples(st.integers(0, 12), st.sampled_from([0, 0, 1e9]), st.integers(1, 3)), min_size=2, max_size=14),
    st.data(),
)
def test_one_column_gets_the_exact_optimum(cells, data):
    values, weights = np.array([(a + b, w) for a, b, w in cells], float).T
    k = data.draw(st.integers(1, len(set(values))))
    found = fit(values[:, None], k, weights)
    assert len(set(found.labels)) == k
    assert found.sse == pytest.approx(oracles.best_sse_on_a_line(values, weights, k), rel=1e-9, abs=1e-9)


@pytest.mark.parametrize("k", [2, 7, 11, 40, 97])
def test_evenly_spaced_values_where_many_k_tie_at_one_price(k):
    n = 3000
    sizes = np.full(k, n // k) + (np.arange(k) < n % k)
    assert fit(np.arange(n, dtype=float)[:, None], k).sse == pytest.approx((sizes * (sizes**2 - 1) / 12).sum())


def test_the_default_escapes_the_textbook_optimum():
    ages = np.array([1, 3, 5, 8, 9, 11, 12, 13, 37, 43, 45, 49, 51, 65.0])[:, None]
    assert fit(ages, 3).sse == pytest.approx(253.5)


def test_the_default_is_no_worse_than_ten_restarts():
    ratios = []
    for seed, (n, d, k, spread) in enumerate(
        [(200, 4, 6, 4), (1500, 2, 30, 0.4), (900, 12, 10, 9), (30000, 3, 25, 0.7)] * 2
    ):
        rows = oracles.blobs(n, d, k, seed, spread)[0]
        found = fit(rows, k)
        assert found.sse == pytest.approx(oracles.sse(rows, found.labels), rel=1e-4)
        ratios.append(found.sse / KMeans(k, n_init=10, random_state=seed).fit(rows).inertia_)
    assert np.median(ratios) <= 1 + 1e-12
    assert max(ratios) <= 1.01


@pytest.mark.parametrize("init", ["auto", "k-means++"])
@pytest.mark.parametrize("d", [1, 3])
def test_a_small_distant_group_survives_sampling(init, d):
    rows = np.random.default_rng(0).normal(size=(60005, d))
    rows[30000:30005] = 1000
    assert sorted(fit(rows, 2, init=init).centres[:, 0]) == pytest.approx([0, 1000], abs=0.05)


@pytest.mark.parametrize("init", ["auto", "k-means++", "random", "first"])
@pytest.mark.parametrize("d", [1, 2])
def test_a_row_of_no_weight_pulls_no_centre(init, d):
    rows = np.repeat([[0.0], [4.0], [90.0]], d, axis=1)
    assert sorted(fit(rows, 2, np.array([1.0, 1, 0]), init=init).centres[:, 0]) == [0, 4]


def test_a_sample_estimates_sums_without_bias():
    rows = np.random.default_rng(0).lognormal(size=(50000, 2))
    draws = [sample(screen(Memory(rows)), 4000, np.random.default_rng(seed)) for seed in range(30)]
    assert max(len(drawn.rows) for drawn in draws) < 4400
    estimate = np.mean([drawn.weights @ drawn.rows**2 for drawn in draws], axis=0)
    assert estimate == pytest.approx((rows**2).sum(axis=0), rel=0.015)


def test_folding_counts_identical_rows():
    rows = np.random.default_rng(0).integers(0, 5, (999, 3)) * 1.0
    distinct, counts = np.unique(rows, axis=0, return_counts=True)
    found = folded(Sample(rows, np.ones(len(rows))))
    order = np.lexsort(found.rows.T[::-1])
    assert np.array_equal(found.rows[order], distinct)
    assert np.array_equal(found.weights[order], counts)
