"""One pass of EM over a block: each row's shares in the components, and the sums that the next model needs.

Rows are taken a chunk at a time. Densities are computed with rows in the lanes, and scatter matrices
with columns in them, for those rows alone that have a share. Sums are about the present means.
"""

import math
from typing import NamedTuple

import numpy as np

from julei.engine.arrays import Array, aligned, round_up
from julei.engine.jit import kernel, part, scratch
from julei.engine.simd import Tile, exp2, fma, load, log2, maximum, spread, store, zeros
from julei.methods.mixture.gaps import complete, new_gaps
from julei.spaces.formulas import HEIGHT

CHUNK = 128
SPAN = 2 * HEIGHT  # two vectors of float64
_VECTORS = CHUNK // HEIGHT
_NEGLIGIBLE = 1e-17
_LOG2_E = 1 / math.log(2)


class Terms(NamedTuple):
    """A model as the kernel takes it. Columns of numbers are padded with zeros to whole spans."""

    constants: Array  # (k,) the log of each weight, and of its density's factor
    means: Array  # (k, padded)
    roots: Array  # (k, padded, padded): upper U with precision U Uᵀ; or (k, 1, padded), its diagonal
    precisions: Array  # (k, d, d) where cells are missing, and otherwise empty
    logs: Array  # (k, levels + 1): of each category's probability, and last 0 for a missing one
    starts: Array  # where each categorical column's levels begin
    full: bool


class Sums(NamedTuple):
    weights: Array  # (k,)
    firsts: Array  # (k, padded)
    seconds: Array  # shaped as `roots`; only the upper triangle is complete
    counts: Array  # shaped as `logs`
    scores: Array  # one number: the log-likelihood


class Outputs(NamedTuple):
    """For each row; any may be empty."""

    labels: Array
    confidences: Array  # the largest share
    likelihoods: Array
    shares: Array  # (n, k)


class _Work(NamedTuple):
    lines: Array  # (d, CHUNK): the chunk, turned
    centred: Array  # the same about one mean
    shares: Array  # (k + 1, CHUNK); see `_normalise`
    picked: Array  # (2, CHUNK, padded): rows about one mean, and the same times their weights
    slots: Array  # (categorical columns, CHUNK): each cell's place in `logs`
    holed: Array  # the chunk's rows that lack a number
    gaps: tuple[Array, Array]


def new_sums(terms: Terms) -> Sums:
    firsts, seconds, counts = (np.zeros(like.shape) for like in (terms.means, terms.roots, terms.logs))
    return Sums(np.zeros(len(terms.constants)), firsts, seconds, counts, np.zeros(1))


def new_work(terms: Terms, d: int) -> _Work:
    (k, padded), lines = terms.means.shape, round_up(max(d, 1), HEIGHT)
    room = aligned((2 * lines + k + 1 + 2 * padded, CHUNK), np.float64)
    parts = (
        room[:lines],
        room[lines : 2 * lines],
        room[2 * lines :][: k + 1],
        room[2 * lines + k + 1 :].reshape(2, CHUNK, padded),
    )
    slots = np.empty((len(terms.starts), CHUNK), np.uint32)
    return _Work(*parts, slots, np.empty(CHUNK, np.int64), new_gaps(terms.precisions.shape[1]))


@kernel
def expect(rows: Array, weights: Array, given: Array, terms: Terms, work: _Work, sums: Sums, out: Outputs) -> None:
    """Rows hold numbers and then codes. With `given` labels, those are the shares. Empty `weights` skip the sums."""
    d, k = rows.shape[1] - len(terms.starts), len(terms.constants)
    for start in range(0, len(rows), CHUNK):
        chunk = rows[start : start + CHUNK]
        holed = work.holed[: _turn(chunk, d, terms, work)]
        for component in range(k):
            if len(given):
                for i in range(len(chunk)):
                    work.shares[component, i] = given[start + i] == component
            else:
                _log_densities(chunk, holed, component, terms, work)
        if not len(given):
            _normalise(work.shares, k)
            _report(work.shares, len(chunk), start, weights, sums.scores, out)
        for component in range(k if len(weights) else 0):
            _add_rows(chunk, weights[start:], len(holed) > 0, component, terms, work, sums)


@part()
def _turn(chunk: Array, d: int, terms: Terms, work: _Work) -> int:
    """Returns how many rows lack a number."""
    count = 0
    for i in range(len(chunk)):
        is_holed = False
        for j in range(d):
            work.lines[j, i] = chunk[i, j]
            is_holed |= np.isnan(chunk[i, j])
        work.holed[count], count = i, count + (is_holed and len(terms.precisions) > 0)
        for j in range(len(terms.starts)):
            code = chunk[i, d + j]
            work.slots[j, i] = terms.starts[j] + np.int64(code) if code >= 0 else terms.logs.shape[1] - 1
    return count


