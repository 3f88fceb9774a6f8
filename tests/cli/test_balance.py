import csv
import re
import sys
from pathlib import Path

import pytest


@pytest.fixture
def loans(run):
    lines = [f"{i:03};{i * 7 % 31},50;{i * 3 % 40}%;{'是' if i % 6 == 0 else '否'};{i % 31}" for i in range(60)]
    Path("l.csv").write_text("\n".join(["id;debt;rate;违约;branch", *lines]), "utf-8")
    return "l.csv"


def test_prints_writes_and_draws(run, loans):
    arguments = "--target", "违约", "--folds", 2, "--out", "o.csv", "--method", "smote", "--plot", "roc.svg"
    status, out, _ = run("balance", loans, *arguments)
    assert (status, out.splitlines()[0]) == (0, "Class '是' of '违约' has 10 of the 60 rows in l.csv (16.7%)")
    assert len(re.findall(r"\d\.\d{3} ± \d\.\d{3}", out)) == 5 * 6 * 4
    assert "Neural network" in Path("roc.svg").read_text("utf-8")
    rows = list(csv.reader(Path("o.csv").read_text("utf-8-sig").splitlines()))
    assert (len(rows), rows[2]) == (101, ["001", "7,50", "3%", "否", "1", "real"])
    assert all(re.fullmatch(r";\d+(,\d)?;\d+%;是;\d+;synthetic", ";".join(row)) for row in rows[61:])


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], "--target"),
        (["--target", "nothing"], "not a column"),
        (["--target", "id"], "50 classes at most"),
        (["--target", "branch"], "has 1 row"),
        (["--target", "违约", "--folds", "12"], "--folds 10"),
        (["--target", "违约", "--rare", "否"], "83%"),
        (["--target", "违约", "--rare", "x"], "holds"),
        (["--target", "违约", "--columns", "debt,违约"], "is the --target"),
        (["--target", "违约", "--method", "smote"], "--out"),
        (["--target", "违约", "--method", "adasyn", "--out", "o.csv"], "under, clusters, over, smote"),
    ],
)
def test_refusals(run, loans, arguments, words):
    status, out, message = run("balance", loans, *arguments)
    assert (status, out) == (2, "")
    assert words in message


def test_smote_refuses_a_table_past_its_limit(run, loans, monkeypatch):
    monkeypatch.setattr("julei.analysis.rebalanced._SMOTE_ROWS", 50)
    assert "--method over" in run("balance", loans, "--target", "违约", "-m", "smote", "--out", "o.csv")[2]
    assert not Path("o.csv").exists()


def test_without_the_extra_a_message_says_how_to_install_it(run, loans, monkeypatch):
    monkeypatch.setitem(sys.modules, "imblearn", None)
    assert "pip install imbalanced-learn" in run("balance", loans, "--target", "违约")[2]
