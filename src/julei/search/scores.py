"""Rough squared distances from a batch of the screen's rows to a few centres, with rows in the lanes.

Rows are stored one after another, so something has to be transposed. For narrow rows it is the rows.
For wide or sparse ones it is the scores, which are first computed with centres in the lanes.
"""

import numpy as np

from julei.engine.arrays import Array, SparseRows
from julei.engine.jit import keep_apart, part
from julei.engine.simd import (
    REGISTERS,
    Tile,
    fma,
    gather,
    load,
    load_rows,
    minimum,
    spread,
    spread_rows,
    sqrt,
    store,
    transposed,
    zeros,
)
from julei.search.screen import LANES, PAIR, Screen

HEIGHT, WIDTH = REGISTERS // 4, 2  # centres, and vectors of rows: their sums take half the registers
BATCH = WIDTH * LANES
_FEW, NARROW = 3, 48  # columns: up to which moving them one by one is quickest, and transposing them
UNDERFLOW = 1e-35
_IN_ORDER = np.arange(PAIR, dtype=np.uint32)
LINES = NARROW + 1  # of the stage: one for each column, or for each centre of two panels; then the squares


@part()
def put_on_stage(screen: Screen, picked: Array, at: int, stage: Array) -> Tile:
    """Get the rows `picked[at:at + BATCH]` ready for `scores`, and return their squared lengths."""
    for lane in range(BATCH):
        stage[NARROW, lane] = screen.squares[picked[np.uint64(at + lane)]]
    _turn_rows(screen.rows, picked, at, stage)
    return load(stage, (NARROW, 0), WIDTH)


@part()
def _turn_rows(rows: Array, picked: Array, at: int, stage: Array) -> None:
    d = rows.shape[1]
    for column in range(d if d <= _FEW else 0):
        for lane in range(BATCH):
            stage[column, lane] = rows[picked[np.uint64(at + lane)], column]
    for lane in range(0, BATCH if _FEW < d <= NARROW else 0, LANES):
        for column in range(0, d, LANES):
            store(stage, (column, lane), transposed(gather(picked, at + lane, rows, column)))


@part(of=_turn_rows, on=SparseRows)
def _(rows: SparseRows, picked: Array, at: int, stage: Array) -> None:
    pass


@part()
def scores(rows: Array, picked: Array, at: int, stage: Array, panels: Array, slot: int) -> Tile:
    """|centre|² − 2 row · centre, for the HEIGHT centres from `slot` on. Ask for a group's slots in order."""
    panel, lane, d = np.uint64(slot) // np.uint64(LANES), slot & (LANES - 1), rows.shape[1]
    if d > NARROW:
        return _turned_scores(rows, picked, at, stage, panels, slot)
    sums = spread(panels, (panel, d, lane), HEIGHT) - zeros(stage, 1, WIDTH)
    for j in range(d):
        sums = fma(spread(panels, (panel, 0, j * LANES + lane), HEIGHT), load(stage, (j, 0), WIDTH), sums)
    return sums


@part(of=scores, on=SparseRows)
def _(rows: SparseRows, picked: Array, at: int, stage: Array, panels: Array, slot: int) -> Tile:
    return _turned_scores(rows, picked, at, stage, panels, slot)


@part()
def _turned_scores(rows: Array | SparseRows, picked: Array, at: int, stage: Array, panels: Array, slot: int) -> Tile:
    line = slot & (PAIR - 1)
    if line == 0:
        pair = panels[slot // LANES : slot // LANES + 2]
        for first in range(0, BATCH, LANES):
            _score_pair(rows, picked[at + first :], pair, stage, first)
            for top in range(0, len(pair) * LANES, LANES):
                store(stage, (top, first), transposed(gather(_IN_ORDER, top, stage, first)))
    return load_rows(stage, (line, 0), HEIGHT, WIDTH)


@part(inline=False)
def _score_pair(rows: Array, picked: Array, panels: Array, stage: Array, first: int) -> None:
    """For each of one or two panels, put LANES rows' scores on lines of the stage, from lane `first` on."""
    keep_apart()
    d = rows.shape[1]
    for at in range(0, LANES, HEIGHT):
        sums = load(panels, (0, d, 0), 1) - zeros(stage, HEIGHT, 1)
        if len(panels) == 1:
            for j in range(d):
                sums = fma(spread_rows(picked, at, rows, j, HEIGHT), load(panels, (0, 0, j * LANES), 1), sums)
        else:  # each cell that is loaded serves twice, or loading would hold up the multipliers
            others = load(panels, (1, d, 0), 1) - zeros(stage, HEIGHT, 1)
            for j in range(d):
                cells = spread_rows(picked, at, rows, j, HEIGHT)
                sums = fma(cells, load(panels, (0, 0, j * LANES), 1), sums)
                others = fma(cells, load(panels, (1, 0, j * LANES), 1), others)
            store(stage, (LANES + at, first), others)
        store(stage, (at, first), sums)


@part(of=_score_pair, on=SparseRows)
def _(rows: SparseRows, picked: Array, panels: Array, stage: Array, first: int) -> None:
    for line in range(len(panels) * LANES):
        i, panel = picked[line % LANES], panels[line // LANES]
        sums = load(panel, (len(panel) - 1, 0), 1)
        for cell in range(np.uint64(rows.starts[i]), np.uint64(rows.starts[i + 1])):
            sums = fma(rows.values[cell], load(panel, (rows.columns[cell], 0), 1), sums)
        store(stage, (line, first), sums)


@part()
def slack(screen: Screen, squares: Tile, rough: Tile, reach: float) -> Tile:
    """How far a rough squared distance can be from the true one, for centres within `reach` of the origin.

    A score's partial sums stay within |centre|² + 2 |row| |centre|. For a centre at distance D that is
    also at most 5 (|row|² + D²), which holds however far off other centres lie.
    """
    sums = minimum(fma(sqrt(squares), 2 * reach, reach * reach), (squares + abs(rough)) * 6.0)
    return fma(sums, screen.error, fma(squares + abs(rough), 2.0**-22, UNDERFLOW))
