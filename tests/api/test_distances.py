import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.spatial import distance as peer
from sklearn.metrics.pairwise import haversine_distances

import julei
from julei import InputError, cdist, pdist
from julei.spaces.metrics import METRICS

PLAIN = ["euclidean", "sqeuclidean", "cityblock", "chebyshev", "canberra", "cosine", "correlation", "hamming"]
MIXED_KINDS = {"count": "ratio", "grade": "ordinal:low<mid<high", "rare_sign": "presence"}


def sample(n=70, d=5, seed=0):
    rows = np.random.default_rng(seed).normal(size=(n, d)).round(1)
    rows[-1] = rows[0]
    return rows


@pytest.mark.parametrize("shape", [(2, 3), (9, 40), (530, 6), (150, 300)])
@pytest.mark.parametrize(
    ("metric", "options"),
    [*((name, {}) for name in PLAIN), *(("minkowski", {"p": p}) for p in (0.5, 1, 2, 3, 7.5, np.inf))],
)
def test_agrees_with_scipy(shape, metric, options):
    rows, others = sample(*shape), sample(11, shape[1], 1)
    np.testing.assert_allclose(pdist(rows, metric, **options), peer.pdist(rows, metric, **options), 1e-11, 1e-14)
    np.testing.assert_allclose(
        cdist(others, rows, metric, **options), peer.cdist(others, rows, metric, **options), 1e-11, 1e-14
    )


@pytest.mark.parametrize(
    ("metric", "options"), [("euclidean", {}), ("cityblock", {}), ("chebyshev", {}), ("minkowski", {"p": 3})]
)
def test_column_weights_agree_with_scipy(metric, options):
    options = options | {"w": np.array([1, 0, 2.5, 3, 0.1])}
    np.testing.assert_allclose(pdist(sample(), metric, **options), peer.pdist(sample(), metric, **options))


def test_the_other_metrics_agree_with_their_definitions():
    rows, bits, places = sample(), sample() > 0, sample(d=2) * [0.5, 2]
    r, inverse = 1 - peer.pdist(rows, "correlation"), np.linalg.inv(np.cov(sample(seed=2).T))
    bits[:, 0] = True
    for found, wanted in [
        (pdist(rows, "1-r2"), 1 - r**2),
        (pdist(rows, "1-|r|"), 1 - abs(r)),
        (pdist(rows, "mahalanobis"), peer.pdist(rows, "mahalanobis")),
        (pdist(rows, "mahalanobis", VI=inverse), peer.pdist(rows, "mahalanobis", VI=inverse)),
        (pdist(bits, "binary"), peer.pdist(bits, "jaccard")),
        (pdist(bits, "dice"), peer.pdist(bits, "dice")),
        (cdist(places, places, "haversine"), haversine_distances(places)),
        (pdist(rows, lambda a, b: abs(a - b).max()), pdist(rows, "Maximum")),
    ]:
        np.testing.assert_allclose(found, wanted, atol=1e-11)


@pytest.mark.parametrize("metric", METRICS.values(), ids=list(METRICS))
def test_declared_invariances_hold(metric):
    rows, options = sample(d=2 if metric.name == "haversine" else 5) / 2, {"p": 3} if metric.name == "minkowski" else {}
    plain = pdist(rows, metric.name, **options)
    assert plain[len(rows) - 2] == 0  # the first row and the last are identical
    if metric.shift:
        np.testing.assert_allclose(pdist(rows + 1e6, metric.name, **options), plain, atol=1e-7)
    for unit in (1e-9, 1e9) if metric.degree is not None else ():
        np.testing.assert_allclose(pdist(rows * unit, metric.name, **options) / unit**metric.degree, plain, atol=1e-12)
    if metric.triangle:
        square = peer.squareform(plain)
        assert (square[:, None, :] <= square[:, :, None] + square + 1e-12).all()


@pytest.mark.parametrize("zeros", [0, 15, 60])
def test_far_from_the_origin(zeros):
    rows = np.column_stack([np.array([0, 1, 10, 11]) + 1.7e9, np.zeros((4, zeros))])
    assert pdist(rows)[:3].tolist() == [1, 10, 11]


