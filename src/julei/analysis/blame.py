"""Which columns make a row unusual, with its values against the usual ones."""

import datetime
from typing import NamedTuple

import numpy as np

from julei.analysis.outliers import is_substantial, quick_size, sample_of, usual_neighbours
from julei.analysis.problem import Problem
from julei.engine.arrays import Array
from julei.search.finder import Finder
from julei.tables.column import Column
from julei.tables.contacts import is_mobile_number
from julei.tables.inputs import BY_CELL
from julei.tables.limits import EPOCH

_PEERS = 3  # times k, so that a group small enough to be flagged is a minority among its own peers
_CLUSTER_PEERS, _MOST_CAUSES, _LEAST_OF_FIRST = 1000, 3, 0.25


class Cause(NamedTuple):
    column: str
    value: float | str | datetime.date
    usual: float | str | datetime.date  # the peers' median, or their commonest category
    share: float  # of the distance from the row to the usual values


def responsible(problem: Problem, rows: Array, labels: Array | None = None) -> list[list[Cause]]:
    """For each of `rows`, up to three columns, the most telling first. A missing cell is never one of them.

    A row's peers are its own cluster or, without `labels`, the rows most like it in a bounded sample. So are
    they for noise, and in a cluster too small to have usual values.
    """
    if problem.prepared is None or not len(rows):
        return [[] for _ in rows]
    rows, causes = np.asarray(rows), dict[int, list[Cause]]()
    for own, peers, weights in _groups(problem, rows, labels):
        models = _models(problem, peers, weights)
        causes |= {row: _causes(problem, row, models) for row in own.tolist()}
    return [causes[row] for row in rows.tolist()]


def _groups(problem: Problem, rows: Array, labels: Array | None) -> list[tuple[Array, Array, Array]]:
    """Rows that share their peers, those peers, and their weights."""
    groups, k, masses, alone = [], usual_neighbours(problem), problem.evidence, np.ones(len(rows), bool)
    for label in [] if labels is None else np.unique(labels[rows][labels[rows] >= 0]):
        assert labels is not None
        members = np.flatnonzero(labels == label)
        if is_substantial(masses[members].sum(), masses.sum(), k):
            picked, weights = sample_of(masses[members], problem.draws[members], _CLUSTER_PEERS)
            groups.append((rows[labels[rows] == label], members[picked], weights))
            alone &= labels[rows] != label
    if alone.any():
        picked, weights = sample_of(masses, problem.draws, quick_size(problem))
        nearest = Finder(problem.objects.picked(picked)).of_new(problem.rows[rows[alone]], min(_PEERS * k, len(picked)))
        groups += [(row, picked[own], weights[own]) for row, own in zip(rows[alone, None], nearest.rows, strict=True)]
    return groups


def _values(problem: Problem, rows: Array) -> Array:
    """Of the shape (inputs, rows)."""
    assert problem.prepared is not None
    places = problem.places[rows]
    return np.array([line[places] for line in problem.prepared.values])


def _models(problem: Problem, peers: Array, weights: Array) -> Array:
    """For each input, a peer that has the usual value."""
    lines = zip(problem.preparation.codings, _values(problem, peers), strict=True)
    values = np.array([coding.unwrap(line) for coding, line in lines])
    order = values.argsort(axis=1, kind="stable")
    running = np.take_along_axis(weights * ~np.isnan(values), order, 1).cumsum(axis=1)
    models = order[np.arange(len(values)), (2 * running >= running[:, -1:]).argmax(axis=1)]
    for j, coding in enumerate(problem.preparation.codings):
        if coding.levels and (known := values[j] >= 0).any():
            models[j] = (values[j] == np.bincount(values[j, known].astype(np.intp), weights[known]).argmax()).argmax()
    return peers[models]


def _causes(problem: Problem, row: int, models: Array) -> list[Cause]:
    assert problem.prepared is not None
    lines = zip(problem.prepared.values, problem.places[models].tolist(), strict=True)
    values, usual = _values(problem, np.array([row]))[:, 0], np.array([line[place] for line, place in lines])
    gaps = _gaps(problem, row, models, np.column_stack([values, usual]))
    shares, causes = gaps / (gaps.sum() or 1.0), list[Cause]()
    telling = np.flatnonzero((shares > 0) & (np.abs(values - usual) > 0))
    for j in telling[np.argsort(-shares[telling], kind="stable")[:_MOST_CAUSES]].tolist():
        if shares[j] >= _LEAST_OF_FIRST * shares[telling].max():
            column = problem.preparation.codings[j].column
            causes.append(Cause(column.name, shown(column, values[j]), shown(column, usual[j]), float(shares[j])))
    return causes


def _gaps(problem: Problem, row: int, models: Array, pairs: Array) -> Array:
    """Each input's part in the distance. `pairs` holds the row's value and the usual one for each."""
    preparation, codings = problem.preparation, problem.preparation.codings
    owners = preparation.feature_inputs
    if preparation.components or preparation.measure.metric.rows in ("whitened", "globe"):  # these mix the columns
        features = np.empty((len(owners), 2))
        for j, coding in enumerate(codings):
            out = features[owners.searchsorted(j) : owners.searchsorted(j, "right")]
            coding.write(pairs[j], out, np.zeros(2) if coding.is_place else None)
        squares = np.bincount(owners, np.square(features[:, 0] - features[:, 1]))
        spreads = np.array([coding.variance * coding.factor**2 or 1.0 for coding in codings])
        return squares / spreads if preparation.metric == "mahalanobis" else squares
    own = np.arange(len(owners))
    gaps = np.nan_to_num(np.abs(problem.rows[row, own] - problem.rows[models[owners], own]))
    if preparation.metric in BY_CELL:
        return np.bincount(owners, np.minimum(gaps, 1) * preparation.feature_weights)
    return np.bincount(owners, (gaps / (gaps.max() or 1.0)) ** (1 if preparation.metric == "manhattan" else 2))


def shown(column: Column, value: float) -> float | str | datetime.date:
    """An encoded value, in the table's own terms."""
    if column.levels:
        return column.levels[int(value)]
    if is_mobile_number(value) and 0 < column.magnitude < value / 1000:  # typed into the wrong column
        return "…"
    return EPOCH + datetime.timedelta(value) if column.kind == "date" else float(value)
