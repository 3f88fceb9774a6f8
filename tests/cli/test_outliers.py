import json
from pathlib import Path

import pytest


@pytest.fixture
def people(run):
    lines = [f"{i:03},{30 + i % 17},{50 + i * 7 % 23}.50,{'ab'[i % 2]}" for i in range(1, 80)]
    Path("p.csv").write_text("\n".join(["id,=年龄,$w$,kind", *lines, '"\x1b[2J",230,60.0,a']), "utf-8")
    return "p.csv"


def test_prints_writes_and_draws(run, people):
    status, out, _ = run("outliers", people, "--out", "o.csv", "--plot", "o.svg")
    assert (status, out.splitlines()[0]) == (0, "1 outlier among 80 rows of p.csv (1.2%)")
    assert "=年龄 = 230 (usual" in out
    assert "\x1b" not in out
    written = Path("o.csv").read_text("utf-8-sig").splitlines()
    assert written[1].startswith("001,31,57.50,b,false,")
    assert ",1,'=年龄 = 230 (usual" in written[-1]
    assert "=年龄" in Path("o.svg").read_text("utf-8")
    assert "--force" in run("outliers", people, "--out", "o.csv")[2]


def test_json_lists_the_flagged_rows_or_the_top(run, people):
    found = json.loads(run("outliers", people, "--json")[1])
    assert [(row["row"], row["causes"][0]["value"]) for row in found["top"]] == [(79, 230)]
    found = json.loads(run("outliers", people, "--json", "--top", 3, "--threshold", 1000, "-m", "lof")[1])
    assert (found["outliers"], [row["outlier"] for row in found["top"]]) == (0, [False] * 3)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--method", "forest"], "knn, lof, cluster"),
        (["-k", "5"], "--neighbours"),
        (["--neighbours", "80"], "79 at most"),
        (["--neighbours", "3", "-m", "cluster"], "knn or lof"),
        (["--top", "0"], "--top"),
        (["--top", "5000"], "1,000"),
        (["--threshold", "nan"], "--threshold"),
        (["--plot", "o.gif"], ".png"),
        (["--out", "p.csv", "--force"], "being read"),
    ],
)
def test_refusals(run, people, arguments, words):
    status, out, message = run("outliers", people, *arguments)
    assert (status, out) == (2, "")
    assert words in message


def test_the_figure_is_drawn_unasked_and_replaces_nothing(run, examples):
    for plot in ([], [], ["--plot", "none"]):
        assert run("outliers", examples / "ages.csv", *plot)[0] == 0
    assert sorted(path.name for path in Path().iterdir()) == ["ages.outliers-2.png", "ages.outliers.png"]
    assert "离群点" in run("outliers", examples / "ages.csv", "--plot", "none", "--lang", "zh")[1]
