"""Each cluster's nearest other, remembered for as long as neither has merged."""

from typing import NamedTuple

from julei.engine.arrays import Array
from julei.engine.jit import part
from julei.methods.hierarchy.held import DONE, Held, nearest_in_row

WORK_PER_CALL = 1 << 27  # cells


class Partners(NamedTuple):
    partners: Array
    costs: Array
    checked: Array  # how many merges were done when the partner was found; −1 for never


@part()
def is_known(held: Held, known: Partners, x: int) -> bool:
    return 0 <= held.born[known.partners[x]] <= known.checked[x] and held.born[x] <= known.checked[x]


@part(inline=False)
def look(held: Held, known: Partners, x: int, later_singles: bool) -> None:
    known.costs[x], known.partners[x] = nearest_in_row(held, x, later_singles)
    known.checked[x] = held.counts[DONE]
