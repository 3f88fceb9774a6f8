"""Checks of parameters, for the boundaries that callers cross."""

import math
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

import numpy as np

from julei.engine.arrays import Array
from julei.errors import InputError


def checked_weights(sample_weight: Any, n: int) -> Array | None:
    if sample_weight is None:
        return None
    weights = np.asarray(sample_weight, np.float64)
    weights = np.full(n, weights) if weights.ndim == 0 else weights
    if weights.shape != (n,):
        raise InputError(f"sample_weight.shape == {weights.shape}, expected {(n,)}.")
    if not (np.isfinite(weights).all() and weights.min() >= 0):
        raise InputError("Every sample_weight must be a finite number, 0 or more.")
    if not weights.any():
        raise InputError("Sample weights must contain at least one non-zero number.")
    return weights


def check_number(name: str, value: Any, least: float, *, whole: bool = False, also: Collection[Any] = ()) -> None:
    if type(value) is int or isinstance(value, Integral if whole else Real):
        if least <= float(value) < math.inf:
            return
    elif (value is None or isinstance(value, str)) and value in also:
        return
    wanted = " or ".join([f"{'an integer' if whole else 'a number'} from {least} up", *map(repr, also)])
    raise InputError(f"The {name!r} parameter must be {wanted}. Got {value!r} instead.")


def check_choice(name: str, value: Any, choices: Collection[str]) -> None:
    if not (isinstance(value, str) and value in choices):
        raise InputError(f"The {name!r} parameter must be one of {', '.join(choices)}. Got {value!r} instead.")


def generator(random_state: Any) -> np.random.Generator:
    """As in scikit-learn, None draws on NumPy's global state, so that `numpy.random.seed` is heeded."""
    if random_state is None or isinstance(random_state, np.random.RandomState):
        random_state = int((random_state or np.random).random() * 2**53)
    elif not isinstance(random_state, np.random.Generator):
        check_number("random_state", random_state, 0, whole=True)
    return np.random.default_rng(random_state)


def checked_sizes(name: str, sizes: Any, n: int) -> Array | None:
    if sizes is None:
        return None
    values = np.array(sizes, np.float64)
    if values.shape != (n,) or not (np.isfinite(values).all() and values.min() > 0):
        raise InputError(f"{name} must hold a size above 0 for each of the {n} rows.")
    return values


def checked_graph(connectivity: Any, n: int) -> tuple[Array, Array]:
    """The edges of an adjacency matrix. As in scikit-learn, a sparse one's stored zeros are none."""
    graph = connectivity if hasattr(connectivity, "tocoo") else np.asarray(connectivity)
    if graph.shape != (n, n):
        raise InputError(f"The connectivity matrix has the shape {graph.shape}, but there are {n} rows.")
    firsts, seconds = graph.nonzero()
    return firsts.astype(np.int64), seconds.astype(np.int64)