@pytest.mark.parametrize("size", [1e4, 1e-4, 1e200])
def test_powers_do_not_overflow(size):
    rows = np.array([[0, 0], [3, 4]]) * size
    assert pdist(rows, "minkowski", p=100)[0] == pytest.approx(4 * size, rel=1e-12, abs=0)
    assert pdist(rows)[0] == pytest.approx(5 * size, rel=1e-12, abs=0)


@pytest.mark.parametrize(
    ("metric", "row"), [("cosine", [0, 0, 0]), ("correlation", [0.3, 0.1 + 0.2, 0.3]), ("euclidean", [1, np.nan, 2])]
)
def test_an_undefined_distance_names_the_row(metric, row):
    with pytest.raises(InputError, match="Row 1 "):
        pdist([[1, 2, 4], row, [3, 1, 2]], metric)


@pytest.mark.parametrize("metric", ["matching", "jaccard", "dice"])
def test_two_empty_binary_rows_are_identical(metric):
    assert pdist([[0, 0], [0, 0], [1, 1]], metric).tolist() == [0, 1, 1]
    assert pdist(pl.DataFrame({"a": ["N", "N", "Y"], "b": ["N", "N", "Y"]}), metric) == pytest.approx([0, 1, 1])


def test_a_dependent_column_adds_nothing_to_mahalanobis():
    a, b = np.array([1, 2, 4, 7, 11]), np.array([3, 1, 4, 1, 5])
    assert pdist(np.column_stack([a, b, a + b]), "mahalanobis")[:4] == pytest.approx(
        [1.39504, 0.78156, 2.47724, 2.46190], abs=1e-5
    )


@pytest.mark.parametrize("metric", ["mahalanobis", "gower"])
def test_a_row_is_as_far_alone_as_in_a_batch(metric):
    new = sample(20, seed=3) * 2
    assert np.array_equal(cdist(new[4:5], sample(), metric)[0], cdist(new, sample(), metric)[4])


def test_gower_ranges_and_missing_cells():
    assert pdist([[-10], [-5], [0]], "gower")[:2].tolist() == [0.5, 1]
    assert pdist([[1], [2], [5]], "gower")[:2].tolist() == [0.25, 1]
    assert pdist([[0, 0], [np.nan, 5], [4, 10]], "gower").tolist() == [0.5, 1, 0.5]
    assert pdist([[0, np.nan], [np.nan, 5], [4, 10]], "gower")[0] == 1


def test_gower_weights_and_new_rows_go_by_name():
    frame = pd.DataFrame({"size": [0.5, 1.5, 2.5, 0.5], "colour": ["red", "blue", "red", "green"]})
    assert pdist(frame, "gower", column_weights={"colour": 3})[:3] == pytest.approx([3.5 / 4, 1 / 4, 3 / 4])
    new = pd.DataFrame({"colour": ["pink"], "size": [1.5]})
    assert cdist(new, frame, "gower")[0] == pytest.approx([0.75, 0.5, 0.75, 0.75])


def test_worked_examples(examples, expected):
    assert pdist(examples / "mixed.csv", "gower", kind=MIXED_KINDS) == pytest.approx(expected["mixed_gower_condensed"])
    assert pdist(examples / "patients.csv", "jaccard", ignore="gender") == pytest.approx(
        expected["patients_jaccard_condensed"]
    )
    z = julei.scale(julei.read_table(examples / "provinces.csv").drop("province"))
    for name, wanted in expected["provinces"]["first_two_rows"].items():
        metric, _, p = name.partition("_")
        assert pdist(z, metric, **({"p": int(p)} if p else {}))[0] == pytest.approx(wanted)


def test_a_binary_metric_does_not_guess_which_gender_is_present(examples):
    with pytest.raises(InputError, match=r"'gender'.*--ignore"):
        pdist(examples / "patients.csv", "jaccard")


def test_jobs_too_large_are_refused_at_once():
    with pytest.raises(InputError, match="GiB"):
        pdist(np.zeros((3_000_000, 1)))
    with pytest.raises(InputError, match="would be called"):
        pdist(np.zeros((20_000, 1)), lambda a, b: 0.0)


def test_places_in_a_table_are_in_degrees_whichever_comes_first():
    places = pd.DataFrame({"Longitude": [2.3522, -0.1278], "Latitude": [48.8566, 51.5074]})
    assert pdist(places, "haversine")[0] == pytest.approx(343.6, abs=0.1)
