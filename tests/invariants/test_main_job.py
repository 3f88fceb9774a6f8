"""What each row of the table of methods declares, through `cluster`."""

import functools

import numpy as np
import oracles
import pandas as pd
import polars as pl
import pytest
from scipy.spatial.distance import cdist
from subjects import assert_same_partition, clustered, every, rows_for

import julei
from julei.analysis.catalogue import METHODS
from julei.spaces.metrics import METRICS

MOVES = {"shift": (1, 1.7e9), "small unit": (1e-9, 0), "large unit": (1e9, 0)}
SCALE_FREE = ("silhouette", "r_squared", "cophenetic_correlation", "eigengap")
WITH_AUTO = pytest.mark.parametrize("name", ["auto", *METHODS])


@functools.cache
def plain(name, scale):
    return clustered(rows_for(name), name, scale=scale)


def untidy(n):
    """Ties, copies, a skewed column with gaps, categories, and weights that may be 0."""
    random = np.random.default_rng(0)
    group, skewed = random.integers(0, 3, n), random.lognormal(0, 1.5, n).round(1)
    columns = {"a": random.poisson(2 + 9 * group), "b": np.where(skewed == 0.3, np.nan, skewed)}
    columns |= {"c": random.choice(list("xyz"), n), "d": np.array(list("pqrs"))[group + random.integers(0, 2, n)]}
    return pl.DataFrame(columns | {"w": random.integers(0, 4, n)}, nan_to_null=True)


@WITH_AUTO
@pytest.mark.parametrize("scale", ["auto", "none"])
@pytest.mark.parametrize("move", MOVES)
def test_origin_and_unit(name, scale, move):
    (factor, shift), before = MOVES[move], plain(name, scale)
    after = clustered(rows_for(name) * factor + shift, name, scale=scale)
    assert before.k > 1
    assert (after.labels.tolist(), after.verdict) == (before.labels.tolist(), before.verdict)
    for score in before.scores.keys() & SCALE_FREE:
        assert after.scores[score] == pytest.approx(before.scores[score], rel=1e-4)


@every(lambda method: not method.cells)
@pytest.mark.parametrize("metric", ["manhattan", "mahalanobis", "cosine", "gower"])
def test_origin_and_unit_as_far_as_the_metric_allows(name, metric):
    rows, options = rows_for(name, 120), {"metric": metric, "scale": "none"}
    if metric not in (METHODS[name].metrics or METRICS):
        with pytest.raises(julei.InputError, match=f"not with {metric}"):
            clustered(rows, name, **options)
        return
    labels = clustered(rows, name, **options).labels
    for factor, shift in MOVES.values():
        if METRICS[metric].shift or not shift:
            assert_same_partition(clustered(rows * factor + shift, name, **options).labels, labels)


@pytest.mark.parametrize("name", ["auto", *(name for name, method in METHODS.items() if not method.ordered)])
@pytest.mark.parametrize("weights", [None, "w"])
def test_row_order(name, weights):
    table, order = untidy(300), np.random.default_rng(1).permutation(300)
    result, shuffled = (clustered(rows, name, weights=weights) for rows in (table, table[order]))
    assert shuffled.labels.tolist() == result.labels[order].tolist()
    assert (shuffled.scores, shuffled.verdict) == (pytest.approx(result.scores), result.verdict)


@WITH_AUTO
def test_threads_change_no_bit(name):
    is_quadratic = name == "pam" or (name in METHODS and METHODS[name].family == "trees")
    rows = rows_for(name, 1500 if is_quadratic else 12_000)
    alone, together = (clustered(rows, name, threads=count) for count in (1, 3))
    assert together.table.equals(alone.table)
    assert together.scores == alone.scores


@every(lambda method: method.repeats and (method.family != "mixtures"))  # only its estimator takes a start
@pytest.mark.parametrize("scale", ["none", "zscore"])
@pytest.mark.parametrize("least", [0, 1])
def test_weights_are_repeats(name, scale, least):
    rows, counts = rows_for(name, 150), np.random.default_rng(1).integers(least, 4, 150)
    starts = np.sort(np.unique(rows, axis=0, return_index=True)[1])[:4]
    counts[starts] = 2
    given = {
        "leader": {"threshold": 4 if scale == "none" else 1.5},
        "dbscan": {"eps": 1.2 if scale == "none" else 0.45, "min_samples": 7},
        "hdbscan": {"min_cluster_size": 9},
        "clique": {"intervals": 4, "density": 0.04},
    }.get(name, {})

    def fitted(table, places, **options):
        start = places if METHODS[name].family == "medoids" else rows[starts]
        return clustered(table, name, scale=scale, **given, **options, **{"init": start} if takes_start else {})

    takes_start = "init" in METHODS[name].options
    weighted = fitted(np.column_stack([rows, counts]), starts, weights=4)
    repeated = fitted(rows.repeat(counts, axis=0), (counts.cumsum() - counts)[starts])
    assert weighted.k > 1
    assert_same_partition(weighted.labels.repeat(counts), repeated.labels)
    for score in weighted.scores.keys() & {"silhouette", METHODS[name].cost}:
        assert weighted.scores[score] == pytest.approx(repeated.scores[score])


@every(lambda method: method.takes_k)
@pytest.mark.parametrize("k", [1, 2, 7, 25])
def test_k_asked_is_k_returned(name, k):
    result = clustered(rows_for(name, 100), name, k)
    assert result.k == k or (result.k < k and not METHODS[name].fills and "left out" in " ".join(result.notes))
    assert np.bincount(result.labels).tolist() == result.sizes == sorted(result.sizes, reverse=True)
    assert (len(result.sizes), min(result.sizes) > 0) == (result.k, True)


@every(lambda method: method.cost)
def test_the_cost_follows_from_the_labels(name):
    rows, weights = rows_for(name), np.random.default_rng(1).integers(1, 4, 240)
    result = clustered(np.column_stack([rows, weights]), name, scale="none", weights=4)
    groups = [(rows[result.labels == own], weights[result.labels == own]) for own in range(result.k)]
    if METHODS[name].family == "medoids":
        cost = sum((cdist(own, own) @ counts).min() for own, counts in groups)
    elif name == "kmodes":
        cost = sum(counts.sum() - ((c[:, None] == c) @ counts).max() for own, counts in groups for c in own.T)
    else:
        cost = oracles.sse(rows, result.labels, weights)
    assert result.scores[METHODS[name].cost] == pytest.approx(cost)


@WITH_AUTO
def test_inputs_are_left_unchanged(name):
    rows, frame = rows_for(name, 80), pd.DataFrame(untidy(80).to_dict(as_series=False))
    for data, options in [(rows, {"scale": "none"}), (np.asfortranarray(rows), {}), (frame, {"weights": "w"})]:
        before = data.copy()
        clustered(data, name, **options).assign(data)
        assert before.equals(data) if data is frame else np.array_equal(before, data) and data.flags.writeable


@every(lambda method: method.metrics is None)
def test_a_matrix_gives_what_its_rows_give_in_any_order_and_is_left_unchanged(name):
    rows, order = rows_for(name, 120), np.random.default_rng(1).permutation(120)
    matrix = cdist(rows, rows)
    result = clustered(matrix, name)
    assert np.array_equal(matrix, cdist(rows, rows))
    assert any("distance" in note for note in result.notes)
    assert clustered(matrix[np.ix_(order, order)], name).labels.tolist() == result.labels[order].tolist()
    if METHODS[name].family == "trees":
        assert_same_partition(result.labels, clustered(rows, name, scale="none").labels)
