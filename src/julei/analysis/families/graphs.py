"""Spectral clustering in the main job, on a sparse graph of neighbours. The eigengap chooses k."""

from functools import cache, partial
from typing import Any

import numpy as np

from julei.analysis.families.members import assign, check, held, with_weightless
from julei.analysis.options import MethodOptions
from julei.analysis.problem import Fitted, Fitter, Problem
from julei.engine.arrays import Array
from julei.methods.spectral.fit import USUAL_TOL, Spectral, by_kmeans, of_objects
from julei.tables.wording import say

__all__ = ["assign", "check", "fitter"]

_VALUES = 12  # are found at a time


def fitter(problem: Problem, method: str, options: MethodOptions) -> Fitter:
    neighbours, rows = options.neighbours or 10, np.flatnonzero(problem.masses)
    weighty = problem if len(rows) == len(problem.places) else problem.picked(rows)

    @cache
    def solved(most: int) -> tuple[Spectral, Any, Array, Array]:
        return of_objects(weighty.objects, weighty.weights, neighbours, most, USUAL_TOL, problem.random(0, 1))

    def fit(k: int) -> Fitted:
        spectral, _, kinds, masses = solved(_VALUES << (k // _VALUES).bit_length())
        own = spectral.labels(k, partial(by_kmeans, k=k, weights=masses, random=problem.random(k)))[kinds]
        labels = with_weightless(problem, rows, own)
        note = say(
            "The graph of {} neighbours falls into {:,} pieces, so the nearest were joined.", neighbours, spectral.parts
        )
        return Fitted(
            labels,
            held(problem, rows, labels),
            {"eigengap": spectral.gap(k)},
            notes=[note] * (spectral.parts > k),
            settings={"neighbours": neighbours},
            merit=spectral.gap(k) + 1e-6 * k * (spectral.parts > k),
        )

    return Fitter(fit, criterion="eigengap")
