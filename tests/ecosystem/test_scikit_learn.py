"""Every estimator works where scikit-learn's own do."""

import copy
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import issparse
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.utils.validation import check_is_fitted

import julei

TRUTH = np.tile(np.arange(3), 100)
# Three tight groups. In its own units, the first column has nothing to say beside the second.
ROWS = (np.array([[0, 0], [8, 0], [4, 8]])[TRUTH] + np.random.default_rng(0).uniform(0, 1, (300, 2))) * [1, 1000]

# For each estimator: its settings, one parameter, a value that finds the groups, and one that does not.
THREE = ({"random_state": 0}, "n_clusters", 3, 2)
CLUSTERERS = {
    "AgglomerativeClustering": ({}, "n_clusters", 3, 2),
    "Clique": ({"density": 0.05}, "n_intervals", 5, 2),
    "DBSCAN": ({}, "eps", 0.5, 50.0),
    "Diana": ({}, "n_clusters", 3, 2),
    "GaussianMixture": ({"random_state": 0}, "n_components", 3, 2),
    "Genie": ({}, "n_clusters", 3, 2),
    "HDBSCAN": ({"min_samples": 5}, "min_cluster_size", 40, 140),
    "KMeans": THREE,
    "KMedoids": THREE,
    "KModes": THREE,
    "KPrototypes": THREE,
    "LatentClassMixture": THREE,
    "Leader": ({}, "threshold", 1.0, 50.0),
    "MiniBatchKMeans": THREE,
    "SpectralClustering": THREE,
}
ESTIMATORS = [*CLUSTERERS, "LocalOutlierFactor"]
PREDICTORS = [name for name in CLUSTERERS if hasattr(getattr(julei, name), "predict")]


def made(name):
    if name == "LocalOutlierFactor":
        return julei.LocalOutlierFactor(10, contamination=0.05)
    settings, parameter, good, _ = CLUSTERERS[name]
    return getattr(julei, name)(**settings, **{parameter: good})


def preparing(name):
    """k-modes takes categories, so it gets the cells of a coarse grid."""
    return FunctionTransformer(coarse) if name == "KModes" else StandardScaler()


