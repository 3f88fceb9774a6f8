import numpy as np
import oracles
import pytest
from scipy.spatial.distance import cdist, squareform

from julei.engine.threads import threads
from julei.methods.medoids.fit import Settings, Task, kmedoids
from julei.spaces.given import objects_of


def fit(data, k, metric="euclidean", weights=None, seed=0, **settings):
    space = objects_of(data, metric).space()
    task = Task(space, np.ones(space.n) if weights is None else weights, np.ones(space.n, bool))
    return kmedoids(task, k, Settings(**settings), np.random.default_rng(seed))


@pytest.mark.parametrize("seed", range(12))
def test_classic_pam_is_the_textbook_one(seed):
    random = np.random.default_rng(seed)
    rows, k, weights = random.normal(size=(20 + 3 * seed, 3)), 1 + seed % 6, random.uniform(0.5, 2, 20 + 3 * seed)
    distances = cdist(rows, rows)
    assert sorted(fit(rows, k, weights=weights, algorithm="pam").rows) == sorted(oracles.pam(distances, k, weights))


@pytest.mark.parametrize("metric", ["euclidean", "cityblock", "precomputed", "condensed"])
@pytest.mark.parametrize("seed", range(6))
def test_no_swap_helps_at_the_end_even_with_ties(metric, seed):
    random = np.random.default_rng(seed)
    rows, k = random.integers(0, 4, (37 + seed, 3)).astype(float), 1 + seed
    weights = random.integers(0, 3, len(rows)).astype(float)
    distances = cdist(rows, rows, "cityblock" if metric == "cityblock" else "euclidean")
    data = {"precomputed": distances, "condensed": squareform(distances)}.get(metric, rows)
    found = fit(data, k, metric.replace("condensed", "precomputed"), weights, seed)
    assert found.cost == pytest.approx(oracles.medoid_cost(distances, found.rows, weights))
    assert oracles.best_swap(distances, list(found.rows), weights)[0] >= found.cost - 1e-9
    assert found.labels.tolist() == distances[:, found.rows].argmin(axis=1).tolist()


@pytest.mark.parametrize("init", ["auto", "random", "build"])
def test_the_batched_search_ends_where_no_swap_helps_on_any_threads(init):
    rows = np.random.default_rng(1).random((1700, 4))
    found, distances = fit(rows, 5, init=init), cdist(rows, rows)
    for slot in range(5):
        others = distances[:, np.delete(found.rows, slot)].min(axis=1)
        assert np.minimum(distances, others).sum(axis=1).min() >= found.cost - 1e-9
    with threads(1):
        assert fit(rows, 5, init=init).rows.tolist() == found.rows.tolist()


def test_the_sampled_search_is_near_the_exact_one_and_keeps_a_small_group():
    random = np.random.default_rng(0)
    rows = np.vstack([random.normal(size=(12_000, 3)) + random.integers(0, 3, (12_000, 1)) * 6, np.full((3, 3), 5000)])
    sampled, exact = fit(rows, 4, algorithm="sampled"), fit(rows, 4)
    assert (sampled.sampled, exact.sampled, sampled.rows.max() >= 12_000) == (True, False, True)
    assert sampled.cost <= exact.cost * 1.002
