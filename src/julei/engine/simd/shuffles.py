"""Operations across the lanes and vectors of a tile."""

import functools
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from julei.engine.jit import primitive
from julei.engine.simd.tile import TileType, call, shuffle


def _every_other(tile: TileType, first: int) -> Any:
    result = TileType(tile.dtype, max(tile.height // 2, 1), 1)
    order = list(range(first, 2 * tile.lanes, 2))

    def generate(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        vectors = tile.split(builder, values[0]) * (2 if tile.height == 1 else 1)
        pairs = zip(vectors[::2], vectors[1::2], strict=True)
        return cgutils.pack_array(builder, [shuffle(builder, *pair, order) for pair in pairs])

    return result(tile), generate


@primitive
def evens(_: Any, column: Any) -> Any:
    """Lanes 0, 2, 4… of a column of vectors, in half as many. A lone vector gives them twice over."""
    return _every_other(column, 0)


@primitive
def odds(_: Any, column: Any) -> Any:
    """Lanes 1, 3, 5…, as `evens` lays them out."""
    return _every_other(column, 1)


@primitive
def push(_: Any, column: Any, vector: Any) -> Any:
    """Drop the top vector of a column and add one at the bottom."""

    def generate(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        return cgutils.pack_array(
            builder, column.split(builder, values[0])[1:] + vector.split(builder, values[1])
        )

    return column(column, vector), generate


@primitive
def total(_: Any, tile: Any) -> Any:
    """The sum of every lane."""

    def generate(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        vector = functools.reduce(builder.fadd, tile.split(builder, values[0]))
        zero = context.get_constant(tile.dtype, -0.0)
        return call(builder, "vector.reduce.fadd", zero.type, zero, vector, flags=("reassoc",))

    return tile.dtype(tile), generate


@primitive
def pack(_: Any, truths: Any) -> Any:
    """Up to 64 booleans as the bits of an integer, the first lane lowest."""
    word = ir.IntType(64)

    def generate(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        packed = word(0)
        for position, vector in enumerate(truths.split(builder, values[0])):
            bits = builder.zext(builder.bitcast(vector, ir.IntType(truths.lanes)), word)
            packed = builder.or_(packed, builder.shl(bits, word(position * truths.lanes)))
        return packed

    return types.int64(truths), generate


@primitive
def lowest_bit(_: Any, bits: Any) -> Any:
    """The position of the lowest set bit of an integer that is not 0."""
    return types.int64(bits), lambda _context, builder, _signature, values: builder.cttz(
        values[0], ir.IntType(1)(1)
    )


@primitive
def add_rows(_: Any, tile: Any) -> Any:
    """The sum of a tile's rows, lane by lane."""

    def generate(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        vectors = tile.split(builder, values[0])
        columns = [
            functools.reduce(builder.fadd, vectors[column :: tile.width]) for column in range(tile.width)
        ]
        return cgutils.pack_array(builder, columns)

    return TileType(tile.dtype, 1, tile.width)(tile), generate
