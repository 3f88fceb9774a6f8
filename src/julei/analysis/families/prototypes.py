"""k-modes and k-prototypes in the main job."""

from functools import partial

import numpy as np

from julei.analysis.constraints import rules_of
from julei.analysis.options import MethodOptions
from julei.analysis.problem import AllRows, Fitted, Fitter, Problem
from julei.analysis.starts import start_asked
from julei.engine.arrays import Array
from julei.methods.prototypes.fit import STARTS, Settings, completed, kprototypes, usual_gamma
from julei.methods.prototypes.mix import Mix
from julei.methods.prototypes.run import iterate
from julei.search.closest import closest
from julei.search.duplicates import distinct_rows
from julei.spaces.space import Space
from julei.tables.prepare import Preparation, Prepared


def fitter(problem: Problem, method: str, options: MethodOptions) -> Fitter:
    codings, cells = problem.preparation.codings, problem.cells
    gamma = options.gamma
    gamma = usual_gamma([c.variance for c in codings if c.is_number]) if gamma is None else float(gamma)
    mismatches = gamma * np.array([coding.column.weight for coding in codings])
    mix, init = _mix(problem.preparation, mismatches), start_asked(options.init, STARTS, problem.preparation)
    rules, notes, fewest = rules_of(problem, options)

    def fit(k: int) -> Fitted:
        start = init
        if isinstance(init, str) and init == "first":
            in_order = cells[np.argsort(problem.places)]
            start = in_order[distinct_rows(in_order)[0][:k]]
        settings = Settings(start, options.n_init, options.max_iter or 100)
        found = kprototypes(cells, problem.masses, mix, k, settings, problem.random(k), rules)
        return Fitted(
            found.labels,
            {"centres": found.centres, "mismatches": mismatches},
            {"cost": found.cost},
            facts=lambda: {"distance": found.distances},
            notes=notes,
            settings={"gamma": gamma} if method == "kprototypes" else {},
            finish=partial(
                _finished, mix, mismatches, found.centres if isinstance(start, str) else start, settings.max_iter
            ),
        )

    return Fitter.started(fit, init, fewest)


def _finished(
    mix: Mix, mismatches: Array, start: Array, max_iter: int, all_rows: AllRows
) -> tuple[dict[str, Array], dict[str, float]]:
    source = all_rows(Preparation.cells, 1.0)
    found = iterate(source, mix, completed(source, mix, start), max_iter)
    return {"centres": found.centres, "mismatches": mismatches}, {"cost": found.cost}


def _mix(preparation: Preparation, mismatches: Array) -> Mix:
    return Mix.of(np.array([coding.levels for coding in preparation.codings]), mismatches)


def assign(rule: dict[str, Array], preparation: Preparation, prepared: Prepared) -> tuple[Array, dict[str, Array]]:
    labels, costs = closest(*spaces(rule, preparation, prepared, rule["centres"]))
    return labels, {"distance": costs}


def spaces(rule: dict[str, Array], preparation: Preparation, prepared: Prepared, centres: Array) -> tuple[Space, Space]:
    mix = _mix(preparation, rule["mismatches"])
    return mix.space(preparation.cells(prepared)), mix.space(centres)


def check(rule: dict[str, Array], k: int, preparation: Preparation) -> None:
    width = len(preparation.codings)
    if not k or rule["centres"].shape != (k, width) or rule["mismatches"].shape != (width,):
        raise ValueError("the centres do not fit the inputs")
