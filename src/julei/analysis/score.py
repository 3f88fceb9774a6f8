"""Judging labels that a table already holds."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from julei.analysis.choose import SILHOUETTE_ROWS
from julei.analysis.explain import Profile, Trait
from julei.analysis.judge import judge
from julei.analysis.notes import column_notes, count_gaps, meaning_notes, row_notes
from julei.analysis.problem import Problem
from julei.analysis.request import Request, pose
from julei.engine import progress
from julei.engine.arrays import Array
from julei.errors import InputError
from julei.tables.categories import find_levels, recode
from julei.tables.contacts import may_be_personal
from julei.tables.frames import from_memory
from julei.tables.outputs import latest_labels
from julei.tables.plan import Choosing, Plan
from julei.tables.requests import resolve, resolve_single
from julei.tables.spelling import level_key
from julei.tables.table import Table
from julei.tables.wording import count, say, some
from julei.validity import agreement, pairs
from julei.validity.resampling import hopkins
from julei.validity.samples import stratified
from julei.validity.scatter import Scatter
from julei.validity.silhouette import mean_width, silhouettes

_NOISE = ("-1", "noise")
_MOST_CLUSTERS = 10_000


class Scored(NamedTuple):
    plan: Plan
    names: list[str]
    labels: Array  # each row's place in `names`, or −1
    sizes: list[int]
    verdict: str
    scores: dict[str, float]
    silhouettes: list[float]
    traits: list[Trait]
    crossed: dict[str, dict[str, int]]  # by known label, and then by cluster
    notes: list[str]


class _Labels(NamedTuple):
    names: list[str]
    codes: Array  # each row's place in `names`, or −1
    column: str | None  # that held them


def score_labels(table: Table, labels: Any, truth: Any, choosing: Choosing, request: Request) -> Scored:
    """`labels` and `truth` are each a column's name, or a value for each row."""
    names, codes, _ = found = _read(table, labels, "--labels", _NOISE)
    known = None if truth is None else _read(table, truth, "--truth", ())
    held = _beside_labels(table, choosing, found, known)
    ignored = resolve(table, choosing.get("ignore"), "--ignore") + held
    problem = pose(table, choosing | {"ignore": ignored or None}, request)[1]
    problem = replace(problem, plan=problem.plan.with_role(held, "dropped", say("the labels")))
    progress.stage("Scoring")
    own, preparation = codes[problem.places], problem.preparation
    scores, widths, sampling = _indices(problem, own, len(names))
    agreements, crossed = _against(known, found) if known else ({}, {})
    notes, traits = [*problem.plan.notes], []
    if known and (blank := int(np.count_nonzero(known.codes < 0))):
        notes.append(say("The agreement leaves out {} with no known label.", count(blank, "row")))
    if problem.prepared:
        notes += meaning_notes(problem, own)
        notes += row_notes(preparation, count_gaps(problem.prepared)) + column_notes(preparation)
        traits = Profile(problem.plan, preparation).add(table, codes).traits(np.arange(len(names)))
    sizes = np.bincount(codes + 1, minlength=len(names) + 1)[1:].tolist()
    verdict = judge(problem, own)[0]
    return Scored(
        problem.plan, names, codes, sizes, verdict, scores | agreements, widths, traits, crossed, notes + sampling
    )


def _beside_labels(table: Table, choosing: Choosing, found: _Labels, known: _Labels | None) -> list[str]:
    """The columns of labels, unless another option names them."""
    own = [labels.column for labels in (found, known) if labels and labels.column]
    given: dict[str, Any] = dict(choosing)
    named = {
        name for key in ("columns", "describe", "id", "weights") for name in resolve(table, given.get(key), f"--{key}")
    }
    return [name for name in own if name not in named]


