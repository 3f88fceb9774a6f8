"""Centres laid out for the search: one to a lane, in panels of a vector each, in groups of neighbours."""

from typing import Any, NamedTuple

import numpy as np

from julei.engine.arrays import Array, aligned, round_up
from julei.engine.jit import kernel, part
from julei.search.screen import FAR, LANES, PAIR, Frame

_MOST_GROUPS = 32
_GROUP_WORK = 3000  # centres × columns that repay the listing and bounds of a group
ABSENT = 1e37
_ROUND_UP = 1 + 2.0**-22


class Centres(NamedTuple):
    """Centre `members[s]` sits in slot s. A centre of NaNs is absent: no row is ever nearest to it."""

    values: Array  # (k, d) float64
    squares: Array  # (k,) their squared lengths about the frame's origin
    panels: Array  # (panels, d + 1, LANES) float32: −2 · the centre in the frame, then its square
    members: Array  # uint32, for whole panels
    groups: Array  # (k,) uint32: each centre's group
    drift: Array  # (k + groups,) float32: how far each centre, then each group, last moved in the frame
    tags: Array  # int32: 0, 1, 2… for the slots of a group
    tag_mask: int  # the bits that they take
    group_size: int
    origin: Array
    scale: float

    @property
    def frame(self) -> Frame:
        return Frame(self.origin, self.scale)

    def __reduce__(self) -> tuple[Any, ...]:
        """Only the values travel: another machine's vectors may have other lanes."""
        return arrange, (self.values, self.frame)


def arrange(values: Array, frame: Frame, grouped: bool = False) -> Centres:
    """Lay out a copy of the centres. Groups repay their bounds only over repeated searches."""
    k, d = values.shape
    panels = -(-k // LANES)
    wanted = max(1, min(-(-k * (d + 4) // _GROUP_WORK), _MOST_GROUPS)) if grouped else 1
    group_size = round_up(-(-k // wanted), PAIR)
    count = -(-k // group_size)
    members, groups = np.minimum(np.arange(panels * LANES, dtype=np.uint32), k - 1), np.zeros(k, np.uint32)
    if count > 1:
        _gather_neighbours(np.nan_to_num(values - frame.origin) * frame.scale, members[:k], group_size)
        groups[members[:k]] = np.arange(k) // group_size
    values = np.array(values, np.float64, order="C")
    layout = aligned((panels, d + 1, LANES), np.float32)
    drift, tags = np.zeros(k + count, np.float32), np.arange(group_size, dtype=np.int32)
    mask = (1 << (group_size - 1).bit_length()) - 1
    centres = Centres(values, np.empty(k), layout, members, groups, drift, tags, mask, group_size, *frame)
    place(centres, values)
    return centres


def _gather_neighbours(points: Array, members: Array, group_size: int) -> None:
    """Reorder `members` so that each run of `group_size` lies together, by halving along a long axis."""
    if len(members) <= group_size:
        return
    own = np.clip(points[members], -FAR, FAR)
    own -= own.mean(axis=0)
    axis = own[np.einsum("ij,ij->i", own, own).argmax()]
    members[:] = members[np.argsort(np.einsum("ij,j->i", own, axis), kind="stable")]
    half = -(-len(members) // group_size) // 2 * group_size
    _gather_neighbours(points, members[:half], group_size)
    _gather_neighbours(points, members[half:], group_size)


@kernel
def place(centres: Centres, values: Array) -> float:
    """Move the centres to `values`, add the moves to `drift`, and return their sum of squares."""
    k, d = values.shape
    shift = 0.0
    for slot in range(k):
        centre = centres.members[slot]
        moved = 0.0
        for j in range(d):
            moved += (values[centre, j] - centres.values[centre, j]) ** 2
            centres.values[centre, j] = values[centre, j]
        centres.squares[centre] = fill_slot(centres.panels, slot, values[centre], centres.origin, centres.scale)
        step = np.sqrt(moved) * centres.scale if moved >= 0 else np.inf
        centres.drift[centre] = (centres.drift[centre] + step) * _ROUND_UP
        if not np.isnan(values[centre, 0]):  # a centre that leaves comes nearer to no row
            group = k + centres.groups[centre]
            centres.drift[group] = max(centres.drift[group], centres.drift[centre])
            shift += moved
    for slot in range(k, len(centres.panels) * LANES):
        centres.panels[slot // LANES, d, slot % LANES] = ABSENT
    return shift


@part()
def fill_slot(panels: Array, slot: int, point: Array, origin: Array, scale: float) -> float:
    """Put a point in a lane of the panels, and return its squared distance from the origin."""
    panel, lane, d = slot // LANES, slot % LANES, len(point)
    square = 0.0
    for j in range(d):
        square += (point[j] - origin[j]) ** 2
    scaled = square * scale**2
    for j in range(d):
        panels[panel, j, lane] = -2 * scale * (point[j] - origin[j]) if scaled < FAR else 0.0
    panels[panel, d, lane] = min(scaled, FAR) if scaled >= 0 else ABSENT
    return square
