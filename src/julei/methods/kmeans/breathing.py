"""Escaping local optima by adding centres and taking them away again.

After Fritzke, "Breathing k-means" (arXiv:2006.15666). Breathing in splits loose clusters, by adding
rows drawn in proportion to their error. Breathing out merges the pairs that cost least by Ward's
criterion. Lloyd's iteration follows each, and the outcome is kept only if the SSE fell.
"""

from typing import Any, NamedTuple

import numpy as np

from julei.engine.arrays import Array, SparseRows
from julei.engine.jit import driver, kernel
from julei.methods.kmeans.hartigan import transfer
from julei.methods.kmeans.steps import WEIGHT, Run, begin, measure
from julei.methods.partition.draws import draw
from julei.methods.partition.loop import converge
from julei.search.centres import place
from julei.search.rows import copy_row, squared_distance
from julei.search.screen import Screened

_STEPS_IN, _STEPS_OUT, _TRANSFER_ROUNDS = 3, 30, 5
_TOL = 1e-4  # a centre's squared move, over a row's squared error, at which a breath has settled
_GAIN = 1e-4  # a smaller relative fall in the SSE counts as a failure


class _Search(NamedTuple):
    rows: Array | SparseRows  # all of them, to draw from
    errors: Array  # of each row, as last measured
    cumulative: Array  # their running sum at the best centres
    best: Array  # the best centres so far, and NaN in the spare places
    notes: Array  # (3, places): work space for each centre
    draws: Array  # uniform numbers: a row for each breath


def breathe(
    data: Screened, rows: Array | SparseRows, start: Array, spherical: bool, random: np.random.Generator, patience: int
) -> Array:
    """Better centres than `start`. The search ends after `patience` failed breaths."""
    (n, d), k = data.source.shape, len(start)
    depth = max(3, min(k, 6), k // 8)  # centres added in the first breaths; fewer as failures mount
    best = np.full((k + depth, d), np.nan)
    best[:k] = start
    errors = np.empty(n)
    shares, run = begin(data, best, spherical, errors)
    search = _Search(
        rows, errors, np.empty(n), best, np.empty((3, k + depth)), random.random((4 * patience + 16, depth))
    )
    _search(shares, run, search, k / data.weight, patience)
    return best[~np.isnan(best[:, 0])]


@driver
def _search(rows: Any, run: Run, search: _Search, clusters_per_weight: float, patience: int) -> None:
    breaths, full_depth = search.draws.shape
    best, failures = np.inf, 0
    converge(rows, run, _STEPS_IN, 0.0, False)
    measure(rows, run.centres, search.notes[0])
    tolerance = _TOL * clusters_per_weight * _keep_if_better(run, search, best)
    for breath in range(breaths):
        converge(rows, run, _STEPS_OUT, tolerance, False)
        for _ in range(_TRANSFER_ROUNDS):
            if not transfer(rows, run):
                break
            converge(rows, run, 1, tolerance, False)
        measure(rows, run.centres, search.notes[0])
        sse = _keep_if_better(run, search, best)
        failures += not sse < best * (1 - _GAIN)
        best = min(best, sse)
        if failures == patience or best == 0:
            return
        depth = max(1, (full_depth * (patience - failures) + patience - 1) // patience)
        _breathe_in(run, search, search.draws[breath, :depth])
        converge(rows, run, _STEPS_IN, tolerance, False)
        _breathe_out(run, search.notes, depth)


@kernel
def _keep_if_better(run: Run, search: _Search, best: float) -> float:
    """Return the SSE that was just measured."""
    sse = 0.0
    for error in search.errors:
        sse += error
    if sse < best:
        running = 0.0
        for i in range(len(search.errors)):
            running += search.errors[i]
            search.cumulative[i] = running
        for centre in range(len(search.best)):
            copy_row(run.centres.values, centre, search.best[centre])
    return sse


@kernel
def _breathe_in(run: Run, search: _Search, draws: Array) -> None:
    """Go back to the best centres, and put a drawn row in a spare place for each draw."""
    added = 0
    for centre in range(len(search.best)):
        copy_row(search.best, centre, run.means[centre])
        if np.isnan(search.best[centre, 0]) and added < len(draws):
            copy_row(search.rows, draw(search.cumulative, draws[added]), run.means[centre])
            added += 1
    place(run.centres, run.means)


@kernel
def _breathe_out(run: Run, notes: Array, count: int) -> None:
    """Merge the cheapest pair of clusters, `count` times."""
    centres, weights, costs, partners = run.means, notes[0], notes[1], notes[2]
    places, d = centres.shape
    for centre in range(places):
        copy_row(run.centres.values, centre, centres[centre])
        weights[centre], partners[centre] = max(run.totals[centre, WEIGHT], 1e-300), -1
    for _ in range(count):
        a = 0
        for centre in range(places):
            if partners[centre] < 0:
                costs[centre] = np.inf
                for other in range(places if not np.isnan(centres[centre, 0]) else 0):
                    cost = squared_distance(centres, other, centres[centre], 0.0) / (
                        1 / weights[centre] + 1 / weights[other]
                    )
                    if cost < costs[centre] and other != centre:
                        costs[centre], partners[centre] = cost, other
            a = centre if costs[centre] < costs[a] else a
        b = int(partners[a])
        a, b = (a, b) if weights[a] >= weights[b] else (b, a)
        weights[a] += weights[b]
        for j in range(d):
            centres[a, j] += (centres[b, j] - centres[a, j]) * (weights[b] / weights[a])
            centres[b, j] = np.nan
        for centre in range(places):
            if centre in (a, b) or partners[centre] in (a, b):
                partners[centre] = -1
    place(run.centres, centres)
