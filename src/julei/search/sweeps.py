"""The shortest links between groups of rows in any space, from one pass over all pairs."""

from typing import NamedTuple

import numpy as np

from julei.engine.arrays import Array
from julei.engine.jit import kernel, part
from julei.engine.threads import parallel_map
from julei.spaces.formulas import HEIGHT
from julei.spaces.pairwise import row_spans
from julei.spaces.space import Space, fill, new_strip

MOST_TABLED = 1024  # groups whose every pair can be given a link
_SHARES = 8  # each has its own record of the best links, so that threads never meet


class Edges(NamedTuple):
    firsts: Array
    seconds: Array
    lengths: Array

    def picked(self, which: Array) -> "Edges":
        return Edges(self.firsts[which], self.seconds[which], self.lengths[which])


def shortest_links(space: Space, groups: Array, count: int, every_pair: bool) -> Edges:
    """The shortest link out of each group or, with `every_pair`, between each two. Shortest first."""
    spans = row_spans(space, space.n)
    shares, shape = min(_SHARES, len(spans)), (count, count if every_pair else 1)
    lengths, ends = np.full((shares, *shape), np.inf), np.zeros((shares, *shape, 2), np.uint32)
    if every_pair:
        lengths[:, np.arange(count), np.arange(count)] = -1.0  # no distance is shorter, so none is kept
    groups = groups.astype(np.uint32)

    def sweep(index: int) -> None:
        _sweep(space, spans[index], groups, new_strip(space), lengths[index % shares], ends[index % shares])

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
def _sweep(space: Space, span: tuple[int, int], groups: Array, strip: Array, lengths: Array, ends: Array) -> None:
    (first, last), width = span, strip.shape[1]
    for start in range(first // width * width, space.n, width):
        stop = min(start + width, space.n)
        for row in range(first, min(last, stop), HEIGHT):
            fill(space, row, space, start, stop, strip)
            for i in range(row, min(row + HEIGHT, last)):
                begin = max(start, i + 1)
                line, others, own = strip[i - row, begin - start : stop - start], groups[begin:stop], groups[i]
                if lengths.shape[1] > 1:
                    known = lengths[own]
                    for j in range(len(line)):
                        if line[j] < known[others[j]]:
                            known[others[j]] = line[j]
                            ends[own, others[j], 0], ends[own, others[j], 1] = i, begin + j
                else:
                    _offer_line(line, i, begin, groups, lengths, ends)


@part()
def _offer_line(line: Array, i: int, begin: int, groups: Array, lengths: Array, ends: Array) -> None:
    others, own = groups[begin:], groups[i]
    mine = lengths[own, 0]
    for j in range(len(line)):
        if line[j] < max(mine, lengths[others[j], 0]) and others[j] != own:
            for group in (own, others[j]):
                if line[j] < lengths[group, 0]:
                    lengths[group, 0], ends[group, 0, 0], ends[group, 0, 1] = line[j], i, begin + j
            mine = lengths[own, 0]
