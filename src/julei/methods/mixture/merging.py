"""A start that k-means cannot give: many small parts, joined as a mixture would have them."""

import numpy as np

from julei.engine.arrays import Array

_LEAST_VARIANCE = 1e-3  # of a column's


def merged(rows: Array, weights: Array, labels: Array, k: int) -> Array:
    """Each join loses the least likelihood, so small tight groups outlast the pieces of a wide one."""
    rows, d = (rows - rows.mean(axis=0)) / (rows.std(axis=0) + 1e-300), rows.shape[1]
    moments = np.column_stack([np.bincount(labels, weights * line) for line in (1.0, *rows.T, *rows.T**2)])
    owners = np.arange(len(moments))

    def cost(own: Array) -> Array:
        sizes = own[..., :1] + 1e-300
        variances = own[..., 1 + d :] / sizes - (own[..., 1 : 1 + d] / sizes) ** 2 + _LEAST_VARIANCE
        return sizes[..., 0] * (np.log(variances).sum(axis=-1) / 2 - np.log(sizes[..., 0]))

    while len(moments) > k:
        losses = cost(moments[:, None] + moments) - np.add.outer(cost(moments), cost(moments))
        a, b = np.unravel_index(np.where(np.tri(len(moments), dtype=bool), np.inf, losses).argmin(), losses.shape)
        moments[a] += moments[b]
        moments, owners = np.delete(moments, b, axis=0), np.where(owners == b, a, owners - (owners > b))
    return owners[labels].astype(np.int32)
