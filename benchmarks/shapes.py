"""DBSCAN, HDBSCAN, CLIQUE, Gaussian mixtures and spectral clustering.

JULEI_BENCH_TABLE may name a headerless table of numbers, whose last column is left out; it adds cases on real rows.
"""

import os

import numpy as np

from benchmarks.case import Case, relative, size, table


def rows_of(family, n, d, k, random):
    return (
        np.loadtxt(os.environ["JULEI_BENCH_TABLE"])[:n, :-1].copy()
        if family == "real"
        else table(family, n, d, k, random)
    )


def disagreement(ours, theirs):
    from sklearn.metrics import adjusted_rand_score

    return 1 - adjusted_rand_score(ours, theirs)


def estimator(module, name, answer, *arguments, **settings):
    def set_up(rows):
        model = getattr(__import__(module, fromlist=[name]), name)
        return lambda: answer(model(*arguments, **settings).fit(rows))

    return set_up


def labels(model):
    return model.labels_


def dbscan(family, n, d, cores=0.85, wider=1, target=3):
    """eps makes that share of the rows cores."""

    def make(random):
        from scipy.spatial import KDTree

        rows = rows_of(family, n, d, 20, random)
        return rows, wider * max(np.quantile(KDTree(rows).query(rows[:: n // 200], 10)[0][:, -1], cores), 1e-3) * 1.001

    def contender(module, **settings):
        return lambda data: estimator(
            module, "DBSCAN", lambda m: len(m.core_sample_indices_), data[1], min_samples=10, **settings
        )(data[0])

    def package(data):
        from dbscan import DBSCAN

        return lambda: DBSCAN(*data, 10) and None  # it is not exact, so only its time counts

    peers = {"dbscan": package} if d <= 20 else {}
    if n <= 50_000:
        peers |= {"scikit-learn": contender("sklearn.cluster", n_jobs=-1), "intelex": contender("sklearnex.cluster")}
    name = f"dbscan {family} {size(n, d)} eps×{wider}"
    return Case(name, make, {"julei": contender("julei"), **(peers if n <= 10**6 else {})}, relative, target=target)


def hdbscan(family, n, d, target=20):
    contenders = {"julei": estimator("julei", "HDBSCAN", labels, 50 if n > 1000 else 5, 5)}
    if n <= 10**6 and d <= 20:  # beyond that it is approximate
        contenders["fast_hdbscan"] = estimator(
            "fast_hdbscan", "HDBSCAN", lambda _: None, min_cluster_size=50 if n > 1000 else 5, min_samples=4
        )
    if n <= 10_000:
        contenders["scikit-learn"] = estimator(
            "sklearn.cluster", "HDBSCAN", lambda _: None, 50 if n > 1000 else 5, 5, algorithm="brute"
        )
    return Case(
        f"hdbscan {family} {size(n, d)}", lambda random: rows_of(family, n, d, 20, random), contenders, target=target
    )


def mixture(family, n, d, k, kind="full", target=8):
    def contender(module):
        def set_up(rows):
            variance = rows.var()
            precisions = np.tile(np.eye(d), (k, 1, 1)) if kind == "full" else np.ones((k, d))
            start = {
                "weights_init": np.full(k, 1 / k),
                "means_init": rows[:: len(rows) // k][:k],
                "precisions_init": precisions / variance,
            }
            settings = {
                "covariance_type": kind,
                "tol": 0,
                "max_iter": 20,
                "reg_covar": 1e-6 * variance,
                "init_params": "random_from_data",
            }
            return estimator(module, "GaussianMixture", lambda m: m.lower_bound_, k, **start, **settings)(rows)

        return set_up

    name, contenders = (
        f"mixture {kind} {family} {size(n, d)} k={k}",
        {"julei": contender("julei"), "scikit-learn": contender("sklearn.mixture")},
    )
    return Case(name, lambda random: rows_of(family, n, d, k, random), contenders, relative, 1e-6, target)


def spectral(family, n, d, k, **settings):
    settings = {"affinity": "nearest_neighbors", "random_state": 0} | settings
    contenders = {
        "julei": estimator("julei", "SpectralClustering", labels, k, **settings),
        "scikit-learn": estimator(
            "sklearn.cluster", "SpectralClustering", labels, k, eigen_solver="lobpcg", n_jobs=-1, **settings
        ),
    }
    name = f"spectral {settings['affinity']} {family} {size(n, d)} k={k}"
    gap = disagreement if family == "blobs" else None
    return Case(name, lambda random: rows_of(family, n, d, k, random), contenders, gap, 0.05)


def clique(n, d):
    return Case(
        f"clique {size(n, d)}",
        lambda random: table("blobs", n, d, 5, random),
        {"julei": estimator("julei", "Clique", labels)},
    )


CASES = [
    dbscan("blobs", 10**6, 2),
    dbscan("blobs", 10**6, 2, wider=20, target=2),
    dbscan("uniform", 10**6, 3),
    dbscan("blobs", 200_000, 8),
    dbscan("overlapping", 20_000, 50, target=2),
    dbscan("overlapping", 10_000, 768, target=2),
    dbscan("blobs", 200, 5, target=2),
    dbscan("blobs", 10**7, 2),
    hdbscan("blobs", 300_000, 3),
    hdbscan("overlapping", 10_000, 50, target=2),
    hdbscan("overlapping", 10_000, 768, target=2),
    hdbscan("blobs", 200, 5, target=2),
    hdbscan("blobs", 10**7, 2),
    clique(200_000, 8),
    mixture("overlapping", 200_000, 16, 16),
    mixture("overlapping", 200_000, 16, 16, "diag", target=2),
    mixture("overlapping", 20_000, 50, 8, target=2),
    mixture("overlapping", 200, 5, 3, target=2),
    spectral("blobs", 20_000, 5, 8),
    spectral("overlapping", 20_000, 5, 8),
    spectral("uniform", 20_000, 2, 8),
    spectral("overlapping", 10_000, 50, 8),
    spectral("overlapping", 3000, 5, 4, affinity="rbf", gamma=0.3),
    spectral("overlapping", 200, 5, 3),
]
if "JULEI_BENCH_TABLE" in os.environ:
    CASES += [
        dbscan("real", 245_000, 3),
        hdbscan("real", 245_000, 3),
        mixture("real", 245_000, 3, 8),
        spectral("real", 20_000, 3, 8),
    ]
