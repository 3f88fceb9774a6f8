"""The linkages. Answers are compared by their sorted heights."""

from functools import partial

import numpy as np

from benchmarks.case import Case, relative, size, table
from benchmarks.distances import in_r

BY_CENTRES = ("single", "ward", "centroid", "median")


def heights(call):
    def timed():
        matrix = call()
        return lambda: np.sort(matrix[:, 2])

    return timed


def ours(method, data):
    import julei

    return heights(partial(julei.linkage, data, method))


def fastcluster(method, function, data):
    import fastcluster

    return heights(partial(getattr(fastcluster, function), data, method))


def quitefastmst(rows):
    from quitefastmst import mst_euclid

    return lambda: mst_euclid(rows)[0]


def genieclust(rows):
    from genieclust import Genie

    return lambda: Genie(8).fit(rows) is None or None


def r_diana(rows):
    import pandas as pd

    return in_r("0", "diana(x)", pd.DataFrame(rows))


def condensed(n, random):
    from scipy.spatial.distance import pdist

    return pdist(table("blobs", n, 10, 20, random))


def on_rows(method, family, n, d, target=2):
    contenders = {"julei": partial(ours, method)}
    if method == "single" and n > 20_000:
        contenders["quitefastmst"] = quitefastmst
    elif method == "genie":
        contenders["genieclust"] = genieclust
    elif method == "diana":
        contenders["R diana"] = r_diana
    elif n <= 20_000:
        if method in BY_CENTRES:
            contenders["linkage_vector"] = partial(fastcluster, method, "linkage_vector")
        if method not in BY_CENTRES or n <= 5000:
            contenders["fastcluster"] = partial(fastcluster, method, "linkage")
    gap = None if family == "ties" and method != "single" else relative
    return Case(f"tree {method} {family} {size(n, d)}", partial(table, family, n, d, 20), contenders, gap, 1e-5, target)


def on_matrix(method):
    contenders = {"julei": partial(ours, method), "fastcluster": partial(fastcluster, method, "linkage")}
    return Case(f"tree {method} matrix 20k", partial(condensed, 20_000), contenders, relative, 1e-6, 3)


def estimator(name, module, rows):
    import importlib

    kind = getattr(importlib.import_module(module), name)
    return lambda: kind(4).fit(rows) is None


CASES = [
    *(
        on_rows(method, family, 20_000, 10, target)
        for method, target in (("ward", 8), ("centroid", 4), ("average", 8))
        for family in ("blobs", "uniform")
    ),
    on_rows("median", "blobs", 20_000, 10, 4),
    on_rows("complete", "blobs", 20_000, 10, 8),
    on_rows("ward", "ties", 20_000, 4),
    on_rows("ward", "overlapping", 5000, 128),
    on_rows("centroid", "overlapping", 5000, 128),
    on_rows("average", "overlapping", 5000, 128),
    on_rows("average", "blobs", 2000, 5),
    *map(on_matrix, ["single", "average", "ward", "centroid"]),
    *(
        on_rows("single", family, n, d, target)
        for n, d, target in ((10**6, 2, 2), (100_000, 5, 2), (30_000, 32, 5))
        for family in ("blobs", "uniform")
    ),
    on_rows("genie", "blobs", 100_000, 3),
    on_rows("diana", "blobs", 3000, 10, 10),
    on_rows("ward", "blobs", 10**6, 3),
    on_rows("single", "blobs", 10**6, 3),
    on_rows("average", "blobs", 60_000, 10),
    Case(
        "tree estimator small 200×5",
        partial(table, "blobs", 200, 5, 4),
        {
            name: partial(estimator, "AgglomerativeClustering", module)
            for name, module in (("julei", "julei"), ("scikit-learn", "sklearn.cluster"))
        },
    ),
]
