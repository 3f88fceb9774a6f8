import pickle

import numpy as np
import oracles
import pandas as pd
import polars as pl
import pytest
from scipy.spatial.distance import cdist
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_rand_score
from sklearn.utils.estimator_checks import parametrize_with_checks

from julei import InputError, KMeans, KMedoids, KModes, KPrototypes, Leader
from julei.engine.threads import threads

BY_CHANCE = {"check_sample_weight_equivalence_on_dense_data": "starts are drawn by row, and orders differ"}


def expected_failures(estimator):
    return BY_CHANCE | (
        {"check_clustering": "continuous values are no categories"} if isinstance(estimator, KModes) else {}
    )


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@parametrize_with_checks([KMedoids(3), KModes(3), KPrototypes(3), Leader()], expected_failed_checks=expected_failures)
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


def mixed(random, n, gaps=0.1):
    rows = np.column_stack([random.normal(size=(n, 2)), random.integers(0, 4, (n, 3))])
    return np.where(random.random(rows.shape) < gaps, np.nan, rows)


@pytest.mark.parametrize("seed", range(10))
def test_prototypes_from_given_centres_equal_the_naive_iteration(seed):
    random, is_category = np.random.default_rng(seed), np.arange(5) >= 2
    rows, start, weights = mixed(random, 300 + 9000 * (seed == 0)), mixed(random, 4, 0), None
    weights = random.integers(1, 4, len(rows)).astype(float)
    labels, cost = oracles.prototypes(rows, start, is_category, 0.7, weights)
    model = KPrototypes(4, categorical=is_category, gamma=0.7, init=start, max_iter=999).fit(
        rows, sample_weight=weights
    )
    assert (model.labels_.tolist(), model.cost_) == (labels.tolist(), pytest.approx(cost))
    assert model.predict(rows).tolist() == labels.tolist()
    repeated = KPrototypes(**model.get_params()).fit(rows.repeat(weights.astype(int), axis=0))
    assert repeated.cluster_centers_ == pytest.approx(model.cluster_centers_)


def test_modes_break_ties_as_the_naive_iteration_does():
    rows = np.random.default_rng(0).integers(0, 3, (200, 6))
    labels, cost = oracles.prototypes(rows * 1.0, rows[:4] * 1.0, np.ones(6, bool), 1, np.ones(200))
    model = KModes(4, init="first").fit(rows * 100 - 7)
    assert (model.labels_.tolist(), model.cost_) == (labels.tolist(), cost)


@pytest.mark.parametrize("seed", range(5))
def test_modes_start_reliably_on_skewed_data(seed):
    random = np.random.default_rng(seed)
    truth = random.choice(4, 5000, p=[0.9, 0.06, 0.03, 0.01])
    rows = np.where(random.random((5000, 10)) < 0.05, random.integers(0, 4, (5000, 10)), truth[:, None])
    assert adjusted_rand_score(truth, KModes(4, random_state=seed).fit(rows).labels_) > 0.99


@pytest.mark.parametrize(("factor", "shift"), [(1e-9, 0), (1e9, 0), (1, 1.7e9)])
def test_the_balance_does_not_depend_on_units(factor, shift):
    rows = mixed(np.random.default_rng(0), 300)
    moved = np.column_stack([rows[:, :2] * factor + shift, rows[:, 2:]])
    first, second = (KPrototypes(3, categorical=[2, 3, 4], random_state=0).fit(data) for data in (rows, moved))
    assert first.labels_.tolist() == second.labels_.tolist()


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_frames_say_which_columns_are_categories(frame):
    table = frame({"x": [1.0, 2, None, 10, 12], "c": ["a", "a", "a", "b", None], "f": [True, True, True, False, False]})
    model = pickle.loads(pickle.dumps(KPrototypes(2, random_state=0).fit(table)))
    assert sorted(model.cluster_centers_.tolist()) == [[1.5, "a", True], [11.0, "b", False]]
    assert model.predict(frame({"x": [11.0], "c": ["new"], "f": [False]})).tolist() == [model.labels_[3]]


@pytest.mark.parametrize("estimator", [KMedoids, KModes, KPrototypes])
def test_identical_rows_are_never_split_and_empty_clusters_are_filled(estimator):
    with pytest.warns(ConvergenceWarning, match="only 2 distinct"):
        labels = estimator(3, random_state=0).fit([[1], [1], [1], [5], [5]]).labels_
    assert (len(set(labels[:3])), len(set(labels[3:]))) == (1, 1)
    start = [0, 4, 2] if estimator is KMedoids else [[1], [1], [3]]
    assert estimator(3, init=start).fit([[1], [0], [3], [3], [1]]).inertia_ == 0
    weighted = estimator(2, random_state=0).fit([[0], [4], [90]], sample_weight=[1, 1, 0])
    assert sorted(weighted.cluster_centers_.ravel()) == [0, 4]


