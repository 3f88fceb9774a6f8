"""Choosing k by the silhouette."""

from typing import NamedTuple

import numpy as np

from julei.analysis.problem import Fitted, Fitter, Problem
from julei.engine import progress
from julei.engine.arrays import Array
from julei.errors import InputError
from julei.tables.wording import count
from julei.validity.samples import blurred, repeated, stratified
from julei.validity.silhouette import mean_width, silhouettes

SILHOUETTE_ROWS = 10_000
_USUAL_MOST, _FEWEST_ROWS, _BLURRED_ROWS = 10, 3, 3000


class Choice(NamedTuple):
    fitted: Fitted
    curve: list[dict[str, float]]  # k and its scores, for each k tried
    notes: list[str]


def choose_k(problem: Problem, fitter: Fitter, asked: list[int] | None) -> Choice:
    """The best silhouette wins, among the partitions that have two real clusters if any has."""
    counts = _candidates(problem, fitter.k, asked)
    draws = problem.random(0).random(len(problem.places))  # one sample for every k, so that they compare fairly
    tied = len(counts) > 1 and problem.has_points and problem.distinct <= problem.masses.sum() / 2
    best, curve, top = None, [], (False, -np.inf)
    for k in counts:
        progress.stage(f"Fitting k = {k}")
        fitted, merit = fitter.fit(k), (False, -1.0)
        if k > 1:
            width, blurred_width = _silhouettes(problem, fitted.labels, draws, tied)
            fitted.scores = {"silhouette": width, **fitted.scores}
            real = int(np.count_nonzero(np.bincount(fitted.labels, problem.masses > 0) >= _FEWEST_ROWS))
            merit = real > 1 or tied, round(blurred_width, 9)
        curve.append({"k": k, **fitted.scores})
        if best is None or merit > top:
            best, chosen, top = fitted, k, merit
    assert best is not None
    return Choice(best, curve, _notes(len(draws), curve, chosen, tied))


def _notes(n: int, curve: list[dict[str, float]], chosen: int, tied: bool) -> list[str]:
    notes, highest = [], max(curve, key=lambda point: round(point.get("silhouette", -1), 9))["k"]
    if n > SILHOUETTE_ROWS and "silhouette" in curve[-1]:
        notes.append(
            f"The silhouette is measured on a sample of about {SILHOUETTE_ROWS:,} rows; every row is clustered."
        )
    if highest != chosen:
        why = "owes it to rows with equal values" if tied else "only splits off a row or two"
        notes.append(f"k = {highest} has a higher silhouette, but {why}.")
    if len(curve) > 2 and chosen == curve[-1]["k"] and curve[-1]["silhouette"] < 0.999:
        notes.append(f"The best k is the largest one tried; look further with -k {chosen}-{2 * chosen}.")
    return notes


def _candidates(problem: Problem, settled: int | None, asked: list[int] | None) -> list[int]:
    distinct, n = problem.distinct, len(problem.places)
    if settled and asked and asked != [settled]:
        raise InputError(f"--init gives {count(settled, 'centre')}, which does not agree with -k.")
    counts = [settled] if settled else asked or list(range(2, max(2, min(_USUAL_MOST, n // 2)) + 1))
    if counts[0] > distinct:
        rows = f"{'is' if distinct == 1 else 'are'} only {count(distinct, 'distinct row')}"
        raise InputError(f"Cannot make {count(counts[0], 'cluster')}: once prepared, there {rows}.")
    return [k for k in counts if k <= distinct]


def _silhouettes(problem: Problem, labels: Array, draws: Array, tied: bool) -> tuple[float, float]:
    """The mean width, and the one to choose by. Equal rows would make a cluster of every value look perfect."""
    picked, weights, whole = np.arange(len(labels)), problem.weights, len(labels) <= SILHOUETTE_ROWS
    if not whole:
        picked, weights = stratified(labels, problem.masses, SILHOUETTE_ROWS, draws)
    objects = problem.objects if whole else problem.objects.picked(picked)
    width = mean_width(silhouettes(objects.space(), labels[picked], weights, repeats=whole), weights)
    if not tied:
        return width, width
    copies = repeated(np.ones(len(picked)) if weights is None else weights, _BLURRED_ROWS)
    spread = objects._replace(rows=blurred(objects.rows[copies], problem.random(0, 2)))
    own = labels[picked][copies]
    return width, mean_width(silhouettes(spread.space(), own)) if np.ptp(own) else width
