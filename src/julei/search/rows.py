"""All that the centre search and k-means ask of a row, each for dense and for sparse rows."""

import numpy as np

from julei.engine.arrays import Array, SparseRows
from julei.engine.jit import part
from julei.engine.simd import Tile, fma, gather, load, push

HEIGHT = 8  # rows scored at once: enough independent sums to keep the multipliers busy


@part()
def scores(rows: Array, squares: Array, picked: Array, at: int, panels: Array, panel: int) -> Tile:
    """Rough squared distances from the screen's rows `picked[at:at + HEIGHT]` to a panel's centres."""
    d = rows.shape[1]
    sums = gather(picked, at, squares, 0, HEIGHT) + load(panels, (panel, d, 0), 1)
    for j in range(d):
        sums = fma(gather(picked, at, rows, j, HEIGHT), load(panels, (panel, j, 0), 1), sums)
    return sums


@part(of=scores, on=SparseRows)
def _(rows: SparseRows, squares: Array, picked: Array, at: int, panels: Array, panel: int) -> Tile:
    sums = lengths = gather(picked, at, squares, 0, HEIGHT)
    for position in range(at, at + HEIGHT):
        i = picked[position]
        row = load(panels, (panel, panels.shape[1] - 1, 0), 1)
        for cell in range(rows.starts[i], rows.starts[i + 1]):
            row = fma(
                rows.values[np.uint64(cell)], load(panels, (panel, rows.columns[np.uint64(cell)], 0), 1), row
            )
        sums = push(sums, row)
    return sums + lengths


@part(reorder=True)
def squared_distance(rows: Array, i: int, point: Array, square: float) -> float:
    """From row i to a point, by direct differences in float64. `square` is the point's squared length."""
    result = 0.0
    for j in range(len(point)):
        difference = rows[i, j] - point[j]
        result += difference * difference
    return result


@part(of=squared_distance, on=SparseRows)
def _(rows: SparseRows, i: int, point: Array, square: float) -> float:
    first, last = rows.starts[i], rows.starts[i + 1]
    inside, covered = 0.0, 0.0
    for cell in range(first, last):
        value = point[rows.columns[cell]]
        inside += (rows.values[cell] - value) ** 2
        covered += value * value
    if inside + square - covered > 1e-3 * square:
        return inside + (square - covered)
    for j in range(len(point)):  # the subtraction would cancel, so visit the row's zeros instead
        if first < last and rows.columns[first] == j:
            first += 1
        else:
            inside += point[j] ** 2
    return inside


@part()
def copy_row(rows: Array, i: int, out: Array) -> None:
    for j in range(len(out)):
        out[j] = rows[i, j]


@part(of=copy_row, on=SparseRows)
def _(rows: SparseRows, i: int, out: Array) -> None:
    for j in range(len(out)):
        out[j] = 0.0
    for cell in range(rows.starts[i], rows.starts[i + 1]):
        out[rows.columns[cell]] = rows.values[cell]


@part()
def add_row(rows: Array, i: int, weight: float, origin: Array, sums: Array) -> None:
    """sums += weight · (row i − origin). Sparse rows have their origin at 0."""
    for j in range(len(origin)):
        sums[j] += weight * (rows[i, j] - origin[j])


@part(of=add_row, on=SparseRows)
def _(rows: SparseRows, i: int, weight: float, origin: Array, sums: Array) -> None:
    for cell in range(rows.starts[i], rows.starts[i + 1]):
        sums[rows.columns[cell]] += weight * rows.values[cell]
