"""How far each row is from its own cluster and from the nearest other, where clusters are marked by points."""

from typing import NamedTuple

import numpy as np

from julei.engine.arrays import Array, frozen
from julei.engine.jit import kernel
from julei.engine.threads import parallel_map
from julei.spaces.formulas import HEIGHT
from julei.spaces.pairwise import rectangle, row_spans
from julei.spaces.space import Space, fill, new_strip, take

_RUN = 2048


class Rivals(NamedTuple):
    own: Array  # infinite where no mark has the row's label
    other: Array
    seconds: Array  # the owner of that other mark, or −1; of equally near marks, the first

    @classmethod
    def none(cls, n: int) -> "Rivals":
        return cls(np.full(n, np.inf), np.full(n, np.inf), np.full(n, -1, np.int32))

    @classmethod
    def of(cls, distances: Array, owners: Array, labels: Array) -> "Rivals":
        """From distances that are written out, of the shape (rows, marks)."""
        is_own = owners == labels[:, None]
        others = np.where(is_own, np.inf, distances)
        other, own = others.min(axis=1), distances.min(axis=1, where=is_own, initial=np.inf)
        return cls(own, other, np.where(other < np.inf, owners[others.argmin(axis=1)], -1).astype(np.int32))


def rivals(space: Space, marks: Space, owners: Array, labels: Array) -> Rivals:
    found, owners, labels = Rivals.none(space.n), frozen(owners, np.int32), frozen(labels, np.int32)
    spans = row_spans(space, 2 * max(marks.n, HEIGHT))
    parallel_map(lambda span: _scan(space, span, marks, owners, labels, new_strip(space), found), spans)
    return found


def rivals_nearby(space: Space, marks: Space, owners: Array, labels: Array, order: Array) -> Rivals:
    """The same for many marks, where the triangle inequality holds. In `order`, rows follow their neighbours."""
    found = Rivals.none(space.n)

    def run(start: int) -> None:
        rows = order[start : start + _RUN]
        some, pivot = take(space, rows), take(space, rows[len(rows) // 2 :][:1])
        radius, distances = rectangle(pivot, some).max(), rectangle(pivot, marks)[0]
        two_owners = distances.min(where=owners != owners[distances.argmin()], initial=np.inf)
        near = np.flatnonzero((distances <= (two_owners + 2 * radius) * (1 + 1e-9)) | np.isin(owners, labels[rows]))
        for whole, part in zip(found, rivals(some, take(marks, near), owners[near], labels[rows]), strict=True):
            whole[rows] = part

    parallel_map(run, range(0, space.n, _RUN))
    return found


@kernel
def _scan(
    space: Space, span: tuple[int, int], marks: Space, owners: Array, labels: Array, strip: Array, found: Rivals
) -> None:
    for start in range(span[0], span[1], strip.shape[1]):
        stop = min(start + strip.shape[1], span[1])
        given, own, other, seconds = labels[start:], found.own[start:], found.other[start:], found.seconds[start:]
        for first in range(0, marks.n, HEIGHT):
            fill(marks, first, space, start, stop, strip)
            for mark in range(first, min(first + HEIGHT, marks.n)):
                line, owner = strip[mark - first], owners[mark]
                for j in range(stop - start):
                    is_nearer = (given[j] != owner) & (line[j] < other[j])
                    own[j] = line[j] if (given[j] == owner) & (line[j] < own[j]) else own[j]
                    seconds[j] = owner if is_nearer else seconds[j]
                    other[j] = line[j] if is_nearer else other[j]
