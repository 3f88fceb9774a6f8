"""Choosing k by the silhouette."""

from typing import NamedTuple

import numpy as np

from julei.analysis.problem import Fitted, Fitter, Problem
from julei.engine import progress
from julei.engine.arrays import Array
from julei.errors import InputError
from julei.tables.wording import count
from julei.validity.silhouette import mean_width, silhouettes, stratified

SILHOUETTE_ROWS = 10_000
_USUAL_MOST = 10


class Choice(NamedTuple):
    fitted: Fitted
    curve: list[dict[str, float]]  # k and its scores, for each k tried
    notes: list[str]


def choose_k(problem: Problem, fitter: Fitter, asked: list[int] | None) -> Choice:
    counts = _candidates(problem, fitter.k, asked)
    draws = problem.random(0).random(len(problem.places))  # one sample for every k, so that they compare fairly
    best, curve = None, []
    for k in counts:
        progress.stage(f"Fitting k = {k}")
        fitted = fitter.fit(k)
        if k > 1:
            fitted.scores = {"silhouette": _silhouette(problem, fitted.labels, draws), **fitted.scores}
        curve.append({"k": k, **fitted.scores})
        if best is None or fitted.scores["silhouette"] > best.scores.get("silhouette", -np.inf) + 1e-9:
            best, chosen = fitted, k
    assert best is not None
    notes = []
    if len(draws) > SILHOUETTE_ROWS and counts != [1]:
        notes.append(
            f"The silhouette is measured on a sample of about {SILHOUETTE_ROWS:,} rows; every row is clustered."
        )
    if len(counts) > 2 and chosen == counts[-1] and best.scores["silhouette"] < 0.999:
        notes.append(f"The best k is the largest one tried; look further with -k {chosen}-{2 * chosen}.")
    return Choice(best, curve, notes)


def _candidates(problem: Problem, settled: int | None, asked: list[int] | None) -> list[int]:
    distinct, n = problem.distinct(), len(problem.places)
    if settled and asked and asked != [settled]:
        raise InputError(f"--init gives {count(settled, 'centre')}, which does not agree with -k.")
    counts = [settled] if settled else asked or list(range(2, max(2, min(_USUAL_MOST, n // 2)) + 1))
    if counts[0] > distinct:
        rows = f"{'is' if distinct == 1 else 'are'} only {count(distinct, 'distinct row')}"
        raise InputError(f"Cannot make {count(counts[0], 'cluster')}: there {rows}.")
    return [k for k in counts if k <= distinct]


def _silhouette(problem: Problem, labels: Array, draws: Array) -> float:
    if len(labels) <= SILHOUETTE_ROWS:
        return mean_width(silhouettes(problem.space(), labels, problem.weights), problem.weights)
    picked, weights = stratified(labels, problem.masses, SILHOUETTE_ROWS, draws)
    return mean_width(silhouettes(problem.space(picked), labels[picked], weights, repeats=False), weights)
