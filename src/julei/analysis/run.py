"""The main job, stage by stage."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from julei.analysis.assigning import assign_rows
from julei.analysis.choose import sampling_notes
from julei.analysis.explain import ASIDE, Profile, Trait
from julei.analysis.extent import extent_of_parts, with_extent
from julei.analysis.fit import Fit, Grounds, fit
from julei.analysis.judge import View, judge
from julei.analysis.labelled import Labelled, laid_out, renumbered, scattered, shares_of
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
    shares: list[float]  # of all rows, or with --weights, of their total weight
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
    order = _order(found, spilled)
    numbers = np.argsort(order).astype(np.int32)
    labels = renumbered(fitted.labels, numbers)
    shown = np.argsort(np.argsort(renumbered(model.numbers, numbers), kind="stable"))
    extent = found.extent and found.extent._replace(radii=found.extent.radii[order])
    model = guided(model.renumbered(numbers), problem, labels, extent)
    warnings = meaning_notes(problem, labels)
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
        shares=_shares(plan, labelled, spilled, order),
        verdict=verdict,
        warnings=warnings,
        scores=fitted.scores,
        settings=fitted.settings,
        choice=found.choice,
        stabilities=partial(stabilities, bare, labels, request),
        k_distances=fitted.k_distances,
        regions=fitted.regions and [fitted.regions[own] for own in order],
        traits=_traits(problem, labelled, order, spilled),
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
    found.extent = extent_of_parts(model, source)
    model = with_extent(model, found.extent)
    return found, label_parts(model, source, found.learned, Profile(problem.plan, problem.preparation))


def _labelled(model: FittedModel, problem: Problem, labels: Array, facts: dict[str, Array]) -> Labelled:
    """The plan's table, with margins. Rows that were set aside as outliers are flagged, wherever they lie."""
    row_indices = np.append(problem.places, problem.left_out)
    if len(problem.left_out):
        later_labels, later_facts = _of_left_out(model, problem)
        labels = np.append(labels, later_labels)
        blank = np.full(len(later_labels), np.nan)
        later_facts["point"] = (later_labels >= 0).astype(np.int8)  # noise, or at most a border point
        facts = {name: np.append(fact, later_facts.get(name, blank)) for name, fact in facts.items()}
    labelled = laid_out(problem.plan.table, labels, facts, row_indices, problem.prepared)
    labelled = model.with_margins(labelled, problem.unclipped())
    if problem.prepared and len(problem.places) < len(problem.prepared.kept):
        unfitted = np.setdiff1d(problem.prepared.kept, problem.places, assume_unique=True)
        is_only_blank = problem.prepared.is_mostly_blank()[unfitted] & np.isin(unfitted, problem.left_out)
        labelled.facts["outlier"][unfitted[~is_only_blank]] = True
    return labelled


def _of_left_out(model: FittedModel, problem: Problem) -> tuple[Array, dict[str, Array]]:
    """Label the rows that were left out of the fit, just as new rows are labelled."""
    assert problem.prepared is not None
    return assign_rows(model, problem.prepared.picked(problem.prepared.kept.searchsorted(problem.left_out)))


def _shares(plan: Plan, labelled: Labelled, spilled: "Spilled | None", order: Array) -> list[float]:
    """Return each cluster's share of the weight. An input in parts was summed under the fit's own numbers."""
    if spilled and spilled.profile:
        return shares_of(spilled.profile.total_weights, len(order))[order].tolist()
    return shares_of(np.bincount(labelled.labels + 1, plan.weights()), len(order)).tolist()


def _traits(problem: Problem, labelled: Labelled, order: Array, spilled: "Spilled | None") -> list[Trait]:
    """The labels are numbered as users see them, but an input in parts was profiled under the fit's own numbers."""
    if spilled and spilled.profile:
        return spilled.profile.traits(order)
    if not problem.prepared:
        return []
    table = problem.plan.table
    counted = np.append(problem.places, problem.left_out)
    by_row = scattered(labelled.labels[counted], counted, table.n_rows, ASIDE)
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


def _order(found: Fit, spilled: "Spilled | None") -> Array:
    """The labels by falling size. Clusters of one size go by their first row in the problem's order."""
    labels = found.fitted.labels
    k = found.model.k
    if found.numbered:
        return np.arange(k)
    if len(found.problem.left_out) and not spilled:
        labels = np.append(labels, _of_left_out(guided(found.model, found.problem, labels), found.problem)[0])
    firsts = np.full(k + 1, len(labels))
    firsts[labels[::-1] + 1] = np.arange(len(labels))[::-1]
    counts = spilled.counts(k) if spilled else np.bincount(labels + 1, minlength=k + 1).tolist()
    return np.lexsort([firsts[1:], -np.array(counts[1:], np.int64)])
