"""Each stated limit, with little memory: a job runs within it, or is refused with its size."""

import gzip
import sys

import damage
import numpy as np
import pytest
from processes import lines_of
from scipy import sparse

import julei
from julei import InputError
from julei.engine import memory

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
