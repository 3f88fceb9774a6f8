"""The main job, stage by stage."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from julei.analysis.choose import Choice, choose_k, sampling_notes, score
from julei.analysis.explain import Profile, Trait
from julei.analysis.judge import View, judge
from julei.analysis.labelled import Labelled, Spilled, laid_out, renumbered
from julei.analysis.merges import merge_table
from julei.analysis.model import FittedModel, family
from julei.analysis.notes import column_notes, count_gaps, row_notes
from julei.analysis.problem import FittedTree, Fitter
from julei.analysis.request import Request, pose
from julei.analysis.stream import learn_parts
from julei.engine import progress
from julei.engine.arrays import Array
from julei.tables.columns import ROW_WEIGHTS
from julei.tables.parts import Parts
from julei.tables.plan import Choosing, Plan
from julei.tables.table import Table

_MOST_MERGES, _PAIRWISE_ROWS = 200, 5000


@dataclass
class Analysis:
    plan: Plan
    model: FittedModel
    labelled: Labelled  # the plan's table, which for a file in parts is a sample
    whole: Labelled | Spilled  # every row, with the notes
    sizes: list[int]
    verdict: str
    scores: dict[str, float]
    settings: dict[str, Any]
    criterion: str  # by which k was chosen
    k_distances: Array | None
    regions: list[dict[str, list[float]]]
    curve: list[dict[str, float]]
    chosen_k: int  # before any refinement
    traits: list[Trait]
    medoids: list[int]  # a row of the table for each cluster, where the method has them
    view: View
    steps: list[dict[str, Any]]
    tree: FittedTree | None
    merges: list[dict[str, Any]]  # the tree's last, with their statistics
    seed: int


def analyse(source: Table | Parts, choosing: Choosing, request: Request) -> Analysis:
    table = source.sample(np.random.default_rng(request.seed)) if isinstance(source, Parts) else source
    progress.stage("Preparing the columns")
    method, problem = pose(table, choosing, request)
    plan, preparation = problem.plan, problem.preparation
    fitter: Fitter = family(method).fitter(problem, method.name, request.options)
    fitted, curve, choice_notes = (
        choose_k(problem, fitter, request.counts) if method.takes_k else Choice(fitter.fit(0), [], [])
    )
    weights = next((c for c in plan.columns if c.reason == ROW_WEIGHTS and method.ordered), None)
    model = FittedModel(method, preparation, fitted.rule, np.arange(fitted.labels.max() + 1), weights=weights)
    chosen_k, spilled, profile = model.k, None, None
    if isinstance(source, Parts):
        fitted, spilled, profile = learn_parts(model, fitted, problem, source)
        model = replace(model, rule=fitted.rule, numbers=np.arange(len(fitted.rule["centres"])))
    if request.limits.given:
        from julei.analysis.refined import refined

        model, fitted = refined(model, fitted, problem, request.limits)
    if "silhouette" not in fitted.scores:
        score(problem, fitted)

    progress.stage("Describing the clusters")
    order = _order(fitted.labels, spilled, model.k, fitter.numbered and not request.limits.given)
    numbers = np.argsort(order).astype(np.int32)
    labelled = laid_out(table, renumbered(fitted.labels, numbers), fitted.facts(), problem.places, problem.prepared)
    if spilled:
        spilled.numbers = numbers
    whole = spilled or labelled
    gaps = (
        spilled.notes if spilled else row_notes(preparation, count_gaps(problem.prepared)) if problem.prepared else []
    )
    notes = [
        *plan.notes,
        *gaps,
        *column_notes(preparation),
        *fitted.notes,
        *sampling_notes(problem, fitted),
        *choice_notes,
    ]
    whole.notes = list(dict.fromkeys(notes))
    verdict, view = judge(problem, fitted.labels, fitted.scores.get("silhouette", 0.0))
    traits = (
        profile.traits(order)
        if profile
        else Profile(plan).add(table, labelled.labels).traits(np.sort(order))
        if problem.prepared
        else []
    )
    shown = np.argsort(renumbered(model.numbers, numbers), kind="stable")
    steps = [step | {"centres": [step["centres"][own] for own in shown]} for step in fitted.steps]
    merges = _last_merges(fitted.tree, plan, bool(request.options.steps))
    return Analysis(
        plan=plan,
        model=model.renumbered(numbers),
        labelled=labelled,
        whole=whole,
        sizes=whole.counts(model.k)[1:],
        verdict=verdict,
        scores=fitted.scores,
        settings=fitted.settings,
        criterion=fitter.criterion,
        k_distances=fitted.k_distances,
        regions=fitted.regions and [fitted.regions[own] for own in order],
        curve=curve,
        chosen_k=chosen_k,
        traits=traits,
        medoids=[] if fitted.medoids is None else problem.places[fitted.medoids[order]].tolist(),
        view=view,
        steps=steps or (merges if request.options.steps else []),
        tree=fitted.tree,
        merges=merges,
        seed=request.seed,
    )


def _last_merges(tree: FittedTree | None, chosen: Plan, asked: bool) -> list[dict[str, Any]]:
    """Outside Euclidean rows their statistics take a pass over all pairs, so a long table must ask for them."""
    if tree is None or not (asked or tree.objects.is_euclidean or tree.objects.n <= _PAIRWISE_ROWS):
        return []
    table = merge_table(
        tree.matrix, tree.objects, tree.weights, lambda rows: chosen.row_names(tree.places[rows]), _MOST_MERGES
    )
    return table.to_dicts()


def _order(labels: Array, spilled: Spilled | None, k: int, as_given: bool) -> Array:
    """The labels by falling size. Clusters of one size go by their first row in the problem's order."""
    if spilled:
        return np.argsort(-np.array(spilled.counts(k)[1:]), kind="stable")
    firsts = np.full(k + 1, len(labels))
    firsts[labels[::-1] + 1] = np.arange(len(labels))[::-1]
    return np.arange(k) if as_given else np.lexsort([firsts[1:], -np.bincount(labels + 1, minlength=k + 1)[1:]])
