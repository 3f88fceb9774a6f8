"""What only shows in a fresh process: imports, the disk cache, other processors and Ctrl-C."""

import os
import signal

import pytest
from processes import python

SMALL_JOB = """
import numpy as np
from julei.search.duplicates import distinct_rows
print(distinct_rows(np.zeros((9, 2)))[0] + 9.0)
"""


def test_import_and_help_load_nothing_heavy():
    code = """
import sys, julei, julei.cli
for arguments in (["--help"], ["cluster", "--help"]): julei.cli.run(arguments)
print(sorted({"numba", "sklearn", "numpy", "polars", "matplotlib"} & set(sys.modules)))"""
    out = python(code).communicate()[0]
    assert "--method" in out
    assert out.endswith("[]\n")


def test_the_main_job_needs_no_scikit_learn_pandas_or_arrow(examples, tmp_path):
    code = f"""
import sys
sys.modules.update(sklearn=None, pandas=None, pyarrow=None)
import julei
print(julei.cluster({str(examples / "provinces.csv")!r}).write({str(tmp_path / "out")!r}).name)"""
    assert python(code).communicate()[0] == "out\n"


def test_compiles_once_even_when_two_start_together_and_again_after_damage(tmp_path):
    firsts = [python(SMALL_JOB, JULEI_CACHE_DIR=str(tmp_path)) for _ in range(2)]
    outcomes = [first.communicate() for first in firsts]
    assert [out for out, _ in outcomes] == ["[9.]\n"] * 2
    assert max(err.count("compiling") for _, err in outcomes) == 1
    assert python(SMALL_JOB, JULEI_CACHE_DIR=str(tmp_path)).communicate() == ("[9.]\n", "")
    (stored,) = tmp_path.glob("*/*")
    stored.write_bytes(stored.read_bytes()[:-40])
    out, err = python(SMALL_JOB, JULEI_CACHE_DIR=str(tmp_path)).communicate()
    assert (out, err.count("compiling")) == ("[9.]\n", 1)


def test_runs_where_no_cache_can_be_written(tmp_path):
    (tmp_path / "file").touch()
    assert python(SMALL_JOB, JULEI_CACHE_DIR=str(tmp_path / "file" / "cache")).communicate()[0] == "[9.]\n"


def test_a_build_for_narrow_vectors_gives_the_same_answers():
    code = """
import numpy as np, julei
from julei.engine.simd import VECTOR_BYTES
random = np.random.default_rng(0)
for d in (2, 20, 70):
    rows = random.integers(0, 9, (9000, d)) * 1.0
    labels = julei.KMeans(90, init=rows[:90], max_iter=5).fit(rows).labels_
    print(labels @ np.arange(9000), round(julei.metrics.silhouette_score(rows, labels), 10))
print(VECTOR_BYTES)"""
    builds = python(code), python(code, NUMBA_CPU_NAME="generic", NUMBA_CPU_FEATURES="")
    host, narrow = (build.communicate()[0].splitlines() for build in builds)
    assert narrow == [*host[:3], "32"]


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals")
def test_ctrl_c_ends_a_fit_that_would_never_finish():
    code = """
import numpy as np, julei
rows = np.random.default_rng(0).random((200_000, 8))
julei.KMeans(50, init="random", n_init=1, max_iter=1).fit(rows)
print(flush=True)
julei.KMeans(50, init="random", n_init=10**9).fit(rows)"""
    with python(code) as fit:
        fit.stdout.readline()
        fit.send_signal(signal.SIGINT)
        assert fit.communicate(timeout=60)[1].endswith("KeyboardInterrupt\n")
