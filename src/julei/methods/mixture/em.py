"""EM over a source of blocks."""

import math
from typing import NamedTuple

import numpy as np

from julei.engine.arrays import Array
from julei.engine.blocks import Block, Source, dense_rows
from julei.engine.memory import require
from julei.errors import InputError
from julei.methods.mixture.model import Form, Mixture, maximised
from julei.methods.mixture.steps import Outputs, Sums, Terms, expect, new_sums, new_work

_NO_LABELS, _NO_WEIGHTS = np.empty(0, np.int32), np.empty(0)
_NO_WEIGHTS.setflags(write=False)
_NO_OUTPUTS = Outputs(_NO_LABELS, np.empty(0), np.empty(0), np.empty((0, 0)))


class Run(NamedTuple):
    mixture: Mixture
    bounds: list[float]  # the mean log-likelihood before each step
    converged: bool


class Criteria(NamedTuple):
    """Lower is better for all but the first."""

    log_likelihood: float
    bic: float
    icl: float
    aic: float

    @classmethod
    def of(cls, outputs: Outputs, weights: Array, parameters: int) -> "Criteria":
        total, doubt = (
            float(np.einsum("i,i", weights, v)) for v in (outputs.likelihoods, -np.log(outputs.confidences))
        )
        bic = parameters * math.log(max(float(weights.sum()), 1.0)) - 2 * total
        return cls(total, bic, bic + 2 * doubt, 2 * parameters - 2 * total)


def effort(k: int, d: int) -> float:
    return k * (1 + d / 24)


def em(source: Source, form: Form, mixture: Mixture, max_iter: int, tol: float, bound: float = -np.inf) -> Run:
    """Until the mean log-likelihood changes by less than `tol`."""
    bounds = []
    for _ in range(max_iter):
        sums = _summed(source, mixture.terms(form.levels, form.has_gaps), _NO_LABELS)
        mixture, before, bound = maximised(mixture, sums, form), bound, float(sums.scores[0] / sums.weights.sum())
        bounds.append(bound)
        if abs(bound - before) < tol:
            return Run(mixture, bounds, True)
    return Run(mixture, bounds, False)


def from_labels(source: Source, form: Form, labels: Array, k: int) -> Mixture:
    """The first pass finds the means, so that the second can sum about them."""
    d, some = (
        len(form.floors),
        dense_rows(source, slice(0, None, max(1, source.shape[0] // 256)))[:, : len(form.floors)],
    )
    require(40 * k * (d + 16) ** (1 + form.full), f"{k:,} covariances of {d:,} columns", "Use diagonal ones.")
    means = np.tile(np.nan_to_num(np.fmax.reduce(some) / 2 + np.fmin.reduce(some) / 2), (k, 1))
    mixture = Mixture(np.ones(k), means, np.full((k, d), 1e-200), np.ones((k, form.levels.sum())))
    rough = form._replace(covariance="diag", floors=np.full(d, 1e-200))
    for _ in range(4 if form.has_gaps else 1):
        mixture = maximised(mixture, _summed(source, mixture.terms(form.levels, form.has_gaps), labels), rough)
    if form.full:
        mixture = mixture._replace(covariances=np.eye(d) * mixture.covariances[:, None])
    return maximised(mixture, _summed(source, mixture.terms(form.levels, form.has_gaps), labels), form)


def _summed(source: Source, terms: Terms, labels: Array) -> Sums:
    total, *others = source.map(_sum_block, terms, np.asarray(labels, np.int32))
    for other in others:
        for whole, part in zip(total, other, strict=True):
            whole += part
    if not np.isfinite(total.firsts).all() or not np.isfinite(total.seconds).all():
        raise InputError("The rows contain NaN, infinity or values too large to square (beyond 1e150).")
    return total


def _sum_block(block: Block, terms: Terms, labels: Array) -> Sums:
    assert isinstance(block.rows, np.ndarray)
    sums, work = new_sums(terms), new_work(terms, block.rows.shape[1] - len(terms.starts))
    expect(block.rows, block.weights, labels[block.start :], terms, work, sums, _NO_OUTPUTS)
    return sums


def evaluate(source: Source, mixture: Mixture, levels: Array, has_gaps: bool, shares: bool = False) -> Outputs:
    """Each row's likeliest component, its share in that, its log-likelihood and, if asked, all its shares."""
    n, terms = source.shape[0], mixture.terms(levels, has_gaps)
    out = Outputs(np.empty(n, np.int32), np.empty(n), np.empty(n), np.empty((n * shares, len(mixture.weights))))

    def on_block(block: Block) -> None:
        assert isinstance(block.rows, np.ndarray)
        own, work = Outputs(*(line[block.start :] for line in out)), new_work(terms, mixture.means.shape[1])
        expect(block.rows, _NO_WEIGHTS, _NO_LABELS, terms, work, new_sums(terms), own)

    source.map(on_block)
    return out
