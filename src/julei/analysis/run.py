"""The main job, stage by stage."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from julei.analysis.choose import sampling_notes
from julei.analysis.explain import ASIDE, Profile, Trait
from julei.analysis.fit import Fit, Grounds, fit
from julei.analysis.judge import View, judge
from julei.analysis.labelled import Labelled, laid_out, renumbered, scattered
from julei.analysis.landmarks import guided
from julei.analysis.merges import merge_table
from julei.analysis.model import FittedModel
from julei.analysis.notes import column_notes, count_gaps, meaning_notes, row_notes
from julei.analysis.problem import FittedTree, Problem
from julei.analysis.request import Request, pose
from julei.analysis.stable import stabilities
from julei.analysis.steps.trace import Trace
from julei.engine import progress
from julei.engine.arrays import Array
from julei.tables.plan import Choosing, Plan
from julei.tables.table import Table

if TYPE_CHECKING:
    from julei.analysis.spilled import Spilled
    from julei.tables.parts import Parts

_MOST_MERGES, _PAIRWISE_ROWS = 30, 5000


@dataclass
class Analysis:
    plan: Plan
    problem: Problem
    labels: Array  # of the problem's rows
    model: FittedModel
    labelled: Labelled  # the plan's table, which for an input in parts is its summary
    whole: "Labelled | Spilled"  # every row, with the notes
    sizes: list[int]
    verdict: str
    warnings: list[str]  # those of the notes that put the clusters' meaning in doubt
    scores: dict[str, float]
    settings: dict[str, Any]
    choice: Grounds
    stabilities: Callable[[], Array]
    k_distances: Array | None
    regions: list[dict[str, list[float]]]
    traits: list[Trait]
    medoids: list[int]  # a row of the table for each cluster, where the method has them
    view: View
    trace: Trace | None
    tree: FittedTree | None
    merges: list[dict[str, Any]]  # the tree's last, with their statistics
    seed: int

    @property
    def medoid_rows(self) -> list[int]:
        """Their positions in the whole input."""
        return self.plan.table.positions(self.medoids)


def analyse(source: "Table | Parts", choosing: Choosing, request: Request) -> Analysis:
    found, spilled = _fitted(source, choosing, request)
    progress.stage("Describing the clusters")
    problem, fitted, model, plan = found.problem, found.fitted, found.model, found.problem.plan
    order = _order(fitted.labels, spilled, model.k, found.numbered)
    numbers = np.argsort(order).astype(np.int32)
    labels = renumbered(fitted.labels, numbers)
    shown = np.argsort(np.argsort(renumbered(model.numbers, numbers), kind="stable"))
    model, warnings = guided(model.renumbered(numbers), problem, labels), meaning_notes(problem, labels)
    labelled = _labelled(model, problem, labels, fitted.facts())
    if spilled:
        spilled.numbers = numbers
    whole = spilled or labelled
    whole.notes = list(dict.fromkeys([*warnings, *_notes(found, spilled)]))
    verdict, view = judge(problem, fitted.labels, found.verdict)
    bare = replace(found, fitted=replace(fitted, facts=dict, trace=None, finish=None))  # without its closures
    return Analysis(
        plan=plan,
        problem=problem,
        labels=labels,
        model=model,
        labelled=labelled,
        whole=whole,
        sizes=whole.counts(model.k)[1:],
        verdict=verdict,
        warnings=warnings,
        scores=fitted.scores,
        settings=fitted.settings,
        choice=found.choice,
        stabilities=partial(stabilities, bare, labels, request),
        k_distances=fitted.k_distances,
        regions=fitted.regions and [fitted.regions[own] for own in order],
        traits=_traits(problem, labels, order, spilled),
        medoids=[] if fitted.medoids is None else problem.places[fitted.medoids[order]].tolist(),
        view=view,
        trace=fitted.trace(shown) if fitted.trace else None,
        tree=fitted.tree,
        merges=_last_merges(fitted.tree, plan, bool(request.options.steps)),
        seed=request.seed,
    )


def _fitted(source: "Table | Parts", choosing: Choosing, request: Request) -> "tuple[Fit, Spilled | None]":
    """The fit, and for an input in parts, every row under the fit's own numbers."""
    if not isinstance(source, Table) and source.is_square and request.distances is None:
        source = source.gathered()
    if isinstance(source, Table):
        progress.stage("Preparing the columns")
        return fit(*pose(source, choosing, request), request), None
    from julei.analysis.large import pose_parts
    from julei.analysis.stream import label_parts

    found = fit(*pose_parts(source, choosing, request), request, source)
    problem, model = found.problem, guided(found.model, found.problem, found.fitted.labels)
    return found, label_parts(model, source, found.learned, Profile(problem.plan, problem.preparation))


def _labelled(model: FittedModel, problem: Problem, labels: Array, facts: dict[str, Array]) -> Labelled:
    """The plan's table, with margins. Rows that were set aside as outliers are flagged, wherever they lie."""
    labelled = laid_out(problem.plan.table, labels, facts, problem.places, problem.prepared)
    labelled = model.with_margins(labelled, problem.as_prepared())
    if problem.prepared and len(problem.places) < len(problem.prepared.kept):
        labelled.facts["outlier"][np.setdiff1d(problem.prepared.kept, problem.places, assume_unique=True)] = True
    return labelled


def _traits(problem: Problem, labels: Array, order: Array, spilled: "Spilled | None") -> list[Trait]:
    """`labels` are numbered as users see them, but an input in parts was profiled under the fit's own numbers."""
    if spilled and spilled.profile:
        return spilled.profile.traits(order)
    if not problem.prepared:
        return []
    table = problem.plan.table
    by_row = scattered(labels, problem.places, table.n_rows, ASIDE)
    return Profile(problem.plan, problem.preparation).add(table, by_row).traits(np.sort(order))


def _notes(found: Fit, spilled: "Spilled | None") -> list[str]:
    problem, fitted, gaps = found.problem, found.fitted, []
    if problem.prepared:
        gaps = row_notes(problem.preparation, spilled.gaps if spilled else count_gaps(problem.prepared))
    preparing = [*problem.plan.notes, *gaps, *column_notes(problem.preparation)]
    return [*preparing, *fitted.notes, *sampling_notes(problem, fitted), *found.notes]


def _last_merges(tree: FittedTree | None, chosen: Plan, asked: bool) -> list[dict[str, Any]]:
    """Outside Euclidean rows their statistics take a pass over all pairs, so a long table must ask for them."""
    if tree is None or not (asked or tree.objects.is_euclidean or tree.objects.n <= _PAIRWISE_ROWS):
        return []
    table = merge_table(
        tree.matrix, tree.objects, tree.weights, lambda rows: chosen.row_names(tree.places[rows]), _MOST_MERGES
    )
    return table.to_dicts()


def _order(labels: Array, spilled: "Spilled | None", k: int, as_given: bool) -> Array:
    """The labels by falling size. Clusters of one size go by their first row in the problem's order."""
    firsts = np.full(k + 1, len(labels))
    firsts[labels[::-1] + 1] = np.arange(len(labels))[::-1]
    counts = spilled.counts(k) if spilled else np.bincount(labels + 1, minlength=k + 1).tolist()
    return np.arange(k) if as_given else np.lexsort([firsts[1:], -np.array(counts[1:], np.int64)])
