import numpy as np
import oracles
import pytest
from matplotlib.figure import Figure
from scipy.cluster import hierarchy as peer
from scipy.spatial.distance import pdist, squareform

import julei
from julei import InputError, Tree, cut, hierarchy, linkage

TEN = ["single", "complete", "average", "weighted", "ward", "ward.D", "centroid", "centroid.D", "median", "diana"]


def column(*values):
    return np.array(values, float)[:, None]


@pytest.mark.parametrize("method", TEN)
def test_provinces_match_r(method, examples, expected):
    wanted = expected["provinces"]
    result = julei.cluster(examples / "provinces.csv", method, 5)
    for tree in (result.tree, hierarchy(examples / "provinces.csv", method, scale="zscore")):
        np.testing.assert_allclose(tree.matrix[:, 2], wanted["trees_cut_at_5"][method]["heights"])
        assert tree.cut(5).tolist() == wanted["trees_cut_at_5"][method]["labels"]
        assert tree.labels[0] == "北京"
    assert oracles.same_partition(result.labels, tree.cut(5))
    if method in wanted["cophenetic_correlation"]:
        assert result.scores["cophenetic_correlation"] == pytest.approx(wanted["cophenetic_correlation"][method])
    if method == "diana":
        assert result.scores["divisive_coefficient"] == pytest.approx(wanted["divisive_coefficient"])


def test_inversions_and_ties_are_cut_by_undoing_merges():
    inverted = linkage([[0, 0], [2, 0], [1, 1.8]], "centroid")
    assert cut(inverted, k=2).tolist() == [0, 0, 1]
    assert cut(inverted, height=1.9).tolist() == [0, 1, 2]
    assert len(set(cut(linkage(column(0, 1, 2, 3)), k=2))) == 2
    assert cut(linkage(column(0, 1, 3, 7)), height=2).tolist() == [0, 0, 0, 1]
    for options in ({"k": 0}, {"k": 5}, {}, {"k": 2, "height": 1}, {"height": -1}):
        with pytest.raises(InputError):
            cut(linkage(column(0, 1, 3, 7)), **options)


@pytest.mark.parametrize("method", ["average", "median"])
def test_scipy_and_julei_read_each_others_trees_alike(method):
    rows = oracles.blobs(1300, 3, 4)[0]
    tree, theirs = hierarchy(rows, method), Tree(peer.linkage(rows, method))
    assert tree.order.tolist() == peer.leaves_list(tree.matrix).tolist()
    assert oracles.same_partition(theirs.cut(height=2), peer.fcluster(tree, 2, "distance"))
    assert theirs.cophenetic_correlation(rows) == pytest.approx(peer.cophenet(tree.matrix, pdist(rows))[0])


@pytest.mark.parametrize(
    "matrix", [[[0, 0, 1, 2]], [[0, 3, 1, 2], [1, 2, 1, 3]], [[0, 1, 1, 9]], [[0, 1, np.nan, 2]], [1, 2]]
)
def test_a_broken_matrix_is_refused(matrix):
    with pytest.raises(InputError, match="not a linkage matrix"):
        Tree(matrix)


@pytest.mark.parametrize("as_distances", [False, True])
def test_merge_statistics_follow_their_definitions(as_distances):
    rows = oracles.blobs(25, 3, 3)[0]
    tree = hierarchy(pdist(rows) if as_distances else rows, "average")
    total = oracles.sse(rows, np.zeros(25))
    for merge in tree.merges().filter(size=3).extend(tree.merges()[-5:-1]).to_dicts():
        k = merge["clusters"]
        after, before = tree.cut(k), tree.cut(k + 1)
        pooled, rise = oracles.sse(rows, after), oracles.sse(rows, after) - oracles.sse(rows, before)
        joined = next(after == c for c in range(k) if len(set(before[after == c])) == 2)
        assert merge["size"] == joined.sum()
        assert merge["r2"] == pytest.approx(1 - pooled / total)
        assert merge["semipartial_r2"] == pytest.approx(rise / total)
        assert merge["pseudo_f"] == pytest.approx((total - pooled) / (k - 1) / (pooled / (25 - k)))
        assert merge["pseudo_t2"] == pytest.approx(
            rise / (oracles.sse(rows[joined], before[joined]) / (joined.sum() - 2))
        )
    assert tree.merges()[0, "pseudo_t2"] is None


