"""Incremental clustering: a row joins the nearest centroid within a threshold, which moves, or starts a cluster."""

from typing import NamedTuple

import numpy as np

from julei.engine import progress
from julei.engine.arrays import Array, aligned, frozen
from julei.engine.jit import kernel
from julei.engine.simd import VECTOR_BYTES, fma, least, load, lowest_bit, pack, zeros
from julei.errors import InputError
from julei.search.closest import closest
from julei.spaces.measure import Measure
from julei.validity.agreement import adjusted_rand
from julei.validity.silhouette import mean_width, silhouettes

MOST_CLUSTERS = 100_000
_VECTORS = 4
_SPAN = _VECTORS * VECTOR_BYTES // 8
_WORK_PER_CALL = 1 << 29
_TRIED, _TRIED_ROWS, _SHUFFLES, _SHUFFLED_ROWS = 25, 1500, 5, 10_000
_NEARLY = 0.005


class Leaders(NamedTuple):
    """All that is remembered of the rows so far."""

    centres: Array
    weights: Array

    @classmethod
    def none(cls, width: int) -> "Leaders":
        return cls(np.empty((0, width)), np.empty(0))


class Decisions(NamedTuple):
    labels: Array
    distances: Array  # to the nearest centroid as each row arrived; infinite for the very first


def learn(
    leaders: Leaders, rows: Array, weights: Array | None, threshold: float, manhattan: bool = False
) -> tuple[Leaders, Decisions]:
    """Take the rows in order. One of no weight only joins its nearest centroid, at the end."""
    rows, (n, d), k = frozen(rows, np.float64), rows.shape, len(leaders.weights)
    weights, done = frozen(np.ones(n) if weights is None else weights, np.float64), 0
    decisions = Decisions(np.empty(n, np.int32), np.empty(n))
    while done < n and k <= MOST_CLUSTERS:
        panels, masses = _laid_out(leaders, max(2 * k, 256))
        stop = min(n, done + max(256, _WORK_PER_CALL // (len(masses) * d)))
        done, k = _learn(rows, weights, (done, stop, k), float(threshold), manhattan, panels, masses, decisions)
        leaders = Leaders(panels.transpose(0, 2, 1).reshape(-1, d)[:k], masses[:k])
        progress.pulse()
    if k > MOST_CLUSTERS:
        raise InputError(f"A threshold of {threshold:g} makes more than {MOST_CLUSTERS:,} clusters; give a larger one.")
    if len(idle := np.flatnonzero(weights == 0)) and k:
        decisions.labels[idle], decisions.distances[idle] = closest(
            *_measure(manhattan).spaces(rows[idle], leaders.centres)
        )
    return leaders, decisions


def _measure(manhattan: bool) -> Measure:
    return Measure("manhattan" if manhattan else "euclidean")


def _laid_out(leaders: Leaders, room: int) -> tuple[Array, Array]:
    (k, d), count = leaders.centres.shape, -(-room // _SPAN)
    panels, masses = aligned((count, d, _SPAN), np.float64), np.zeros(count * _SPAN)
    panels[:], masses[:k] = np.inf, leaders.weights
    panels[np.arange(k) // _SPAN, :, np.arange(k) % _SPAN] = leaders.centres
    return panels, masses


@kernel
def _learn(
    rows: Array,
    weights: Array,
    state: tuple[int, int, int],
    threshold: float,
    manhattan: bool,
    panels: Array,
    masses: Array,
    decisions: Decisions,
) -> tuple[int, int]:
    """Returns the rows done and the clusters, at the end of the span or of the room."""
    start, stop, k = state
    for i in range(start, stop):
        if k == len(masses):
            return i, k
        best, label = np.inf, -1
        for panel in range((k + _SPAN - 1) // _SPAN):
            sums = zeros(panels, 1, _VECTORS)
            for j in range(rows.shape[1]):
                gaps = load(panels, (panel, j, 0), _VECTORS) - rows[i, j]
                sums = sums + abs(gaps) if manhattan else fma(gaps, gaps, sums)
            if pack(sums < best):
                best = least(sums)
                label = panel * _SPAN + lowest_bit(pack(sums <= best))
        distance = decisions.distances[i] = best if manhattan else np.sqrt(best)
        if weights[i] > 0:
            is_new = label < 0 or not distance <= threshold * (1 + 1e-12)
            label, k = (k, k + 1) if is_new else (label, k)
            masses[label] += weights[i]
            centre, share = panels[label // _SPAN, :, label % _SPAN], weights[i] / masses[label]
            for j in range(rows.shape[1]):
                centre[j] = rows[i, j] if is_new else centre[j] + (rows[i, j] - centre[j]) * share
        decisions.labels[i] = label
    return stop, k


def suggested_threshold(rows: Array, weights: Array | None, manhattan: bool, random: np.random.Generator) -> float:
    """Of thresholds from the rows' reach down to a thirtieth of it, the middle of those with the best silhouette.

    Each is judged by the worse of the given order and a shuffled one. It counts only if it makes
    two clusters of some size, and no more than √n in all.
    """
    rows, weights = _thinned(rows, weights, _TRIED_ROWS, random)
    space, centre = _measure(manhattan).spaces(rows, np.median(rows, axis=0)[None])
    reaches = closest(space, centre)[1]
    reach, widths = 2 * float(np.quantile(reaches, 0.95) or reaches.max()) or 1.0, dict[float, float]()
    orders = np.arange(len(rows)), random.permutation(len(rows))
    for threshold in np.geomspace(reach, reach / 30, _TRIED).tolist():
        runs = [_in_order(rows, weights, order, threshold, manhattan) for order in orders]
        sizes = [np.sort(np.bincount(labels)) for labels in runs]
        if len(sizes[0]) > max(np.sqrt(len(rows)), 3) and widths:
            break
        if min(map(len, sizes)) > 1:
            width = min(mean_width(silhouettes(space, labels, weights), weights) for labels in runs)
            widths[threshold] = width - 2 * any(own[-2] < len(rows) / 20 for own in sizes)
    good = [threshold for threshold, width in widths.items() if width >= max(widths.values()) - _NEARLY]
    return float(f"{good[len(good) // 2] if good else reach:.3g}")


def under_shuffling(
    rows: Array, weights: Array | None, threshold: float, manhattan: bool, random: np.random.Generator
) -> tuple[float, list[int], int]:
    """The mean adjusted Rand between the given order's clusters and those of shuffled orders; how many
    clusters those make; and how many rows were used."""
    rows, weights = _thinned(rows, weights, _SHUFFLED_ROWS, random)
    orders = np.arange(len(rows)), *(random.permutation(len(rows)) for _ in range(_SHUFFLES))
    runs = [_in_order(rows, weights, order, threshold, manhattan) for order in orders]
    agreement = float(np.mean([adjusted_rand(runs[0], labels) for labels in runs[1:]]))
    return agreement, [int(labels.max()) + 1 for labels in runs[1:]], len(rows)


def _in_order(rows: Array, weights: Array, order: Array, threshold: float, manhattan: bool) -> Array:
    return learn(Leaders.none(rows.shape[1]), rows[order], weights[order], threshold, manhattan)[1].labels[
        order.argsort()
    ]


def _thinned(rows: Array, weights: Array | None, most: int, random: np.random.Generator) -> tuple[Array, Array]:
    """Rows that have weight, in their order."""
    kept = np.arange(len(rows)) if weights is None else np.flatnonzero(weights)
    kept = kept if len(kept) <= most else np.sort(random.choice(kept, most, replace=False))
    return np.asarray(rows[kept], np.float64), np.ones(len(kept)) if weights is None else weights[kept]
