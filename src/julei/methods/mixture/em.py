"""EM over a source of blocks."""

import math
from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np

from julei.engine.arrays import Array
from julei.engine.blocks import Block, Memory, Remade, Source, dense, dense_rows, summed
from julei.engine.memory import require
from julei.errors import NOT_FINITE, InputError
from julei.methods.mixture.model import Form, Mixture, maximised
from julei.methods.mixture.steps import Outputs, Sums, Terms, expect, new_sums, new_work

Labels: TypeAlias = Array | Callable[[Block], Array]  # of all rows, or a step that gives a block's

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
        return cls.of_totals(totals_of(outputs, weights), parameters)

    @classmethod
    def of_totals(cls, totals: Array, parameters: int) -> "Criteria":
        total, doubt, weight = totals.tolist()
        bic = parameters * math.log(max(weight, 1.0)) - 2 * total
        return cls(total, bic, bic + 2 * doubt, 2 * parameters - 2 * total)


def totals_of(outputs: Outputs, weights: Array) -> Array:
    """The rows' log-likelihood, their doubt about their components, and their weight."""
    sums = [np.einsum("i,i", weights, line) for line in (outputs.likelihoods, -np.log(outputs.confidences))]
    return np.array([*sums, weights.sum()])


def totals_over(source: Source, mixture: Mixture, form: Form) -> Array:
    return summed(source, _block_totals, mixture, form)


def _block_totals(block: Block, mixture: Mixture, form: Form) -> Array:
    return totals_of(evaluate(Memory(dense(block), effort=0), mixture, form.levels, form.has_gaps), block.weights)


def effort(k: int, d: int) -> float:
    return k * (1 + d / 24)


def em(source: Source, form: Form, mixture: Mixture, max_iter: int, tol: float, bound: float = -np.inf) -> Run:
    """Until the mean log-likelihood changes by less than `tol`."""
    bounds = []
    for _ in range(max_iter):
        sums = _summed(source, mixture, form, _NO_LABELS)
        mixture, before, bound = maximised(mixture, sums, form), bound, float(sums.scores[0] / sums.weights.sum())
        bounds.append(bound)
        if abs(bound - before) < tol:
            return Run(mixture, bounds, True)
    return Run(mixture, bounds, False)


def from_labels(source: Source, form: Form, labels: Labels, k: int) -> Mixture:
    """The first pass finds the means, so that the second can sum about them."""
    d = len(form.floors)
    some = dense_rows(source, slice(0, None, max(1, source.shape[0] // 256)))[:, : len(form.floors)]
    require(40 * k * (d + 16) ** (1 + form.full), f"{k:,} covariances of {d:,} columns", "Use diagonal ones.")
    means = np.tile(np.nan_to_num(np.fmax.reduce(some) / 2 + np.fmin.reduce(some) / 2), (k, 1))
    mixture = Mixture(np.ones(k), means, np.full((k, d), 1e-300), np.ones((k, form.levels.sum())))
    rough = form._replace(covariance="diag", floors=np.full(d, 1e-300))
    for _ in range(4 if form.has_gaps else 1):
        mixture = maximised(mixture, _summed(source, mixture, form, labels), rough)
    if form.full:
        mixture = mixture._replace(covariances=np.eye(d) * mixture.covariances[:, None])
    return maximised(mixture, _summed(source, mixture, form, labels), form)


def _summed(source: Source, mixture: Mixture, form: Form, labels: Labels) -> Sums:
    terms = Remade(mixture.terms, form.levels, form.has_gaps)
    total, *others = source.map(_sum_block, terms, labels if callable(labels) else np.asarray(labels, np.int32))
    for other in others:
        for whole, part in zip(total, other, strict=True):
            whole += part
    if not np.isfinite(total.firsts).all() or not np.isfinite(total.seconds).all():
        raise InputError(NOT_FINITE)
    return total


def _sum_block(block: Block, model: Remade[Terms], labels: Labels) -> Sums:
    """Without the padding, which is this machine's."""
    rows, terms = dense(block), model.value
    sums, d = new_sums(terms), rows.shape[1] - len(terms.starts)
    given = labels(block) if callable(labels) else labels[block.start :]
    expect(rows, block.weights, given, terms, new_work(terms, d), sums, _NO_OUTPUTS)
    return Sums(sums.weights, sums.firsts[:, :d], sums.seconds[:, : d or 1, :d], sums.counts, sums.scores)


def evaluate(source: Source, mixture: Mixture, levels: Array, has_gaps: bool, shares: bool = False) -> Outputs:
    """Each row's likeliest component, its share in that, its log-likelihood and, if asked, all its shares."""
    n, terms = source.shape[0], mixture.terms(levels, has_gaps)
    out = Outputs(np.empty(n, np.int32), np.empty(n), np.empty(n), np.empty((n * shares, len(mixture.weights))))

    def on_block(block: Block) -> None:
        own, work = Outputs(*(line[block.start :] for line in out)), new_work(terms, mixture.means.shape[1])
        expect(dense(block), _NO_WEIGHTS, _NO_LABELS, terms, work, new_sums(terms), own)

    source.map(on_block)
    return out
