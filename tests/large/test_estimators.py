import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.metrics import adjusted_rand_score

from julei import GaussianMixture, InputError, KMeans, KModes, KPrototypes
from julei.engine.workers import Workers

RANDOM = np.random.default_rng(0)
GROUPS = RANDOM.integers(0, 4, 12_000)
ROWS = RANDOM.normal(size=(12_000, 3)) + 1.5 * np.eye(4)[GROUPS, :3] + 1e6
WEIGHTS = RANDOM.integers(0, 3, 12_000) * (np.arange(12_000) >= 3000)  # the first chunk has none
FRAME = pd.DataFrame(ROWS, columns=["a", "b", "c"]).assign(
    a=np.where(RANDOM.random(12_000) < 0.1, np.nan, ROWS[:, 0]),
    kind=np.where(np.arange(12_000) > 11_990, "late", RANDOM.choice(["x", "y", "z"], 12_000)),
)
CHUNKS = ((3000, 0, 5000, 4000), (2, 1))
STARTS = {
    "k-means": KMeans(6, init=ROWS[:6], tol=0, max_iter=12),
    "an empty cluster": KMeans(3, init=[ROWS[0], ROWS[1], ROWS[0] + 99], max_iter=4),
    "cosine": KMeans(3, init=ROWS[:3] - 1e6, metric="cosine", max_iter=4),
    "mixture": GaussianMixture(
        3, means_init=ROWS[:3], weights_init=[0.2, 0.3, 0.5], precisions_init=[np.eye(3)] * 3, tol=0.01
    ),
}


@pytest.fixture(params=["disk", "workers"])
def anywhere(request):
    if request.param == "workers":
        request.getfixturevalue("client")


@pytest.mark.parametrize("name", STARTS)
def test_the_same_start_gives_the_same_labels(name, anywhere):
    rows = ROWS - 1e6 * (name == "cosine")
    chunks, whole = da.from_array(rows, CHUNKS), clone(STARTS[name]).fit(rows, sample_weight=WEIGHTS)
    model = clone(STARTS[name]).fit(chunks, sample_weight=WEIGHTS)
    assert isinstance(model.labels_, da.Array)
    assert np.array_equal(model.labels_.compute(), whole.labels_)
    assert model.n_iter_ == whole.n_iter_
    assert model.score(chunks, sample_weight=WEIGHTS) == pytest.approx(whole.score(rows, sample_weight=WEIGHTS))
    method = "predict_proba" if name == "mixture" else "transform"
    assert getattr(model, method)(chunks).compute() == pytest.approx(getattr(whole, method)(rows), abs=1e-6)


@pytest.mark.parametrize(
    ("model", "columns"),
    [
        (KPrototypes(4, init="first", max_iter=6), ["a", "b", "c", "kind"]),
        (KPrototypes(3, init=[[None, "x"], [1e6, "y"], [9e6, "z"]], max_iter=6), ["a", "kind"]),
        (KModes(2, init=[["x"], ["late"]]), ["kind"]),
    ],
)
def test_prototypes_of_a_dask_frame(model, columns, anywhere):
    whole, chunked = clone(model).fit(FRAME[columns]), clone(model).fit(dd.from_pandas(FRAME[columns], 3))
    assert np.array_equal(chunked.labels_.compute(), whole.labels_)
    assert (chunked.cost_, chunked.gamma_) == pytest.approx((whole.cost_, whole.gamma_))
    assert chunked.categories_[len(columns) - 1].tolist() == ["late", "x", "y", "z"]
    assert chunked.feature_names_in_.tolist() == columns


@pytest.mark.parametrize(
    "model",
    [
        KMeans(3, random_state=0),
        KMeans(3, init="k-means++", random_state=0),
        KPrototypes(3, categorical=[], random_state=0),
        GaussianMixture(3, random_state=0),
    ],
)
def test_seeding_finds_five_far_rows_among_many(model):
    groups = np.append(np.arange(120_000) % 2, [2] * 5)
    rows = np.random.default_rng(1).normal(size=(len(groups), 2)) + np.array([[0, 0], [9, 0], [0, 9000]])[groups]
    assert adjusted_rand_score(model.fit(da.from_array(rows, (50_000, 2))).labels_.compute(), groups) > 0.999
    assert len(set(model.predict(rows[-7:]).tolist())) == 3


@pytest.mark.parametrize("init", ["random", "k-means++", "random_from_data"])
def test_other_starts_of_a_mixture(init):
    model = GaussianMixture(2, init_params=init, random_state=0, n_init=2).fit(da.from_array(ROWS, CHUNKS))
    assert model.weights_ @ model.means_ == pytest.approx(ROWS.mean(axis=0), abs=1e-6)
    assert model.bic(da.from_array(ROWS, 5000)) == pytest.approx(model.bic(ROWS))


def test_a_killed_worker_changes_nothing(client, during_step, kill_a_worker):
    chunks = da.from_array(ROWS, (2000, 3))
    calm = clone(STARTS["k-means"]).fit(chunks)
    happened = during_step("on_block", 5, kill_a_worker)
    shaken = clone(STARTS["k-means"]).fit(chunks)
    assert happened()
    assert np.array_equal(shaken.cluster_centers_, calm.cluster_centers_)
    assert (shaken.inertia_, shaken.n_iter_) == (calm.inertia_, calm.n_iter_)


def test_only_sums_travel(client, monkeypatch):
    import pickle

    sizes, plain = [], Workers.map

    def measured(self, step, *arguments):
        outcomes = plain(self, step, *arguments)
        sizes.append(len(pickle.dumps((arguments, outcomes))))
        return outcomes

    monkeypatch.setattr(Workers, "map", measured)
    rows = da.random.default_rng(0).random((400_000, 4), chunks=(200_000, 4))
    KMeans(3, init=np.eye(3, 4), max_iter=3).fit(rows)
    assert len(sizes) > 3
    assert max(sizes) < 10_000


@pytest.mark.parametrize(
    ("model", "rows", "arguments", "message"),
    [
        (KMeans(2), np.where(ROWS > 1e6 + 4, np.nan, ROWS), {}, "NaN"),
        (KMeans(9), ROWS[:5], {}, "n_samples=5"),
        (KMeans(2), ROWS[:, 0], {}, "two dimensions"),
        (KMeans(2, min_size=3), ROWS, {}, "in memory"),
        (KMeans(2, init=lambda X, k, random_state: X[:k]), ROWS, {}, "in memory"),
        (KMeans(2), ROWS, {"sample_weight": WEIGHTS[1:]}, "shape"),
        (KMeans(2), ROWS, {"sample_weight": 0 * WEIGHTS}, "non-zero"),
        (GaussianMixture(2), ROWS, {"sample_weight": -WEIGHTS}, "0 or more"),
    ],
)
def test_bad_input(model, rows, arguments, message):
    with dask.config.set(scheduler="synchronous"), pytest.raises(InputError, match=message):
        model.fit(da.from_array(rows, 5000), **arguments)
