"""Moving tiles to and from C-ordered arrays. Nothing is bounds-checked: callers pad their arrays."""

from typing import Any

from numba import types
from numba.core import cgutils

from julei.engine.jit import primitive
from julei.engine.simd.tile import TileType


def _index(context: Any, builder: Any, kind: Any, value: Any) -> list[Any]:
    if not isinstance(kind, types.BaseTuple):
        return [context.cast(builder, value, kind, types.intp)]
    parts = zip(cgutils.unpack_tuple(builder, value), kind, strict=True)
    return [context.cast(builder, *part, types.intp) for part in parts]


def _address(context: Any, builder: Any, kind: Any, array: Any, index: list[Any]) -> Any:
    structure = context.make_array(kind)(context, builder, array)
    return cgutils.get_item_pointer(context, builder, kind, structure, index, boundscheck=False)


def _run(context: Any, builder: Any, signature: Any, values: Any, count: int, step: int = 1) -> list[Any]:
    """Addresses `step` elements apart, from the array and index that are a call's first arguments."""
    index = _index(context, builder, signature.args[1], values[1])
    first = _address(context, builder, signature.args[0], values[0], index)
    return [cgutils.gep(builder, first, offset * step) for offset in range(count)]


@primitive
def load(_: Any, array: Any, index: Any, width: Any) -> Any:
    """A row of `width` vectors, from the elements that start at `array[index]`."""
    tile = TileType(array.dtype, 1, width.literal_value)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        addresses = _run(context, builder, signature, values, tile.width, tile.lanes)
        pointers = [builder.bitcast(address, tile.vector.as_pointer()) for address in addresses]
        return cgutils.pack_array(builder, [builder.load(pointer, align=1) for pointer in pointers])

    return tile(array, index, width), generate


@primitive
def store(_: Any, array: Any, index: Any, tile: Any) -> Any:
    """Write a tile from `array[index]` on. Each row of the tile goes to the next row of the array."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        first, *rest = _index(context, builder, index, values[1])
        for position, vector in enumerate(tile.split(builder, values[2])):
            row, column = divmod(position, tile.width)
            start = _address(context, builder, array, values[0], [builder.add(first, first.type(row)), *rest])
            address = cgutils.gep(builder, start, column * tile.lanes)
            builder.store(vector, builder.bitcast(address, tile.vector.as_pointer()), align=1)

    return (types.none(array, index, tile), generate) if tile.dtype == array.dtype else None


@primitive
def spread(_: Any, array: Any, index: Any, height: Any) -> Any:
    """A column of `height` vectors, each filled with one of the elements that start at `array[index]`."""
    tile = TileType(array.dtype, height.literal_value, 1)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        addresses = _run(context, builder, signature, values, tile.height)
        return cgutils.pack_array(builder, [tile.splat(builder, builder.load(a)) for a in addresses])

    return tile(array, index, height), generate


@primitive
def gather(_: Any, rows: Any, at: Any, array: Any, column: Any, height: Any) -> Any:
    """A column of vectors filled with `array[rows[at + i], column]`; a 1-D array ignores `column`."""
    tile = TileType(array.dtype, height.literal_value, 1)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        rest = _index(context, builder, column, values[3])[: array.ndim - 1]
        vectors = []
        for address in _run(context, builder, signature, values, tile.height):
            row = _index(context, builder, rows.dtype, builder.load(address))
            element = builder.load(_address(context, builder, array, values[2], row + rest))
            vectors.append(tile.splat(builder, element))
        return cgutils.pack_array(builder, vectors)

    return tile(rows, at, array, column, height), generate


@primitive
def zeros(_: Any, like: Any, height: Any, width: Any) -> Any:
    """A tile of zeros of an array's type."""
    tile = TileType(like.dtype, height.literal_value, width.literal_value)
    return tile(like, height, width), lambda context, *_: context.get_value_type(tile)(None)
