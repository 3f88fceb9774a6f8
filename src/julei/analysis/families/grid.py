"""CLIQUE in the main job. The model holds the grid and the clusters' cells."""

import numpy as np

from julei.analysis.options import MethodOptions
from julei.analysis.problem import Fitted, Fitter, Problem
from julei.engine import progress
from julei.engine.arrays import Array
from julei.methods.density.clique import MOST_DIMENSIONS, MOST_INTERVALS, MOST_KEPT, Grid, Region, clique, label
from julei.tables.prepare import Preparation, Prepared
from julei.tables.wording import say


def fitter(problem: Problem, method: str, options: MethodOptions) -> Fitter:
    progress.stage("Searching the subspaces")
    codings = problem.preparation.codings
    grid, regions, exhaustive = clique(
        problem.cells, problem.weights, options.intervals, options.density, problem.random(1)
    )
    labels = label(grid, regions, problem.cells)
    # A cell is kept as its cluster and its interval in every column, with −1 in those outside the subspace.
    cells = [np.empty((0, 1 + len(codings)))]
    for number, (columns, keys) in enumerate(regions):
        cells.append(np.column_stack([np.full(len(keys), number), np.full((len(keys), len(codings)), -1)]))
        cells[-1][:, 1 + np.array(columns)] = np.transpose(np.unravel_index(keys, grid.intervals[list(columns)]))
    ranges = [
        {
            codings[j].column.name: codings[j].read(ends).tolist()
            for j, ends in zip(own.columns, own.bounds(grid), strict=True)
        }
        for own in regions
    ]
    notes = [
        say("The search kept to the best {} subspaces of each size, up to {} columns.", MOST_KEPT, MOST_DIMENSIONS)
    ] * (not exhaustive)
    if not regions:
        notes.append(
            say(
                "No cells are denser than their columns alone would make them; try fewer --intervals, or "
                "another method."
            )
        )
    elif noise := int(np.count_nonzero(labels < 0)):
        notes.append(say("Left {} outside every cluster's dense cells (cluster -1).", problem.amount(noise)))
    rule, settings = {**grid._asdict(), "cells": np.concatenate(cells)}, {"intervals": int(grid.intervals.max())}
    return Fitter(lambda _: Fitted(labels, rule, notes=notes, settings=settings, regions=ranges))


def assign(rule: dict[str, Array], preparation: Preparation, prepared: Prepared) -> tuple[Array, dict[str, Array]]:
    return label(*_stored(rule), preparation.cells(prepared)), {}


def _stored(rule: dict[str, Array]) -> tuple[Grid, list[Region]]:
    grid, cells, regions = (
        Grid(rule["lows"], rule["widths"], rule["intervals"].astype(int)),
        rule["cells"].astype(int),
        [],
    )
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
