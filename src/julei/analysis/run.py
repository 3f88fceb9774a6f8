"""The main job, stage by stage."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from julei.analysis.catalogue import METHODS, Method, method_named
from julei.analysis.choose import choose_k
from julei.analysis.explain import Trait, traits
from julei.analysis.given import matrix_problem
from julei.analysis.judge import View, judge
from julei.analysis.merges import merge_table
from julei.analysis.model import FittedModel, Labelled, family, gaps, scattered
from julei.analysis.notes import column_notes, row_notes
from julei.analysis.options import MethodOptions
from julei.analysis.problem import Fitted, FittedTree, Problem
from julei.engine import progress
from julei.engine.arrays import Array
from julei.errors import InputError
from julei.spaces.metrics import metric_named
from julei.tables.matrix import Matrix, as_matrix
from julei.tables.plan import Choosing, Plan, plan
from julei.tables.prepare import prepare
from julei.tables.table import Table

_MOST_MERGES, _PAIRWISE_ROWS = 200, 5000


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
    tree: FittedTree | None
    merges: list[dict[str, Any]]  # the tree's last, with their statistics
    seed: int


def analyse(table: Table, choosing: Choosing, request: Request) -> Analysis:
    progress.stage("Preparing the columns")
    matrix = None if request.distances is False else as_matrix(table, bool(request.distances))
    method = _method(request, table, matrix)
    chosen, problem, facts, notes = _pose(table, matrix, choosing, request)

    fitter = family(method).fitter(problem, method.name, request.options)
    fitted, curve, choice_notes = choose_k(problem, fitter, request.counts)
    numbers = _numbers(fitted, fitter.numbered)
    labels = scattered(numbers[fitted.labels], problem.places, table.n_rows, -1)

    progress.stage("Describing the clusters")
    verdict, view = judge(problem, fitted.labels, fitted.scores.get("silhouette", 0.0))
    facts = {
        name: scattered(fact, problem.places, table.n_rows, np.nan) for name, fact in fitted.facts().items()
    } | facts
    steps = [step | {"centres": [step["centres"][own] for own in np.argsort(numbers)]} for step in fitted.steps]
    merges = _last_merges(fitted.tree, chosen, bool(request.options.steps))
    return Analysis(
        plan=chosen,
        model=FittedModel(method, problem.preparation, fitted.rule, numbers),
        labelled=Labelled(table, labels, facts, [*notes, *fitted.notes, *choice_notes]),
        sizes=np.bincount(numbers[fitted.labels], minlength=len(numbers)).tolist(),
        verdict=verdict,
        scores=fitted.scores,
        curve=curve,
        traits=[] if matrix else traits(chosen, labels, len(numbers)),
        view=view,
        steps=steps or (merges if request.options.steps else []),
        tree=fitted.tree,
        merges=merges,
        seed=request.seed,
    )


def _method(request: Request, table: Table, matrix: Matrix | None) -> Method:
    metric = metric_named(request.metric or "euclidean").name
    if str(request.method).casefold() == "auto":
        by_centres = not matrix and request.options.threshold is None and metric in (METHODS["kmeans"].metrics or ())
        method = METHODS["kmeans" if by_centres else "ward"]
    else:
        method = method_named(request.method)
    request.options.check(method)
    if request.counts and request.options.threshold is not None:
        raise InputError("Give either -k or --threshold.")
    if method.metrics is not None and matrix:
        raise InputError(
            f"{table.name} is a {matrix.kind} matrix, and {method.title} needs the rows' own values; try --method ward."
        )
    if method.metrics is not None and metric not in method.metrics:
        raise InputError(f"{method.title} works with {', '.join(method.metrics)}; not with {metric}.")
    return method


def _pose(
    table: Table, matrix: Matrix | None, choosing: Choosing, request: Request
) -> tuple[Plan, Problem, dict[str, Array], list[str]]:
    """The columns and the problem, with the facts and notes that preparing them gave."""
    if matrix:
        if request.scale not in ("auto", "none") or request.reduce:
            raise InputError(
                f"{table.name} is a {matrix.kind} matrix, which is not scaled or reduced; or say --no-distances."
            )
        chosen, problem = matrix_problem(table, matrix, request.metric, choosing, request.seed)
        return chosen, problem, {}, chosen.notes
    metric = metric_named(request.metric or "euclidean")
    chosen = plan(table, choosing, metric.name)
    weights = chosen.weights()
    preparation, prepared = prepare(table, chosen.inputs, weights, request.scale, metric, request.p, request.reduce)
    notes = [*chosen.notes, *row_notes(preparation, prepared), *column_notes(preparation)]
    return chosen, Problem.of(preparation, prepared, weights, request.seed), gaps(prepared), notes


def _last_merges(tree: FittedTree | None, chosen: Plan, asked: bool) -> list[dict[str, Any]]:
    """Outside Euclidean rows their statistics take a pass over all pairs, so a long table must ask for them."""
    if tree is None or not (asked or tree.objects.is_euclidean or tree.objects.n <= _PAIRWISE_ROWS):
        return []
    table = merge_table(
        tree.matrix, tree.objects, tree.weights, lambda rows: chosen.row_names(tree.places[rows]), _MOST_MERGES
    )
    return table.to_dicts()


def _numbers(fitted: Fitted, as_given: bool) -> Array:
    """By falling size. Clusters of one size go by their first row in the problem's order."""
    _, firsts, sizes = np.unique(fitted.labels, return_index=True, return_counts=True)
    order = np.arange(len(sizes)) if as_given else np.lexsort([firsts, -sizes])
    return np.argsort(order).astype(np.int32)
