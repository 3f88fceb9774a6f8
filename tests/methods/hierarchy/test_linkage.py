import numpy as np
import oracles
import pytest
from scipy.cluster import hierarchy as peer
from scipy.spatial.distance import pdist, squareform

from julei import InputError, cut, linkage
from julei.engine.threads import threads

SCIPY = ["single", "complete", "average", "weighted", "centroid", "median", "ward"]
LINKAGES = [*SCIPY, "ward.D", "centroid.D"]


@pytest.fixture(params=["as chosen", "as for many rows"])
def each_path(request, monkeypatch):
    if request.param != "as chosen":
        monkeypatch.setattr("julei.methods.hierarchy.stored.is_few", lambda *_: False)
        monkeypatch.setattr("julei.methods.hierarchy.linkage._suits_a_matrix", lambda *_: False)
        monkeypatch.setattr("julei.search.spanning.FEW", 0)


def every_way(rows, method, **options):
    distances = pdist(rows)
    yield linkage(rows, method, **options)
    yield linkage(distances, method, **options)
    yield linkage(squareform(distances), method, "precomputed", **options)


@pytest.mark.parametrize("method", LINKAGES)
@pytest.mark.parametrize("shape", [(2, 1), (3, 2), (33, 1), (90, 5), (70, 40)])
def test_equals_the_cubic_oracle(method, shape, each_path):
    rows = np.random.default_rng(shape).normal(size=shape)
    wanted = oracles.agglomerate(squareform(pdist(rows)), method)
    for found in every_way(rows, method):
        np.testing.assert_allclose(found, wanted, rtol=1e-9)


@pytest.mark.parametrize("method", LINKAGES)
@pytest.mark.parametrize(("n", "d", "levels"), [(12, 1, 1), (60, 2, 4), (620, 3, 14)])
def test_under_ties_every_merge_is_a_cheapest_one(method, n, d, levels, each_path):
    rows = np.random.default_rng(n).integers(0, levels, (n, d)) * 1.0
    for found in (linkage(rows, method), linkage(pdist(rows), method)):
        np.testing.assert_allclose(found, oracles.agglomerate(squareform(pdist(rows)), method, merges=found), atol=1e-7)


@pytest.mark.parametrize("method", SCIPY)
@pytest.mark.parametrize(("n", "d", "k"), [(3000, 2, 9), (2200, 12, 1), (1300, 70, 4)])
def test_equals_scipy_where_the_fast_paths_begin(method, n, d, k):
    rows = oracles.blobs(n, d, k)[0]
    wanted = peer.linkage(rows, method)
    for found in every_way(rows, method):
        np.testing.assert_allclose(found, wanted, rtol=1e-9)


@pytest.mark.parametrize("method", SCIPY)
@pytest.mark.parametrize("direction", [1, -1])
def test_chains(method, direction, each_path):
    rows = (np.arange(1500.0) + np.random.default_rng(0).random(1500) * 1e-5)[::direction, None] ** 2
    np.testing.assert_allclose(linkage(rows, method), peer.linkage(rows, method), rtol=1e-9)


@pytest.mark.parametrize("method", [*LINKAGES, "genie", "diana"])
def test_threads_origin_and_unit_change_nothing(method, each_path):
    rows = np.random.default_rng(0).integers(0, 40, (1400, 3)) * 1.0
    with threads(1):
        alone = linkage(rows, method)
    with threads(3):
        assert np.array_equal(linkage(rows, method), alone)
    rows = oracles.blobs(80, 2, 3)[0].round(5)
    plain = linkage(rows, method)
    np.testing.assert_allclose(linkage(rows + 1.7e9, method), plain, atol=1e-4)
    for unit in (1e-200, 1e200):
        np.testing.assert_allclose(linkage(rows * unit, method) / [1, 1, unit, 1], plain)


