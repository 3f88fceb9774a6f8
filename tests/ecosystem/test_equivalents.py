"""Both sides of each row in docs/equivalents.md give the same answer."""

import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from matplotlib import pyplot
from scipy.cluster import hierarchy, vq
from scipy.spatial import distance
from sklearn import cluster, metrics, mixture, neighbors, preprocessing

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs/equivalents.md").read_text("utf-8")
IN_PYTHON, IN_R = PAGE.split("\n## R\n")
COMPARED = re.compile(r"^\| `(.+)` \| `(.+)` \| (Values|Partition) \|$", re.M)
ALIKE = re.findall(r"^\| `([^`]+)` \| `([^`]+)` \|$", IN_R, re.M)
PEERS = (cluster, distance, hierarchy, metrics, mixture, neighbors, preprocessing, vq)


def setting(language):
    return re.search(rf"```{language}\n(.*?)```", PAGE, re.S)[1]


@pytest.fixture
def names(monkeypatch):
    monkeypatch.chdir(ROOT)
    found = {module.__name__.rpartition(".")[2]: module for module in PEERS}
    exec(setting("python"), found)
    return found


@pytest.fixture(scope="module")
def from_r():
    """The numbers of each expression, row by row."""
    if not shutil.which("Rscript") or subprocess.run(["Rscript", "-e", "library(cluster)"]).returncode:
        pytest.skip("needs R with its cluster package")
    expressions = [theirs for theirs, _, _ in COMPARED.findall(IN_R)]
    shown = [f'cat(sprintf("%.17g", by_row({own})), "\\n")' for own in expressions]
    unshown = [f"invisible({{{theirs}}})" for theirs, _ in ALIKE]
    script = [setting("r"), "pdf(NULL)", "by_row <- function(x) if (is.matrix(x)) t(x) else c(x)", *shown, *unshown]
    done = subprocess.run(["Rscript", "-"], input="\n".join(script), capture_output=True, encoding="utf-8", cwd=ROOT)
    assert done.returncode == 0, done.stderr
    lines = done.stdout.splitlines()
    return {own: np.array(line.split(), float) for own, line in zip(expressions, lines, strict=True)}


def check(theirs, ours, same):
    if same == "Values":
        np.testing.assert_allclose(np.ravel(ours), np.ravel(theirs), rtol=1e-8, atol=1e-12)
    else:
        assert len(set(theirs)) > 1
        assert metrics.adjusted_rand_score(np.int64(theirs), ours) == 1


def test_no_row_is_passed_over():
    assert len(COMPARED.findall(PAGE)) + len(ALIKE) == PAGE.count("` | `julei.")


@pytest.mark.parametrize(("theirs", "ours", "same"), COMPARED.findall(IN_PYTHON))
def test_scikit_learn_and_scipy(theirs, ours, same, names):
    check(eval(theirs, names), eval(ours, names), same)


@pytest.mark.parametrize(("theirs", "ours", "same"), COMPARED.findall(IN_R))
def test_r(theirs, ours, same, names, from_r):
    check(from_r[theirs], eval(ours, names), same)


@pytest.mark.parametrize("ours", [ours for _, ours in ALIKE])
def test_calls_that_do_the_same_job(ours, names):
    assert eval(ours, names) is not None
    pyplot.close("all")
