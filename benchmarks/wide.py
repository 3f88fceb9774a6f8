"""Cases drawn at random from the whole space of inputs, for `python -m benchmarks --wide N`.

Each method gets N inputs, in which every size, width and family takes its turn. An input is narrowed, and
then shortened, until its peer would need no more than a second or two.
"""

from functools import partial

import numpy as np

from benchmarks import distances, kmeans, outliers, partitions, shapes, trees

ROWS, COLUMNS, COUNTS = (200, 2000, 20_000, 200_000, 10**6), (2, 5, 16, 64, 768), (2, 8, 50, 1000)
FAMILIES = ("blobs", "overlapping", "uniform", "ties")


def by_tree(n, d):
    """The work of searching each row's neighbours."""
    return n * min(n, 40 * 1.6 ** min(d, 99)) * (d + 16)


def linkage(method, work):
    return lambda family, n, d, k: trees.on_rows(method, family, n, d), work


def pairs(n, d, k):
    return n * n * (d + 30) / 3


# How to make a case, and the peer's work, in which 1e10 is about a second.
METHODS = {
    "k-means steps": (kmeans.steps, lambda n, d, k: 15 * n * (d + 10) * (k + 8)),
    "k-means": (kmeans.default, lambda n, d, k: 250 * (n + 2000) * (d + 10) * (k + 8)),
    "mini-batch k-means": (
        partial(kmeans.same_settings, "minibatch", "MiniBatchKMeans"),
        lambda n, d, k: 10 * (n + 20_000) * (d + 10) * (k + 8),
    ),
    "k-medoids": (partial(partitions.medoids, matrix=False), lambda n, d, k: n * n * (d + 300)),
    "k-modes": (
        lambda family, n, d, k: partitions.modes("latent", n, d, k),
        lambda n, d, k: 5000 * n * (d + 20) * (k + 20),
    ),
    "k-prototypes": (
        lambda family, n, d, k: partitions.prototypes(family, "latent", n, k),
        lambda n, d, k: 200_000 * n * (k + 20),
    ),
    "leader": (lambda family, n, d, k: partitions.leader(n, d, k), lambda n, d, k: 100 * n * (d + 40) * (k + 60) / 3),
    "Ward": linkage("ward", lambda n, d, k: 3 * pairs(n, d, k)),
    "centroid": linkage("centroid", lambda n, d, k: 3 * pairs(n, d, k)),
    "average": linkage("average", lambda n, d, k: 20 * pairs(n, d, k)),
    "single": linkage("single", lambda n, d, k: by_tree(n, d) * 3),
    "Genie": linkage("genie", lambda n, d, k: by_tree(n, d) * 3),
    "DIANA": linkage("diana", lambda n, d, k: n * n * (10 * n + 3 * d)),
    "DBSCAN": (lambda family, n, d, k: shapes.dbscan(family, n, d), lambda n, d, k: by_tree(n, d) * 3),
    "HDBSCAN": (
        lambda family, n, d, k: shapes.hdbscan(family, n, d),
        lambda n, d, k: max(by_tree(n, d) * 100, (d > 20) * 300 * n * n),
    ),
    "mixture": (shapes.mixture, lambda n, d, k: 30 * (n + 3 * d) * k * (d + 20) ** 2),
    "spectral": (shapes.spectral, lambda n, d, k: by_tree(n, d) * 5 + 3000 * n * k * (k + 30)),
    "local outlier factor": (
        lambda family, n, d, k: outliers.factors(family, n, d),
        lambda n, d, k: by_tree(n, d) * 10,
    ),
    "silhouette": (lambda family, n, d, k: kmeans.silhouette(n, d, k), lambda n, d, k: n * n * (d / 5 + 50)),
    "pdist": (lambda family, n, d, k: distances.against_scipy("euclidean", n, d), lambda n, d, k: 3 * n * n * (d + 10)),
}
_BUDGET = 2e10


def affordable(work, n, d, k):
    while work(n, d, k := min(k, n // 10)) > _BUDGET:
        if k > 8 and work(n, d, 8) < work(n, d, k):
            k = max(count for count in COUNTS if count < k)
        elif d > 5 and n > 20_000:
            d = max(width for width in COLUMNS if width < d)
        elif n > 200:
            n = max(rows for rows in (*ROWS, 500, 5000, 50_000) if rows < n)
        else:
            d //= 2
    return n, d, k


def single(case):
    """In float32, where peers round too much for answers to be compared."""

    def narrowed(data):
        if isinstance(data, tuple):
            return tuple(map(narrowed, data))
        return data.astype(np.float32) if getattr(data, "dtype", None) == np.float64 and np.ndim(data) else data

    return case._replace(name=f"{case.name} float32", make=lambda random: narrowed(case.make(random)), gap=None)


def cases(seed, count):
    for number, (method, (make, work)) in enumerate(METHODS.items()):
        random = np.random.default_rng([seed, number])
        turns = [
            np.resize(random.permutation(own), count).tolist() for own in (FAMILIES, ROWS, COLUMNS, COUNTS, (0, 1))
        ]
        for family, n, d, k, is_single in zip(*turns, strict=True):
            case = make(family, *affordable(work, n, d, k))
            case = case._replace(
                name=f"{method}: {case.name.removesuffix(' float64')}",
                target=2,
                gap=case.gap if family != "ties" else None,
            )
            yield single(case) if is_single and method != "k-modes" else case
