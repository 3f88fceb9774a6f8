"""How well each cluster comes back when the rows are resampled."""

from dataclasses import replace
from typing import Any

import numpy as np

from julei.analysis.catalogue import RULES
from julei.analysis.evidence import sample_size
from julei.analysis.fit import Fit, fit
from julei.analysis.request import Request
from julei.engine import progress
from julei.engine.arrays import Array
from julei.errors import InputError
from julei.validity.fence import fence
from julei.validity.resampling import stability
from julei.validity.samples import stratified

_ROWS, _ROWS_EACH = 2000, 10
_KEPT, _COUNTED = ("eps", "threshold", "covariance"), ("min_samples", "min_cluster_size")  # of a fit's settings


def _rounds(n: int) -> int:
    """Many rows make each round dear, and also make it say more. A row counts for more with the slowest methods."""
    return 10 if n <= 5000 else 4 if n <= 50_000 else 2


def stabilities(found: Fit, labels: Array, request: Request) -> Array:
    method, problem = found.model.method, found.problem
    rows = _rows(found, labels)
    again = _again(found, request, len(rows))
    is_dear = again.chooses or method.family in ("members", "mixtures", "grid")

    def refit(picked: Array) -> Array:
        progress.stage("Resampling")
        try:
            return fit(method, problem.picked(rows[picked]), again).fitted.labels
        except InputError:  # too few distinct rows are left for so many clusters
            return np.full(len(picked), -1)

    own = stability(labels[rows], refit, _rounds(len(rows) * (20 if is_dear else 1)), problem.random(0, 8))
    return np.append(own, np.full(found.model.k - len(own), np.nan))


def _rows(found: Fit, labels: Array) -> Array:
    """Those that are resampled. Only methods that count rows see them all."""
    method, problem = found.model.method, found.problem
    rows = np.flatnonzero(problem.masses)
    size = max(sample_size(problem) if method.name == "graph" else _ROWS, _ROWS_EACH * found.choice.k)
    if method.takes_k and len(rows) > size:
        rows = stratified(labels + 1, problem.masses, size, problem.draws)[0]
    # Stray rows are not allowed to sway segments.
    if found.choice.reason == "segments" and method.name == "kmeans" and found.model.is_as_fitted:
        offsets = np.linalg.norm(problem.rows[rows] - found.fitted.rule["centres"][found.fitted.labels[rows]], axis=1)
        rows = rows[offsets <= 2 * fence(offsets)]
    return rows


def _again(found: Fit, request: Request, n: int) -> Request:
    """For 80% of `n` rows: the same k or radius, and no constraints."""
    method, k, settings = found.model.method, found.choice.k, found.fitted.settings
    counts = [k] if method.takes_k else None
    # The automatic choice starts these from groups of its own, which takes some 20 rows for each.
    if found.choice.reason in ("round", "stretched") and (k <= 10 or n >= 20 * k):
        return request._replace(counts=counts)
    changes: dict[str, Any] = dict.fromkeys(["init", "steps", "threshold", *RULES])
    changes |= {name: settings[name] for name in _KEPT if name in settings}
    changes |= {name: max(2, round(0.8 * settings[name])) for name in _COUNTED if name in settings}
    return request._replace(method=method.name, counts=counts, options=replace(request.options, **changes))
