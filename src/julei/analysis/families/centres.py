"""k-means and mini-batch k-means in the main job."""

import os
from typing import Any

import numpy as np

from julei.analysis.options import MethodOptions
from julei.analysis.problem import Fitted, Fitter, Problem
from julei.engine.arrays import Array
from julei.engine.blocks import Memory
from julei.errors import InputError
from julei.methods.kmeans import minibatch
from julei.methods.kmeans.fit import STARTS, Init, Settings, effort, kmeans
from julei.search.nearest import nearest
from julei.search.screen import screen
from julei.spaces.measure import Measure
from julei.tables.prepare import Preparation
from julei.tables.read import read
from julei.tables.table import Table

_USUAL_K = 8


def fitter(problem: Problem, method: str, options: MethodOptions) -> Fitter:
    data = screen(Memory(problem.rows, problem.weights, effort(_USUAL_K)))
    spherical = problem.preparation.measure.metric.rows in ("unit", "centred", "globe")
    init = _init(options.init, problem.preparation)
    first = isinstance(init, str) and init == "first"

    def fit(k: int) -> Fitted:
        start = problem.rows[np.argsort(problem.places)[:k]] if first else init
        random, restarts, steps = problem.random(k), options.n_init or 1, list[dict[str, Any]]()

        def record(step: int, centres: Array, shift: float) -> None:
            if step == 1:
                steps.clear()
            if shift:
                steps.append({"step": step, "centres": _readable(centres, problem.preparation)})

        if method == "minibatch":
            batches = minibatch.Settings(
                start, restarts, options.max_iter or 100, 0.0, spherical, options.batch_size or 1024
            )
            found = minibatch.label(data, minibatch.minibatch(data, k, batches, random), spherical)
        else:
            tol = None if isinstance(start, str) else 0.0
            settings = Settings(
                start, restarts, options.max_iter or 300, tol, spherical, record if options.steps else None
            )
            found = kmeans(data, k, settings, random)
        total = data.variance * data.weight * problem.rows.shape[1]
        scores = {"sse": found.sse} | ({} if spherical or not total else {"r_squared": max(1 - found.sse / total, 0.0)})
        return Fitted(
            found.labels,
            {"centres": found.centres},
            scores,
            steps,
            lambda: {"distance": np.sqrt(nearest(data, found.centres).squared_distances)},
        )

    if options.steps and (options.n_init or 1) > 1:
        raise InputError("--steps follows one run, so leave out --n-init.")
    return Fitter(fit, len(init), True) if isinstance(init, np.ndarray) else Fitter(fit)


def assign(rule: dict[str, Array], measure: Measure, rows: Array) -> tuple[Array, dict[str, Array]]:
    labels, squares = nearest(screen(Memory(rows, effort=effort(len(rule["centres"])))), rule["centres"])
    return labels, {"distance": np.sqrt(squares)}


def _init(init: Any, preparation: Preparation) -> Init:
    """A named start, or centres in the table's own units: an array, a table, or text such as 1,2;3,4."""
    if init is None or (isinstance(init, str) and init.casefold() in STARTS):
        return (init or "auto").casefold()
    names = [coding.column.name for coding in preparation.codings]
    if isinstance(init, str) and not os.path.isfile(init):  # noqa: PTH113 (a long list is too long for Path)
        init = _typed_centres(init, len(names))
    table = read(init, expect=names)
    if not table.has_header and len(table.names) == len(names):
        table = Table("--init", table.cells().rename(dict(zip(table.names, names, strict=True))))
    elif not table.has_header:
        raise InputError(
            f"Each centre of --init needs {len(names)} values, one for each input, not {len(table.names)}."
        )
    prepared = preparation.apply(table)
    if prepared.missing.any():
        raise InputError("The centres of --init must have no empty cells.")
    return np.ascontiguousarray(prepared.rows)


def _typed_centres(text: str, width: int) -> Array:
    try:
        return np.array([[float(cell) for cell in row.split(",")] for row in text.split(";")]).reshape(-1, width)
    except ValueError:
        raise InputError(
            f"--init takes {', '.join(STARTS)}, a file of centres, or centres of {width} numbers each, "
            f"as in 1,20,40 or '1,2;3,4'; not {text!r}."
        ) from None


def _readable(centres: Array, preparation: Preparation) -> list[list[float]]:
    """In the table's own units, where every feature is one of its numbers."""
    codings = preparation.codings
    if (
        preparation.measure.metric.rows == "as-is"
        and not preparation.components
        and all(c.is_number and c.factor for c in codings)
    ):
        centres = np.column_stack([coding.read(centres[:, j]) for j, coding in enumerate(codings)])
    return list(centres.tolist())


def check(rule: dict[str, Array], k: int, width: int) -> None:
    if not k or rule["centres"].shape != (k, width) or not np.isfinite(rule["centres"]).all():
        raise ValueError("the centres do not fit the inputs")
