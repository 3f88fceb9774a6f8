"""What each row of the table of methods declares, through its estimator."""

import numpy as np
import oracles
import pytest
from scipy.spatial.distance import cdist
from sklearn.utils.validation import has_fit_parameter
from subjects import assert_same_partition, estimator, every, has_estimator, rows_for

from julei.analysis.catalogue import METHODS
from julei.engine.threads import threads

FROM_DRAWN_ROWS = ("centres", "medoids", "prototypes", "mixtures")  # by position, as in scikit-learn


def started(name, rows, places):
    """With a start that draws nothing, and sizes that do not follow from the number of rows."""
    family = METHODS[name].family
    if family == "mixtures":
        precisions = np.tile(np.eye(3), (4, 1, 1))
        return estimator(name, means_init=rows[places], weights_init=np.full(4, 0.25), precisions_init=precisions)
    if family in FROM_DRAWN_ROWS:
        return estimator(name, init=places if family == "medoids" else rows[places])
    given = {"leader": {"threshold": 4}, "dbscan": {"eps": 1.2}, "clique": {"n_intervals": 4, "density": 0.04}}
    return estimator(name, **given.get(name, {}))


def distinct(rows):
    return np.sort(np.unique(rows, axis=0, return_index=True)[1])[:4]


@every(has_estimator)
@pytest.mark.parametrize(("factor", "shift"), [(1, 1.7e9), (1e-9, 0), (1e9, 0), (1e-100, 0), (1e100, 0)])
def test_origin_and_unit(name, factor, shift):
    def labels(rows, unit):
        return estimator(name, **{"eps": unit} if name == "dbscan" else {}).fit_predict(rows)

    before = labels(rows_for(name), 1)
    assert before.max() > 0
    assert_same_partition(labels(rows_for(name) * factor + shift, factor), before)


@every(lambda method: has_estimator(method) and not method.ordered and method.repeats)
def test_row_order_from_the_same_start(name):
    rows, order = rows_for(name), np.random.default_rng(1).permutation(240)
    labels = started(name, rows, distinct(rows)).fit_predict(rows)
    shuffled = started(name, rows[order], order.argsort()[distinct(rows)]).fit_predict(rows[order])
    assert_same_partition(shuffled, labels[order])


@every(lambda m: has_estimator(m) and m.repeats and has_fit_parameter(estimator(m.name), "sample_weight"))
@pytest.mark.parametrize("least", [0, 1])
def test_weights_are_repeats_from_the_same_start(name, least):
    least += name == "dbscan"  # scikit-learn's lets a row of no weight be a core; `cluster` does not
    rows, counts = rows_for(name), np.random.default_rng(1).integers(least, 4, 240)
    counts[places := distinct(rows)] = 2
    copies = rows.repeat(counts, axis=0)
    weighted = started(name, rows, places).fit(rows, sample_weight=counts)
    repeated = started(name, copies, (counts.cumsum() - counts)[places]).fit(copies)
    labels, others = (
        fit.predict(x) if name == "mixture" else fit.labels_ for fit, x in [(weighted, rows), (repeated, copies)]
    )
    assert labels.max() > 0
    assert_same_partition(labels.repeat(counts), others)
    if METHODS[name].cost:
        assert weighted.inertia_ == pytest.approx(repeated.inertia_)


@every(lambda method: method.family == "density")
def test_rows_of_no_weight_in_a_matrix(name):
    rows, weights = rows_for(name), np.random.default_rng(1).integers(0, 3, 240)
    model = started(name, rows, None)
    labels = model.fit_predict(rows, sample_weight=weights)
    given = model.set_params(metric="precomputed").fit_predict(cdist(rows, rows), sample_weight=weights)
    assert labels[weights == 0].max() > 0
    assert_same_partition(given, labels)


@every(has_estimator)
def test_threads_change_no_bit(name):
    rows, fits = rows_for(name, 1500 if name == "pam" or METHODS[name].family == "trees" else 12_000), []
    for count in (1, 3):
        with threads(count):
            fitted = vars(estimator(name).fit(rows))
        fits.append({key: value for key, value in fitted.items() if isinstance(value, np.ndarray | float)})
    assert any(key.endswith("_") for key in fits[0])
    np.testing.assert_equal(*fits)


@every(lambda method: has_estimator(method) and method.takes_k and method.fills)
@pytest.mark.parametrize("k", [1, 2, 7, 25])
def test_k_asked_is_k_returned(name, k):
    assert np.unique(estimator(name, k).fit_predict(rows_for(name, 100))).tolist() == list(range(k))


@every(lambda method: method.cost)
def test_the_cost_follows_from_the_labels_and_centres(name):
    rows, weights = rows_for(name), np.random.default_rng(1).random(240)
    fit = estimator(name).fit(rows, sample_weight=weights)
    metric = "euclidean" if METHODS[name].family == "medoids" else "hamming" if name == "kmodes" else "sqeuclidean"
    costs = cdist(rows, np.array(fit.cluster_centers_, float), metric) * (3 if name == "kmodes" else 1)
    assert costs[np.arange(240), fit.labels_] == pytest.approx(costs.min(axis=1))
    assert fit.inertia_ == pytest.approx(weights @ costs.min(axis=1))
    assert oracles.same_partition(fit.predict(rows), fit.labels_)


@every(has_estimator)
@pytest.mark.parametrize("layout", ["C", "F"])
def test_inputs_are_left_unchanged_and_their_layout_is_no_matter(name, layout):
    rows, weights = np.array(rows_for(name), order=layout), np.ones(240)
    model = started(name, rows, distinct(rows))
    parameters = {key: np.copy(value) for key, value in model.get_params().items()}
    weighted = {"sample_weight": weights} if has_fit_parameter(model, "sample_weight") else {}
    labels = model.fit_predict(rows, **weighted)
    np.testing.assert_equal((rows, weights, model.get_params()), (rows_for(name), 1, parameters))
    assert (rows.flags.writeable, weights.flags.writeable) == (True, True)
    strided = np.repeat(rows, 2, axis=1)[:, ::2]
    strided.flags.writeable = False
    assert model.fit_predict(strided, **weighted).tolist() == labels.tolist()
