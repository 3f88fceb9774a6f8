"""How far each row lies from its own cluster."""

import numpy as np

from julei.engine.arrays import Array
from julei.methods.fences import counted
from julei.methods.medoids.middle import members_of, middle
from julei.search.scans import scan
from julei.spaces.given import Objects
from julei.spaces.pairwise import rectangle
from julei.spaces.space import Space, euclidean, take

_CANDIDATES = 2000


def is_substantial(masses: Array, total: float, k: int) -> Array:
    """A cluster of up to k rows, and up to a tenth of all, may be nothing but outliers."""
    return masses > max(min(k, total / 10), 1)


def remoteness(objects: Objects, weights: Array, labels: Array, k: int) -> tuple[Array, Array]:
    """Each row's distance from its cluster's centre, over the median there; and those clusters.

    Noise, and the rows of clusters that are not substantial, go to the nearest of the others.
    """
    is_kept = is_substantial(np.bincount(labels + 1, weights, 2)[1:], weights.sum(), k)
    labels = np.append(np.where(is_kept, is_kept.cumsum() - 1, -1), -1)[labels] if is_kept.any() else 0 * labels
    space, centres = _centred(objects, weights, members_of(labels, labels.max() + 1))
    labels[labels < 0] = scan(take(space, np.flatnonzero(labels < 0)), centres, 1)[1][:, 0]
    distances, spreads = np.empty(len(labels)), np.empty(centres.n)
    for c, own in enumerate(members_of(labels, centres.n)):
        distances[own] = rectangle(take(space, own), take(centres, np.array([c])))[:, 0]
        spreads[c] = np.median(distances[own][counted(weights[own])])
    # A pile has no spread, which must not make its every neighbour remote.
    least = np.median(spreads[labels]) / 2 or np.median(distances[distances > 0] if distances.any() else 1.0)
    return distances / np.maximum(spreads, least)[labels], labels


def _centred(objects: Objects, weights: Array, clusters: list[Array]) -> tuple[Space, Space]:
    """The spaces of the rows and of the centres, which are means of Euclidean rows and otherwise medoids."""
    if objects.is_euclidean:
        means = np.array([np.average(objects.rows[own], axis=0, weights=weights[own]) for own in clusters])
        rows, centres = euclidean([objects.rows, means])
        return rows, centres
    space = objects.space()
    return space, take(space, np.array([middle(space, own, weights, own, -1, _CANDIDATES) for own in clusters]))
