"""The SSE of one default fit over the best of ten scikit-learn restarts: `python -m benchmarks.sse [SEED]`."""

import itertools
import secrets
import sys

import numpy as np
from sklearn.cluster import KMeans

import julei
from benchmarks.case import FAMILIES, table

SHAPES = ((200, 3), (200, 8), (2000, 5), (2000, 30), (20_000, 12), (100_000, 6))


def main():
    seed = int(sys.argv[1]) if sys.argv[1:] else secrets.randbelow(10**6)
    random, everything = np.random.default_rng(seed), []
    print(f"seed {seed}")
    for n, k in SHAPES:
        ratios = []
        for family, d, _ in itertools.product(FAMILIES, (2, 6, 20), range(3 if n <= 2000 else 1)):
            rows = table(family, n, d, k, random)
            ours = julei.KMeans(k, random_state=seed).fit(rows).inertia_
            ratios.append(ours / KMeans(k, n_init=10, random_state=seed).fit(rows).inertia_)
        everything += ratios
        print(f"{n:>7} rows, k = {k:<3}{describe(ratios)}", flush=True)
    print(f"{'all':21}{describe(everything)}")


def describe(ratios):
    over = sum(ratio > 1.01 for ratio in ratios)
    spread = f"median {np.median(ratios):.5f}, mean {np.mean(ratios):.4f}, worst {max(ratios):.4f}"
    return f"{spread}, over 1.01: {over} of {len(ratios)}"


if __name__ == "__main__":
    main()
