"""k-means and mini-batch k-means in the main job."""

from functools import partial

import numpy as np

from julei.analysis.constraints import rules_of
from julei.analysis.options import MethodOptions
from julei.analysis.problem import AllRows, Fitted, Fitter, Problem
from julei.analysis.starts import start_asked
from julei.analysis.steps import centres as steps
from julei.analysis.steps.trace import Trace
from julei.engine.arrays import Array
from julei.engine.blocks import Memory
from julei.methods.kmeans import minibatch
from julei.methods.kmeans.fit import STARTS, Settings, effort, kmeans
from julei.methods.kmeans.lloyd import lloyd
from julei.search.nearest import distances_to, nearest
from julei.search.screen import Screened, screen
from julei.tables.prepare import Preparation, Prepared

_USUAL_K, _TOL = 8, 1e-6


def fitter(problem: Problem, method: str, options: MethodOptions, start: Array | None = None) -> Fitter:
    """`start` holds prepared centres, in place of the user's."""
    data = screen(Memory(problem.rows, problem.weights, effort(_USUAL_K)))
    spherical = problem.preparation.measure.metric.is_spherical
    init = start_asked(options.init, STARTS, problem.preparation) if start is None else start
    rules, notes, fewest = rules_of(problem, options)
    first = isinstance(init, str) and init == "first"

    def fit(k: int) -> Fitted:
        centres = problem.rows[np.argsort(problem.places)[:k]] if first else init
        random, restarts = problem.random(k), options.n_init or 1
        trace = finish = None
        if method == "minibatch":
            batches = minibatch.Settings(
                centres, restarts, options.max_iter or 100, 0.0, spherical, options.batch_size or 1024
            )
            found = minibatch.label(data, minibatch.minibatch(data, k, batches, random), spherical)
        else:
            tol = None if isinstance(centres, str) else 0.0 if start is None else _TOL
            max_iter = 300 if options.max_iter is None else options.max_iter
            settings = Settings(centres, restarts, max_iter, tol, spherical)
            found = kmeans(data, k, settings, random, rules)
            trace = partial(_traced, problem, data, k, settings) if options.steps else None
            is_given = start is None and isinstance(centres, np.ndarray)
            finish = partial(_finished, settings if is_given else settings._replace(init=found.centres, tol=_TOL))
        return Fitted(
            found.labels,
            {"centres": found.centres},
            _scores(data, found.sse, spherical),
            trace,
            lambda: {"distance": np.sqrt(distances_to(data, found.centres, found.labels))},
            notes,
            finish=finish,
        )

    return Fitter.started(fit, init, fewest)


def _scores(data: Screened, sse: float, spherical: bool) -> dict[str, float]:
    total = data.variance * data.weight * data.source.shape[1]
    return {"sse": sse} | ({} if spherical or not total else {"r_squared": max(1 - sse / total, 0.0)})


def _finished(settings: Settings, all_rows: AllRows) -> tuple[dict[str, Array], dict[str, float]]:
    data, start = screen(all_rows(_rows, 1.0)), np.asarray(settings.init)
    found = lloyd(data, start, settings.max_iter, settings.tol or 0.0, settings.spherical)
    return {"centres": found.centres}, _scores(data, found.sse, settings.spherical)


def _rows(_: Preparation, prepared: Prepared) -> Array:
    return prepared.rows


def assign(rule: dict[str, Array], preparation: Preparation, prepared: Prepared) -> tuple[Array, dict[str, Array]]:
    labels, squares = nearest(screen(Memory(prepared.rows, effort=effort(len(rule["centres"])))), rule["centres"])
    return labels, {"distance": np.sqrt(squares)}


def _traced(problem: Problem, data: Screened, k: int, settings: Settings, numbers: Array) -> Trace:
    """The same fit again, watched."""
    init, rounds = settings.init, list[Array]()
    unmoved = settings._replace(max_iter=0)
    start = init if isinstance(init, np.ndarray) else kmeans(data, k, unmoved, problem.random(k)).centres
    watched = settings._replace(on_step=lambda _, centres, shift: rounds.extend([centres] * bool(shift)))
    kmeans(data, k, watched, problem.random(k))
    return steps.trace(problem, [start, *rounds], isinstance(init, str) and init == "auto", numbers)


def check(rule: dict[str, Array], k: int, preparation: Preparation) -> None:
    if not k or rule["centres"].shape != (k, preparation.width()) or not np.isfinite(rule["centres"]).all():
        raise ValueError("the centres do not fit the inputs")
