"""Results and models survive pickle and copy, as caches and process pools need."""

import copy
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import julei
from julei.analysis.catalogue import METHODS

ONE_OF_EACH_FAMILY = list({method.family: name for name, method in reversed(METHODS.items())}.values())
ROWS = pd.DataFrame(
    np.array([[0, 0], [8, 0], [4, 8]])[np.arange(300) % 3] + np.random.default_rng(0).uniform(0, 1, (300, 2)),
    columns=["x", "y"],
)
WAYS = {"pickle": lambda x: pickle.loads(pickle.dumps(x)), "copy": copy.copy, "deepcopy": copy.deepcopy}
every_way = pytest.mark.parametrize("copied", WAYS.values(), ids=list(WAYS))


def clustered(method, **options):
    return julei.cluster(ROWS, method, 3 if method != "auto" and METHODS[method].takes_k else None, **options)


@every_way
@pytest.mark.parametrize("method", ["auto", *ONE_OF_EACH_FAMILY])
def test_result(method, copied):
    result = clustered("kprototypes" if method == "kmodes" else method)
    twin = copied(result)
    assert twin.labels.tolist() == result.labels.tolist()
    assert twin.table.equals(result.table)
    assert (twin.summary, repr(twin)) == (result.summary, repr(result))
    assert twin.assign(ROWS[:9]).table.equals(result.assign(ROWS[:9]).table)
    assert copied(result).summary == result.summary  # now with all that it has worked out since


@every_way
def test_result_of_a_file_that_is_gone(copied, examples, tmp_path):
    path = tmp_path / "table.csv"
    path.write_bytes((examples / "provinces.csv").read_bytes())
    result = julei.cluster(path, "ward", 5, steps=True, lang="zh")
    twin = copied(result)
    path.unlink()
    assert twin.names == result.names
    assert twin.tree.newick() == result.tree.newick()
    folders = twin.write(tmp_path / "twin"), result.write(tmp_path / "first")
    for name in ("clusters.csv", "summary.json"):
        assert (folders[0] / name).read_bytes() == (folders[1] / name).read_bytes()


@every_way
@pytest.mark.parametrize("method", ONE_OF_EACH_FAMILY)
def test_model(method, copied, tmp_path):
    result = clustered("kprototypes" if method == "kmodes" else method)
    result.save(tmp_path / "model.julei")
    for model in (result.model, julei.load(tmp_path / "model.julei")):
        twin = copied(model)
        assert (type(twin), twin.names) == (julei.Model, result.names)
        assert twin.assign(ROWS[:9]).table.equals(result.assign(ROWS[:9]).table)


def test_a_pickled_model_leaves_the_rows_behind():
    assert len(pickle.dumps(clustered("kmeans").model)) < ROWS.to_numpy().nbytes


def test_a_pickled_model_works_in_another_process():
    result = clustered("kmeans")
    code = "import pickle, sys; print(pickle.load(sys.stdin.buffer).assign({'x': 8.5, 'y': 0.5}).labels[0])"
    done = subprocess.run([sys.executable, "-c", code], input=pickle.dumps(result.model), capture_output=True)
    assert (done.returncode, int(done.stdout)) == (0, result.labels[1])


@every_way
@pytest.mark.parametrize(
    "made",
    [
        lambda: clustered("kmeans").assign(ROWS[:9]),
        lambda: julei.outliers(ROWS),
        lambda: julei.score(ROWS, np.arange(300) % 3),
        lambda: julei.cluster_variables(ROWS),
    ],
    ids=["Assignment", "Outliers", "Scores", "Variables"],
)
def test_other_results(made, copied):
    result = made()
    twin = copied(result)
    assert (twin.summary, repr(twin)) == (result.summary, repr(result))


@every_way
def test_tree(copied):
    tree = julei.hierarchy(ROWS, "average")
    twin = copied(tree)
    assert (twin.newick(), twin.cophenetic_correlation()) == (tree.newick(), tree.cophenetic_correlation())


def test_an_input_error_comes_back_from_another_process():
    with pytest.raises(julei.InputError) as caught:
        julei.cluster(ROWS, "no such method")
    twin = WAYS["pickle"](caught.value)
    assert (type(twin), str(twin)) == (julei.InputError, str(caught.value))
