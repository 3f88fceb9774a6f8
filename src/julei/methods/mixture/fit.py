"""Mixtures from start to finish."""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from julei.engine.arrays import Array
from julei.engine.blocks import Memory, Source
from julei.methods.kmeans import fit as means
from julei.methods.mixture.em import Criteria, Labels, Run, effort, em, evaluate, from_labels
from julei.methods.mixture.merging import merged
from julei.methods.mixture.model import Form, Mixture
from julei.methods.prototypes import fit as prototypes
from julei.methods.prototypes.mix import Mix
from julei.search.screen import screen

_RELATIVE_FLOOR = 1e-6
_TRIAL_STEPS = 12
SEARCH_TOL = 1e-4
LOOSE = means.Settings("k-means++", max_iter=2)  # of the starts after the first
_MOST_MERGED = 12  # components up to which one start is merged from smaller parts


def source_of(rows: Array, weights: Array | None, k: int) -> Source:
    return Memory(np.asarray(rows, np.float64), weights, effort(k, rows.shape[1]))


def numbers_first(cells: Array, levels: Array, covariance: str = "full") -> tuple[Array, Form]:
    """Rows as mixtures take them, and their form with no floors. `levels` is 0 for a number."""
    rows, d = cells.take(np.argsort(levels > 0, kind="stable"), axis=1), int(np.count_nonzero(levels == 0))
    return rows, Form(covariance, levels[levels > 0].astype(np.int64), np.zeros(d), bool(np.isnan(rows[:, :d].sum())))


def relative_floors(source: Source, form: Form, labels: Labels, k: int) -> Array:
    """A millionth of each number's variance within the given clusters, so that no unit is assumed."""
    d = len(form.floors)
    start = from_labels(source, form._replace(covariance="diag", floors=np.zeros(d), prior=0.0), labels, k)
    offsets = start.means - start.weights @ start.means
    within = start.weights @ start.covariances
    total = within + start.weights @ offsets**2
    rounding = np.square(1e-13 * np.abs(start.means).max(axis=0, initial=0.0)) + 1e-290
    usual = np.where(within > np.maximum(1e-20 * total, rounding), within, np.where(total > rounding, total, 0.0))
    return _RELATIVE_FLOOR * np.where(usual > 0, usual, np.maximum(usual.max(initial=0.0) or 1.0, 1e12 * rounding))


def grain(numbers: Array) -> Array:
    """The variance below which a component would only fit equal values: rounding, or a pile such as of zeros."""
    floors = np.zeros(numbers.shape[1])
    for j, line in enumerate(numbers[:: len(numbers) // 4096 + 1].T):
        values, counts = np.unique(line := line[~np.isnan(line)], return_counts=True)
        if len(values) > 1:
            pile = (counts.max() / len(line) - 0.05) * line.std() if len(values) > 12 else 0.0
            floors[j] = max(np.sort(np.diff(values))[(len(values) - 2) // 4] ** 2 / 12, max(pile, 0.0) ** 2 / 2)
    return floors


def partitions(rows: Array, weights: Array, form: Form, k: int, random: np.random.Generator) -> Iterator[Array]:
    """Starting labels without end: the best of k-means or k-prototypes, and then looser ones."""
    d = len(form.floors)
    if not (form.has_gaps or len(form.levels)):
        data = screen(Memory(rows, weights, means.effort(k)))
        yield means.kmeans(data, k, means.Settings(), random).labels
        for turn in itertools.count():
            is_merged = turn == 2 and 1 < k <= _MOST_MERGED and len(rows) >= 30 * k
            labels = means.kmeans(data, 4 * k if is_merged else k, LOOSE, random).labels
            yield merged(rows, weights, labels, k) if is_merged else labels
    mix = Mix.of(np.append(np.zeros(d, np.int64), form.levels), 0.5)
    whole = from_labels(
        source_of(rows, weights, 1),
        form._replace(covariance="diag", floors=np.zeros(d)),
        np.zeros(len(rows), np.int32),
        1,
    )
    rows = np.column_stack([(rows[:, :d] - whole.means) / np.sqrt(whole.covariances + 1e-300), rows[:, d:]])
    yield prototypes.kprototypes(rows, weights, mix, k, prototypes.Settings(), random).labels
    while True:
        for gamma in (0.05, 2.0) if d else (1.0,):
            mix = Mix.of(np.append(np.zeros(d, np.int64), form.levels), gamma)
            yield prototypes.kprototypes(rows, weights, mix, k, prototypes.Settings("random", 1, 3), random).labels


def best_of(source: Source, form: Form, starts: list[Array], k: int, max_iter: int, tol: float) -> Run:
    """Every start takes a few steps, and the likeliest goes on to the end."""
    steps = min(_TRIAL_STEPS, max_iter) if len(starts) > 1 else max_iter
    runs = [em(source, form, from_labels(source, form, labels, k), steps, tol) for labels in starts]
    best = max(runs, key=lambda run: run.bounds[-1])
    if best.converged or steps == max_iter:
        return best
    rest = em(source, form, best.mixture, max_iter - steps, tol, best.bounds[-1])
    return rest._replace(bounds=best.bounds + rest.bounds)


def search(
    rows: Array,
    weights: Array,
    form: Form,
    kinds: Sequence[str],
    k: int,
    starts: int | Array,
    max_iter: int,
    random: np.random.Generator,
) -> tuple[Mixture, Form]:
    """The best by BIC of several kinds of covariance, guarded against collapse on few or equal values.

    `starts` is a number, or labels. The first kind gets them all, and the others the first and the best.
    """
    source, tried = source_of(rows, weights, k), list[tuple[float, Mixture, Form, Array]]()
    labels = (
        list(itertools.islice(partitions(rows, weights, form, k, random), starts))
        if isinstance(starts, int)
        else [starts]
    )
    floors = np.maximum(relative_floors(source, form, labels[0], k), grain(rows[:, : len(form.floors)]))
    for kind in kinds:
        form = form._replace(covariance=kind, floors=floors, prior=float(min(1.0, weights.mean())))
        mixture = best_of(source, form, labels, k, max_iter, SEARCH_TOL).mixture
        outputs = evaluate(source, mixture, form.levels, form.has_gaps)
        tried.append((Criteria.of(outputs, weights, form.parameters(k)).bic, mixture, form, outputs.labels))
        best = min(tried, key=lambda trial: (len(np.unique(trial[3])) < k, trial[0]))
        labels = [labels[0], best[3]] if isinstance(starts, int) else labels
    return best[1], best[2]
