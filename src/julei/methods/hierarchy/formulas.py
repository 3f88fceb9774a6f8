"""The linkages, as Lance and Williams's update of the distance from x to the union of a and b."""

from typing import NamedTuple, TypeAlias

from julei.engine.jit import part
from julei.engine.simd import Tile, maximum, minimum

SINGLE, COMPLETE, AVERAGE, WEIGHTED, WARD, CENTROID, MEDIAN = range(7)
OVERFLOW = "The distances span too many orders of magnitude to be merged."

# A factor for distances that are then squared; whether they are; and whether to make of them what Ward's
# update would have, had it merged identical rows into each object.
Adjustment: TypeAlias = tuple[float, bool, bool]


class Linkage(NamedTuple):
    rule: int
    squared: bool  # the update acts on squared distances, and heights are their roots

    @property
    def reducible(self) -> bool:
        """A union is never nearer than the nearer of its parts, so heights never fall."""
        return self.rule <= WARD


LINKAGES = {
    "single": Linkage(SINGLE, False),
    "complete": Linkage(COMPLETE, False),
    "average": Linkage(AVERAGE, False),
    "weighted": Linkage(WEIGHTED, False),
    "centroid": Linkage(CENTROID, True),
    "median": Linkage(MEDIAN, True),
    "ward": Linkage(WARD, True),
    "ward.D": Linkage(WARD, False),
    "centroid.D": Linkage(CENTROID, False),
}


@part()
def adjusted(values: Tile, sizes: Tile, size: float, how: Adjustment) -> Tile:
    factor, squared, repeats = how
    values = (values * factor) * (values * factor) if squared else values
    return values * (2 * size * sizes / (sizes + size)) if repeats else values


@part()
def share_of(rule: int, a: float, b: float) -> float:
    """The part that the cluster of size b has in a union with that of size a."""
    return 0.5 if rule in (WEIGHTED, MEDIAN) else b / (a + b)


@part()
def updated(rule: int, to_a: Tile, to_b: Tile, x: Tile, merge: tuple[float, float, float, float]) -> Tile:
    """On floats or tiles; `x` is a size. `merge` holds a's size, b's, their distance and `share_of` them."""
    a, b, between, share = merge
    if rule == SINGLE:
        return minimum(to_a, to_b)
    if rule == COMPLETE:
        return maximum(to_a, to_b)
    if rule == WARD:
        return ((a + x) * to_a + (b + x) * to_b - x * between) / (a + b + x)
    mean = to_a + share * (to_b - to_a)
    return mean if rule <= WEIGHTED else mean - share * (1 - share) * between
