"""Operations across the lanes and vectors of a tile."""

import functools
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from julei.engine.jit import primitive
from julei.engine.simd.tile import call, shuffle


@primitive
def transposed(_: Any, square: Any) -> Any:
    """Of a column with as many vectors as lanes: lane i of vector j becomes lane j of vector i."""
    orders = [list(range(first, 2 * square.lanes, 2)) for first in (0, 1)]

    def generate(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        vectors = square.split(builder, values[0])
        for _ in range(square.lanes.bit_length() - 1):
            pairs = list(zip(vectors[::2], vectors[1::2], strict=True))
            vectors = [shuffle(builder, *pair, order) for order in orders for pair in pairs]
        return cgutils.pack_array(builder, vectors)

    return square(square), generate


@primitive
def two_least(_: Any, tile: Any, least: Any, second: Any) -> Any:
    """Lane by lane, the two smallest values among a tile's rows and the two so far. None may be NaN."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def low(a: Any, b: Any) -> Any:
            return call(builder, "minnum", a.type, a, b, flags=("nnan", "nsz"))

        def high(a: Any, b: Any) -> Any:
            return call(builder, "maxnum", a.type, a, b, flags=("nnan", "nsz"))

        vectors, firsts, seconds = (
            kind.split(builder, value) for kind, value in zip(signature.args, values, strict=True)
        )
        for column in range(tile.width):
            own = vectors[column :: tile.width]
            pairs = [(low(a, b), high(a, b)) for a, b in zip(own[::2], own[1::2], strict=True)]
            pairs.append((firsts[column], seconds[column]))
            while len(pairs) > 1:  # a tournament, which keeps chains of dependent steps short
                (a, after_a), (b, after_b) = pairs[:2]
                pairs = [*pairs[2:], (low(a, b), low(high(a, b), low(after_a, after_b)))]
            firsts[column], seconds[column] = pairs[0]
        rows = [cgutils.pack_array(builder, row) for row in (firsts, seconds)]
        return context.make_tuple(builder, signature.return_type, rows)

    return types.UniTuple(least, 2)(tile, least, second), generate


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
    return types.int64(bits), lambda _context, builder, _signature, values: builder.cttz(values[0], ir.IntType(1)(1))


@primitive
def anywhere(_: Any, truths: Any) -> Any:
    """Whether any lane is true."""

    def generate(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        either = functools.reduce(builder.or_, truths.split(builder, values[0]))
        return call(builder, "vector.reduce.or", ir.IntType(1), either)

    return types.boolean(truths), generate


@primitive
def least(_: Any, tile: Any) -> Any:
    """The smallest value in any lane. None may be NaN."""

    def generate(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        vectors = tile.split(builder, values[0])
        vector = functools.reduce(lambda a, b: call(builder, "minnum", a.type, a, b, flags=("nnan", "nsz")), vectors)
        return call(builder, "vector.reduce.fmin", vector.type.element, vector, flags=("nnan", "nsz"))

    return tile.dtype(tile), generate
