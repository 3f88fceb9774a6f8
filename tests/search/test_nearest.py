import numpy as np
import oracles
import pytest
from scipy import sparse

from julei.engine.blocks import Memory
from julei.search.nearest import nearest
from julei.search.screen import screen


def search(rows, centres):
    return nearest(screen(Memory(rows)), centres)


@pytest.mark.parametrize("form", [np.float64, np.float32, sparse.csr_array])
@pytest.mark.parametrize(("n", "d", "k"), [(1, 1, 1), (65, 2, 3), (513, 3, 17), (700, 9, 100), (300, 70, 33)])
def test_ties_go_to_the_first_centre(form, n, d, k):
    random = np.random.default_rng(n)
    rows, centres = random.integers(0, 3, (n, d)) * 1.0, random.integers(0, 3, (k, d)) * 1.0
    expected = oracles.squared_distances(rows, centres)
    labels, distances = search(form(rows), centres)
    assert np.array_equal(labels, expected.argmin(axis=1))
    assert np.array_equal(distances, expected.min(axis=1))


@pytest.mark.parametrize("far", [1e4, 1e9, 1e20, 1e100])
@pytest.mark.parametrize("many", [3, 400])
def test_groups_beyond_float32_are_still_exact(far, many):
    random = np.random.default_rng(0)
    rows = random.normal(size=(801, 3))
    rows[1 : 1 + many] = far * (1 + 1e-8 * rows[1 : 1 + many])
    centres = np.concatenate([rows[1:3], rows[-20:], [[-far] * 3]])
    assert np.array_equal(search(rows, centres).labels, oracles.squared_distances(rows, centres).argmin(axis=1))


def test_a_call_closer_than_float32_can_see():
    rows = np.array([[0.5 + 1e-13, 7.0], [0.5 - 1e-13, -7.0]])
    assert search(rows, np.array([[0.0, 0.0], [1.0, 0.0]])).labels.tolist() == [1, 0]


def test_sparse_rows_far_from_the_origin():
    rows = np.array([[1.7e9 + x, 0, x % 2] for x in (0, 1, 10, 11)])
    labels, distances = search(sparse.csr_array(rows), np.array([[1.7e9 + 10.5, 1, 0.5], [1.7e9 + 0.5, 1, 0.5]]))
    assert labels.tolist() == [1, 1, 0, 0]
    assert distances.tolist() == [1.5] * 4
