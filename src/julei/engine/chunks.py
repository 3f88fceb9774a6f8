"""Dask arrays and data frames as groups for a shelf."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import dask
import dask.array
import numpy as np

from julei.engine.joining import current
from julei.engine.shelf import Local, Shelf
from julei.engine.workers import Workers
from julei.errors import InputError


def by_rows(data: Any) -> Any:
    """The collection with whole rows in each chunk."""
    if data.ndim not in (1, 2):
        raise InputError(f"A Dask array must have one or two dimensions, not {data.ndim}.")
    return data if hasattr(data, "map_partitions") or data.ndim == 1 else data.rechunk({1: -1})


def _sized(data: Any) -> Any:
    """A Dask array whose chunks have known lengths."""
    return data.copy().compute_chunk_sizes() if np.isnan(data.shape).any() else data


def lengths(data: Any) -> list[int]:
    """Of each chunk."""
    is_frame = hasattr(data, "map_partitions")
    return list(map(int, data.map_partitions(len).compute() if is_frame else _sized(data).chunks[0]))


def default_site() -> Shelf:
    """The current client's workers, or else this machine."""
    return current() or Local()


def chunks_on(site: Shelf, data: Any, weights: Any = None) -> Shelf:
    """An item for each chunk that has rows: where it starts, the chunk, and its weights or None."""
    data = by_rows(data)
    with site.client.as_current() if isinstance(site, Workers) else contextlib.nullcontext():
        cuts = _cut(weights, sizes := lengths(data))
    if not any(sizes):
        raise InputError("There are no rows to read in the data.")
    items = zip(np.cumsum([0, *sizes]).tolist(), np.ravel(data.to_delayed()), cuts, strict=False)
    groups = [dask.delayed(_group)(*item) for item, size in zip(items, sizes, strict=True) if size]
    return site.holding([_Computed(group) for group in groups] if isinstance(site, Local) else groups)


def frame_of(frames: Shelf) -> Any:
    """A Dask frame from a shelf of pandas frames."""
    import dask.dataframe
    import pandas as pd

    return dask.dataframe.from_delayed([dask.delayed(pd.concat)(group) for group in frames.groups], verify_meta=False)


def _cut(weights: Any, sizes: list[int]) -> list[Any]:
    if weights is None or np.isscalar(weights):
        return [weights] * len(sizes)
    weights = _sized(weights.to_dask_array() if hasattr(weights, "to_dask_array") else dask.array.asarray(weights))
    if weights.shape != (sum(sizes),):
        raise InputError(f"sample_weight.shape == {weights.shape}, expected {(sum(sizes),)}.")
    return list(weights.rechunk((tuple(sizes),)).to_delayed())


def _group(*item: Any) -> list[tuple[Any, ...]]:
    return [item]


@dataclass
class _Computed:
    group: Any

    def __iter__(self) -> Iterator[Any]:
        return iter(self.group.compute())
