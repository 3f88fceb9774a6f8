"""Operations that act on each lane of a tile. Numbers and narrower tiles broadcast."""

import operator
from collections.abc import Callable
from typing import Any

from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin

from julei.engine.jit import primitive
from julei.engine.simd.tile import TileType, call


def _common(operands: tuple[Any, ...]) -> TileType:
    tiles = [operand for operand in operands if isinstance(operand, TileType)]
    last = tiles[-1]
    return TileType(last.dtype, max(t.height for t in tiles), max(t.width for t in tiles), last.lanes)


def _broadcast(context: Any, builder: Any, value: Any, given: Any, common: TileType) -> list[Any]:
    if not isinstance(given, TileType):
        vector = common.splat(builder, context.cast(builder, value, given, common.dtype))
        return [vector] * (common.height * common.width)
    vectors = given.split(builder, value)
    rows = [row % given.height * given.width for row in range(common.height)]
    return [vectors[row + column % given.width] for row in rows for column in range(common.width)]


def _generator(emit: Callable[..., Any]) -> Callable[..., Any]:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        common = _common(signature.args)
        operands = [_broadcast(context, builder, *pair, common) for pair in zip(values, signature.args, strict=True)]
        return cgutils.pack_array(builder, [emit(builder, *vectors) for vectors in zip(*operands, strict=True)])

    return generate


def _lanewise(emit: Callable[..., Any], *operands: Any) -> Any:
    return _common(operands)(*operands), _generator(emit)


def _define_operator(symbol: Any, emit: Callable[..., Any], *in_place: Any, compares: bool = False) -> None:
    class Rule(AbstractTemplate):  # type: ignore[misc]
        def generic(self, operands: tuple[Any, ...], _: Any) -> Any:
            if not any(isinstance(operand, TileType) for operand in operands):
                return None
            tile = _common(operands)
            result = TileType(types.boolean, tile.height, tile.width, tile.lanes) if compares else tile
            return result(*operands)

    forms = [(TileType, TileType), (TileType, types.Number), (types.Number, TileType)]
    for spelling in (symbol, *in_place):
        infer_global(spelling)(Rule)
        for form in [(TileType,)] if symbol is abs else forms:
            lower_builtin(spelling, *form)(_generator(emit))


_define_operator(
    operator.add, lambda ir, a, b: (ir.add if str(a.type.element)[0] == "i" else ir.fadd)(a, b), operator.iadd
)
_define_operator(operator.sub, lambda ir, a, b: ir.fsub(a, b), operator.isub)
_define_operator(operator.mul, lambda ir, a, b: ir.fmul(a, b), operator.imul)
_define_operator(operator.truediv, lambda ir, a, b: ir.fdiv(a, b))
_define_operator(abs, lambda ir, a: call(ir, "fabs", a.type, a))
_define_operator(operator.and_, lambda ir, a, b: ir.and_(a, b))
_define_operator(operator.or_, lambda ir, a, b: ir.or_(a, b))
_define_operator(operator.xor, lambda ir, a, b: ir.xor(a, b))
_define_operator(operator.lshift, lambda ir, a, b: ir.shl(a, b))
_define_operator(operator.rshift, lambda ir, a, b: ir.lshr(a, b))
_define_operator(operator.ne, lambda ir, a, b: ir.icmp_unsigned("!=", a, b), compares=True)
# Order is of floats, and false where either side is NaN.
_define_operator(operator.lt, lambda ir, a, b: ir.fcmp_ordered("<", a, b), compares=True)
_define_operator(operator.gt, lambda ir, a, b: ir.fcmp_ordered(">", a, b), compares=True)
_define_operator(operator.le, lambda ir, a, b: ir.fcmp_ordered("<=", a, b), compares=True)


@primitive
def fma(_: Any, a: Any, b: Any, c: Any) -> Any:
    """a · b + c, in one instruction where the host has it."""
    return _lanewise(lambda ir, a, b, c: call(ir, "fmuladd", a.type, a, b, c), a, b, c)


@primitive
def sqrt(_: Any, a: Any) -> Any:
    return _lanewise(lambda ir, a: call(ir, "sqrt", a.type, a), a)


def _extreme(order: str, a: Any, b: Any) -> Any:
    def emit(ir: Any, a: Any, b: Any) -> Any:
        return ir.select(ir.fcmp_ordered(order, a, b), a, b)

    if isinstance(a, TileType) or isinstance(b, TileType):
        return _lanewise(emit, a, b)
    return a(a, a), lambda _context, ir, _signature, values: emit(ir, *values)


@primitive
def minimum(_: Any, a: Any, b: Any) -> Any:
    """The smaller, of tiles or of two floats; `b` where either is NaN."""
    return _extreme("<", a, b)


@primitive
def maximum(_: Any, a: Any, b: Any) -> Any:
    """The larger, of tiles or of two floats; `b` where either is NaN."""
    return _extreme(">", a, b)


@primitive
def where(_: Any, condition: Any, a: Any, b: Any) -> Any:
    """`a` where the condition holds, else `b`. One of the two must be a tile."""
    return _lanewise(lambda ir, condition, a, b: ir.select(condition, a, b), condition, a, b)


def _reinterpret(tile: TileType, kind: str) -> Any:
    result = TileType(getattr(types, f"{kind}{tile.dtype.bitwidth}"), tile.height, tile.width)
    return result(tile), _generator(lambda ir, a: ir.bitcast(a, result.vector))


@primitive
def as_integers(_: Any, tile: Any) -> Any:
    """The same bits, as integers."""
    return _reinterpret(tile, "int")


@primitive
def as_floats(_: Any, tile: Any) -> Any:
    """The same bits, as floats."""
    return _reinterpret(tile, "float")
