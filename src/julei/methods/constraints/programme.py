"""Giving clusters to linked groups of rows, as an integer programme for SciPy's HiGHS."""

import threading
from concurrent.futures import Future, wait
from typing import Any

import numpy as np

from julei.engine import progress
from julei.engine.arrays import Array
from julei.errors import InputError

MOST_SECONDS = 60
_GAP, _MOST_NODES = 1e-3, 20_000
_OUT_OF_TIME = 1
_INFEASIBLE = 2


class Undecided(InputError):
    """The solver found neither labels nor proof that there are none."""


def solve(costs: Array, apart: Array, room: tuple[Array, Array, Array] | None = None) -> Array | None:
    """The cheapest labels that differ within each pair `apart`, or None if there are none.

    `room` holds each group's size, and the least and most that each cluster may take in all.
    """
    from scipy import optimize, sparse

    count, k = costs.shape
    ends = sparse.coo_array((np.ones(apart.size), (np.arange(apart.size) // 2, apart.ravel())), (len(apart), count))
    limits = [
        optimize.LinearConstraint(sparse.kron(sparse.eye_array(count), np.ones((1, k)), "csr"), 1, 1),
        optimize.LinearConstraint(sparse.kron(ends, sparse.eye_array(k), "csr"), 0, 1),
    ]
    if room:
        limits.append(optimize.LinearConstraint(sparse.kron(room[0][None], sparse.eye_array(k), "csr"), *room[1:]))
    regrets = (costs - costs.min(axis=1, keepdims=True)).ravel()
    regrets = np.minimum(regrets / (np.median(regrets[regrets > 0]) if regrets.any() else 1.0), 1e9)
    options = {"mip_rel_gap": _GAP, "node_limit": _MOST_NODES, "time_limit": MOST_SECONDS}
    found = _interruptibly(optimize.milp, regrets, integrality=1, bounds=(0, 1), constraints=limits, options=options)
    is_late = found.status == _OUT_OF_TIME
    if is_late or (found.x is None and found.status != _INFEASIBLE):
        # How far a search gets in its time depends on the machine's load, so no answer may rest on a late one.
        raise (InputError if is_late else Undecided)(
            f"The constraints on {count:,} rows or linked groups are too entangled: a search of up to "
            f"{MOST_SECONDS} s found neither the best labels nor a conflict. Give fewer, or a larger k."
        )
    return None if found.x is None else found.x.reshape(count, k).argmax(axis=1)


def _interruptibly(call: Any, *arguments: Any, **keywords: Any) -> Any:
    """On a thread that Ctrl-C need not wait for."""
    outcome: Future[Any] = Future()

    def work() -> None:
        try:
            outcome.set_result(call(*arguments, **keywords))
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=work, daemon=True).start()
    while not wait([outcome], 0.1).done:
        progress.pulse()
    return outcome.result()


def crowd(apart: Array, k: int) -> Array:
    """Groups whose cannot-links need more than k clusters; empty if there are none.

    Where they are few, none of them can be spared.
    """

    def is_crowded(pairs: Array) -> bool:
        groups, renamed = np.unique(pairs, return_inverse=True)
        return len(groups) > k and solve(np.zeros((len(groups), k)), renamed.reshape(-1, 2)) is None

    core = _core(apart, k)
    if not is_crowded(core):
        return core[:0, 0]
    step, trials = len(np.unique(core)) // 2, 0
    while step and trials < 200:
        groups = np.unique(core)
        for at in range(0, len(groups), step):
            rest, trials = _core(core[~np.isin(core, groups[at : at + step]).any(axis=1)], k), trials + 1
            core = rest if len(rest) < len(core) and is_crowded(rest) else core
        step = min(step, len(np.unique(core))) // 2
    return np.unique(core)


def _core(pairs: Array, k: int) -> Array:
    """Without the groups that have fewer than k others to avoid, which always find a place."""
    while not (kept := (np.bincount(pairs.ravel())[pairs] >= k).all(axis=1)).all():
        pairs = pairs[kept]
    return pairs
