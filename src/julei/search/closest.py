"""Each row's nearest of a few centres, in any space."""

import numpy as np

from julei.engine.arrays import Array
from julei.engine.jit import kernel
from julei.engine.threads import parallel_map
from julei.spaces.formulas import HEIGHT
from julei.spaces.pairwise import row_spans
from julei.spaces.space import Space, fill, new_strip


def closest(space: Space, centres: Space) -> tuple[Array, Array]:
    """Labels and distances. A tie goes to the first centre."""
    labels, distances = np.zeros(space.n, np.int32), np.empty(space.n)
    spans = row_spans(space, 2 * max(centres.n, HEIGHT))
    parallel_map(lambda span: label_closest(space, span, centres, new_strip(space), labels, distances), spans)
    return labels, distances


@kernel
def label_closest(space: Space, span: tuple[int, int], centres: Space, strip: Array, labels: Array, out: Array) -> None:
    for start in range(span[0], span[1], strip.shape[1]):
        stop = min(start + strip.shape[1], span[1])
        own, least = labels[start:stop], out[start:stop]
        least[:] = np.inf
        for first in range(0, centres.n, HEIGHT):
            fill(centres, first, space, start, stop, strip)
            for centre in range(first, min(first + HEIGHT, centres.n)):
                line = strip[centre - first]
                for j in range(len(own)):
                    own[j] = np.int32(centre) if line[j] < least[j] else own[j]
                    least[j] = line[j] if line[j] < least[j] else least[j]
