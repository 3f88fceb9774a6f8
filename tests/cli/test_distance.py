import json
from pathlib import Path

import numpy as np
import pytest
from rich.cells import cell_len
from scipy.spatial.distance import squareform

import julei


def test_prints_the_lower_triangle_or_all(run, examples):
    arguments = ("distance", examples / "patients.csv", "--metric", "jaccard", "--ignore", "gender")
    assert [line.split() for line in run(*arguments)[1].splitlines()] == [
        ["A", "B", "C"],
        ["A", "0.0000"],
        ["B", "0.3333", "0.0000"],
        ["C", "0.6667", "0.7500", "0.0000"],
    ]
    assert run(*arguments, "--full", "--similarity", "--digits", 2)[1].splitlines()[1].split() == [
        "A",
        "1.00",
        "0.67",
        "0.33",
    ]
    counts = json.loads(run(*arguments, "--counts", "--json")[1])["counts"]
    assert [[pair[key] for key in "qrst"] for pair in counts] == [[2, 0, 1, 3], [1, 1, 1, 3], [1, 2, 1, 2]]
    matching = json.loads(run("distance", examples / "patients.csv", "--metric", "matching", "--json")[1])
    assert matching["matrix"][0] == pytest.approx([0, 2 / 7, 2 / 7])


def test_mixed_tables_get_gower(run, examples, expected):
    kinds = ["--kind", "count=ratio", "--kind", "grade=ordinal:low<mid<high", "--kind", "rare_sign=presence"]
    found = json.loads(run("distance", examples / "mixed.csv", *kinds, "--json")[1])
    assert found["metric"] == "gower"
    assert squareform(found["matrix"]) == pytest.approx(expected["mixed_gower_condensed"])


def test_a_written_matrix_reads_back_and_wide_names_line_up(run, examples, expected):
    assert run("distance", examples / "provinces.csv", "--out", "d.csv")[0] == 0
    found = json.loads(run("distance", "d.csv", "--json")[1])
    assert (found["metric"], found["labels"][0]) == ("given", "北京")
    assert found["matrix"][0][1] == pytest.approx(expected["provinces"]["first_two_rows"]["euclidean"])
    assert len({cell_len(line) for line in run("distance", "d.csv", "--full")[1].splitlines()}) == 1
    assert "--force" in run("distance", examples / "provinces.csv", "--out", "d.csv")[2]


def test_columns_are_compared_by_correlation(run, examples):
    r = np.corrcoef(julei.read_table(examples / "provinces.csv").drop("province").to_numpy().T)
    run("distance", examples / "provinces.csv", "--of", "columns", "--similarity", "--out", "r.csv")
    np.testing.assert_allclose(julei.read_table("r.csv").drop("name").to_numpy(), r)
    np.testing.assert_allclose(
        json.loads(run("distance", "r.csv", "--metric", "1-r2", "--json")[1])["matrix"], 1 - r**2, atol=1e-12
    )


def test_places_are_in_degrees_and_kilometres(run):
    Path("p.csv").write_text("place,lat,lon\nnull island,0,0\npole,90,0\nfar side,0,180\n")
    found = json.loads(run("distance", "p.csv", "--metric", "haversine", "--json")[1])
    assert found["matrix"][0] == pytest.approx([0, 10007.56, 20015.11], abs=0.01)
    assert "line 2 is all zeros" in run("distance", "p.csv", "--metric", "cosine")[2]