def coarse(rows):
    return (np.asarray(rows) // [4, 4000]).astype(int)


def state(estimator):
    learnt = {name: value for name, value in vars(estimator).items() if name.endswith("_") and name[0] != "_"}
    return {name: value.toarray() if issparse(value) else value for name, value in learnt.items()}


def test_every_estimator_is_covered():
    assert {name for name in julei.__all__ if hasattr(getattr(julei, name), "get_params")} == set(ESTIMATORS)


@pytest.mark.parametrize("name", CLUSTERERS)
def test_last_step_of_a_pipeline(name):
    pipeline = make_pipeline(preparing(name), made(name))
    labels = pipeline.fit_predict(ROWS)
    assert adjusted_rand_score(TRUTH, labels) == 1
    if name in PREDICTORS:
        assert pipeline.predict(ROWS[:7]).tolist() == labels[:7].tolist()


@pytest.mark.parametrize("name", ESTIMATORS)
def test_pipeline_of_data_frames(name):
    frame = pd.DataFrame(ROWS, columns=["x", "y"])
    if name == "KModes":
        frame = pd.DataFrame(coarse(ROWS), columns=["x", "y"])
    pipeline = make_pipeline(StandardScaler().set_output(transform="pandas"), made(name)).fit(frame)
    assert pipeline[-1].feature_names_in_.tolist() == ["x", "y"]


@pytest.mark.parametrize("name", ["KMeans", "MiniBatchKMeans", "KMedoids"])
def test_middle_step_of_a_pipeline(name):
    pipeline = make_pipeline(StandardScaler(), made(name), StandardScaler()).set_output(transform="pandas")
    distances = pipeline.fit_transform(ROWS)
    assert distances.columns.tolist() == [f"{name.lower()}{i}" for i in range(3)]
    assert adjusted_rand_score(TRUTH, distances.to_numpy().argmin(axis=1)) == 1


def test_pipeline_passes_weights():
    weights = np.where(np.arange(300) < 30, 50.0, 1.0)
    pipeline = make_pipeline(StandardScaler(), julei.KMeans(1)).fit(ROWS, kmeans__sample_weight=weights)
    centre = pipeline[0].inverse_transform(pipeline[-1].cluster_centers_)[0]
    assert centre == pytest.approx(np.average(ROWS, axis=0, weights=weights))


@pytest.mark.parametrize("name", CLUSTERERS)
def test_grid_search(name):
    """Those that cannot label new rows are scored on the rows that they were fitted to."""
    _, parameter, good, bad = CLUSTERERS[name]
    key, every = f"{name.lower()}__{parameter}", np.arange(len(ROWS))
    how = (
        {"scoring": "adjusted_rand_score", "cv": KFold(2)}
        if name in PREDICTORS
        else {"scoring": lambda fitted, _, y: adjusted_rand_score(y, fitted[-1].labels_), "cv": [(every, every)]}
    )
    search = GridSearchCV(make_pipeline(preparing(name), made(name)), {key: [bad, good]}, error_score="raise", **how)
    search.fit(ROWS, TRUTH)
    assert search.best_params_ == {key: good}
    assert search.best_score_ >= (0.95 if name == "Clique" else 1)  # a held-out row can fall outside the fitted grid


@pytest.mark.parametrize("name", [name for name in CLUSTERERS if hasattr(getattr(julei, name), "score")])
def test_grid_search_by_the_estimators_own_score(name):
    _, parameter, good, bad = CLUSTERERS[name]
    search = GridSearchCV(made(name), {parameter: [bad, good]}, cv=2, error_score="raise")
    assert search.fit(preparing(name).fit_transform(ROWS)).best_params_ == {parameter: good}


def test_grid_search_in_other_processes():
    searches = [GridSearchCV(made("KMeans"), {"n_clusters": [2, 3]}, cv=2, n_jobs=jobs).fit(ROWS) for jobs in (1, 2)]
    here, there = (search.cv_results_["mean_test_score"].tolist() for search in searches)
    assert here == there


def test_local_outlier_factor_in_a_pipeline_and_a_search():
    rows, usual = np.vstack([ROWS, [[4, 4000], [4.1, 4000], [4, 4100]]]), np.repeat([1, -1], [300, 3])
    flags = make_pipeline(StandardScaler(), julei.LocalOutlierFactor(contamination=0.01)).fit_predict(rows)
    assert (flags[-3:] == -1).all()
    pipeline = make_pipeline(StandardScaler(), julei.LocalOutlierFactor(novelty=True))
    grid, split = {"localoutlierfactor__n_neighbors": [200, 10]}, [(np.arange(201), np.arange(201, 303))]
    search = GridSearchCV(pipeline, grid, scoring="roc_auc", cv=split, error_score="raise").fit(rows, usual)
    assert (search.best_params_, search.best_score_) == ({"localoutlierfactor__n_neighbors": 10}, 1)


@pytest.mark.parametrize("name", ESTIMATORS)
def test_clone_keeps_the_parameters_and_forgets_the_fit(name):
    rows, estimator = preparing(name).fit_transform(ROWS), made(name)
    labels = estimator.fit_predict(rows)
    twin = clone(estimator)
    assert twin.get_params() == estimator.get_params() == made(name).get_params()
    with pytest.raises(NotFittedError):
        check_is_fitted(twin)
    assert twin.fit_predict(rows).tolist() == labels.tolist()


@pytest.mark.parametrize("copied", [lambda x: pickle.loads(pickle.dumps(x)), copy.deepcopy], ids=["pickle", "deepcopy"])
@pytest.mark.parametrize("name", ESTIMATORS)
def test_a_copy_keeps_the_fit(name, copied):
    rows = preparing(name).fit_transform(ROWS)
    estimator = julei.LocalOutlierFactor(novelty=True) if name == "LocalOutlierFactor" else made(name)
    assert copied(estimator).get_params() == estimator.get_params()
    twin = copied(estimator.fit(rows))
    assert state(estimator)
    np.testing.assert_equal(state(twin), state(estimator))
    for method in ("predict", "predict_proba", "score_samples", "transform"):
        if hasattr(estimator, method):
            np.testing.assert_array_equal(getattr(twin, method)(rows[:20]), getattr(estimator, method)(rows[:20]))


@pytest.mark.parametrize("name", ["Leader", "MiniBatchKMeans"])
def test_learning_goes_on_after_a_pickle(name):
    rows = StandardScaler().fit_transform(ROWS)
    estimator = made(name).partial_fit(rows[:150])
    twin = pickle.loads(pickle.dumps(estimator)).partial_fit(rows[150:])
    np.testing.assert_array_equal(twin.cluster_centers_, estimator.partial_fit(rows[150:]).cluster_centers_)
