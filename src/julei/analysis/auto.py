"""`method="auto"`: choose on a sample, and then fit all rows by the method chosen."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from julei.analysis.ahead import compile_ahead
from julei.analysis.catalogue import METHODS, Method
from julei.analysis.choose import counts_to_try
from julei.analysis.evidence import as_evidence, is_noise, placed, sample_size
from julei.analysis.families import centres
from julei.analysis.families.members import held, spread
from julei.analysis.families.mixtures import fitted_of, laid_out
from julei.analysis.model import family
from julei.analysis.options import MethodOptions
from julei.analysis.problem import Fitted, Problem
from julei.engine import progress
from julei.engine.arrays import Array
from julei.engine.blocks import Memory
from julei.methods.auto.answers import Answer, Sample
from julei.methods.auto.choice import Chooser
from julei.methods.auto.models import Blend, kmeans
from julei.methods.auto.segments import is_useful, width
from julei.methods.mixture.em import em
from julei.methods.mixture.fit import SEARCH_TOL, source_of
from julei.methods.partition.draws import by_weight
from julei.search.duplicates import distinct_rows
from julei.search.nearest import nearest
from julei.search.screen import screen
from julei.spaces.measure import unit_rows
from julei.tables.wording import say
from julei.validity.agreement import adjusted_rand
from julei.validity.meaning import restated

_FAR, _MOST_FAR, _SCOUTS = 9.0, 60, 16
_MIXTURE_COLUMNS, _COMPARED_ROWS = 64, 1500


class Decision(NamedTuple):
    reason: str
    verdict: str
    alternatives: list[dict[str, Any]]
    curve: list[dict[str, float]]  # of k-means on the sample, for comparison


def decide(problem: Problem, asked: list[int] | None, by_graph: bool) -> tuple[Method, Problem, Fitted, Decision]:
    progress.stage("Looking for groups")
    compile_ahead()
    counts, picked = counts_to_try(problem, None, 2, asked), _sampled(problem)
    points = placed(problem, picked)
    is_whole = len(problem.places) <= sample_size(problem) and not problem.is_summary
    evidence, which = as_evidence(problem, picked, points, is_whole)
    k = counts[0] if asked and len(counts) == 1 else None
    if len(np.unique(which)) < max(k or 0, 3):  # too little to choose on
        return *_plainly(problem, counts[0]), Decision("segments", "none", [], [])
    direct = replace(problem, preparation=replace(problem.preparation, direct=_may_blend(problem)))
    chooser = Chooser(_sample(direct, picked[which], evidence, points[which]), problem.random(0, 5))
    answer_for = chooser.shapes if by_graph else chooser.answer
    answer = answer_for(k)
    if asked and (found := int(answer.labels.max()) + 1) not in counts:
        answer = answer_for(min(counts, key=lambda count: abs(count - found)))
    progress.stage("Fitting all rows")
    method, used, fitted = _fitted(problem, direct, picked[which], answer, k is not None)
    if len(problem.places) > sample_size(problem):
        fitted.notes.append(say("Chose the method and k on a sample of {:,} rows; every row is clustered.", len(which)))
    curve, alternatives = _compared(problem, chooser, answer, counts) if k is None else ([], [])
    return method, used, fitted, Decision(answer.reason, chooser.verdict(answer), alternatives, curve)


def _sampled(problem: Problem) -> Array:
    """An even sample, and some of any rows that lie far from all of it."""
    size, random = sample_size(problem), problem.random(0, 6)
    if len(problem.places) <= size:
        return np.flatnonzero(problem.masses)
    picked = np.flatnonzero(problem.draws * problem.masses.sum() < problem.masses * size)
    if not problem.has_points:
        return picked
    scouts = problem.rows[picked[by_weight(np.ones(len(picked)), _SCOUTS, random)]]
    squares = nearest(screen(Memory(problem.rows)), scouts).squared_distances
    far = np.flatnonzero((squares > _FAR * np.quantile(squares[picked], 0.999)) & (problem.masses > 0))
    return np.union1d(picked, random.permutation(far)[:_MOST_FAR])


def _may_blend(problem: Problem) -> bool:
    """A mixture ignores the metric and the columns' weights, so it is not used where either was given."""
    preparation = problem.preparation
    is_plain = preparation.metric == "euclidean" and not preparation.components
    is_weighted = any(coding.column.weight != 1 for coding in preparation.codings)
    return is_plain and not is_weighted and sum(not c.levels for c in preparation.codings) <= _MIXTURE_COLUMNS


def _sample(direct: Problem, rows: Array, evidence: Array, points: Array) -> Sample:
    cells = direct.cells_of(rows) if direct.prepared else np.empty((len(rows), 0))
    levels = np.array([coding.levels for coding in direct.preparation.codings if direct.prepared], np.int64)
    own, form = laid_out(direct.preparation, cells) if direct.preparation.direct else (None, None)
    return Sample(
        evidence, points, own, form, lambda labels: bool(restated(cells, levels, labels)), is_noise(direct, rows)
    )


