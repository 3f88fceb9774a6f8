import numpy as np
import pytest

from julei.methods.outliers import Neighbourhoods, folded
from julei.spaces.given import objects_of


def naive(rows, new, k):
    """The papers' definitions on every row, copies included, with a pile's core at its nearest different row."""
    own, across = (np.linalg.norm(some[:, None] - rows, axis=2) for some in (rows, new))
    np.fill_diagonal(own, np.inf)
    radii = np.sort(own, axis=1)[:, k - 1]
    cores = np.maximum(radii, np.where(own > 0, own, np.inf).min(axis=1))

    def density(distances):
        near = distances.argsort(axis=1)[:, :k]
        return 1 / np.maximum(np.take_along_axis(distances, near, 1), cores[near]).mean(axis=1), near

    (densities, near), (new_densities, new_near) = density(own), density(across)
    factors = densities[near].mean(axis=1) / densities, densities[new_near].mean(axis=1) / new_densities
    return radii, np.sort(across, axis=1)[:, k - 1], *factors


@pytest.mark.parametrize("k", [1, 3, 8, 45])
@pytest.mark.parametrize("most_copies", [1, 12])
def test_scores_follow_their_definitions_and_weights_are_copies(k, most_copies):
    random = np.random.default_rng(k)
    points, copies = random.normal(size=(50, 3)), random.integers(1, most_copies + 1, 50)
    rows, new = points.repeat(copies, axis=0), np.vstack([random.normal(size=(9, 3)), points[:5]])
    for distinct in (folded(objects_of(rows)), folded(objects_of(points), copies)):
        around, which = Neighbourhoods(distinct.objects, distinct.weights, k), np.arange(50).repeat(copies)
        found = around.distances()[which], around.distances(new), around.factors()[which], around.factors(new)
        for ours, expected in zip(found, naive(rows, new, k), strict=True):
            np.testing.assert_allclose(ours, expected, atol=1e-12)


def test_distances_on_a_grid():
    rows = np.random.default_rng(0).integers(0, 8, (200, 2)).astype(float)
    distinct = folded(objects_of(rows))
    found = Neighbourhoods(distinct.objects, distinct.weights, 6).distances()[distinct.kinds]
    np.testing.assert_allclose(found, naive(rows, rows, 6)[0])


def test_rows_at_no_distance_through_missing_cells_have_finite_factors():
    rows = np.array([[0, np.nan], [0, 1], [0, 2], [np.nan, 1], [1, 1], [9, 9.0]])
    factors = Neighbourhoods(objects_of(rows, "gower"), np.ones(6), 2).factors()
    assert np.isfinite(factors).all()
    assert factors.argmax() == 5


@pytest.mark.parametrize("d", [2, 4])
def test_the_dimension_is_that_of_the_rows_and_not_of_the_columns(d):
    random = np.random.default_rng(d)
    rows = random.normal(size=(2000, d)) @ np.linalg.qr(random.normal(size=(12, d)))[0].T
    assert Neighbourhoods(objects_of(rows), np.ones(2000), 20).dimension == pytest.approx(d, rel=0.15)
