"""SciPy takes our trees and distances, and we take its."""

import numpy as np
import pytest
from scipy.cluster import hierarchy as sch
from scipy.spatial import distance
from sklearn.metrics import adjusted_rand_score

import julei
from julei.analysis.catalogue import METHODS

TREES = [name for name, method in METHODS.items() if method.family == "trees"]
INVERTING = ("centroid", "centroid.D", "median")  # in which a merge can be lower than those before it
ROWS = np.random.default_rng(0).normal(size=(40, 3))
TIED = np.random.default_rng(0).integers(0, 3, (40, 2)).astype(float)


def same(a, b):
    return adjusted_rand_score(a, b) == 1


@pytest.mark.parametrize("rows", [ROWS, TIED, ROWS[:2]], ids=["plain", "tied", "pair"])
@pytest.mark.parametrize("method", TREES)
def test_dendrogram_and_fcluster_take_every_tree(method, rows):
    tree = julei.hierarchy(rows, method)
    matrix = tree.matrix
    assert sch.is_valid_linkage(matrix, throw=True)
    assert sch.is_monotonic(matrix) or method in INVERTING or len(rows) == 2
    assert sch.dendrogram(matrix, no_plot=True)["leaves"] == sch.leaves_list(matrix).tolist() == list(tree.order)
    for height in np.quantile(matrix[:, 2], [0, 0.5, 0.9, 1]):
        assert same(sch.fcluster(matrix, height, "distance"), julei.cut(matrix, height=height))


@pytest.mark.parametrize("method", [name for name in TREES if name not in (*INVERTING, "genie")])
def test_fcluster_by_count(method):
    """Only where heights rise strictly can a height give every count."""
    matrix = julei.linkage(ROWS, method)
    for k in (1, 2, 5, 20):
        assert same(sch.fcluster(matrix, k, "maxclust"), julei.cut(matrix, k=k))


@pytest.mark.parametrize("method", TREES)
def test_cophenet(method):
    tree = julei.hierarchy(ROWS, method)
    assert sch.cophenet(tree.matrix, julei.pdist(ROWS))[0] == pytest.approx(tree.cophenetic_correlation())


def test_a_weighted_tree_counts_leaves_as_scipy_does():
    matrix = julei.linkage(ROWS, "ward", members=np.arange(1, 41))
    assert sch.to_tree(matrix).get_count() == 40
    assert same(sch.fcluster(matrix, 4, "maxclust"), julei.cut(matrix, k=4))


@pytest.mark.parametrize("name", ["AgglomerativeClustering", "Diana", "Genie"])
def test_the_tree_of_an_estimator(name):
    rows = ROWS + 20 * (np.arange(40) % 3)[:, None]
    fitted = getattr(julei, name)(3).fit(rows)
    assert same(sch.fcluster(fitted.linkage_matrix_, 3, "maxclust"), fitted.labels_)


def test_the_tree_of_a_result_is_drawn_with_its_names(examples):
    from matplotlib.figure import Figure

    result = julei.cluster(examples / "ages.csv", "complete", k=3)
    axes = Figure().subplots()
    sch.dendrogram(result.tree.matrix, labels=result.tree.labels, ax=axes)
    assert [label.get_text() for label in axes.get_xticklabels()] == [f"P{row + 1}" for row in result.tree.order]
    assert same(sch.fcluster(result.tree.matrix, 3, "maxclust"), result.labels)


def test_trees_and_distances_pass_both_ways():
    theirs = sch.linkage(julei.pdist(ROWS), "average")
    np.testing.assert_allclose(julei.linkage(distance.pdist(ROWS), "average"), theirs)
    np.testing.assert_allclose(distance.squareform(julei.pdist(ROWS)), julei.cdist(ROWS, ROWS))
    assert same(julei.Tree(theirs).cut(k=4), sch.fcluster(theirs, 4, "maxclust"))
