"""Groups of a graph of neighbours, joined from the bottom up until only real partings are left.

Groups merge in the order of their links over their sizes. Two stay apart if far fewer links cross
between them than cross inside either, or if the density dips between them.
"""

import math
from typing import NamedTuple

import numpy as np

from julei.engine import progress
from julei.engine.arrays import Array
from julei.validity.links import Links
from julei.validity.separation import Parting
from julei.validity.valleys import FEWEST, chasm, valley

_BOTTLENECK, _NOISE = 3.3, 2.5  # how many times fewer links are a parting, and the flow that chance alone can shift
_LOW_BAR = 0.5  # evidence at which a merge is put off until all others are made
# Among very many groups a giant would be tested against all the rest, so work stops at so many tests of each point.
_MOST_CLOSED, _MOST_TESTED = 100, 100
_CURVE_BAR, _FAR_FIRMER, _THIN = 1.65, 3.0, 0.45
_LOOSE = 0.01  # links over sizes under which even tiny groups are tested


class Level(NamedTuple):
    labels: Array
    partings: list[Parting]  # of the groups that are neighbours

    @property
    def k(self) -> int:
        return int(self.labels.max()) + 1

    @property
    def weakest(self) -> float:
        return min((parting.evidence for parting in self.partings), default=np.inf)


def levels(points: Array, links: Links) -> list[Level]:
    """The finest partition that has some evidence, and then each with its weakest parting closed."""
    groups, found = _Groups(points, links), []
    groups.grow()
    while True:
        progress.pulse()
        partings = [groups.parting(edge) for edge in range(len(groups.links.flows))]
        found.append(Level(np.unique(groups.labels, return_inverse=True)[1], partings))
        if not partings or (found[-1].k > _MOST_CLOSED and groups.tested > _MOST_TESTED * len(points)):
            return found
        doubtful = np.array([parting.evidence for parting in partings]) < found[-1].weakest + 0.1
        groups.merge(np.argmax(doubtful * groups.links.flows, keepdims=True))


def surest(points: Array, links: Links, found: list[Level]) -> Level:
    """The finest level whose partings all pass their bar.

    A curve has many places at which chance can leave a gap, so beside far firmer partings, its own need more.
    """
    sure, firm = (max(found, key=lambda level: min(level.weakest, bar)) for bar in (1, _CURVE_BAR))
    if firm is sure or firm.k < 2 or firm.weakest < _FAR_FIRMER or points.shape[1] < 2:
        return sure
    pieces = np.bincount(firm.labels[np.unique(sure.labels, return_index=True)[1]])
    is_curves = all(_thinness(points, links, firm.labels == group) > _THIN for group in np.flatnonzero(pieces > 1))
    return firm if is_curves else sure


def _thinness(points: Array, links: Links, inside: Array) -> float:
    """A group's spread, over that of as many points one usual link apart on a plane. A normal cloud has 0.35."""
    own = inside[links.firsts] & inside[links.seconds]
    step = np.median(np.linalg.norm(points[links.firsts[own]] - points[links.seconds[own]], axis=1))
    return math.sqrt(points[inside].var(axis=0).sum() / inside.sum()) / (step + 1e-300)


class _Groups:
    """A group is named after one of its points. Its hold is the flow across the cuts by which it grew."""

    def __init__(self, points: Array, links: Links) -> None:
        n = len(points)
        self.points = points
        self.links = links
        self.labels = np.arange(n)
        self.sizes = np.ones(n)
        self.holds = np.zeros(n)
        self.tested = 0.0
        self._known: dict[tuple[int, int, float, float], Parting] = {}

    def parting(self, edge: int) -> Parting:
        a, b, flow = (line[edge].item() for line in self.links)
        if (key := (a, b, self.sizes[a], self.sizes[b])) not in self._known:
            hold, members = min(self.holds[a], self.holds[b]), [np.flatnonzero(self.labels == own) for own in (a, b)]
            self.tested += self.sizes[a] + self.sizes[b]
            narrow = math.log((hold + _NOISE) / (flow + _NOISE), _BOTTLENECK)
            gap, (dip, depth) = chasm(self.points, *members), valley(self.points, members[0], members[1])
            dip += min(max(narrow - 0.2, -1.0), 0.5) / 2  # each makes the other more credible, or less
            share = 2 * flow / (hold + 1e-9)
            depth = (
                min(depth, share) if min(depth, share) < 0.1 else max(depth, share)
            )  # one decides only if it is sure
            self._known[key] = Parting(max(narrow, dip, gap), depth * (gap < 1))
        return self._known[key]

    def merge(self, edges: Array) -> None:
        a, b, flows = (line[edges] for line in self.links)
        small, large = np.minimum(self.sizes[a], self.sizes[b]), np.maximum(self.sizes[a], self.sizes[b])
        before = np.where(self.sizes[a] >= self.sizes[b], self.holds[a], self.holds[b])
        self.holds[a], self.sizes[a] = before + (flows - before) * small / large, small + large
        names = np.arange(len(self.labels))
        names[b] = a
        self.labels, self.links = names[self.labels], self.links.between(names)

    def grow(self) -> None:
        """Merge each two groups that are each other's best, unless there is some evidence against it."""
        while len(self.links.flows):
            progress.pulse()
            sizes = self.sizes[self.links.firsts], self.sizes[self.links.seconds]
            strengths, smaller = self.links.flows / (sizes[0] * sizes[1]), np.minimum(*sizes)
            tested = (smaller >= FEWEST) | ((smaller >= 2) & (strengths < _LOOSE))
            while not len(edges := self._agreed(strengths, tested)):
                if not strengths.any():
                    return
            self.merge(edges)

    def _agreed(self, strengths: Array, tested: Array) -> Array:
        """Sets the strength of refused pairs to 0."""
        (firsts, seconds, _), rising, best = self.links, np.argsort(strengths), np.full(len(self.labels), -1)
        rising = rising[strengths[rising] > 0]
        best[np.column_stack([firsts[rising], seconds[rising]]).ravel()] = rising.repeat(2)
        edges = rising[(best[firsts[rising]] == rising) & (best[seconds[rising]] == rising)]
        for edge in edges[tested[edges]].tolist():
            strengths[edge] *= self.parting(edge).evidence < _LOW_BAR
        return edges[strengths[edges] > 0]