def test_a_nearly_empty_row_is_no_medoid():
    random = np.random.default_rng(0)
    rows = np.column_stack([np.zeros(60), random.random((60, 5))])
    rows[0, 0], rows[7, 1:] = 1, np.nan
    assert 7 not in KMedoids(2, metric="gower", random_state=0).fit(rows).medoid_indices_


@pytest.mark.parametrize("metric", ["manhattan", "precomputed", lambda a, b: np.abs(a - b).sum()])
def test_medoids_label_new_rows_by_any_metric(metric):
    rows, new = np.split(np.random.default_rng(0).random((60, 3)), [50])
    given = (lambda batch: cdist(batch, rows, "cityblock")) if metric == "precomputed" else np.asarray
    model = KMedoids(4, metric=metric, random_state=0).fit(given(rows))
    distances = cdist(new, rows[model.medoid_indices_], "cityblock")
    assert model.transform(given(new)) == pytest.approx(distances)
    assert model.predict(given(new)).tolist() == distances.argmin(axis=1).tolist()
    assert model.score(given(rows)) == pytest.approx(-model.inertia_)


@pytest.mark.parametrize(("metric", "power"), [("euclidean", 2), ("manhattan", 1)])
@pytest.mark.parametrize("threshold", [0, 0.45, 2])
def test_leader_equals_the_naive_pass_in_any_batches(metric, power, threshold):
    random = np.random.default_rng(0)
    rows, weights = random.normal(size=(700, 3)), random.uniform(1, 3, 700)
    labels, centres = oracles.leader(rows, threshold, weights, power)
    model, found = Leader(threshold, metric=metric), []
    for batch in np.split(np.arange(700), [1, 50, 51, 400]):
        found += model.partial_fit(rows[batch], sample_weight=weights[batch]).labels_.tolist()
    assert (found, model.cluster_centers_) == (labels.tolist(), pytest.approx(centres))


def test_leader_includes_the_threshold_and_breaks_ties_towards_the_first():
    assert Leader(2).fit([[0], [4], [2], [9]], sample_weight=[1, 1, 1, 0]).labels_.tolist() == [0, 1, 0, 1]


@pytest.mark.parametrize("factor", [1e-9, 1, 1e9])
def test_leader_suggests_a_threshold_that_finds_plain_groups(factor):
    random = np.random.default_rng(0)
    truth = random.integers(0, 5, 3000)
    rows = (np.eye(5)[truth] * 15 + random.normal(size=(3000, 5))) * factor
    model = Leader().fit(rows)
    assert (adjusted_rand_score(truth, model.labels_), model.order_agreement(rows)) == (1, 1)
    assert Leader(0.3).fit(even := random.random((500, 2))).order_agreement(even) < 0.8


@pytest.mark.parametrize("estimator", [KMeans, KMedoids, KPrototypes, KModes])
@pytest.mark.parametrize("kinds", ["sizes", "links", "both"])
def test_every_constraint_is_met(estimator, kinds):
    random = np.random.default_rng(0)
    truth, pairs = random.permutation(120) % 3, random.integers(0, 120, (60, 2))
    rows, same = random.poisson(3, (120, 3)), truth[pairs[:, 0]] == truth[pairs[:, 1]]
    must, cannot = (pairs[same], pairs[~same]) if kinds != "sizes" else ((), ())
    least, most = (38, 41) if kinds != "links" else (1, 120)
    model = estimator(3, min_size=least, max_size=most, random_state=0)
    labels = model.fit_predict(rows, must_link=must, cannot_link=cannot)
    assert oracles.lawful(labels, 3, must, cannot, least, most)
    gaps = rows - model.cluster_centers_[labels]
    costs = {KMedoids: np.linalg.norm(gaps, axis=1), KModes: gaps != 0}.get(estimator, gaps**2)
    assert model.inertia_ == pytest.approx(costs.sum())
    with threads(1):
        assert model.fit_predict(rows, must_link=must, cannot_link=cannot).tolist() == labels.tolist()


def test_constraints_that_do_not_bind_change_nothing_and_bad_ones_are_refused():
    rows = np.random.default_rng(0).random((200, 2))
    assert KMeans(4, min_size=2, random_state=0).fit(rows).inertia_ == pytest.approx(
        KMeans(4, random_state=0).fit(rows).inertia_
    )
    with pytest.raises(InputError, match="pairs of row positions, from 0 to 199"):
        KMeans(2).fit(rows, must_link=[(0, 200)])
