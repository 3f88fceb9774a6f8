"""A mixture's parameters, and the step from sums to the next ones."""

import math
from typing import NamedTuple

import numpy as np

from julei.engine.arrays import Array, round_up
from julei.errors import InputError
from julei.methods.mixture.steps import SPAN, Sums, Terms

COVARIANCES = ("full", "tied", "diag", "spherical")
_DUST = 10 * np.finfo(float).eps


class Form(NamedTuple):
    """What is fixed during a fit. Rows hold their numbers first, and then their categories' codes."""

    covariance: str
    levels: Array  # of each categorical column
    floors: Array  # added to each number's variance
    has_gaps: bool = False
    prior: float = 0.0  # rows' worth of the pooled variances that each component is given

    @property
    def full(self) -> bool:
        return self.covariance in ("full", "tied")

    def parameters(self, k: int) -> int:
        d = len(self.floors)
        spreads = {"full": k * d * (d + 1) // 2, "tied": d * (d + 1) // 2, "diag": k * d, "spherical": k * min(d, 1)}
        return k - 1 + k * d + spreads[self.covariance] + k * int((self.levels - 1).sum())


class Mixture(NamedTuple):
    weights: Array  # (k,)
    means: Array  # (k, d)
    covariances: Array  # (k, d, d), or (k, d) for variances alone
    probabilities: Array  # (k, levels): of each column's categories in turn

    def roots(self) -> Array:
        """Upper triangles U for which U Uᵀ is the precision, or for variances, one over the deviations."""
        try:
            if self.covariances.ndim == 3:
                return np.triu(_inverses(np.linalg.cholesky(self.covariances)).transpose(0, 2, 1))
            if (self.covariances > 0).all():
                return self.covariances**-0.5
        except np.linalg.LinAlgError:
            pass
        raise InputError("A component has an ill-defined covariance, as when it holds one row; raise reg_covar.")

    def terms(self, levels: Array, has_gaps: bool) -> Terms:
        (k, d), roots, full = self.means.shape, self.roots(), self.covariances.ndim == 3
        padded, diagonals = round_up(max(d, 1), SPAN), roots.diagonal(axis1=1, axis2=2) if full else roots
        means, own_roots = np.zeros((k, padded)), np.zeros((k, padded if full else 1, padded))
        means[:, :d], own_roots[:, : d if full else 1, :d] = self.means, roots if full else roots[:, None]
        precisions, logs = np.empty((0, 0, 0)), np.zeros((k, self.probabilities.shape[1] + 1))
        if has_gaps:
            precisions = roots @ roots.transpose(0, 2, 1) if full else np.eye(d) * roots[:, None] ** 2
        logs[:, :-1] = np.log(self.probabilities)
        constants = (
            np.log(np.maximum(self.weights, 1e-300)) + np.log(diagonals).sum(axis=1) - d * math.log(2 * math.pi) / 2
        )
        return Terms(constants, means, own_roots, precisions, logs, levels.cumsum() - levels, full)


def _inverses(lowers: Array) -> Array:
    """Of lower triangles. Wide ones go by halves, which spares the work on their zeros."""
    if (half := lowers.shape[1] // 2) < 16:
        return np.linalg.inv(lowers)
    result = np.zeros_like(lowers)
    first = result[:, :half, :half] = _inverses(lowers[:, :half, :half])
    second = result[:, half:, half:] = _inverses(lowers[:, half:, half:])
    result[:, half:, :half] = -second @ lowers[:, half:, :half] @ first
    return result


def maximised(before: Mixture, sums: Sums, form: Form) -> Mixture:
    d, masses = len(form.floors), sums.weights + _DUST * min(1.0, sums.weights.sum())
    shifts = sums.firsts[:, :d] / masses[:, None]
    if form.full:
        upper = np.triu(sums.seconds[:, :d, :d], 1)
        scatters = upper + upper.transpose(0, 2, 1) - sums.firsts[:, :d, None] * shifts[:, None]
        variances = sums.seconds.diagonal(axis1=1, axis2=2)[:, :d]
    else:
        variances = sums.seconds[:, 0, :d]
    variances = np.maximum(variances - sums.firsts[:, :d] * shifts, 0.0)
    counts = masses[:, None] + form.prior
    variances += form.prior * variances.sum(axis=0) / masses.sum()
    if form.covariance == "tied":
        scatters, variances, counts = (
            np.broadcast_to(a.sum(axis=0), a.shape).copy() for a in (scatters, variances, counts)
        )
    covariances = variances / counts + form.floors
    if form.full:
        scatters /= counts[:, :, None]
        scatters[:, np.arange(d), np.arange(d)], covariances = covariances, scatters
    elif form.covariance == "spherical" and d:
        covariances[:] = covariances.mean(axis=1, keepdims=True)
    return Mixture(masses / masses.sum(), before.means + shifts, covariances, _probabilities(sums.counts[:, :-1], form))


def _probabilities(counts: Array, form: Form) -> Array:
    """With a little of every level in each component, so that no row is impossible."""
    if not counts.size:
        return counts
    counts = counts + np.repeat(max(form.prior, 1e-6) / form.levels, form.levels) * min(1.0, counts.sum() + _DUST)
    return counts / np.repeat(np.add.reduceat(counts, form.levels.cumsum() - form.levels, axis=1), form.levels, axis=1)
