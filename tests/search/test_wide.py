"""Wide rows are measured in single precision first, which must never decide a close call."""

import numpy as np
import oracles
import pytest
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import pdist, squareform

from julei import DBSCAN
from julei.engine.threads import threads
from julei.search.index import Index
from julei.search.knn import core_keys, nearest_neighbours
from julei.search.spanning import spanning_tree
from julei.spaces.given import objects_of


def table(kind, n, d):
    random = np.random.default_rng([n, d])
    groups = random.integers(0, 5, n)
    if kind == "ties":
        return random.integers(0, 2, (n, d))[random.integers(0, n, n)] + groups[:, None] % 2 * 3.0
    rows = random.normal(size=(n, d)) + random.normal(size=(5, d))[groups] * {"apart": 1e5, "groups": 2}.get(kind, 0)
    rows[1] *= 1e30 if kind == "stray" else 1
    return rows + 1.7e9 * (kind == "far")


KINDS = pytest.mark.parametrize("kind", ["cloud", "groups", "apart", "ties", "stray", "far"])
SHAPES = pytest.mark.parametrize(("n", "d"), [(1101, 17), (1050, 130)])


@KINDS
@SHAPES
def test_dbscan_parts_rows_at_the_last_digits_of_eps(kind, n, d):
    distances = squareform(pdist(rows := table(kind, n, d)))
    reach = np.sort(np.sort(distances, axis=1)[:, 4])[n // 2]
    for eps in (reach * (1 - 1e-11), reach if kind == "ties" else reach * (1 + 1e-11)):
        model, (labels, is_core) = DBSCAN(eps).fit(rows), oracles.dbscan(distances, eps, 5, np.ones(n))
        assert model.core_sample_indices_.tolist() == np.flatnonzero(is_core).tolist()
        assert model.labels_.tolist() == labels.tolist()


@KINDS
@SHAPES
@pytest.mark.parametrize("least", [1, 4, 20])
def test_the_spanning_tree_of_mutual_reachability(kind, n, d, least):
    distances, trees = squareform(pdist(rows := table(kind, n, d))), []
    cores = np.sort(distances, axis=1)[:, least - 1]
    reaches = np.maximum(distances, np.maximum.outer(cores, cores))
    for count in (1, 3):
        with threads(count):
            index = Index(objects_of(rows))
            trees.append(spanning_tree(index, core_keys(index, least, None) if least > 1 else None))
    firsts, seconds, lengths = trees[0]
    np.testing.assert_array_equal(*trees)
    np.testing.assert_allclose(lengths, linkage(squareform(reaches, checks=False))[:, 2], rtol=1e-9)
    np.testing.assert_allclose(lengths, reaches[firsts, seconds], rtol=1e-9)


@pytest.mark.parametrize("kind", ["cloud", "apart"])
def test_neighbours_whether_or_not_the_tree_prunes(kind):
    rows = table(kind, 4200, 20)
    distances, (found, neighbours) = squareform(pdist(rows)), nearest_neighbours(Index(objects_of(rows)), 6)
    np.testing.assert_allclose(found, np.sort(distances, axis=1)[:, :6])
    np.testing.assert_allclose(found, np.take_along_axis(distances, neighbours, axis=1))
