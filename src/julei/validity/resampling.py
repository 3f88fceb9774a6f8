"""Indices that compare with other samples. They are handed the function that clusters."""

from collections.abc import Callable, Sequence

import numpy as np

from julei.engine.arrays import Array
from julei.search.closest import closest
from julei.search.neighbours import by_tiles
from julei.spaces.space import euclidean
from julei.validity.scatter import Scatter

_KEPT = 0.8
_MOST_PROBES = 1000


def stability(labels: Array, refit: Callable[[Array], Array], rounds: int, random: np.random.Generator) -> Array:
    """Each cluster's mean Jaccard with the likest one when 80% of the rows are clustered anew (Hennig, 2007).

    `refit` takes the rows' positions, and gives their labels.
    """
    k = int(labels.max()) + 1
    sums, turns = np.zeros(k), np.zeros(k)
    for _ in range(rounds):
        rows = np.sort(random.choice(len(labels), max(int(_KEPT * len(labels)), min(k, len(labels))), replace=False))
        old, new = labels[rows].astype(np.int64) + 1, np.maximum(refit(rows), -1) + 1
        sizes, width, best = np.bincount(old, minlength=k + 1), new.max() + 1, np.zeros(k + 1)
        pairs, shared = np.unique((old * width + new)[new > 0], return_counts=True)
        np.maximum.at(best, pairs // width, shared / (sizes[pairs // width] + np.bincount(new)[pairs % width] - shared))
        sums, turns = sums + best[1:], turns + (sizes[1:] > 0)
    return np.divide(sums, turns, out=np.full(k, np.nan), where=turns > 0)


def gap_statistic(
    rows: Array, counts: Sequence[int], fit: Callable[[Array, int], Array], references: int, random: np.random.Generator
) -> tuple[Array, Array]:
    """The gap and its standard error for each k, against even boxes on the principal axes (Tibshirani et al., 2001)."""

    def logs(sample: Array) -> Array:
        errors = [
            Scatter.of(sample, np.unique(fit(sample, k), return_inverse=True)[1], np.ones(len(sample))).sse
            for k in counts
        ]
        return np.log(np.maximum(errors, 1e-300))

    turned, random = _on_axes(rows), random.spawn(1)[0]  # never the stream that may have made the rows
    expected = np.array(
        [logs(random.uniform(turned.min(axis=0), turned.max(axis=0), turned.shape)) for _ in range(references)]
    )
    return expected.mean(axis=0) - logs(rows), expected.std(axis=0) * np.sqrt(1 + 1 / references)


def hopkins(rows: Array, random: np.random.Generator) -> float:
    """About ½ where rows fill their box evenly, and towards 1 where they gather (Hopkins and Skellam, 1954).

    Distances are not raised to the power of the dimension, which would let one probe decide.
    """
    random = random.spawn(1)[0]
    count = int(np.clip(len(rows) // 10, min(len(rows), 10), _MOST_PROBES))
    picked, low, high = random.choice(len(rows), count, replace=False), rows.min(axis=0), rows.max(axis=0)
    probes, own, every = euclidean([random.uniform(low, high, (count, rows.shape[1])), rows[picked], rows])
    empty, near = closest(probes, every)[1].sum(), by_tiles(own, every, picked).costs.sum()
    return float(empty / (empty + near)) if empty else 0.5


def _on_axes(rows: Array) -> Array:
    centred = rows - rows.mean(axis=0)
    return centred @ np.linalg.svd(centred, full_matrices=False)[2].T
