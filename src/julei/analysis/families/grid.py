"""CLIQUE in the main job. The model holds the grid and the clusters' cells."""

import numpy as np

from julei.analysis.options import MethodOptions
from julei.analysis.problem import Fitted, Fitter, Problem
from julei.engine import progress
from julei.engine.arrays import Array
from julei.methods.density.clique import MOST_DIMENSIONS, MOST_INTERVALS, MOST_KEPT, Grid, Region, clique, label
from julei.tables.features import Coding
from julei.tables.prepare import Preparation, Prepared
from julei.tables.wording import say


def fitter(problem: Problem, method: str, options: MethodOptions) -> Fitter:
    progress.stage("Searching the subspaces")
    grid, regions, exhaustive = clique(
        problem.cells, problem.weights, options.intervals, options.density, problem.random(1)
    )
    labels = label(grid, regions, problem.cells)
    rule = {**grid._asdict(), "cells": _cells(grid, regions)}
    ranges = [_ranges(grid, region, problem.preparation.codings) for region in regions]
    notes, settings = _notes(problem, labels, bool(regions), exhaustive), {"intervals": int(grid.intervals.max())}
    return Fitter(lambda _: Fitted(labels, rule, notes=notes, settings=settings, regions=ranges))


def _cells(grid: Grid, regions: list[Region]) -> Array:
    """A cell is kept as its cluster and its interval in every column, with −1 in those outside the subspace."""
    width = len(grid.intervals)
    cells = [np.empty((0, 1 + width))]
    for number, (columns, keys) in enumerate(regions):
        cells.append(np.column_stack([np.full(len(keys), number), np.full((len(keys), width), -1)]))
        cells[-1][:, 1 + np.array(columns)] = np.transpose(np.unravel_index(keys, grid.intervals[list(columns)]))
    return np.concatenate(cells)


def _ranges(grid: Grid, region: Region, codings: list[Coding]) -> dict[str, list[float]]:
    """In the table's own units."""
    bounds = zip(region.columns, region.bounds(grid), strict=True)
    return {codings[j].column.name: codings[j].read(ends).tolist() for j, ends in bounds}


def _notes(problem: Problem, labels: Array, has_regions: bool, exhaustive: bool) -> list[str]:
    notes = []
    if not exhaustive:
        notes.append(
            say("The search kept to the best {} subspaces of each size, up to {} columns.", MOST_KEPT, MOST_DIMENSIONS)
        )
    if not has_regions:
        notes.append(
            say(
                "No cells are denser than their columns alone would make them; try fewer --intervals, or "
                "another method."
            )
        )
    elif noise := int(np.count_nonzero(labels < 0)):
        notes.append(say("Left {} outside every cluster's dense cells (cluster -1).", problem.amount(noise)))
    return notes


def assign(rule: dict[str, Array], preparation: Preparation, prepared: Prepared) -> tuple[Array, dict[str, Array]]:
    return label(*_stored(rule), preparation.cells(prepared)), {}


def _stored(rule: dict[str, Array]) -> tuple[Grid, list[Region]]:
    grid = Grid(rule["lows"], rule["widths"], rule["intervals"].astype(int))
    cells, regions = rule["cells"].astype(int), []
    for number in np.unique(cells[:, 0]):
        places = cells[cells[:, 0] == number, 1:].T
        columns = tuple(np.flatnonzero(places[:, 0] >= 0).tolist())
        regions.append(Region(columns, grid.keys(places, columns)))
    return grid, regions


def check(rule: dict[str, Array], k: int, preparation: Preparation) -> None:
    (grid, regions), width = _stored(rule), len(preparation.codings)
    fits = {line.shape for line in grid} == {(width,)} and rule["cells"].shape[1] == width + 1 and len(regions) == k
    if not (fits and 0 < grid.intervals.min() <= grid.intervals.max() <= MOST_INTERVALS and grid.widths.min() > 0):
        raise ValueError("the grid does not fit the inputs")
