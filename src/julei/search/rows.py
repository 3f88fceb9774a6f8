"""Exact arithmetic on one row, dense or sparse."""

from julei.engine.arrays import Array, SparseRows
from julei.engine.jit import part
from julei.engine.simd import VECTOR_BYTES, lanes, prefetch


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
def fetch_row(rows: Array, i: int) -> None:
    """Ask for the start of a row ahead of its use; the processor follows on by itself."""
    line = lanes(rows) * (64 // VECTOR_BYTES)
    for j in range(0, min(rows.shape[1], 8 * line), line):
        prefetch(rows, (i, j))
    prefetch(rows, (i, rows.shape[1] - 1))


@part(of=fetch_row, on=SparseRows)
def _(rows: SparseRows, i: int) -> None:
    prefetch(rows.values, rows.starts[i])
    prefetch(rows.columns, rows.starts[i])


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
