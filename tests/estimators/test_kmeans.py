import pickle

import numpy as np
import oracles
import pandas as pd
import pytest
from scipy import sparse
from sklearn import cluster as peer
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.estimator_checks import parametrize_with_checks

from julei import KMeans, MiniBatchKMeans

BOTH = [KMeans, MiniBatchKMeans]
BY_CHANCE = "Random starts and batches draw other rows when rows are repeated, as in scikit-learn."


@parametrize_with_checks(
    [KMeans(3), MiniBatchKMeans(3)],
    expected_failed_checks=lambda _: {
        "check_sample_weight_equivalence_on_dense_data": BY_CHANCE,
        "check_sample_weight_equivalence_on_sparse_data": BY_CHANCE,
    },
)
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_conforms(estimator, check):
    check(estimator)


@pytest.mark.parametrize(("ours", "theirs"), [(KMeans, peer.KMeans), (MiniBatchKMeans, peer.MiniBatchKMeans)])
def test_takes_every_parameter_of_scikit_learn(ours, theirs):
    assert set(ours().get_params()) - {"min_size", "max_size"} == {*theirs().get_params(), "metric"}


@pytest.mark.parametrize(
    "form", [np.array, np.asfortranarray, np.float32, sparse.csr_matrix, sparse.csc_array, pd.DataFrame]
)
@pytest.mark.parametrize("options", [{}, {"tol": 0}, {"tol": 0.05}, {"max_iter": 3}])
def test_same_start_same_answer_as_scikit_learn(form, options):
    rows = oracles.blobs(700, 4, 5, spread=3)[0]
    weights, start = np.random.default_rng(0).random(700), np.vstack([rows[:6], [[900] * 4]])
    ours, theirs = (
        kind(7, init=start, **options).fit(form(rows), sample_weight=weights) for kind in (KMeans, peer.KMeans)
    )
    assert np.array_equal(ours.labels_, theirs.labels_)
    assert ours.n_iter_ == theirs.n_iter_
    assert ours.cluster_centers_.dtype == theirs.cluster_centers_.dtype
    np.testing.assert_allclose(ours.cluster_centers_, theirs.cluster_centers_, atol=1e-4)
    np.testing.assert_allclose(ours.transform(form(rows)), theirs.transform(form(rows)), atol=1e-3)
    assert ours.inertia_ == pytest.approx(theirs.inertia_, rel=1e-5)
    assert ours.score(form(rows)) == pytest.approx(theirs.score(form(rows)), rel=1e-5)


def test_partial_fit_follows_scikit_learn():
    rows = oracles.blobs(900, 3, 4)[0]
    ours, theirs = (kind(5, init=rows[:5], reassignment_ratio=0) for kind in (MiniBatchKMeans, peer.MiniBatchKMeans))
    for batch in np.array_split(rows, 9):
        weights = np.abs(batch[:, 0])
        ours = pickle.loads(pickle.dumps(ours.partial_fit(batch, sample_weight=weights)))
        theirs.partial_fit(batch, sample_weight=weights)
        np.testing.assert_allclose(ours.cluster_centers_, theirs.cluster_centers_)
        assert np.array_equal(ours.labels_, theirs.labels_)
    assert (ours.n_steps_, ours.inertia_) == (9, pytest.approx(theirs.inertia_))


def test_a_starving_centre_is_moved_to_the_rows():
    rows = oracles.blobs(2000, 2, 3)[0]
    model = MiniBatchKMeans(3, init=np.array([[0, 0], [1, 1], [500, 500.0]]), random_state=0).fit(rows)
    assert len(set(model.labels_)) == 3


@pytest.mark.parametrize("kind", BOTH)
@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_finds_plain_groups(kind, form):
    rows, truth = oracles.blobs(15000, 8, 12, spread=0.5)
    assert oracles.same_partition(kind(12, random_state=0).fit_predict(form(rows)), truth)


@pytest.mark.parametrize("kind", BOTH)
def test_a_small_distant_group_is_kept(kind):
    rows = np.append(np.random.default_rng(0).normal(size=20000), [1000] * 5)[:, None]
    assert sorted(kind(2, random_state=0).fit(rows).cluster_centers_[:, 0]) == pytest.approx([0, 1000], abs=0.1)


@pytest.mark.parametrize("kind", BOTH)
@pytest.mark.parametrize("d", [1, 2])
def test_far_from_the_origin(kind, d):
    rows = np.repeat([[0.0], [1], [10], [11]], d, axis=1) + 1.7e9
    model = kind(2, random_state=0).fit(rows)
    assert oracles.same_partition(model.labels_, [0, 0, 1, 1])
    assert np.array_equal(model.predict(rows), model.labels_)
    assert [model.predict(row[None])[0] for row in rows] == model.labels_.tolist()


@pytest.mark.parametrize("kind", BOTH)
@pytest.mark.parametrize("init", ["auto", "k-means++", "random", "first"])
@pytest.mark.parametrize("d", [1, 2])
def test_too_few_distinct_rows_warns_and_splits_none(kind, init, d):
    with pytest.warns(ConvergenceWarning, match="only 2 distinct rows"):
        model = kind(3, init=init, random_state=0).fit(np.repeat([[1], [1], [1], [5], [5]], d, axis=1))
    assert oracles.same_partition(model.labels_, [0, 0, 0, 1, 1])


@pytest.mark.parametrize("kind", BOTH)
@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_cosine_goes_by_direction_alone(kind, form):
    directions, truth = oracles.blobs(300, 6, 3, spread=0.3)
    rows = directions * np.random.default_rng(0).lognormal(0, 2, (300, 1))
    model = kind(3, metric="cosine", random_state=0).fit(form(rows))
    cosines = rows @ model.cluster_centers_.T / np.linalg.norm(rows, axis=1, keepdims=True)
    assert oracles.same_partition(model.labels_, truth)
    np.testing.assert_allclose(model.transform(form(rows)), 1 - cosines, atol=1e-12)
    assert model.inertia_ == pytest.approx((1 - cosines.max(axis=1)).sum())
    rows[7] = 0
    with pytest.raises(ValueError, match="Row 7"):
        model.fit(form(rows))


def test_a_callable_start_is_called_for_each_restart():
    calls = []

    def first_rows(rows, k, random_state):
        calls.append(random_state.random())
        return rows[:k]

    rows = oracles.blobs(100, 2, 3)[0]
    assert KMeans(3, init=first_rows, n_init=4).fit(rows).inertia_ == KMeans(3, init="first").fit(rows).inertia_
    assert len(set(calls)) == 4


@pytest.mark.parametrize(
    "options",
    [{"n_clusters": 0}, {"n_clusters": 2.5}, {"n_clusters": 99}, {"init": "best"}, {"init": [[0, 0]]}, {"tol": -1},
     {"metric": "manhattan"}, {"algorithm": "full"}, {"n_init": 0}, {"random_state": "a"}],
)  # fmt: skip
def test_unsupported_values_raise(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        KMeans(**options).fit(np.arange(40.0).reshape(20, 2))
