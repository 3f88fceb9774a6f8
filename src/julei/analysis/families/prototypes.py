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
    assert problem.prepared is not None
    codings = problem.preparation.codings
    cells = _cells(problem.preparation, problem.prepared._replace(kept=problem.places))
    gamma = options.gamma
    gamma = usual_gamma([c.variance for c in codings if c.is_number]) if gamma is None else float(gamma)
    mismatches = gamma * np.array([coding.column.weight for coding in codings])
    mix = _mix(problem.preparation, mismatches)
    init = start_asked(options.init, STARTS, problem.preparation, _cells)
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
    source = all_rows(_cells, 1.0)
    found = iterate(source, mix, completed(source, mix, start), max_iter)
    return {"centres": found.centres, "mismatches": mismatches}, {"cost": found.cost}


def _cells(preparation: Preparation, prepared: Prepared) -> Array:
    """Return the kept rows with a cell for each input, or its coordinates if it lies on a circle or a sphere."""
    values = [line.take(prepared.kept) for line in prepared.values]
    lines = []
    for index, coding in enumerate(preparation.codings):
        lines += preparation.coordinates(index, values) if coding.is_curved else [coding.cell(values[index])]
    return np.column_stack(lines)


def _widths(preparation: Preparation) -> list[int]:
    return [len(coding.fill) if coding.is_curved else 1 for coding in preparation.codings]


def _mix(preparation: Preparation, mismatches: Array) -> Mix:
    widths = _widths(preparation)
    return Mix.of(np.repeat([coding.levels for coding in preparation.codings], widths), mismatches.repeat(widths))


def assign(rule: dict[str, Array], preparation: Preparation, prepared: Prepared) -> tuple[Array, dict[str, Array]]:
    labels, costs = closest(*spaces(rule, preparation, prepared, rule["centres"]))
    return labels, {"distance": costs}


def spaces(rule: dict[str, Array], preparation: Preparation, prepared: Prepared, centres: Array) -> tuple[Space, Space]:
    mix = _mix(preparation, rule["mismatches"])
    return mix.space(_cells(preparation, prepared)), mix.space(centres)


def check(rule: dict[str, Array], k: int, preparation: Preparation) -> None:
    widths = _widths(preparation)
    if not k or rule["centres"].shape != (k, sum(widths)) or rule["mismatches"].shape != (len(widths),):
        raise ValueError("the centres do not fit the inputs")
