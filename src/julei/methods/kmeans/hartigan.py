"""Hartigan's transfers: moves of one row that lower the SSE although its own centre is the nearest.

Leaving pulls the old centre away and joining draws the new one closer. Lloyd's iteration ignores
both, which costs it several per cent where clusters have few distinct rows.
"""

from typing import Any

import numpy as np

from julei.engine.jit import kernel, same_as
from julei.methods.kmeans.steps import WEIGHT, Run, Share, carry
from julei.search.centres import place
from julei.search.rows import copy_row, squared_distance

_FEW = 100  # rows to a cluster, on average


@kernel
def _transfer(share: Share, run: Run) -> bool:
    (labels, upper, lower), centres, totals = share.bounds, run.centres, run.totals
    k, moved = len(totals), False
    if len(share.weights) > _FEW * k or not run.transfers:
        return False
    lightest = np.inf
    for cluster in range(k):
        copy_row(centres.values, cluster, run.means[cluster])
        lightest = min(lightest, totals[cluster, WEIGHT]) if totals[cluster, WEIGHT] > 0 else lightest
    for i in range(len(share.weights)):
        own, weight = int(np.int64(labels[i])), share.weights[i]
        left = totals[own, WEIGHT] - weight
        relief, other = totals[own, WEIGHT] / left, np.inf
        for group in range(len(lower)):
            other = min(other, lower[group, i])
        if left <= 1e-7 * weight or other**2 * lightest >= upper[i] ** 2 * relief * (lightest + weight):
            continue
        target, least = own, squared_distance(share.rows, i, run.means[own], 0.0) * relief * (1 - 1e-9)
        for cluster in range(k):
            burden = totals[cluster, WEIGHT] / (totals[cluster, WEIGHT] + weight)
            cost = squared_distance(share.rows, i, run.means[cluster], 0.0) * burden
            if cost < least and cluster != own:
                target, least = cluster, cost
        if target != own:
            labels[i], upper[i], lower[centres.groups[own], i], moved = target, np.inf, 0.0, True
            carry(share, i, centres.origin, totals)
            for cluster in (own, target):
                for j in range(len(centres.origin)):
                    run.means[cluster, j] = centres.origin[j] + totals[cluster, j] / totals[cluster, WEIGHT]
    if moved:
        place(centres, run.means)
    return moved


@same_as(_transfer)
def transfer(rows: Any, run: Run) -> bool:
    """One pass of transfers; says whether any row moved. It is serial, so only a lone share gets it."""
    return isinstance(rows, Share) and _transfer(rows, run)
