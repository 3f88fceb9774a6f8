"""From a problem to fitted labels and their model, by the method named or the one chosen."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from julei.analysis.catalogue import Method
from julei.analysis.choose import Choice, choose_k, score
from julei.analysis.extent import Extent
from julei.analysis.model import FittedModel, family
from julei.analysis.problem import Fitted, Fitter, Problem
from julei.analysis.request import Request

if TYPE_CHECKING:
    from julei.engine.shelf import Shelf
    from julei.tables.parts import Parts


@dataclass
class Grounds:
    """How the method and k were arrived at."""

    k: int  # before any refinement
    criterion: str
    curve: list[dict[str, float]] = field(default_factory=list)
    runner_up: int | None = None
    reason: str = ""  # where the method was chosen too
    alternatives: list[dict[str, Any]] = field(default_factory=list)


@dataclass
class Fit:
    problem: Problem
    fitted: Fitted
    model: FittedModel
    choice: Grounds
    notes: list[str]
    numbered: bool = False  # the user's starts give the clusters their numbers
    verdict: str | None = None  # where choosing has settled it
    learned: "Shelf | None" = None  # the labels of an input in parts, where the method gave them as it learned
    extent: Extent | None = None  # of all rows of an input in parts, under the fit's own numbers


def fit(method: Method, problem: Problem, request: Request, parts: "Parts | None" = None) -> Fit:
    fitting = _chosen if request.chooses or method.name == "graph" else _named
    found = fitting(method, problem, request)
    if parts:
        from julei.analysis.large import carried

        found = carried(found, parts)
    if request.limits.given:
        from julei.analysis.refined import refined

        found.model, found.fitted = refined(found.model, found.fitted, found.problem, request.limits)
        found.numbered, found.verdict = False, None
    if "silhouette" not in found.fitted.scores:
        score(found.problem, found.fitted)
    return found


def _model(method: Method, problem: Problem, fitted: Fitted) -> FittedModel:
    weights = problem.plan.weights_column if method.ordered else None
    return FittedModel(method, problem.preparation, fitted.rule, np.arange(fitted.labels.max() + 1), weights=weights)


def _named(method: Method, problem: Problem, request: Request) -> Fit:
    fitter: Fitter = family(method).fitter(problem, method.name, request.options)
    fitted, curve, notes, runner_up = (
        choose_k(problem, fitter, request.counts) if method.takes_k else Choice(fitter.fit(0), [], [])
    )
    model = _model(method, problem, fitted)
    return Fit(problem, fitted, model, Grounds(model.k, fitter.criterion, curve, runner_up), notes, fitter.numbered)


def _chosen(method: Method, problem: Problem, request: Request) -> Fit:
    from julei.analysis.auto import decide

    method, problem, fitted, decision = decide(problem, request.counts, method.name == "graph")
    model = _model(method, problem, fitted)
    choice = Grounds(model.k, "valleys", decision.curve, None, decision.reason, decision.alternatives)
    return Fit(problem, fitted, model, choice, [], verdict=decision.verdict)
