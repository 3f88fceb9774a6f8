"""The local outlier factor, of the fitted rows and of new ones."""

from benchmarks.case import Case, relative, size, table
from benchmarks.shapes import estimator


def contenders(set_up, n):
    """`set_up(module, n_jobs)` makes one. scikit-learn's threads cost more than they save on a few rows."""

    def intelex(rows):
        call = set_up("sklearnex.neighbors", None)(rows)
        return lambda: (call(), None)[1]  # its scores differ from scikit-learn's, so only its time counts

    peer = set_up("sklearn.neighbors", -1 if n > 2000 else None)
    return {"julei": set_up("julei", None), "scikit-learn": peer, "intelex": intelex}


def factors(family, n, d, target=2):
    def set_up(module, jobs):
        return estimator(module, "LocalOutlierFactor", lambda model: model.negative_outlier_factor_, n_jobs=jobs)

    name, gap = f"lof {family} {size(n, d)}", None if family == "ties" else relative  # piles differ on purpose
    return Case(name, lambda random: table(family, n, d, 20, random), contenders(set_up, n), gap, 1e-6, target)


def novelty(family, n, d):
    def set_up(module, jobs):
        def fitted(rows):
            model = estimator(module, "LocalOutlierFactor", lambda model: model, novelty=True, n_jobs=jobs)(rows[:n])()
            return lambda: model.score_samples(rows[n:])

        return fitted

    name = f"lof new rows {family} {size(n, d)}"
    return Case(name, lambda random: table(family, 2 * n, d, 20, random), contenders(set_up, n), relative, 1e-6)


CASES = [
    factors("blobs", 200_000, 5, target=5),
    factors("overlapping", 200_000, 5, target=5),
    factors("uniform", 10**6, 2),
    factors("ties", 100_000, 4),
    factors("overlapping", 20_000, 16),
    factors("blobs", 20_000, 50),
    factors("overlapping", 10_000, 200),
    factors("overlapping", 5000, 1000),
    factors("overlapping", 200, 5),
    factors("overlapping", 200, 100),
    factors("overlapping", 200, 1000),
    novelty("overlapping", 100_000, 5),
    novelty("overlapping", 10_000, 100),
]
