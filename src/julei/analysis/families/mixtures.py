"""Mixtures in the main job: Gaussian on numbers, and with latent classes where there are categories."""

from functools import partial

import numpy as np

from julei.analysis.families.wrapping import crossed_turns, likeliest_images
from julei.analysis.options import MethodOptions
from julei.analysis.problem import AllRows, Fitted, Fitter, Problem
from julei.engine.arrays import Array
from julei.engine.blocks import Block, Memory, dense
from julei.methods.kmeans.sample import coreset_of
from julei.methods.mixture.em import Criteria, em, evaluate, totals_over
from julei.methods.mixture.fit import SEARCH_TOL, numbers_first, search, source_of
from julei.methods.mixture.model import COVARIANCES, Form, Mixture
from julei.methods.mixture.steps import Outputs
from julei.search.screen import screen
from julei.tables.prepare import Preparation, Prepared
from julei.tables.wording import say

_SAMPLE, _STARTS, _SHARES_AT_ONCE = 4000, 4, 1 << 21
_WRAPPING_ROUNDS = 4  # of moving rows across a circle's seam, and fitting again


def fitter(problem: Problem, method: str, options: MethodOptions) -> Fitter:
    rows, blank = laid_out(problem.preparation, problem.cells if problem.preparation.direct else problem.rows)
    asked, steps = str(options.covariance or "auto").casefold(), options.max_iter or 200
    kinds = [asked] if asked != "auto" else COVARIANCES[: 1 if not len(blank.floors) else 4]
    picked, weights = coreset_of(screen(Memory(problem.rows, problem.evidence)), _SAMPLE, problem.random(0, 1))

    def fit(k: int) -> Fitted:
        mixture, form = search(
            rows[picked], weights, blank, kinds, k, options.n_init or _STARTS, steps, problem.random(k)
        )
        if len(weights) < len(rows):
            form = form._replace(prior=float(min(1.0, problem.evidence.mean())))
            mixture = em(source_of(rows, problem.evidence, k), form, mixture, steps, SEARCH_TOL).mixture
        return fitted_of(problem, rows, mixture, form, steps)

    return Fitter(fit, criterion="BIC")


def fitted_of(problem: Problem, rows: Array, mixture: Mixture, form: Form, steps: int = 50) -> Fitted:
    """Components that are no row's likeliest are left out."""
    k, notes = len(mixture.weights), []
    mixture, rows = _wrapped(problem, rows, mixture, form, steps)
    source = source_of(rows, problem.evidence, k)
    outputs = evaluate(source, mixture, form.levels, form.has_gaps)
    if len(used := np.flatnonzero(np.bincount(outputs.labels))) < k:
        notes.append(
            say("Only {} of the {} components are the likeliest for any row; the others were left out.", len(used), k)
        )
        mixture = Mixture(mixture.weights[used] / mixture.weights[used].sum(), *(line[used] for line in mixture[1:]))
        outputs = evaluate(source, mixture, form.levels, form.has_gaps)
    criteria = Criteria.of(outputs, problem.evidence, form.parameters(k))
    settings = {"model": say("latent class") if len(form.levels) else say("Gaussian")}
    return Fitted(
        outputs.labels,
        mixture._asdict(),
        _scores(criteria),
        facts=lambda: {"probability": outputs.confidences},
        notes=notes,
        settings=settings | ({"covariance": form.covariance} if len(form.floors) else {}),
        merit=-criteria.bic,
        finish=partial(_finished, problem, mixture, form, steps),
    )


def _wrapped(problem: Problem, rows: Array, mixture: Mixture, form: Form, steps: int) -> tuple[Mixture, Array]:
    """Let the components take in their rows from across any seam. Return the mixture and the rows' images."""
    if not crossed_turns(problem.preparation, mixture):
        return mixture, rows
    fitted_images = rows
    images = likeliest_images(problem.preparation, rows, mixture, form)
    for _ in range(_WRAPPING_ROUNDS):
        if np.array_equal(images, fitted_images, equal_nan=True):
            break
        fitted_images = images
        source = source_of(images, problem.evidence, len(mixture.weights))
        mixture = em(source, form, mixture, steps, SEARCH_TOL).mixture
        images = likeliest_images(problem.preparation, rows, mixture, form)
    return mixture, images


