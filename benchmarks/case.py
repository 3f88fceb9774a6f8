"""What a benchmark is, and the families of data that they draw on."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

FAMILIES = ("blobs", "overlapping", "unequal", "uniform", "lognormal", "ties")


class Case(NamedTuple):
    name: str
    make: Callable  # from a random generator to the input
    contenders: dict[str, Callable]  # each takes the input, sets up untimed, and returns the call to time
    gap: Callable[[Any, Any], float] | None = None  # how far our answer is from a peer's
    tolerance: float = 1e-9
    target: float = 2


def relative(ours, theirs):
    return float(np.max(np.abs(np.subtract(ours, theirs)) / np.maximum(np.abs(theirs), 1e-12)))


def excess(ours, theirs):
    """For costs, where lower is welcome."""
    return 0.0 if ours <= theirs else ours / max(theirs, 1e-300) - 1


def table(family, n, d, k, random, dtype=np.float64):
    if family == "uniform":
        return random.random((n, d)).astype(dtype)
    if family == "lognormal":
        return random.lognormal(size=(n, d)).astype(dtype)
    if family == "ties":
        return random.poisson(2, (n, d)).astype(dtype)
    centres = random.normal(0, 3 / np.sqrt(d), (k, d)) if family == "overlapping" else random.uniform(-10, 10, (k, d))
    shares, spreads = np.ones(k), np.ones(k)
    if family == "unequal":
        shares, spreads = random.pareto(1, k) + 0.2, random.uniform(0.3, 2, k)
    labels = random.choice(k, n, p=shares / shares.sum())
    rows = random.standard_normal((n, d), dtype)
    rows *= spreads[labels, None].astype(dtype)
    rows += centres.astype(dtype)[labels]
    return rows


def size(n, d):
    return f"{n // 10**6}M×{d}" if n >= 10**6 else f"{n // 1000}k×{d}" if n >= 1000 else f"{n}×{d}"
