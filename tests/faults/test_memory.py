"""Each stated limit, with little memory: a job runs within it, or is refused with its size."""

import gzip
import sys
import tracemalloc

import damage
import numpy as np
import polars as pl
import pytest
from processes import lines_of
from scipy import sparse

import julei
from julei import InputError
from julei.analysis.variables import group_variables
from julei.engine import memory
from julei.tables.header import Options
from julei.tables.opening import Room, open_path
from julei.tables.parts import Parts
from julei.tables.table import Table

LONG = np.random.default_rng(0).random((20_000, 2))
WIDE = np.random.default_rng(0).random((40, 2000))
TOO_LARGE = {
    "pdist": lambda: julei.pdist(LONG),
    "cdist": lambda: julei.cdist(LONG, LONG),
    "average": lambda: julei.cluster(LONG, "average", 3),
    "diana": lambda: julei.cluster(LONG, "diana", 3),
    "pam": lambda: julei.cluster(LONG, "pam", 2000),
    "constraints": lambda: julei.cluster(LONG, "kmeans", 200, init=LONG[:200], max_iter=1, max_size=150),
    "neighbours": lambda: julei.cluster(LONG, "spectral", 3, neighbours=1000),
    "covariances": lambda: julei.GaussianMixture(3).fit(WIDE),
    "affinities": lambda: julei.SpectralClustering(3, affinity="rbf").fit(LONG),
    "outliers": lambda: julei.LocalOutlierFactor(1000).fit(LONG),
    "sparse rows": lambda: julei.DBSCAN().fit(sparse.eye_array(20_000, format="csr")),
    "variables": lambda: julei.cluster_variables(np.where(WIDE < 0.01, np.nan, WIDE)),
    "cross-table": lambda: julei.metrics.cross_table(np.arange(9000), np.arange(9000)),
}


@pytest.mark.parametrize("job", TOO_LARGE)
def test_refused_with_its_size(job, monkeypatch):
    monkeypatch.setattr(memory, "available", lambda: 2**27)
    with pytest.raises(InputError, match=r"need [\d.,]+ GiB of memory, and 0.1 GiB is free"):
        TOO_LARGE[job]()


@pytest.mark.skipif(sys.platform != "linux", reason="needs limits on memory that the system enforces")
@pytest.mark.parametrize("limit", ["RLIMIT_AS", "RLIMIT_DATA"])
def test_under_a_real_cap(limit, tmp_path):
    """Libraries in Rust end the process when they run out, so their jobs too must be refused beforehand."""
    cells = '<table:table-cell table:number-columns-repeated="90" office:value-type="float" office:value="1"/>'
    files = {
        "sheet.ods": damage.ods(f'<table:table-row table:number-rows-repeated="1000000">{cells}</table:table-row>'),
        "short.csv": b",".join(b"c%d" % i for i in range(10_000)) + b"\n" + b"1," * 9999 + b"1\n" * 19_000,
        "long.csv.gz": gzip.compress(b"a,b\n" + b"1,2\n3,5\n" * 2**25, 1),
    }
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
    code = """
import resource, sys, numpy as np, psutil, julei
rows = np.random.default_rng(0).random((60_000, 2))
def linear(rows):
    return [julei.cluster(rows, "dbscan", eps=99, threads=2).sizes, julei.cluster(rows, "ward", 1, threads=2).sizes]
linear(rows[:25_000])
used = psutil.Process().memory_info()
resource.setrlimit(getattr(resource, sys.argv[1]), [(used.vms if "AS" in sys.argv[1] else used.data) + 2**30, -1])
print(linear(rows))
for data in (rows[:20_000], *sys.argv[2:]):
    try: julei.cluster(data, "diana", 3)
    except julei.InputError as error: print(error)"""
    fitted, *refusals = lines_of(code, limit, *(tmp_path / name for name in files))
    assert fitted == "[[60000], [60000]]"
    assert ["GiB" in line for line in refusals] == [True] * 4


@pytest.mark.parametrize("job", ["average", "diana"])
def test_a_method_that_would_exceed_the_memory_option_is_refused(job):
    with pytest.raises(InputError, match=r"need [\d.]+ GiB of memory, and --memory leaves 0\.7 GiB"):
        julei.cluster(LONG, job, 3, memory="1GiB")


@pytest.mark.parametrize("limit", ["500MiB", "1MB"], ids=["whole", "in parts"])
def test_many_categories_are_refused_under_the_memory_option(limit, run):
    codes = np.random.default_rng(0).integers(0, 60, (10_000, 100))
    pl.DataFrame(np.char.add("c", codes.astype(str))).write_csv("categories.csv")
    status, _, message = run("cluster", "categories.csv", "--memory", limit)
    assert status == 2
    assert "rows of 6,000 features need 0.9 GiB of memory, and --memory leaves 0.2 GiB" in message


def test_features_that_fit_once_but_not_in_the_copies_of_a_fit_are_refused():
    codes = np.random.default_rng(0).integers(0, 60, (10_000, 25))
    with pytest.raises(InputError, match=r"For clustering, 10,000 rows of 1,500 features need 0\.7 GiB"):
        julei.cluster(pl.DataFrame(np.char.add("c", codes.astype(str))), memory="700MiB")


def test_many_variables_are_refused_under_the_memory_option(run):
    pl.DataFrame(np.random.default_rng(0).random((20, 4000))).write_parquet("wide.parquet")
    status, _, message = run("variables", "wide.parquet", "--memory", "500MiB")
    assert status == 2
    assert "The distances between 4,000 columns need" in message


def test_grouping_variables_takes_less_than_a_second_matrix():
    distances = 1 - np.corrcoef(np.random.default_rng(0).random((2500, 20))) ** 2
    distances = (distances + distances.T) / 2
    np.fill_diagonal(distances, 0)
    group_variables(distances, "1-r2", "average", None, None)  # compiling takes memory too
    tracemalloc.start()
    try:
        group_variables(distances, "1-r2", "average", None, None)
        assert tracemalloc.get_traced_memory()[1] < distances.nbytes
    finally:
        tracemalloc.stop()


@pytest.fixture(scope="module")
def long_file(tmp_path_factory):
    """It is reckoned to take 0.24 GiB when read whole."""
    path = tmp_path_factory.mktemp("long") / "rows.parquet"
    pl.DataFrame(np.zeros((1_000_000, 4))).write_parquet(path)
    return str(path)


@pytest.mark.parametrize(("total", "limit", "kind"), [(8, None, Table), (1, None, Parts), (8, 500 * 2**20, Parts)])
@pytest.mark.parametrize("free", [0.25, 1.0])
def test_fixed_limits_decide_how_a_file_is_read_whatever_is_free(total, limit, kind, free, long_file, monkeypatch):
    monkeypatch.setattr(memory, "total", lambda: total * 2**30)
    monkeypatch.setattr(memory, "available", lambda: free * 2**30)
    assert isinstance(open_path(long_file, Options(), Room(limit)), kind)


def test_a_busy_machine_refuses_a_file_that_an_idle_one_reads_whole(long_file, monkeypatch):
    monkeypatch.setattr(memory, "total", lambda: 8 * 2**30)
    monkeypatch.setattr(memory, "available", lambda: 2**27)
    with pytest.raises(InputError, match=r"0\.1 GiB is free\. Give a --memory below what is free"):
        julei.cluster(long_file)