def _scores(criteria: Criteria) -> dict[str, float]:
    return {"bic": criteria.bic, "icl": criteria.icl, "log_likelihood": criteria.log_likelihood}


def _finished(
    problem: Problem, mixture: Mixture, form: Form, steps: int, all_rows: AllRows
) -> tuple[dict[str, Array], dict[str, float]]:
    source = all_rows(partial(_cells, mixture), problem.row_weight)
    form = form._replace(has_gaps=any(source.map(_has_gaps, len(form.floors))))
    mixture = em(source, form, mixture, steps, SEARCH_TOL).mixture
    criteria = Criteria.of_totals(totals_over(source, mixture, form), form.parameters(len(mixture.weights)))
    return mixture._asdict(), _scores(criteria)


def _cells(mixture: Mixture, preparation: Preparation, prepared: Prepared) -> Array:
    return _rows(mixture, preparation, prepared)[0]


def _has_gaps(block: Block, numbers: int) -> bool:
    return bool(np.isnan(dense(block)[:, :numbers].sum()))


def laid_out(preparation: Preparation, values: Array) -> tuple[Array, Form]:
    return numbers_first(values, _levels(preparation))


def _levels(preparation: Preparation) -> Array:
    return np.array(
        [coding.levels for coding in preparation.codings] if preparation.direct else [0] * preparation.width()
    )


def assign(rule: dict[str, Array], preparation: Preparation, prepared: Prepared) -> tuple[Array, dict[str, Array]]:
    outputs = _evaluated(rule, *_rows(Mixture(**rule), preparation, prepared))
    return outputs.labels, {"probability": outputs.confidences}


def choices(rule: dict[str, Array], preparation: Preparation, prepared: Prepared) -> tuple[Array, Array, Array]:
    """Return each row's likeliest component, the probability of that, and its next likeliest."""
    rows, form = _rows(Mixture(**rule), preparation, prepared)
    k = len(rule["weights"])
    likeliest = np.empty(len(rows), np.int32)
    confidences, seconds, step = np.empty(len(rows)), np.full(len(rows), -1), _SHARES_AT_ONCE // k + 1
    for start in range(0, len(rows), step):
        own, outputs = slice(start, start + step), _evaluated(rule, rows[start : start + step], form, shares=True)
        likeliest[own] = outputs.labels
        np.put_along_axis(outputs.shares, outputs.labels[:, None], -1.0, axis=1)
        confidences[own], seconds[own] = outputs.confidences, outputs.shares.argmax(axis=1) if k > 1 else -1
    return likeliest, confidences, seconds


def _rows(mixture: Mixture, preparation: Preparation, prepared: Prepared) -> tuple[Array, Form]:
    rows, form = laid_out(preparation, preparation.for_method(prepared))
    return likeliest_images(preparation, rows, mixture, form), form


def _evaluated(rule: dict[str, Array], rows: Array, form: Form, shares: bool = False) -> Outputs:
    return evaluate(source_of(rows, None, len(rule["weights"])), Mixture(**rule), form.levels, form.has_gaps, shares)


def check(rule: dict[str, Array], k: int, preparation: Preparation) -> None:
    (weights, means, covariances, probabilities), levels = Mixture(**rule), _levels(preparation)
    d = np.count_nonzero(levels == 0)
    fits = (weights.shape, means.shape, probabilities.shape) == ((k,), (k, d), (k, levels.sum()))
    if not (k and fits and covariances.shape in ((k, d), (k, d, d)) and (probabilities > 0).all()):
        raise ValueError("the components do not fit the inputs")
