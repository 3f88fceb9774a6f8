import numpy as np
import oracles
import pytest
from sklearn import cluster as peer
from sklearn.neighbors import kneighbors_graph
from sklearn.utils.estimator_checks import parametrize_with_checks

from julei import AgglomerativeClustering, Diana, Genie


@parametrize_with_checks([AgglomerativeClustering(), Diana(), Genie()])
def test_conforms(estimator, check):
    check(estimator)


@pytest.mark.parametrize("linkage", ["ward", "single", "complete", "average"])
@pytest.mark.parametrize("neighbours", [None, 2, 12])
@pytest.mark.parametrize("cut", [{"n_clusters": 6}, {"n_clusters": None, "distance_threshold": 1.5}])
@pytest.mark.filterwarnings("ignore:.*(separate parts|connected components)")
def test_same_answer_as_scikit_learn(linkage, neighbours, cut):
    rows = oracles.blobs(200, 3, 4, spread=2)[0]
    options = {"linkage": linkage, "compute_distances": True, "compute_full_tree": True, **cut}
    options["connectivity"] = neighbours and kneighbors_graph(rows, neighbours)
    ours, theirs = (kind(**options).fit(rows) for kind in (AgglomerativeClustering, peer.AgglomerativeClustering))
    assert ours.get_params().keys() == theirs.get_params().keys()
    np.testing.assert_allclose(ours.distances_, theirs.distances_)
    assert np.array_equal(ours.children_, np.sort(theirs.children_, axis=1))
    assert oracles.same_partition(ours.labels_, theirs.labels_)
    assert ours.n_clusters_ == theirs.n_clusters_


def test_the_threshold_excludes_its_own_height():
    model = AgglomerativeClustering(None, linkage="single", distance_threshold=2).fit([[0], [1], [3], [7]])
    assert model.labels_.tolist() == [0, 0, 1, 2]
