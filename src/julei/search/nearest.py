"""Each row's nearest centre and its distance."""

from typing import NamedTuple

import numpy as np

from julei.engine.arrays import Array, SparseRows
from julei.engine.blocks import Block, Source, joined
from julei.engine.jit import kernel
from julei.search.bounds import loose_bounds, reassign
from julei.search.centres import Centres, arrange
from julei.search.rows import squared_distance
from julei.search.screen import Screen, Screened, check_finite, choose_frame, screen_block, screen_of


class Nearest(NamedTuple):
    labels: Array  # int32
    squared_distances: Array


def nearest(data: Screened, centres: Array) -> Nearest:
    """Exact, with ties to the first centre, so a row gets the same label alone as in any batch."""
    outcomes = data.source.map(nearest_in_block, arrange(centres, data.frame))
    return outcomes[0] if len(outcomes) == 1 else Nearest(*map(np.concatenate, zip(*outcomes, strict=True)))


def distances_to(data: Screened, centres: Array, labels: Array) -> Array:
    """The squared distance from each row to the centre that its label names."""
    arranged, own = arrange(centres, data.frame), labels.astype(np.uint32)
    return joined(data.source, lambda block: own_distances(block, arranged, own[block.start :]))


def nearest_labels(source: Source, centres: Array) -> Array:
    """The labels alone, for rows that are searched once: each block's screen is dropped as soon as used."""
    frame = choose_frame(source)

    def search(block: Block, arranged: Centres) -> Array:
        check_finite(screen_block(block, frame))
        return _labels(block, block.state.pop("screen"), arranged).view(np.int32)

    return joined(source, search, arrange(centres, frame))


def _labels(block: Block, screen: Screen, centres: Centres) -> Array:
    bounds = loose_bounds(len(block.weights), centres)
    reassign(block.rows, screen, centres, bounds)
    return bounds.labels[: len(block.weights)]


def nearest_in_block(block: Block, centres: Centres) -> Nearest:
    labels = _labels(block, screen_of(block, centres.frame), centres)
    return Nearest(labels.view(np.int32), own_distances(block, centres, labels))


def own_distances(block: Block, centres: Centres, labels: Array) -> Array:
    """The squared distance from each row of a block to the centre that its label names."""
    result = np.empty(len(block.weights))
    fill_own_distances(block.rows, centres.values, centres.squares, labels, result)
    return result


@kernel
def fill_own_distances(rows: Array | SparseRows, centres: Array, squares: Array, labels: Array, out: Array) -> None:
    for i in range(len(out)):
        out[i] = squared_distance(rows, i, centres[labels[i]], squares[labels[i]])
