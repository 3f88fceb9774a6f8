"""Slow and obvious versions of what the package does fast. Nothing here imports it."""

import itertools

import numpy as np


def squared_distances(rows, centres):
    return ((np.asarray(rows, float)[:, None, :] - np.asarray(centres, float)[None, :, :]) ** 2).sum(axis=2)


def lloyd(rows, centres, steps, weights=None):
    """Returns centres and labels, or None if a cluster falls empty."""
    weights = np.ones(len(rows)) if weights is None else weights
    for _ in range(steps):
        labels = squared_distances(rows, centres).argmin(axis=1)
        if (np.bincount(labels, weights, len(centres)) == 0).any():
            return None
        means = [np.average(rows[labels == c].astype(float), 0, weights[labels == c]) for c in range(len(centres))]
        centres = np.array(means, rows.dtype)
    labels = squared_distances(rows, centres).argmin(axis=1)
    return (centres, labels) if np.bincount(labels, weights, len(centres)).all() else None


def sse(rows, labels, weights=None):
    weights = np.ones(len(rows)) if weights is None else weights
    total = 0.0
    for label in np.unique(labels[weights > 0]):
        own, mass = rows[labels == label], weights[labels == label]
        total += mass @ ((own - np.average(own, 0, mass)) ** 2).sum(axis=1)
    return total


def best_sse_on_a_line(values, weights, k):
    order = np.argsort(values)
    values, weights, n = values[order, None], weights[order], len(values)
    cost = {(i, j): sse(values[i:j], np.zeros(j - i), weights[i:j]) for i, j in itertools.combinations(range(n + 1), 2)}
    best = {j: cost[0, j] for j in range(1, n + 1)}
    for used in range(2, k + 1):
        best = {j: min(best[i] + cost[i, j] for i in range(used - 1, j)) for j in range(used, n + 1)}
    return best[n]


def silhouettes(distances, labels):
    widths = np.zeros(len(labels))
    for i, own in enumerate(labels):
        if (labels == own).sum() > 1:
            inside = distances[i, labels == own].sum() / ((labels == own).sum() - 1)
            outside = min(distances[i, labels == other].mean() for other in set(labels) - {own})
            widths[i] = (outside - inside) / (max(inside, outside) or 1)
    return widths


def same_partition(a, b):
    pairs = set(zip(np.asarray(a).tolist(), np.asarray(b).tolist(), strict=True))
    return len(pairs) == len({x for x, _ in pairs}) == len({y for _, y in pairs})


def blobs(n, d, k, seed=0, spread=1.0):
    random = np.random.default_rng(seed)
    labels = np.arange(n) % k
    return random.uniform(-10, 10, (k, d))[labels] + spread * random.normal(size=(n, d)), labels