def _fitted(
    problem: Problem, direct: Problem, rows: Array, answer: Answer, is_told: bool
) -> tuple[Method, Problem, Fitted]:
    k = int(answer.labels.max()) + 1
    if isinstance(answer.model, Blend):
        (cells, blank), mixture = laid_out(direct.preparation, direct.cells), answer.model.mixture
        form = answer.model.form._replace(has_gaps=blank.has_gaps)
        if len(cells) != len(rows) or problem.weights is not None:
            mixture = em(source_of(cells, problem.evidence, k), form, mixture, 50, SEARCH_TOL).mixture
        return METHODS["mixture"], direct, fitted_of(direct, cells, mixture, form)
    if answer.model is not None:
        method, _, fitted = _from_centres(problem, answer, is_told) if _has_means(problem) else _plainly(problem, k)
        if answer.reason == "segments" or adjusted_rand(fitted.labels[rows], answer.labels) > 0.9:
            return method, problem, fitted
    labels = np.full(len(problem.places), -1, np.int32)
    labels[rows] = answer.labels
    rows = np.sort(rows[distinct_rows(problem.rows[rows])[0]])  # so that identical rows cannot be parted
    if len(np.unique(labels[rows])) < k:
        return _plainly(problem, k)
    return METHODS["graph"], problem, Fitted(spread(problem, rows, labels, slice(None)), held(problem, rows, labels))


def _has_means(problem: Problem) -> bool:
    return problem.preparation.metric in (METHODS["kmeans"].metrics or ())


def _plain_method(problem: Problem) -> Method:
    return METHODS["kmeans" if _has_means(problem) else "kmedoids"]


def _plainly(problem: Problem, k: int) -> tuple[Method, Problem, Fitted]:
    method = _plain_method(problem)
    return method, problem, family(method).fitter(problem, method.name, MethodOptions()).fit(k)


def _from_centres(problem: Problem, answer: Answer, is_told: bool) -> tuple[Method, Problem, Fitted]:
    """Lloyd's iteration on all rows, unless far rows would draw useful segments into a giant and crumbs."""
    assert isinstance(answer.model, np.ndarray)
    k = len(answer.model)
    if is_told and answer.reason == "segments":
        return _plainly(problem, k)
    start = unit_rows(answer.model + 1e-12) if problem.preparation.measure.metric.is_spherical else answer.model
    fitted = centres.fitter(problem, "kmeans", MethodOptions(), start).fit(k)
    if answer.reason == "segments" and is_useful(answer.labels, k) and not is_useful(fitted.labels, k):
        start = np.vstack([start, _far_group(problem.rows)])
        fitted = centres.fitter(problem, "kmeans", MethodOptions(max_iter=0), start).fit(len(start))
        fitted.notes.append(
            say("The centres are those of the bulk of the rows, so that stray rows do not take clusters of their own.")
        )
    return METHODS["kmeans"], problem, fitted


def _far_group(rows: Array) -> Array:
    """The centre of three or more rows that lie together, very far from all others; or nothing."""
    apart = np.linalg.norm(rows - rows[np.linalg.norm(rows - rows.mean(axis=0), axis=1).argmax()], axis=1)
    own = apart < np.median(apart) / 10
    return rows[own].mean(axis=0)[None] if own.sum() >= 3 and apart[~own].min() > np.median(apart) * 0.8 else rows[:0]


def _compared(
    problem: Problem, chooser: Chooser, answer: Answer, counts: list[int]
) -> tuple[list[dict[str, float]], list[dict[str, Any]]]:
    """k-means at each k; and its best two others, with the graph's next finer and coarser partitions."""
    k, random = int(answer.labels.max()) + 1, problem.random(0, 7)
    some = np.sort(random.permutation(len(answer.labels))[:_COMPARED_ROWS])
    rows, curve, offers = chooser.sample.rows[some], [], []
    total = float(np.square(rows - rows.mean(axis=0)).sum())

    def offer(method: str, labels: Array) -> dict[str, Any]:
        return {
            "method": method,
            "k": len(np.unique(labels)),
            "silhouette": width(rows, labels),
            "agreement": adjusted_rand(labels, answer.labels[some]),
        }

    for count in (count for count in counts if count <= len(rows)):
        found = kmeans(rows, count, random)
        offers.append(offer(_plain_method(problem).name, found.labels))
        curve.append({"k": count, "silhouette": offers[-1]["silhouette"], "r_squared": 1 - found.sse / (total or 1.0)})
    others = (own for own in offers if own["agreement"] < 0.95 and (own["k"] != k or answer.family != "kmeans"))
    best = sorted(others, key=lambda own: -own["silhouette"])[:2]
    near = [level for level in chooser.levels if level.k > 1 and abs(level.k - k) == 1]
    return curve, best + [offer("graph", level.labels[some]) for level in near]