def _against(known: _Labels, found: _Labels) -> tuple[dict[str, float], dict[str, dict[str, int]]]:
    """The scores of agreement and the cross table, over the rows whose label is known."""
    with_truth = known.codes >= 0
    if not with_truth.any():
        raise InputError("--truth has no labels.")
    pair = known.codes[with_truth], found.codes[with_truth]
    scores = {"adjusted_rand": agreement.adjusted_rand(*pair), "nmi": agreement.normalised_mutual_information(*pair)}
    rows, columns, counts = agreement.cross_table(*pair)
    heads = [[*found.names, "noise"][own] for own in columns]
    lines = (dict(zip(heads, line, strict=True)) for line in counts.tolist())
    return scores, {known.names[row]: line for row, line in zip(rows, lines, strict=True)}


def _read(table: Table, given: Any, option: str, noise: tuple[str, ...]) -> _Labels:
    if given is None:
        given = latest_labels(table) or next(filter(None, map(table.find, ("cluster", "label", "labels"))), None)
        if given is None:
            raise InputError(f"Name the column of labels with --labels; {table.name} has {some(table.names, 8)}.")
    column = resolve_single(table, given, option) if isinstance(given, str | int) else None
    source, name = (table, column) if column else (from_memory({"labels": given}), "labels")
    if source.n_rows != table.n_rows:
        raise InputError(f"There are {table.n_rows:,} rows, but {option} has {source.n_rows:,} values.")
    if source.values[name].n_unique() > _MOST_CLUSTERS:
        raise InputError(f"{option} has more than {_MOST_CLUSTERS:,} different values, so they are no clusters.")
    names = list(find_levels(source, name, noise).names)
    places = {level_key(own): place for place, own in enumerate(names)}
    names = [f"#{place}" if may_be_personal(own) else own for place, own in enumerate(names)]
    return _Labels(names, np.nan_to_num(recode(source, name, places.get), nan=-1).astype(np.int32), column)


def _indices(problem: Problem, labels: Array, k: int) -> tuple[dict[str, float], list[float], list[str]]:
    rows = np.flatnonzero((labels >= 0) & (problem.masses > 0))
    present, codes = np.unique(labels[rows], return_inverse=True)
    if not 2 <= len(present) < len(rows):
        raise InputError(
            f"The labels make, noise aside, {count(len(present), 'cluster')} of {count(len(rows), 'row')}; "
            "it takes 2 or more, and fewer than the rows."
        )
    weights, notes = problem.masses[rows], []
    coverage = float(weights.sum() / problem.masses.sum())
    scores = {"coverage": coverage, "silhouette": 0.0}
    if problem.objects.is_euclidean:
        scatter = Scatter.of(problem.rows[rows], codes, weights)
        scores |= {
            "sse": scatter.sse,
            "r_squared": scatter.r_squared(),
            "calinski_harabasz": scatter.calinski_harabasz(),
            "davies_bouldin": scatter.davies_bouldin(),
        }
    if is_sampled := len(rows) > SILHOUETTE_ROWS:
        picked, weights = stratified(codes, weights, SILHOUETTE_ROWS, problem.draws[rows])
        rows = rows[picked]
        present, codes = np.unique(labels[rows], return_inverse=True)
        notes.append(say("Indices that compare pairs of rows are measured on a sample of {:,}.", len(rows)))
    objects = problem.objects.picked(rows)
    widths, means = silhouettes(objects.space(), codes, weights, repeats=not is_sampled), np.full(k, np.nan)
    scores["silhouette"] = mean_width(widths, weights)
    means[present] = np.bincount(codes, widths * weights) / np.bincount(codes, weights)
    if not objects.is_euclidean:
        scores["davies_bouldin"] = pairs.davies_bouldin_by_medoids(objects.space(), codes, weights)
    scores["dunn"] = pairs.dunn(objects.space(), codes)
    scores["dbcv"] = coverage * pairs.dbcv(objects, codes, objects.rows.shape[1] if objects.measure else 2)
    if objects.is_euclidean:
        scores["hopkins"] = hopkins(objects.rows, problem.random(0, 9))
    return scores, means.tolist(), notes
