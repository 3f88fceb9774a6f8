"""Calls from several threads, after a fork, and where nothing but the results may be written."""

import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import matplotlib
import pytest
from processes import lines_of
from subjects import clustered, estimator, has_estimator, rows_for

import julei
import julei.api.models
from julei.analysis.catalogue import METHODS
from julei.engine import cache

FORKED = """
import faulthandler, os, sys, numpy as np, julei
rows = np.random.default_rng(0).normal(size=(30_000, 3)).round(1)
def forked(job):
    if not os.fork():
        faulthandler.dump_traceback_later(200, exit=True)
        try: print(job(), flush=True)
        except julei.InputError as error: print(error, flush=True)
        os._exit(0)
    assert os.wait()[1] == 0
"""
needs_fork = pytest.mark.skipif(sys.platform != "linux", reason="elsewhere, the system's libraries rule out forks")


def test_every_method_at_once():
    def job(name):
        result, rows = clustered(rows_for(name, 600), name, threads=2), rows_for(name, 600)
        labels = estimator(name).fit_predict(rows).tolist() if has_estimator(METHODS[name]) else None
        return result.table.rows(), result.scores, result.assign(rows).labels.tolist(), labels

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(job, METHODS)) == list(map(job, METHODS))


def test_one_model_serves_many_threads():
    batches = [rows_for("ward", 3000, seed) for seed in range(8)]
    for name in ("kmeans", "ward", "mixture"):
        model = clustered(rows_for(name), name).model
        with ThreadPoolExecutor(4) as pool:
            found = list(pool.map(model.assign, batches))
        assert all(own.table.equals(model.assign(rows).table) for own, rows in zip(found, batches, strict=True))


def test_two_runs_that_choose_one_folder_both_keep_their_results(run, examples, tmp_path, monkeypatch):
    command, write = ("cluster", examples / "provinces.csv", "-m", "kmeans", "-k"), julei.api.models.write_parts

    def overtaken(*arguments):
        monkeypatch.setattr(julei.api.models, "write_parts", write)
        assert run(*command, 2)[0] == 0
        write(*arguments)

    monkeypatch.setattr(julei.api.models, "write_parts", overtaken)
    assert run(*command, 3)[0] == 0
    assert [julei.load(folder).k for folder in sorted(tmp_path.iterdir())] == [2, 3]


@needs_fork
def test_estimators_work_after_a_fork():
    code = """
from julei.engine.threads import threads
def job():
    with threads(3):
        models = julei.KMeans(9, random_state=0), julei.DBSCAN(0.11)
        return [int(model.fit_predict(rows) @ np.arange(30_000)) for model in models]
print(job(), flush=True)
forked(job)"""
    parent, child = lines_of(FORKED + code)
    assert child == parent


@needs_fork
def test_tables_work_after_a_fork_unless_the_parent_read_one(tmp_path):
    code = """
model = julei.load(sys.argv[1])
forked(lambda: model.assign(rows).labels.sum())
print(model.assign(rows).labels.sum(), flush=True)
result = julei.cluster(rows, "kmeans", 3)
for job in (lambda: julei.cluster(rows), lambda: model.assign(rows), lambda: result.write(sys.argv[1] + ".out")):
    forked(job)"""
    clustered(rows_for("kmeans"), "kmeans").save(tmp_path / "model")
    child, parent, *refusals = lines_of(FORKED + code, tmp_path / "model")
    assert child == parent
    assert ["spawn" in line for line in refusals] == [True] * 3


@pytest.mark.skipif(sys.platform != "linux", reason="needs setpriv")
def test_a_read_only_install_and_home(run, examples, tmp_path):
    """The kernels are compiled already, as in an image that was built so."""
    command = ["cluster", str(examples / "provinces.csv"), "-m", "kmeans", "-k", "3", "--json", "--out"]
    wanted, fixed = run(*command, "usual")[1], tmp_path / "fixed"
    shutil.copytree(Path(julei.__file__).parent, fixed / "julei")
    shutil.copytree(cache.folder(), fixed / ".cache/julei" / cache.folder().name)
    environment = {key: value for key, value in os.environ.items() if not key.startswith(("XDG_", "JULEI_", "MPL"))}
    environment |= {"HOME": str(fixed), "PYTHONPATH": str(fixed)}
    as_user = ["setpriv", "--bounding-set=-dac_override"] * (os.geteuid() == 0)
    subprocess.run(["chmod", "-R", "a-w", fixed], check=True)
    try:
        done, refused = (
            subprocess.run(
                [*as_user, sys.executable, "-m", "julei", *command, out],
                env=environment,
                capture_output=True,
                encoding="utf-8",
            )
            for out in (tmp_path / "out", fixed / "out")
        )
    finally:
        subprocess.run(["chmod", "-R", "u+w", fixed], check=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, wanted, "")
    assert (refused.returncode, refused.stderr) == (2, f"julei: Cannot write {fixed / 'out'}: Permission denied.\n")


def test_reports_and_figures_at_once(tmp_path):
    def job(name, folder):
        result = clustered(rows_for(name), name)
        pictures = [result.plot.picture("sizes", "svg") for _ in range(3)]
        return pictures, (result.write(tmp_path / folder / name) / "report.html").read_bytes()

    names, settings = ["kmeans", "ward", "dbscan", "mixture"], dict(matplotlib.rcParams)
    alone = [job(name, "alone") for name in names]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(job, names, ["together"] * 4)) == alone
    assert dict(matplotlib.rcParams) == settings
