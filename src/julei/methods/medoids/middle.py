"""The medoid of each cluster of a partition."""

import numpy as np

from julei.engine.arrays import Array
from julei.methods.partition.draws import by_weight
from julei.spaces.pairwise import summed_distances
from julei.spaces.space import Space, take

_FINALISTS, _FIRST_JURY, _NARROWING = 32, 16, 6


def members_of(labels: Array, k: int) -> list[Array]:
    order = np.argsort(labels.astype(np.int16 if k < 1 << 15 else np.int32), kind="stable")
    return np.split(order, np.bincount(labels + 1, minlength=k + 1).cumsum()[:-1])[1:]


def middle(space: Space, members: Array, weights: Array, candidates: Array, present: int, exact: int) -> int:
    """The candidate with the least summed distance to the members; `present` unless another beats it.

    With more than `exact` candidates, ever larger juries of members narrow them down first (Baharav and
    Tse, "Ultra fast medoid identification via correlated sequential halving", 2019).
    """
    jury, own, random = _FIRST_JURY, weights[members], np.random.default_rng(len(members))
    while len(candidates) > exact and 2 * jury < len(members):
        jurors = take(space, members[np.sort(by_weight(own, jury, random))])
        sums = summed_distances(take(space, candidates), jurors, np.ones(jury))
        kept = max(len(candidates) // _NARROWING, min(exact, _FINALISTS))
        candidates, jury = candidates[np.argpartition(sums, kept)[:kept]], jury * _NARROWING
    candidates = np.append(present, candidates) if present >= 0 else candidates
    sums = summed_distances(take(space, candidates), take(space, members), own)
    return int(candidates[np.argmax(sums <= sums.min() * (1 + 1e-12))])
