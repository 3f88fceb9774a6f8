"""The two simple accounts of a sample that the choice weighs: centres, and a mixture."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from julei.engine.arrays import Array
from julei.engine.blocks import Memory
from julei.methods.kmeans import fit as means
from julei.methods.kmeans.lloyd import Partition
from julei.methods.mixture.em import Criteria, evaluate
from julei.methods.mixture.fit import search, source_of
from julei.methods.mixture.model import Form, Mixture
from julei.search.screen import screen

_STEPS, _PATIENCE = 100, 2


class Blend(NamedTuple):
    mixture: Mixture
    form: Form
    labels: Array
    confidence: float  # the mean share of a row's likeliest component
    bic: float


def centres_of(rows: Array, labels: Array) -> Array:
    return np.column_stack([np.bincount(labels, line) for line in rows.T]) / np.bincount(labels)[:, None]


def kmeans(rows: Array, k: int, random: np.random.Generator, start: Array | None = None) -> Partition:
    settings = means.Settings("auto" if start is None else start)
    return means.kmeans(screen(Memory(rows, None, means.effort(k))), k, settings, random)


def blend(
    rows: Array, form: Form, kinds: Sequence[str], k: int, starts: int | Array, random: np.random.Generator
) -> Blend:
    """From that many starts of its own, or from given labels."""
    weights = np.ones(len(rows))
    mixture, form = search(rows, weights, form, kinds, k, starts, _STEPS, random)
    outputs = evaluate(source_of(rows, None, k), mixture, form.levels, form.has_gaps)
    bic = Criteria.of(outputs, weights, form.parameters(k)).bic
    return Blend(mixture, form, outputs.labels, float(outputs.confidences.mean()), bic)


def best_blend(rows: Array, form: Form, kinds: Sequence[str], most: int, random: np.random.Generator) -> Blend:
    """By BIC, from one component up until more have twice failed to help."""
    best = blend(rows, form, kinds[:1], 1, np.zeros(len(rows), np.int32), random)
    for k in range(2, most + 1):
        if k > len(best.mixture.weights) + _PATIENCE:
            break
        best = min(best, blend(rows, form, kinds, k, 2, random), key=lambda found: found.bic)
    return best
