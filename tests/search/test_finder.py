import numpy as np
import pytest
from scipy.spatial.distance import cdist

from julei.engine.threads import threads
from julei.search.duplicates import distinct_objects
from julei.search.finder import Finder
from julei.search.scans import isolated
from julei.spaces.given import objects_of


def rows_of(family, n, d, random):
    if family == "ties":
        return random.integers(1, 4, (n, d)).astype(float)
    rows = random.normal(size=(n, d))
    if family == "apart":  # single precision cannot tell the rows of a group apart
        return rows + 1e6 * random.integers(0, 3, (n, 1))
    return rows + 1.7e9 * (family == "far")


def check(found, distances, k):
    np.testing.assert_allclose(found.distances, np.sort(distances, axis=1)[:, :k], rtol=1e-9, atol=1e-12)
    np.testing.assert_allclose(np.take_along_axis(distances, found.rows, 1), found.distances, rtol=1e-9, atol=1e-12)
    assert (np.diff(np.sort(found.rows, axis=1), axis=1) > 0).all()


def check_both(rows, new, metric, k):
    objects = objects_of(rows, metric)
    finder, own = Finder(objects), cdist(rows, rows, metric)
    np.fill_diagonal(own, np.inf)
    check(finder.of_own(k), own, k)
    check(finder.of_new(objects.measure.embed(new), k), cdist(new, rows, metric), k)


@pytest.mark.parametrize("family", ["normal", "ties", "apart", "far"])
@pytest.mark.parametrize(("n", "d", "k"), [(7, 1, 6), (700, 2, 40), (1100, 4, 5), (333, 20, 9), (1100, 40, 20)])
def test_neighbours_are_exact(family, n, d, k):
    rows = rows_of(family, n + 70, d, np.random.default_rng(n))
    check_both(rows[:n], rows[n:], "euclidean", k)


@pytest.mark.parametrize("metric", ["cityblock", "chebyshev", "cosine", "sqeuclidean", "canberra"])
@pytest.mark.parametrize("d", [3, 33])
def test_other_metrics(metric, d):
    rows = np.random.default_rng(d).normal(size=(1100, d))
    check_both(rows[:1050], rows[1050:], metric, 7)


@pytest.mark.parametrize("unit", [1e-120, 1e120])
def test_wide_rows_in_any_unit(unit):
    rows = np.random.default_rng(0).normal(size=(1100, 32))
    plain, scaled = (Finder(objects_of(own)).of_own(3) for own in (rows, rows * unit))
    assert (plain.rows == scaled.rows).all()
    np.testing.assert_allclose(scaled.distances, plain.distances * unit)


def test_a_matrix_and_some_of_its_objects():
    rows, some = np.random.default_rng(0).integers(0, 5, (90, 2)), np.arange(0, 90, 2)
    matrix = cdist(rows, rows)
    finder = Finder(objects_of(matrix, "precomputed").picked(some))
    check(finder.of_new(matrix[1::2], 4), matrix[1::2][:, some], 4)
    check(finder.of_own(4), matrix[np.ix_(some, some)] + np.diag(np.full(45, np.inf)), 4)
    assert (distinct_objects(objects_of(matrix, "precomputed"))[1] == distinct_objects(objects_of(rows))[1]).all()


def test_ties_fall_one_way_on_any_number_of_threads():
    objects, found = objects_of(rows_of("ties", 2500, 16, np.random.default_rng(0))), []
    for count in (1, 3):
        with threads(count):
            found.append(Finder(objects).of_own(10).rows)
    assert (found[0] == found[1]).all()


def test_rows_that_differ_in_one_late_column_are_distinct():
    rows = np.zeros((4, 40))
    rows[1, 37], rows[2, 0] = 1, -0.0
    assert distinct_objects(objects_of(rows))[1].tolist() == [0, 1, 0, 0]


@pytest.mark.parametrize("metric", ["euclidean", "cityblock"])
def test_isolated_rows(metric):
    random = np.random.default_rng(0)
    rows, new, weights = random.integers(0, 9, (301, 2)), random.integers(-3, 12, (205, 2)), random.integers(1, 4, 301)
    spaces = objects_of(rows, metric).measure.spaces(new.astype(float), rows.astype(float))
    expected = (cdist(new, rows, metric) <= 2) @ weights < 30
    assert 0 < expected.mean() < 1
    assert (isolated(*spaces, weights, 2.0, 30.0) == expected).all()
