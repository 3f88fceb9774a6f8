"""k-means and the silhouette. A call may return a function, which works out its answer untimed."""

import importlib
from functools import partial

import numpy as np

from benchmarks.case import Case, excess, relative, size, table

LIBRARIES = {"julei": "julei", "scikit-learn": "sklearn.cluster", "intelex": "sklearnex.cluster"}
STEPS = 30


def estimator(module, name="KMeans", **options):
    def set_up(data):
        rows, k, start = data
        kind = getattr(importlib.import_module(module), name)
        given = {"init": start, "n_init": 1, "max_iter": STEPS, "tol": 0} if start is not None else {"random_state": 0}
        return lambda: kind(k, **given | options).fit(rows).inertia_

    return set_up


def faiss_steps(data):
    import faiss

    rows, k, start = data[0].astype(np.float32), data[1], data[2].astype(np.float32)
    model = faiss.Kmeans(rows.shape[1], k, niter=STEPS, min_points_per_centroid=1, max_points_per_centroid=len(rows))

    def call():  # it reseeds empty clusters at random, so its answer is not compared
        model.train(rows, init_centroids=start)

    return call


def super_steps(data):
    from superkmeans import SuperKMeans

    rows, k = data[0].astype(np.float32), data[1]
    options = {"hierarchical": False, "iters": STEPS, "sampling_fraction": 1.0, "max_points_per_cluster": len(rows)}

    def call():  # it takes no starting centres, so its answer is not compared
        SuperKMeans(k, rows.shape[1], early_termination=False, **options).train(rows)

    return call


def make(family, n, d, k, dtype, given, random):
    if family == "sparse":
        from scipy import sparse

        topics = random.integers(k, size=(n, 1)) * (d // k)
        columns = np.where(
            random.random((n, 40)) < 0.5, (topics + random.zipf(1.3, (n, 40))) % d, random.zipf(1.1, (n, 40)) % d
        )
        rows = sparse.csr_matrix((random.random(n * 40), columns.ravel(), np.arange(n + 1) * 40), (n, d))
        rows.sum_duplicates()
        return rows, k, rows[:k].toarray() if given else None
    rows = table(family, n, d, k, random, dtype)
    return rows, k, rows[:k] + random.normal(0, 1e-3, (k, d)).astype(dtype) if given else None


def named(job, family, n, d, k, dtype):
    return f"{job} {family} {size(n, d)} k={k}{' float32' if dtype == np.float32 else ''}"


def steps(family, n, d, k, dtype=np.float64, target=2):
    contenders = {name: estimator(module) for name, module in LIBRARIES.items()}
    if family != "sparse":
        contenders |= {"faiss": faiss_steps, "SuperKMeans": super_steps}
    data = partial(make, family, n, d, k, dtype, True)
    return Case(
        named("kmeans steps", family, n, d, k, dtype),
        data,
        contenders,
        relative,
        1e-2 if dtype == np.float32 else 1e-6,
        target,
    )


def default(family, n, d, k, dtype=np.float64):
    contenders = {"julei": estimator("julei"), "scikit-learn": estimator("sklearn.cluster", n_init=10)}
    return Case(
        named("kmeans default", family, n, d, k, dtype),
        partial(make, family, n, d, k, dtype, False),
        contenders,
        excess,
        0.01,
        10,
    )


def same_settings(job, name, family, n, d, k, **options):
    """Costs are not compared: one run from a random start says little."""
    libraries = LIBRARIES if name == "KMeans" else dict(list(LIBRARIES.items())[:2])
    contenders = {library: estimator(module, name, **options) for library, module in libraries.items()}
    return Case(named(job, family, n, d, k, np.float64), partial(make, family, n, d, k, np.float64, False), contenders)


def applying(action, n, d, k):
    def set_up(module, data):
        model = importlib.import_module(module).KMeans(k, init=data[2], n_init=1, max_iter=1).fit(data[0][: 20 * k])
        model.cluster_centers_ = data[2]
        return partial(getattr(model, action), data[0])

    contenders = {name: partial(set_up, module) for name, module in LIBRARIES.items()}
    data = partial(make, "overlapping", n, d, k, np.float64, True)
    return Case(named(f"kmeans {action}", "overlapping", n, d, k, np.float64), data, contenders)


def silhouette(n, d, k, target=2):
    def set_up(module, rows):
        return partial(
            importlib.import_module(module).silhouette_score, rows, np.argsort(rows[:, 0]).argsort() * k // n
        )

    contenders = {"julei": partial(set_up, "julei.metrics"), "scikit-learn": partial(set_up, "sklearn.metrics")}
    return Case(f"silhouette {size(n, d)} k={k}", partial(table, "blobs", n, d, k), contenders, relative, 1e-6, target)


CASES = [
    *(steps(family, 10**6, 2, 100, target=10) for family in ("blobs", "uniform")),
    *(steps(family, 10**6, 16, 64, target=4) for family in ("blobs", "uniform")),
    *(steps(family, 200_000, 128, 256, np.float32, target=3) for family in ("blobs", "uniform")),
    steps("overlapping", 10**6, 10, 5),
    steps("ties", 300_000, 3, 20),
    steps("overlapping", 50_000, 768, 100, np.float32),
    steps("lognormal", 100_000, 8, 1000),
    steps("overlapping", 5000, 20, 10),
    steps("sparse", 100_000, 20_000, 20),
    default("blobs", 10**6, 2, 100),
    default("overlapping", 10**6, 10, 8),
    default("blobs", 100_000, 16, 64),
    default("uniform", 100_000, 5, 20),
    default("overlapping", 20_000, 128, 50, np.float32),
    default("unequal", 10_000, 10, 10),
    default("lognormal", 2000, 5, 6),
    default("lognormal", 10**6, 1, 10),
    default("sparse", 20_000, 20_000, 20),
    same_settings("kmeans small", "KMeans", "blobs", 200, 4, 3),
    same_settings("kmeans small", "KMeans", "overlapping", 200, 10, 8),
    same_settings("kmeans++", "KMeans", "overlapping", 20_000, 16, 30, init="k-means++"),
    same_settings("minibatch small", "MiniBatchKMeans", "overlapping", 200, 5, 5),
    same_settings("minibatch", "MiniBatchKMeans", "blobs", 10**6, 16, 64),
    same_settings("minibatch", "MiniBatchKMeans", "overlapping", 20_000, 50, 10),
    applying("predict", 10**6, 16, 64),
    applying("predict", 200, 5, 5),
    applying("transform", 200_000, 16, 64),
    silhouette(30_000, 10, 8, target=25),
    silhouette(10_000, 768, 50),
    silhouette(200, 5, 3),
]