@part()
def _log_densities(chunk: Array, holed: Array, component: int, terms: Terms, work: _Work) -> None:
    d = chunk.shape[1] - len(terms.starts)
    logs = work.shares[component]
    roots = terms.roots[component]
    centred = work.centred
    for j in range(d):
        store(centred, (j, 0), load(work.lines, (j, 0), _VECTORS) - terms.means[component, j])
    store(logs, 0, zeros(logs, 1, _VECTORS) + terms.constants[component])
    for i in holed:
        logs[i] += complete(centred[:d, i], terms.precisions[component], work.gaps, 0.0, roots)
    for at in range(0, len(chunk), SPAN):
        squares = zeros(logs, 1, 2)
        for first in range(0, d, HEIGHT):
            whitened = zeros(logs, HEIGHT, 2)
            for j in range(min(first + HEIGHT, d) if terms.full else 0):
                whitened = fma(spread(roots, (j, first), HEIGHT), load(centred, (j, at), 2), whitened)
            squares = _add_squares(whitened, squares)
        for j in range(0 if terms.full else d):
            scaled = load(centred, (j, at), 2) * roots[0, j]
            squares = fma(scaled, scaled, squares)
        store(logs, at, fma(squares, -0.5, load(logs, at, 2)))
    for j in range(len(terms.starts)):
        for i in range(len(chunk)):
            logs[i] += terms.logs[component, work.slots[j, i]]


@part()
def _add_squares(tile: Tile, squares: Tile) -> Tile:
    lines = scratch((HEIGHT, SPAN), np.float64)
    store(lines, (0, 0), tile)
    for line in range(HEIGHT):
        squares = fma(load(lines, (line, 0), 2), load(lines, (line, 0), 2), squares)
    return squares


@part()
def _normalise(shares: Array, k: int) -> None:
    """From log densities to shares. Line k gets the log-likelihood."""
    for at in range(0, CHUNK, SPAN):
        top, total = zeros(shares, 1, 2) - 1e300, zeros(shares, 1, 2)
        for component in range(k):
            top = maximum(load(shares, (component, at), 2), top)
        for component in range(k):
            share = exp2(maximum((maximum(load(shares, (component, at), 2), -1e300) - top) * _LOG2_E, -1000.0))
            store(shares, (component, at), share)
            total += share
        inverse, spill = 1.0 / total, log2(total) / _LOG2_E
        for component in range(k):
            store(shares, (component, at), load(shares, (component, at), 2) * inverse)
        store(shares, (k, at), top + spill)


@part()
def _report(shares: Array, count: int, start: int, weights: Array, scores: Array, out: Outputs) -> None:
    k = len(shares) - 1
    for i in range(count if len(weights) else 0):
        scores[0] += weights[start + i] * shares[k, i]
    for i in range(count if len(out.labels) else 0):
        label, top = 0, 0.0
        for component in range(k):
            label, top = (component, shares[component, i]) if shares[component, i] > top else (label, top)
        out.labels[start + i], out.confidences[start + i], out.likelihoods[start + i] = label, top, shares[k, i]
        for component in range(k if len(out.shares) else 0):
            out.shares[start + i, component] = shares[component, i]


@part()
def _add_rows(
    chunk: Array, weights: Array, has_holes: bool, component: int, terms: Terms, work: _Work, sums: Sums
) -> None:
    d, seconds, means = chunk.shape[1] - len(terms.starts), sums.seconds[component], terms.means[component]
    centred, weighted, listed, count, mass = work.picked[0], work.picked[1], scratch(CHUNK, np.uint32), 0, 0.0
    masses = scratch(CHUNK, np.float64)
    for i in range(len(chunk)):
        listed[count], count = i, count + (work.shares[component, i] > _NEGLIGIBLE)
    for t in range(count):
        i = listed[t]
        share = work.shares[component, i] * weights[i]
        for j in range(d):
            centred[t, j] = chunk[i, j] - means[j]
        if has_holes:
            complete(centred[t, :d], terms.precisions[component], work.gaps, share, seconds)
        for j in range(len(terms.starts)):
            sums.counts[component, work.slots[j, i]] += share
        masses[t], mass = share, mass + share
    sums.weights[component] += mass
    for at in range(0, d, SPAN):
        firsts = squares = zeros(centred, 1, 2)
        for t in range(count):
            cells = load(centred, (t, at), 2)
            scaled = cells * masses[t]
            firsts, squares = firsts + scaled, fma(scaled, cells, squares)
            store(weighted, (t, at), scaled)
        store(sums.firsts, (component, at), firsts + load(sums.firsts, (component, at), 2))
        if not terms.full:
            store(seconds, (0, at), squares + load(seconds, (0, at), 2))
        for first in range(0, min(at + SPAN, d) if terms.full else 0, HEIGHT):
            _add_products(centred, weighted, count, first, at, seconds)


@part()
def _add_products(centred: Array, weighted: Array, count: int, first: int, at: int, seconds: Array) -> None:
    tile, lines = zeros(centred, HEIGHT, 2), scratch((HEIGHT, SPAN), np.float64)
    for t in range(count):
        tile = fma(spread(centred, (t, first), HEIGHT), load(weighted, (t, at), 2), tile)
    store(lines, (0, 0), tile)
    for line in range(HEIGHT):
        store(seconds, (first + line, at), load(seconds, (first + line, at), 2) + load(lines, (line, 0), 2))