def test_newick_quotes_what_it_must():
    tree = Tree(linkage(column(0, 1, 5), "complete"), ["北京", "it's", "a b"])
    assert tree.newick() == "('a b':5,(北京:1,'it''s':1):4);"
    assert tree.coefficient == pytest.approx(1 - (1 + 1 + 5) / 15)


def test_a_deep_tree_cuts_draws_and_exports():
    tree = hierarchy(np.arange(2000.0)[:, None] ** 2)
    assert np.bincount(tree.cut(3)).tolist() == [1998, 1, 1]
    assert tree.newick().count("(") == 1999
    assert "(1,941)" in [label.get_text() for label in tree.plot(3, ax=Figure().add_subplot()).get_xticklabels()]
    assert len(tree.plot(ax=Figure().add_subplot(), max_leaves=2000).collections[0].get_segments()) == 3 * 1999


@pytest.mark.parametrize("orientation", ["top", "bottom", "left", "right"])
@pytest.mark.parametrize("hang", [None, 0.1])
def test_the_dendrogram_names_its_leaves_and_boxes_its_clusters(orientation, hang):
    ax = Figure().add_subplot()
    julei.dendrogram(
        linkage(column(0, 9, 1, 11, 30)), k=3, labels=list("abcde"), ax=ax, orientation=orientation, hang=hang
    )
    names = ax.texts if hang else ax.get_xticklabels() if orientation in ("top", "bottom") else ax.get_yticklabels()
    assert "".join(name.get_text() for name in names) == "eacbd"
    assert len(ax.patches) == 3


def test_a_matrix_is_not_taken_for_data():
    square = squareform(pdist(oracles.blobs(9, 2, 3)[0]))
    with pytest.warns(UserWarning, match="as distances"):
        assert np.array_equal(linkage(square, "average"), linkage(square, "average", "precomputed"))


@pytest.mark.parametrize(
    ("method", "metric"),
    [("ward", None), ("single", "manhattan"), ("average", "gower"), ("genie", None), ("diana", "cosine")],
)
def test_the_main_job_ignores_row_order_and_its_model_agrees(method, metric, tmp_path):
    random = np.random.default_rng(0)
    table = {
        "a": random.poisson(4, 700),
        "b": random.poisson(9, 700) + 0.5,
        "c": random.choice(["x", "y"], 700),
        "w": random.integers(0, 3, 700),
    }
    order = random.permutation(700)
    result, shuffled = (
        julei.cluster(t, method, 4, metric=metric, weights="w")
        for t in (table, {name: cells[order] for name, cells in table.items()})
    )
    assert np.array_equal(shuffled.labels, result.labels[order])
    result.save(tmp_path / "m.julei")
    assert np.array_equal(julei.load(tmp_path / "m.julei").assign(table).labels, result.labels)


def test_a_threshold_sets_k():
    result = julei.cluster([0, 1, 3, 7], "single", threshold=2, scale="none")
    assert result.labels.tolist() == [0, 0, 0, 1]
    assert result.assign([-4, 5.1]).labels.tolist() == [0, 1]
    with pytest.raises(InputError, match="either"):
        julei.cluster([0, 1, 3, 7], "single", 2, threshold=2)


def test_a_matrix_is_clustered_as_distances_and_new_objects_come_as_distances():
    rows, truth = oracles.blobs(30, 2, 3, spread=0.3)
    square = squareform(pdist(rows))
    result = julei.cluster(square)
    assert (result.method, result.verdict) == ("kmedoids", "clear")
    assert oracles.same_partition(result.labels, truth)
    assert "distance matrix" in str(result)
    assert np.array_equal(result.assign(square[:4] + 0.01).labels, result.labels[:4])
    with pytest.raises(InputError, match="own values"):
        julei.cluster(square, "kmeans")


def test_single_linkage_on_many_equal_rows_has_the_heights_of_the_distinct_ones():
    rows = np.random.default_rng(0).poisson(2, (20_000, 3)) * [1.0, 1.5, 2.2]
    distinct, tree = np.unique(rows, axis=0), julei.linkage(rows, "single")
    assert tree[-1, 3] == len(rows)
    np.testing.assert_allclose(
        tree[:, 2], np.pad(julei.linkage(distinct, "single")[:, 2], (len(rows) - len(distinct), 0))
    )
