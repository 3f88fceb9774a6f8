"""The local outlier factor, of the fitted rows and of new ones."""

from benchmarks.case import Case, relative, size, table
from benchmarks.shapes import estimator


def peers(n):
    """scikit-learn's threads cost more than they save on a few rows."""
    return {"scikit-learn": ("sklearn.neighbors", -1 if n > 2000 else None), "intelex": ("sklearnex.neighbors", None)}


def factors(family, n, d, target=2):
    contenders = {
        name: estimator(module, "LocalOutlierFactor", lambda model: model.negative_outlier_factor_, n_jobs=jobs)
        for name, (module, jobs) in ({"julei": ("julei", None)} | peers(n)).items()
    }
    gap = None if family == "ties" else relative  # piles are treated differently on purpose
    return Case(
        f"lof {family} {size(n, d)}", lambda random: table(family, n, d, 20, random), contenders, gap, 1e-6, target
    )


def novelty(family, n, d, target=2):
    def contender(module, jobs):
        def set_up(rows):
            model = estimator(module, "LocalOutlierFactor", lambda model: model, novelty=True, n_jobs=jobs)(rows[:n])()
            return lambda: model.score_samples(rows[n:])

        return set_up

    contenders = {name: contender(*own) for name, own in ({"julei": ("julei", None)} | peers(n)).items()}
    name = f"lof new rows {family} {size(n, d)}"
    return Case(name, lambda random: table(family, 2 * n, d, 20, random), contenders, relative, 1e-6, target)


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
