"""The main job, stage by stage."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from julei.analysis.catalogue import METHODS, Method, method_named
from julei.analysis.choose import choose_k
from julei.analysis.explain import Trait, traits
from julei.analysis.judge import View, judge
from julei.analysis.model import FittedModel, Labelled, family, gaps, scattered
from julei.analysis.notes import column_notes, row_notes
from julei.analysis.options import MethodOptions
from julei.analysis.problem import Fitted, Problem
from julei.engine import progress
from julei.engine.arrays import Array
from julei.errors import InputError
from julei.spaces.metrics import Metric, metric_named
from julei.tables.matrix import as_matrix
from julei.tables.plan import Choosing, Plan, plan
from julei.tables.prepare import prepare
from julei.tables.table import Table


class Request(NamedTuple):
    method: str
    counts: list[int] | None
    scale: str
    reduce: float | None
    metric: str | None
    p: float | None
    distances: bool | None
    seed: int
    options: MethodOptions


@dataclass
class Analysis:
    plan: Plan
    model: FittedModel
    labelled: Labelled
    sizes: list[int]
    verdict: str
    scores: dict[str, float]
    curve: list[dict[str, float]]
    traits: list[Trait]
    view: View
    steps: list[dict[str, Any]]
    seed: int


def analyse(table: Table, choosing: Choosing, request: Request) -> Analysis:
    method, metric = _method_and_metric(request)
    progress.stage("Preparing the columns")
    if request.distances is not False and as_matrix(table, bool(request.distances)):
        raise InputError(f"{table.name} is a matrix of distances, and {method.title} needs the rows' own values.")
    chosen = plan(table, choosing, metric.name)
    weights = chosen.weights()
    preparation, prepared = prepare(table, chosen.inputs, weights, request.scale, metric, request.p, request.reduce)
    problem = Problem.of(preparation, prepared, weights, request.seed)

    fitter = family(method).fitter(problem, method.name, request.options)
    fitted, curve, choice_notes = choose_k(problem, fitter, request.counts)
    numbers = _numbers(fitted, fitter.numbered)
    model = FittedModel(method, preparation, fitted.rule, numbers)
    labels = scattered(numbers[fitted.labels], problem.places, table.n_rows, -1)

    progress.stage("Describing the clusters")
    verdict, view = judge(problem, fitted.labels, fitted.scores.get("silhouette", 0.0))
    facts = {name: scattered(fact, problem.places, table.n_rows, np.nan) for name, fact in fitted.facts().items()}
    notes = [*chosen.notes, *row_notes(preparation, prepared), *column_notes(preparation), *fitted.notes, *choice_notes]
    sizes = np.bincount(numbers[fitted.labels], minlength=len(numbers)).tolist()
    steps = [step | {"centres": [step["centres"][own] for own in np.argsort(numbers)]} for step in fitted.steps]
    labelled = Labelled(table, labels, facts | gaps(prepared), notes)
    return Analysis(
        chosen,
        model,
        labelled,
        sizes,
        verdict,
        fitted.scores,
        curve,
        traits(chosen, labels, len(numbers)),
        view,
        steps,
        request.seed,
    )


def _method_and_metric(request: Request) -> tuple[Method, Metric]:
    method = METHODS["kmeans"] if str(request.method).casefold() == "auto" else method_named(request.method)
    metric = metric_named(request.metric or "euclidean")
    request.options.check(method)
    if method.metrics is not None and metric.name not in method.metrics:
        raise InputError(f"{method.title} works with {', '.join(method.metrics)}; not with {metric.name}.")
    return method, metric


def _numbers(fitted: Fitted, as_given: bool) -> Array:
    """By falling size. Clusters of one size go by their first row in the problem's order."""
    _, firsts, sizes = np.unique(fitted.labels, return_index=True, return_counts=True)
    order = np.arange(len(sizes)) if as_given else np.lexsort([firsts, -sizes])
    return np.argsort(order).astype(np.int32)
