"""A graph of neighbours, whose links show where a cloud of points is thin."""

from typing import NamedTuple

import numpy as np

from julei.engine.arrays import Array
from julei.search.index import Index
from julei.search.knn import nearest_neighbours
from julei.spaces.given import objects_of

_NEIGHBOURS, _SCALE = 12, 5


class Links(NamedTuple):
    """Each pair once."""

    firsts: Array
    seconds: Array
    flows: Array

    def between(self, labels: Array) -> "Links":
        """Summed between groups. Noise has none."""
        a, b, size = labels[self.firsts].astype(np.int64), labels[self.seconds], max(labels.max(), 0) + 1
        kept = (a != b) & (a >= 0) & (b >= 0)
        pairs, which = np.unique((np.minimum(a, b) * size + np.maximum(a, b))[kept], return_inverse=True)
        return Links(pairs // size, pairs % size, np.bincount(which, self.flows[kept]))

    def cut(self, labels: Array) -> float:
        return float(self.flows @ (labels[self.firsts] != labels[self.seconds]))


def link(points: Array) -> Links:
    """A link weighs up to 1, and less the longer it is than those of its ends."""
    n = len(points)
    distances, rows = (lines[:, 1:] for lines in nearest_neighbours(Index(objects_of(points)), min(_NEIGHBOURS + 1, n)))
    scales = distances[:, max(1, min(_SCALE, n // 4)) - 1] + 1e-100
    flows = np.exp(-0.5 * (distances / scales[:, None]) * (distances / scales[rows])).ravel() / 2 + 1e-12
    return Links(np.arange(n).repeat(rows.shape[1]), rows.ravel(), flows).between(np.arange(n))
