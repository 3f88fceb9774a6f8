import pytest

import julei

TABLE = {"x": [0, 1, 2, 1.5, 20, 21, 38], "w": [1, 1, 1, 1, 7, 7, 2]}


def test_shares_are_weighted_beside_the_counts(tmp_path):
    result = julei.cluster(TABLE, "kmeans", 3, weights="w")
    assert result.summary["sizes"] == result.clusters["size"].to_list() == [4, 2, 1]
    assert result.summary["shares"] == result.clusters["share"].to_list() == pytest.approx([0.2, 0.7, 0.1])
    assert "2 rows (70% of the weight)" in result.clusters["sentence"][1]
    result.report(tmp_path / "report.html")
    for text in (repr(result), (tmp_path / "report.html").read_text("utf-8")):
        assert "weighted share" in text.lower()
        assert "70.0%" in text


def test_noise_counts_in_the_total():
    result = julei.cluster(TABLE, "dbscan", weights="w", eps=3, min_samples=3, scale="none")
    assert result.summary["shares"] == pytest.approx([0.2, 0.7])
    assert "10.0%" in result._repr_html_()


def test_without_weights_shares_are_of_the_rows():
    assert julei.cluster({"x": TABLE["x"]}, "kmeans", 3).summary["shares"] == pytest.approx([4 / 7, 2 / 7, 1 / 7])