@pytest.mark.parametrize("method", ["single", "complete", "ward", "median"])
@pytest.mark.parametrize("metric", ["cityblock", "cosine", lambda a, b: abs(a - b).max()])
def test_other_metrics(method, metric, each_path):
    rows = oracles.blobs(60, 4, 3)[0]
    np.testing.assert_allclose(
        linkage(rows, method, metric), oracles.agglomerate(squareform(pdist(rows, metric)), method), rtol=1e-7
    )


@pytest.mark.parametrize("method", [*LINKAGES, "genie", "diana"])
def test_members_are_repeats_of_rows_and_only_weights_for_a_matrix(method, each_path):
    rows, members = oracles.blobs(50, 2, 3)[0], np.arange(50) % 4 + 1
    weighted, repeated = linkage(rows, method, members=members), linkage(np.repeat(rows, members, axis=0), method)
    np.testing.assert_allclose(weighted[:, 2], repeated[-49:, 2])
    if method in LINKAGES:
        wanted = oracles.agglomerate(squareform(pdist(rows)), method, members)
        np.testing.assert_allclose(linkage(pdist(rows), method, members=members), wanted)


@pytest.mark.parametrize("method", SCIPY)
def test_a_complete_graph_constrains_nothing(method):
    rows = oracles.blobs(50, 3, 3)[0]
    np.testing.assert_allclose(linkage(rows, method, connectivity=np.ones((50, 50))), linkage(rows, method))


@pytest.mark.parametrize("seed", range(4))
def test_diana_equals_its_definition(seed):
    rows = np.random.default_rng(seed).lognormal(0, 1 + seed, size=(45, 2))
    tree, splits = linkage(rows, "diana"), oracles.diana(squareform(pdist(rows)))
    np.testing.assert_allclose(tree[::-1, 2], [diameter for diameter, _ in splits])
    for k, (diameter, labels) in enumerate(splits[:-1], 2):
        assert splits[k - 1][0] == diameter or oracles.same_partition(cut(tree, k), labels)


@pytest.mark.parametrize("threshold", [0, 0.1, 0.3, 0.7, 1])
def test_genie_equals_its_definition(threshold):
    rows = np.random.default_rng(1).standard_t(2, size=(70, 2))
    tree = linkage(rows, "genie", gini_threshold=threshold)
    assert peer.is_monotonic(tree)
    for k in (2, 3, 5, 12, 40):
        assert oracles.same_partition(cut(tree, k), oracles.genie(squareform(pdist(rows)), threshold, k))


@pytest.mark.parametrize("method", ["average", "diana"])
def test_a_tree_that_cannot_fit_is_refused_with_a_way_out(method):
    with pytest.raises(InputError, match=r"GiB.*ward"):
        linkage(np.arange(2e6)[:, None], method)


@pytest.mark.parametrize(
    ("data", "options", "cause"),
    [
        ([[1.0]], {}, "at least 2"),
        ([1.0, 2.0], {}, "condensed"),
        ([[1, 2], [3]], {}, "equal length"),
        ([[0], [1]], {"optimal_ordering": True}, "not supported"),
        ([1.0, -2.0, 3.0], {}, "-2"),
        ([[0, 1], [2, 0]], {"metric": "precomputed"}, "symmetric"),
        ([[0.0], [np.nan]], {}, "Row 1"),
        ([[0], [1]], {"method": "wards"}, "no linkage"),
        ([[0], [1]], {"members": [1, 0]}, "members"),
        ([[0], [1]], {"method": "diana", "connectivity": np.ones((2, 2))}, "connectivity"),
    ],
)
def test_bad_input(data, options, cause):
    with pytest.raises(InputError, match=cause):
        linkage(data, **options)


def test_a_distance_below_zero_by_rounding_is_zero():
    assert linkage([[-8e-16, 1, 3], [1, 0, 2], [3, 2, 2e-16]], metric="precomputed")[:, 2].tolist() == [1, 2]
