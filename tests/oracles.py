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


def agglomerate(distances, method, sizes=None, merges=None):
    """Cubic Lance-Williams. Returns SciPy's matrix, or given `merges`, checks that each was a cheapest one."""
    squared, rule = method in ("ward", "centroid", "median"), method.removesuffix(".D")
    n = len(distances)
    d = np.full((2 * n - 1, 2 * n - 1), np.inf)
    d[:n, :n] = distances**2 if squared else distances
    np.fill_diagonal(d, np.inf)
    sizes, counts = np.append(np.ones(n) if sizes is None else sizes, np.zeros(n - 1)), np.ones(2 * n - 1)
    alive, matrix = list(range(n)), []
    for new in range(n, 2 * n - 1):
        a, b = sorted(np.unravel_index(d.argmin(), d.shape)) if merges is None else merges[new - n, :2].astype(int)
        assert d[a, b] <= d.min() + 1e-9 * (1 + abs(d.min()))
        alive = [x for x in alive if x not in (a, b)]
        da, db, dab, na, nb, nx = d[a, alive], d[b, alive], d[a, b], sizes[a], sizes[b], sizes[alive]
        d[new, alive] = d[alive, new] = {
            "single": np.minimum(da, db),
            "complete": np.maximum(da, db),
            "average": (na * da + nb * db) / (na + nb),
            "weighted": (da + db) / 2,
            "ward": ((na + nx) * da + (nb + nx) * db - nx * dab) / (na + nb + nx),
            "centroid": (na * da + nb * db) / (na + nb) - na * nb * dab / (na + nb) ** 2,
            "median": (da + db) / 2 - dab / 4,
        }[rule]
        d[[a, b]] = d[:, [a, b]] = np.inf
        sizes[new], counts[new] = na + nb, counts[a] + counts[b]
        alive.append(new)
        matrix.append([a, b, max(dab, 0) ** (0.5 if squared else 1), counts[new]])
    return np.array(matrix)


def diana(distances):
    """The diameter of each split, and the labels after it."""
    clusters, splits = [list(range(len(distances)))], []
    while len(clusters) < len(distances):
        rest = max((c for c in clusters if len(c) > 1), key=lambda c: distances[np.ix_(c, c)].max())
        diameter, splinter = distances[np.ix_(rest, rest)].max(), []
        while len(rest) > 1:
            gains = distances[np.ix_(rest, rest)].sum(axis=1) / (len(rest) - 1)
            gains -= distances[np.ix_(rest, splinter)].mean(axis=1) if splinter else 0
            if gains.max() <= 0:
                break
            splinter.append(rest.pop(gains.argmax()))
        clusters.append(splinter)
        splits.append(
            (diameter, [next(i for i, c in enumerate(clusters) if row in c) for row in range(len(distances))])
        )
    return splits


def genie(distances, threshold, k):
    labels, edges = np.arange(len(distances)), []
    for _ in range(len(distances) - 1):  # Kruskal
        a, b = np.unravel_index(np.where(labels[:, None] != labels, distances, np.inf).argmin(), distances.shape)
        labels[labels == labels[b]] = labels[a]
        edges.append((a, b))
    labels = np.arange(len(distances))
    while len(set(labels)) > k:
        size = np.bincount(labels)
        sizes = size[size > 0]
        gini = np.abs(sizes[:, None] - sizes).sum() / 2 / ((len(sizes) - 1) * sizes.sum())
        a, b = next(edge for edge in edges if gini <= threshold or size[labels[list(edge)]].min() == sizes.min())
        edges.remove((a, b))
        labels[labels == labels[b]] = labels[a]
    return labels
