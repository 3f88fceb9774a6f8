import numpy as np
import pytest
import sklearn.neighbors
from scipy.spatial.distance import cdist
from sklearn.utils.estimator_checks import parametrize_with_checks

from julei import InputError, LocalOutlierFactor

ROWS, NEW = np.split(np.random.default_rng(0).standard_t(4, (340, 4)), [300])


@pytest.mark.filterwarnings("ignore:n_neighbors .* is more than")
@parametrize_with_checks([LocalOutlierFactor(), LocalOutlierFactor(novelty=True)])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


def test_takes_every_parameter_of_scikit_learn():
    assert LocalOutlierFactor().get_params() == sklearn.neighbors.LocalOutlierFactor().get_params()


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"n_neighbors": 1, "contamination": 0.1},
        {"n_neighbors": 50, "p": 1},
        {"p": 3},
        {"metric": "cosine"},
        {"metric": "mahalanobis", "metric_params": {"VI": np.diag([1.0, 2, 3, 4])}},
        {"metric": "precomputed"},
        {"metric": lambda a, b: abs(a - b).max(), "n_neighbors": 5},
    ],
)
def test_equals_scikit_learn(settings):
    rows, new = (ROWS[:60] if callable(settings.get("metric")) else ROWS), NEW
    if settings.get("metric") == "precomputed":
        rows, new = cdist(rows, rows), cdist(new, rows)
    kinds = LocalOutlierFactor, sklearn.neighbors.LocalOutlierFactor
    ours, theirs = (kind(novelty=True, **settings).fit(rows) for kind in kinds)
    for name in ("negative_outlier_factor_", "offset_", "n_neighbors_", "n_samples_fit_", "n_features_in_"):
        np.testing.assert_allclose(getattr(ours, name), getattr(theirs, name), rtol=1e-6)
    assert ours.effective_metric_ == theirs.effective_metric_
    for name in ("score_samples", "decision_function", "predict", "kneighbors"):
        np.testing.assert_allclose(getattr(ours, name)(new), getattr(theirs, name)(new), atol=1e-6)
    np.testing.assert_allclose(ours.kneighbors(), theirs.kneighbors(), atol=1e-9)
    assert abs(ours.kneighbors_graph(new, 3, "distance") - theirs.kneighbors_graph(new, 3, "distance")).max() < 1e-9
    assert (kinds[0](**settings).fit_predict(rows) == kinds[1](**settings).fit_predict(rows)).all()


@pytest.mark.parametrize("metric", ["euclidean", "precomputed"])
def test_duplicates_are_not_infinitely_dense(metric):
    rows, new = np.array([0, 0, 0, 0.1, 1, 2, 3, 50])[:, None], np.array([[0], [0.1], [80]])
    rows, new = (cdist(rows, rows), cdist(new, rows)) if metric == "precomputed" else (rows, new)
    model = LocalOutlierFactor(2, metric=metric, novelty=True).fit(rows)
    assert model.negative_outlier_factor_.argmin() == 7
    assert model.negative_outlier_factor_[:4] == pytest.approx(-1)
    assert model.predict(new).tolist() == [1, 1, -1]
    assert [set(row) for row in model.kneighbors()[1][:3].tolist()] == [{1, 2}, {0, 2}, {0, 1}]


def test_identical_rows_are_all_usual():
    assert LocalOutlierFactor(3).fit(np.ones((9, 2))).negative_outlier_factor_.tolist() == [-1] * 9


@pytest.mark.parametrize(("unit", "origin"), [(1e-12, 0), (1e12, 0), (1, 1.7e9)])
def test_the_unit_and_the_origin_do_not_matter(unit, origin):
    plain, moved = (LocalOutlierFactor().fit(rows).negative_outlier_factor_ for rows in (ROWS, ROWS * unit + origin))
    np.testing.assert_allclose(moved, plain, rtol=1e-5)


def test_each_mode_has_only_its_own_methods():
    assert not hasattr(LocalOutlierFactor(), "predict")
    assert not hasattr(LocalOutlierFactor(novelty=True), "fit_predict")


@pytest.mark.parametrize("settings", [{"n_neighbors": 0}, {"contamination": 0.6}, {"contamination": "x"}, {"p": 0}])
def test_bad_parameters_are_refused(settings):
    with pytest.raises(InputError):
        LocalOutlierFactor(**settings).fit(ROWS)
