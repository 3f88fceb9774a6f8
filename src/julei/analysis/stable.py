"""How well each cluster comes back when the rows are resampled."""

from dataclasses import replace

import numpy as np

from julei.analysis.fit import Fit, fit
from julei.analysis.judge import sample_size
from julei.analysis.request import Request
from julei.engine import progress
from julei.engine.arrays import Array
from julei.errors import InputError
from julei.validity.fence import fence
from julei.validity.resampling import stability
from julei.validity.samples import stratified

_ROWS, _ROWS_EACH = 2000, 10
_BY_DENSITY = ("eps", "min_samples", "min_cluster_size", "threshold")


def _rounds(n: int) -> int:
    """Many rows make each round dear, and also make it say more. A row counts for more with the slowest methods."""
    return 10 if n <= 5000 else 4 if n <= 50_000 else 2


def stabilities(found: Fit, labels: Array, request: Request) -> Array:
    """Run again with the same k or radius, and no constraints. Only methods that count rows see them all."""
    method, problem = found.model.method, found.problem
    rows = np.flatnonzero(problem.masses)
    size = sample_size(problem) if method.name == "graph" else _ROWS
    if method.takes_k and len(rows) > (size := max(size, _ROWS_EACH * found.choice.k)):
        rows = stratified(labels + 1, problem.masses, size, problem.draws)[0]
    if (
        found.choice.reason == "segments" and method.name == "kmeans" and found.model.is_as_fitted
    ):  # which stray rows are not allowed to sway
        offsets = np.linalg.norm(problem.rows[rows] - found.fitted.rule["centres"][found.fitted.labels[rows]], axis=1)
        rows = rows[offsets <= 2 * fence(offsets)]
    settled = {name: value for name, value in found.fitted.settings.items() if name in (*_BY_DENSITY, "covariance")}
    settled |= {
        name: max(2, round(0.8 * settled[name])) for name in ("min_samples", "min_cluster_size") if name in settled
    }
    unset = dict.fromkeys(["init", "steps", "threshold", "must_link", "cannot_link", "min_size", "max_size"])
    options, counts = replace(request.options, **unset | settled), [found.choice.k] if method.takes_k else None
    again = request._replace(method=method.name, counts=counts, options=options)
    # The automatic choice starts these from groups of its own, which takes some 20 rows for each.
    if found.choice.reason in ("round", "stretched") and (found.choice.k <= 10 or len(rows) >= 20 * found.choice.k):
        again = request._replace(counts=counts)
    is_dear = again.chooses or method.family in ("members", "mixtures", "grid")

    def refit(picked: Array) -> Array:
        progress.stage("Resampling")
        try:
            return fit(method, problem.picked(rows[picked]), again).fitted.labels
        except InputError:  # too few distinct rows are left for so many clusters
            return np.full(len(picked), -1)

    own = stability(labels[rows], refit, _rounds(len(rows) * (20 if is_dear else 1)), problem.random(0, 8))
    return np.append(own, np.full(found.model.k - len(own), np.nan))
