"""The shortest links between groups of rows in any space, from one pass over all pairs."""

from typing import NamedTuple

import numpy as np

from julei.engine.arrays import Array
from julei.engine.jit import kernel, part, scratch
from julei.engine.simd import lanes, load, lowest_bit, maximum, pack
from julei.engine.threads import parallel_map
from julei.spaces.formulas import HEIGHT
from julei.spaces.pairwise import row_spans
from julei.spaces.space import STRIP, Precomputed, Space, fill, new_strip

MOST_TABLED = 1024  # groups whose every pair can be given a link
_SHARES = 8  # each has its own record of the best links, so that threads never meet


class Edges(NamedTuple):
    firsts: Array
    seconds: Array
    lengths: Array

    def picked(self, which: Array) -> "Edges":
        if len(which) > 1 << 17:
            return Edges(*parallel_map(lambda field: field.take(which), self))
        return Edges(*(field.take(which) for field in self))

    def renamed(self, names: Array) -> "Edges":
        return Edges(names.take(self.firsts), names.take(self.seconds), self.lengths)

    def rooted(self, unit: float) -> "Edges":
        """From squared lengths in multiples of `unit`."""
        return Edges(self.firsts, self.seconds, np.sqrt(self.lengths) * unit)


def shortest_links(space: Space, groups: Array, count: int, every_pair: bool, floors: Array) -> Edges:
    """The shortest link out of each group or, with `every_pair`, between each two. Shortest first.

    A link is no shorter than the floors of its ends. Unless the space is a matrix, a group's rows must stand together.
    """
    spans = row_spans(space, space.n)
    shares, shape = min(_SHARES, len(spans)), (count, count if every_pair else 1)
    lengths, ends = np.full((shares, *shape), np.inf), np.zeros((shares, *shape, 2), np.uint32)
    if every_pair:
        lengths[:, np.arange(count), np.arange(count)] = -1.0  # no distance is shorter, so none is kept
    rows = groups.astype(np.uint32), np.append(floors, np.zeros(STRIP)), not isinstance(space, Precomputed)

    def sweep(index: int) -> None:
        _sweep(space, spans[index], rows, new_strip(space), lengths[index % shares], ends[index % shares])

    for wave in range(0, len(spans), shares):
        parallel_map(sweep, range(wave, min(wave + shares, len(spans))))
    if every_pair:
        a, b = np.triu_indices(count, 1)
        lengths, ends = (np.concatenate([table[:, a, b], table[:, b, a]]) for table in (lengths, ends))
    else:
        lengths, ends = lengths[:, :, 0], ends[:, :, 0]
    best = lengths.argmin(axis=0), np.arange(lengths.shape[1])
    firsts, seconds = ends[best].T.astype(np.int64)
    links = Edges(firsts, seconds, lengths[best])
    return links.picked(np.argsort(links.lengths, kind="stable"))


@kernel
def _sweep(
    space: Space, span: tuple[int, int], rows: tuple[Array, Array, bool], strip: Array, lengths: Array, ends: Array
) -> None:
    """`limits` holds, for each column of a strip, a length that its group's links cannot be worse than."""
    (first, last), width, tabled = span, strip.shape[1], lengths.shape[1] > 1
    groups, floors, is_sorted = rows
    limits, step = scratch(STRIP, np.float64), 2 * lanes(strip)
    for start in range(first // width * width, space.n, width):
        stop, limited = min(start + width, space.n), -1
        for row in range(first, min(last, stop), HEIGHT):
            if is_sorted and groups[row] == groups[stop - 1]:
                continue
            fill(space, row, space, start, stop, strip)
            for i in range(row, min(row + HEIGHT, last)):
                own, begin = int(np.int64(groups[i])), max(0, i + 1 - start)
                if limited < 0 or (tabled and limited != own):
                    limited, others = own, groups[start:stop]
                    for j in range(len(others)):
                        limits[j] = lengths[own, others[j]] if tabled else lengths[others[j], 0]
                mine = -1.0 if tabled else lengths[own, 0]
                for at in range(begin // step * step, stop - start, step):
                    reach = maximum(maximum(load(floors, start + at, 2), floors[i]), load(strip, (i - row, at), 2))
                    bits = pack(reach < maximum(load(limits, at, 2), mine))
                    while bits:
                        j = at + lowest_bit(bits)
                        bits &= bits - 1
                        if begin <= j < stop - start and groups[start + j] != own:
                            other = np.int64(groups[start + j])
                            length = max(strip[i - row, j], floors[i], floors[start + j])
                            a, b = (own, other) if tabled else (other, 0)
                            limits[j] = _offer(lengths, ends, (a, b), length, (i, start + j))
                            mine = mine if tabled else _offer(lengths, ends, (own, 0), length, (i, start + j))


@part()
def _offer(lengths: Array, ends: Array, slot: tuple[int, int], length: float, link: tuple[int, int]) -> float:
    if length < lengths[slot]:
        lengths[slot], ends[slot[0], slot[1], 0], ends[slot[0], slot[1], 1] = length, link[0], link[1]
    return lengths[slot]
