"""k-medoids in the main job. The model holds the medoids' prepared rows."""

from functools import partial
from typing import Any

import numpy as np

from julei.analysis.constraints import rules_of
from julei.analysis.model import check_centres, nearest_centres
from julei.analysis.options import MethodOptions
from julei.analysis.problem import Fitted, Fitter, Problem
from julei.analysis.steps import medoids as steps
from julei.engine.arrays import Array
from julei.errors import InputError, TooTight
from julei.methods.medoids.fit import STARTS, Settings, Task, kmedoids
from julei.tables.naming import RowFinder, split
from julei.tables.prepare import Preparation, Prepared
from julei.tables.wording import say

_ALGORITHMS = {"kmedoids": "auto", "pam": "pam", "clara": "sampled"}
_SAMPLED = say("The medoids were sought on a sample and then improved on all rows; every row has its nearest.")
_CLASSIC = say("With --steps, the search is classic PAM, which makes the best of all swaps each time.")


def fitter(problem: Problem, method: str, options: MethodOptions) -> Fitter:
    space, init = problem.objects.space(), _start(options.init, problem)
    rules, notes, fewest = rules_of(problem, options)

    def fit(k: int) -> Fitted:
        start = np.argsort(problem.places)[:k] if isinstance(init, str) and init == "first" else init
        task = Task(space, problem.masses, problem.eligible(k))
        settings, states = Settings(_ALGORITHMS[method], start, options.n_init, options.max_iter or 300), []
        if options.steps:
            settings = settings._replace(algorithm="pam", on_swap=lambda *state: states.append(state))
        found = kmedoids(task, k, settings, problem.random(k), rules)
        if (filled := len(np.unique(found.labels))) < k:
            raise TooTight(f"Cannot make {k} clusters: under this metric, only {filled} rows differ from each other.")
        centres = problem.rows[found.rows] if problem.objects.measure else problem.places[found.rows]
        return Fitted(
            found.labels,
            {"centres": centres},
            {"cost": found.cost, "mean_distance": found.cost / float(problem.masses.sum())},
            partial(steps.trace, problem, states) if options.steps else None,
            facts=lambda: {"distance": found.distances},
            notes=notes
            + [_SAMPLED] * (found.sampled and not problem.is_summary)
            + [_CLASSIC] * bool(options.steps and method != "pam"),
            medoids=found.rows,
        )

    return Fitter.started(fit, init, fewest)


def _start(init: Any, problem: Problem) -> str | Array:
    if init is None or (isinstance(init, str) and init.casefold() in STARTS):
        return (init or "auto").casefold()
    names = split(init) if isinstance(init, str) else np.ravel(np.array(init, object)).tolist()
    rows = RowFinder(problem.plan).rows(names, f"--init, which takes {', '.join(STARTS)} or the medoids' rows,")
    if not 0 < len(rows) == len(set(rows.tolist())):
        raise InputError("--init must name each medoid once.")
    return problem.located(rows, "--init")


def assign(rule: dict[str, Array], preparation: Preparation, prepared: Prepared) -> tuple[Array, dict[str, Array]]:
    labels, distances = nearest_centres(rule["centres"], preparation, prepared.rows)
    return labels, {"distance": distances}


def check(rule: dict[str, Array], k: int, preparation: Preparation) -> None:
    check_centres(rule["centres"], k, preparation)
