"""refine(): mending labels from anywhere."""

from typing import Any

import numpy as np

from julei.api.inputs import objects_for
from julei.engine.arrays import Array
from julei.engine.checks import checked_weights, generator
from julei.errors import InputError
from julei.methods import refine as mending
from julei.methods.limits import Limits
from julei.methods.partition.draws import well_observed


def refine(
    X: Any,
    labels: Any,
    *,
    split_loose: float | None = None,
    merge_close: float | None = None,
    drop_small: float | None = None,
    metric: Any = "euclidean",
    sample_weight: Any = None,
    random_state: Any = 0,
    **options: Any,
) -> Array:
    """New labels from 0, after splitting, merging and dropping clusters, in that order.

    X and `metric` are as in `pdist`, or "precomputed". A cluster is split while its rows' mean distance
    to its centre is above `split_loose`; centres nearer than `merge_close` merge; and clusters with fewer
    rows than `drop_small`, or than that share if it is under 1, become noise (−1).

    >>> refine([[0], [1], [2], [3], [20], [21], [40], [41], [99]], [0, 0, 1, 1, 2, 2, 2, 2, 3],
    ...        split_loose=5, merge_close=3, drop_small=2).tolist()
    [0, 0, 0, 0, 1, 1, 2, 2, -1]
    """
    limits, objects = Limits(split_loose, merge_close, drop_small).check(), objects_for(X, metric, options)[0]
    given, weights = np.asarray(labels), checked_weights(sample_weight, objects.n)
    if given.shape != (objects.n,):
        raise InputError(f"There are {objects.n:,} rows, but the labels have the shape {given.shape}.")
    own, kept = np.full(objects.n, -1), given != -1
    own[kept] = np.unique(given[kept], return_inverse=True)[1]
    weights = np.ones(objects.n) if weights is None else weights
    observed = np.count_nonzero(~np.isnan(objects.rows), axis=1) if objects.measure else np.ones(1)
    eligible = well_observed(observed, weights, 1)
    return mending.refine(objects, weights, eligible, own, limits, generator(random_state)).labels
