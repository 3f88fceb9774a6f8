"""Choosing k by the silhouette."""

from typing import NamedTuple

import numpy as np

from julei.analysis.problem import Fitted, Fitter, Problem
from julei.analysis.unrolling import jittered_values
from julei.engine import progress
from julei.engine.arrays import Array
from julei.errors import InputError, TooTight
from julei.tables.wording import count, joined, say
from julei.validity.samples import blurred, repeated, stratified
from julei.validity.scatter import Scatter
from julei.validity.silhouette import mean_width, silhouettes

SILHOUETTE_ROWS = 10_000
_USUAL_MOST, _FEWEST_ROWS, _BLURRED_ROWS = 10, 3, 3000


class Choice(NamedTuple):
    fitted: Fitted
    curve: list[dict[str, float]]  # k and its scores, for each k tried
    notes: list[str]
    runner_up: int | None = None


def choose_k(problem: Problem, fitter: Fitter, asked: list[int] | None) -> Choice:
    """The best silhouette wins, among the partitions that have two real clusters if any has."""
    counts = counts_to_try(problem, fitter.k, fitter.fewest, asked)
    tied = len(counts) > 1 and problem.has_points and problem.distinct <= problem.masses.sum() / 2
    best, curve, top, conflicts, merits = None, [], (False, -np.inf), {}, {}
    for k in counts:
        progress.stage(f"Fitting k = {k}")
        try:
            fitted = fitter.fit(k)
        except TooTight as conflict:
            conflicts[k] = conflict
            continue
        width = score(problem, fitted, tied) if fitted.merit is None else fitted.merit
        real = int(np.count_nonzero(np.bincount(fitted.labels, problem.masses > 0) >= _FEWEST_ROWS))
        merit = merits[k] = k > 1 and (real > 1 or tied), round(width, 9)
        curve.append({"k": k} | fitted.scores | (_others(problem, fitted.labels) if len(counts) > 1 and k > 1 else {}))
        if best is None or merit > top:
            best, chosen, top = fitted, k, merit
    if best is None:
        raise InputError(f"{conflicts[k]}" + f" Nor can another k from {counts[0]} up be made." * (len(counts) > 1))
    notes = _notes(curve, chosen, tied)
    if conflicts:
        notes.insert(
            0, say("The constraints, or too few different rows, rule out k = {}.", joined(map(str, conflicts)))
        )
    runner_up = max((k for k in merits if k != chosen), key=merits.__getitem__, default=None)
    return Choice(best, curve, notes, runner_up)


def _others(problem: Problem, labels: Array) -> dict[str, float]:
    """Indices to set beside the one that chooses. Infinite ones, which JSON cannot hold, are left out."""
    kept = np.flatnonzero((problem.masses > 0) & (problem.draws * len(labels) < SILHOUETTE_ROWS))
    if not problem.objects.is_euclidean or not np.ptp(labels[kept]):
        return {}
    weights = problem.masses[kept] * max(1.0, len(labels) / SILHOUETTE_ROWS)
    scatter = Scatter.of(problem.rows[kept], np.unique(labels[kept], return_inverse=True)[1], weights)
    found = {"calinski_harabasz": scatter.calinski_harabasz(), "davies_bouldin": scatter.davies_bouldin()}
    return {name: value for name, value in found.items() if np.isfinite(value)}


def score(problem: Problem, fitted: Fitted, tied: bool = False) -> float:
    """Put the silhouette among the scores, where there are two clusters, and return the width to choose by."""
    labels, weights = fitted.labels, problem.weights
    picked, whole = np.arange(len(labels)), len(labels) <= SILHOUETTE_ROWS
    if not whole:  # one sample for every k, so that they compare fairly
        picked, weights = stratified(labels + 1, problem.masses, SILHOUETTE_ROWS, problem.draws)
    counted = labels[picked][(labels[picked] >= 0) & (problem.masses[picked] > 0)]
    if not len(counted) or not np.ptp(counted):
        return -1.0
    objects = problem.objects if whole else problem.objects.picked(picked)
    width = mean_width(silhouettes(objects.space(), labels[picked], weights, repeats=whole), weights)
    others = {name: value for name, value in fitted.scores.items() if name != "silhouette"}
    fitted.scores = {"silhouette": width} | others
    if not tied:
        return width
    # Equal rows would make a cluster of every value look perfect.
    copies = repeated(np.ones(len(picked)) if weights is None else weights, _BLURRED_ROWS)
    random = problem.random(0, 2)
    rows = objects.rows[copies]
    if problem.preparation.shapes:  # whose coordinates lie on no grid to blur
        rows = problem.preparation.rows_of(jittered_values(problem, picked[copies], random))
    spread = objects._replace(rows=blurred(rows, random))
    own = labels[picked][copies]
    return mean_width(silhouettes(spread.space(), own)) if np.ptp(own) else width


def sampling_notes(problem: Problem, fitted: Fitted) -> list[str]:
    note = say("The silhouette is measured on a sample of about {:,} rows; every row is clustered.", SILHOUETTE_ROWS)
    return [note] * (len(problem.places) > SILHOUETTE_ROWS and "silhouette" in fitted.scores)


def _notes(curve: list[dict[str, float]], chosen: int, tied: bool) -> list[str]:
    notes, highest = [], max(curve, key=lambda point: round(point.get("silhouette", -1), 9))["k"]
    if highest != chosen and "silhouette" in curve[-1]:
        why = say("owes it to rows with equal values") if tied else say("only splits off a row or two")
        notes.append(say("k = {} has a higher silhouette, but {}.", highest, why))
    if len(curve) > 2 and chosen == curve[-1]["k"] and curve[-1].get("silhouette", 0) < 0.999:
        notes.append(say("The best k is the largest one tried; look further with -k {}-{}.", chosen, 2 * chosen))
    if len(curve) > 2 and chosen == curve[0]["k"] > 2:
        notes.append(say("The best k is the smallest one tried; look further with -k 2-{}.", chosen))
    return notes


def counts_to_try(problem: Problem, settled: int | None, fewest: int, asked: list[int] | None) -> list[int]:
    distinct, n = problem.distinct, len(problem.places)
    if settled and asked and asked != [settled]:
        raise InputError(f"--init gives {count(settled, 'centre')}, which does not agree with -k.")
    most = max(fewest, min(fewest - 2 + _USUAL_MOST, n // 2))
    counts = [settled] if settled else asked or list(range(fewest, most + 1))
    if counts[0] > distinct:
        rows = f"{'is' if distinct == 1 else 'are'} only {count(distinct, 'distinct row')}"
        raise InputError(f"Cannot make {count(counts[0], 'cluster')}: once prepared, there {rows}.")
    return [k for k in counts if k <= distinct]
