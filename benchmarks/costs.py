"""The cost of julei's partitions over the peers', on seeded families of data."""

import warnings

import numpy as np

from benchmarks import partitions
from benchmarks.case import FAMILIES

KINDS = partitions.CATEGORY_FAMILIES
GROUPS = {
    "k-medoids": [
        partitions.medoids(f, n, d, k) for f in FAMILIES for n, d, k in ((200, 5, 8), (1000, 3, 10), (4000, 10, 20))
    ],
    "k-modes": [partitions.modes(f, n, 12, k) for f in KINDS for n, k in ((200, 4), (5000, 8))],
    "k-prototypes": [
        partitions.prototypes(f, c, n, 5) for f, c in zip(FAMILIES, KINDS, strict=True) for n in (200, 1000)
    ],
    "bounded k-means": [
        partitions.bounded(f, n, 4, 8, s) for f in FAMILIES for n, s in ((200, 0), (200, 0.2), (1000, 0.1))
    ],
}

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for title, cases in GROUPS.items():
        ratios = []
        for case, seed in ((case, seed) for case in cases for seed in range(3)):
            data = case.make(np.random.default_rng(seed))
            ours, theirs = (set_up(data)() for set_up in case.contenders.values())
            ratios.append((ours / theirs, case.name))
        values = np.array([ratio for ratio, _ in ratios])
        print(
            f"{title}: median {np.median(values):.4f}, mean {values.mean():.4f}, {np.count_nonzero(values > 1.01)} of "
            f"{len(values)} above 1.01, worst {max(ratios)[0]:.4f} ({max(ratios)[1]})",
            flush=True,
        )
