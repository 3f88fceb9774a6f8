"""k-medoids, k-modes, k-prototypes, size-bounded k-means and leader clustering."""

import numpy as np

from benchmarks.case import Case, excess, size, table

CATEGORY_FAMILIES = ("clear", "unequal", "faint", "latent", "uniform", "skewed")


def categories(family, n, d, k, random):
    """Columns of 2 to 8 levels."""
    shares = random.pareto(1, k) + 0.2 if family == "unequal" else np.ones(k)
    labels, columns = random.choice(k, n, p=shares / shares.sum()), []
    for levels in random.integers(2, 9, d):
        if family == "latent":
            columns.append((random.random((n, 1)) > random.dirichlet([0.5] * levels, k).cumsum(1)[labels]).sum(1))
            continue
        noise = (
            np.minimum(random.geometric(0.75, n), levels) - 1 if family == "skewed" else random.integers(0, levels, n)
        )
        kept = random.random(n) < {"clear": 0.75, "unequal": 0.7, "faint": 0.3}.get(family, 0)
        columns.append(np.where(kept, random.integers(0, levels, k)[labels], noise))
    return np.column_stack(columns)


def medoids(family, n, d, k, matrix=True, dtype=np.float64, target=3):
    def make(random):
        from scipy.spatial.distance import cdist

        rows = table(family, n, d, k, random)
        return cdist(rows, rows).astype(dtype, copy=False).T if matrix else rows

    def ours(data):
        from julei import KMedoids

        return lambda: KMedoids(k, metric="precomputed" if matrix else "euclidean", random_state=0).fit(data).inertia_

    def peer(data):
        import kmedoids

        if matrix:
            return lambda: kmedoids.fasterpam(data, k, random_state=0).loss
        return lambda: kmedoids.KMedoids(k, metric="euclidean", random_state=0).fit(data).inertia_

    name = f"medoids {'matrix' if matrix else 'rows'} {family} {size(n, d)} k={k} {np.dtype(dtype)}"
    return Case(name, make, {"julei": ours, **({"kmedoids": peer} if n <= 20_000 else {})}, excess, 0.01, target)


def modes(family, n, d, k, words=False, target=100):
    def make(random):
        codes = categories(family, n, d, k, random)
        return np.array(list("abcdefghi"), object)[codes] if words else codes

    def contender(module):
        def set_up(rows):
            KModes = __import__(module, fromlist=["KModes"]).KModes
            return lambda: KModes(k, random_state=0).fit(rows).cost_

        return set_up

    contenders = {"julei": contender("julei"), "kmodes": contender("kmodes.kmodes")}
    return Case(f"modes {family} {size(n, d)} k={k}{' words' * words}", make, contenders, excess, 0.01, target)


def prototypes(family, kinds, n, k, target=100):
    def make(random):
        return np.column_stack([table(family, n, 6, k, random), categories(kinds, n, 6, k, random)])

    def contender(module, **settings):
        def set_up(rows):
            model = __import__(module, fromlist=["KPrototypes"]).KPrototypes
            gamma, chosen = rows[:, :6].var(axis=0).mean() / 2, list(range(6, 12))
            return lambda: model(k, gamma=gamma, random_state=0, **settings).fit(rows, categorical=chosen).cost_

        return set_up

    contenders = {"julei": contender("julei"), "kmodes": contender("kmodes.kprototypes", n_init=1)}
    return Case(f"prototypes {family} {kinds} {size(n, 12)} k={k}", make, contenders, excess, 0.01, target)


def bounded(family, n, d, k, slack):
    least, most = int((1 - slack) * n / k), int(np.ceil((1 + slack) * n / k))

    def ours(rows):
        from julei import KMeans

        return lambda: KMeans(k, min_size=least, max_size=most, random_state=0).fit(rows).inertia_

    def peer(rows):
        from k_means_constrained import KMeansConstrained

        return lambda: KMeansConstrained(k, size_min=least, size_max=most, random_state=0).fit(rows).inertia_

    name, contenders = f"bounded {family} {size(n, d)} k={k} ±{slack:.0%}", {"julei": ours, "constrained": peer}
    return Case(name, lambda random: table(family, n, d, k, random), contenders, excess, 0.01)


def leader(n, d, k):
    def ours(rows):
        from julei import Leader

        return lambda: Leader(3 * np.sqrt(d)).fit(rows).n_clusters_

    def birch(rows):
        from sklearn.cluster import Birch

        return lambda: len(Birch(threshold=2 * np.sqrt(d), n_clusters=None).fit(rows).subcluster_centers_)

    return Case(
        f"leader {size(n, d)} k={k}", lambda random: table("blobs", n, d, k, random), {"julei": ours, "Birch": birch}
    )


CASES = [
    *(medoids(family, 10_000, 10, 20) for family in ("blobs", "overlapping", "uniform")),
    medoids("unequal", 10_000, 10, 20, dtype=np.float32),
    medoids("overlapping", 5000, 10, 200, target=2),
    medoids("lognormal", 5000, 3, 2, target=2),
    medoids("overlapping", 1000, 5, 8, target=2),
    medoids("overlapping", 200, 5, 5, target=2),
    medoids("overlapping", 200, 5, 5, matrix=False, target=2),
    medoids("overlapping", 10_000, 100, 20, matrix=False, target=2),
    medoids("overlapping", 10**6, 10, 20, matrix=False),
    *(modes(family, 20_000, 12, 8) for family in ("clear", "latent", "skewed")),
    modes("latent", 20_000, 12, 8, words=True),
    modes("latent", 200, 12, 4, target=2),
    prototypes("overlapping", "latent", 20_000, 8),
    prototypes("blobs", "clear", 200, 4, target=2),
    bounded("unequal", 10_000, 10, 10, 0.2),
    bounded("uniform", 5000, 2, 20, 0),
    bounded("overlapping", 200, 5, 5, 0.1),
    leader(200_000, 10, 20),
]
