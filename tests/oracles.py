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


def medoid_cost(distances, medoids, weights):
    return distances[:, medoids].min(axis=1) @ weights


def best_swap(distances, medoids, weights):
    """The lowest cost that one swap gives, and the medoids after it."""
    swaps = [[*medoids[:i], row, *medoids[i + 1 :]] for row in range(len(distances)) for i in range(len(medoids))]
    costs = [medoid_cost(distances, swap, weights) for swap in swaps]
    return min(costs), swaps[int(np.argmin(costs))]


def pam(distances, k, weights):
    medoids = []
    for _ in range(k):
        medoids.append(
            int(np.argmin([medoid_cost(distances, [*medoids, row], weights) for row in range(len(weights))]))
        )
    while (swap := best_swap(distances, medoids, weights))[0] < medoid_cost(distances, medoids, weights) - 1e-9:
        medoids = swap[1]
    return medoids


def prototype_costs(rows, centres, is_category, gamma):
    gaps = rows[:, None] - centres
    return np.where(np.isnan(gaps), 0, np.where(is_category, gamma * (gaps != 0), gaps**2)).sum(axis=2)


def prototypes(rows, centres, is_category, gamma, weights):
    """Huang's iteration to its end; None if a cluster empties."""
    centres, last = centres.copy(), np.inf
    while True:
        costs = prototype_costs(rows, centres, is_category, gamma)
        labels, cost = costs.argmin(axis=1), costs.min(axis=1) @ weights
        if len(set(labels)) < len(centres):
            return None
        if cost >= last:
            return labels, cost
        last = cost
        for cluster, column in np.ndindex(centres.shape):
            own = (labels == cluster) & ~np.isnan(rows[:, column])
            cells = rows[own, column]
            if own.any() and is_category[column]:
                centres[cluster, column] = np.bincount(cells.astype(int), weights[own]).argmax()
            elif own.any():
                centres[cluster, column] = np.average(cells, weights=weights[own])


def leader(rows, threshold, weights, power=2):
    centres, masses, labels = [], [], []
    for row, weight in zip(rows, weights, strict=True):
        distances = [np.linalg.norm(row - centre, power) for centre in centres]
        if min(distances, default=np.inf) > threshold:
            centres.append(row), masses.append(weight), labels.append(len(centres) - 1)
            continue
        labels.append(label := int(np.argmin(distances)))
        masses[label] += weight
        centres[label] = centres[label] + (row - centres[label]) * (weight / masses[label])
    return np.array(labels), np.array(centres)


def lawful(labels, k, must=(), cannot=(), least=1, most=np.inf):
    sizes = np.bincount(labels, minlength=k)
    kept = all(labels[a] == labels[b] for a, b in must) and all(labels[a] != labels[b] for a, b in cannot)
    return kept and least <= sizes.min() and sizes.max() <= most


def dbscan(distances, eps, min_samples, weights):
    near = distances <= eps
    is_core, labels = near @ weights >= min_samples, np.full(len(near), -1)
    for start in np.flatnonzero(is_core):
        if labels[start] < 0:
            reached = np.arange(len(near)) == start
            while (wider := near[reached].any(axis=0) & is_core).sum() > reached.sum():
                reached = wider
            labels[reached] = labels.max() + 1
    for row in np.flatnonzero(~is_core & near[:, is_core].any(axis=1)):
        labels[row] = labels[np.where(is_core, distances[row], np.inf).argmin()]
    return labels, is_core


def hdbscan(distances, min_size, min_samples, leaves=False):
    """The chosen clusters as sets of rows, by cutting the whole graph at each level in turn."""
    cores = np.sort(distances, axis=1)[:, min_samples - 1]
    reach = np.maximum(distances, np.maximum.outer(cores, cores))
    spanning = reach.round(10)
    for middle in range(len(reach)):
        spanning = np.minimum(spanning, np.maximum.outer(spanning[:, middle], spanning[middle]))
    floor = spanning[spanning > 0].min()
    floor /= (
        1
        if np.subtract(
            *(
                len(np.unique(near | np.eye(len(near), dtype=bool), axis=0))
                for near in (spanning < floor, spanning <= floor)
            )
        )
        > 2
        else 2
    )

    def best(rows, birth):
        whole, stability = rows, 0.0
        while True:
            level = spanning[np.ix_(rows, rows)].max()
            parts = {tuple(rows[spanning[row, rows] < level]) for row in rows}
            large = [np.array(part) for part in parts if len(part) >= min_size]
            staying = len(large[0]) if len(large) == 1 else 0
            stability += (len(rows) - staying) * (1 / max(level, floor) - 1 / birth)
            if len(large) != 1:
                break
            rows = large[0]
        below = [best(part, level) for part in large]
        if birth < np.inf and (not below or (not leaves and stability >= sum(value for value, _ in below))):
            return stability, [frozenset(whole.tolist())]
        return sum(value for value, _ in below), [cluster for _, clusters in below for cluster in clusters]

    return set(best(np.arange(len(reach)), np.inf)[1])
