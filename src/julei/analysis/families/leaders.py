"""Leader clustering in the main job. Its model can go on learning."""

from functools import partial

import numpy as np

from julei.analysis.families.medoids import assign
from julei.analysis.model import check_centres
from julei.analysis.options import MethodOptions
from julei.analysis.problem import Fitted, Fitter, Problem
from julei.analysis.steps import leaders as steps
from julei.engine.arrays import Array
from julei.methods.leader import Leaders, learn, suggested_threshold, under_shuffling
from julei.tables.prepare import Preparation, Prepared
from julei.tables.wording import count, say

__all__ = ["assign", "check", "emptied", "fitter", "update"]


def fitter(problem: Problem, method: str, options: MethodOptions) -> Fitter:
    rows, weights, manhattan = problem.rows, problem.weights, problem.preparation.metric == "manhattan"
    threshold, notes = options.threshold, []
    if threshold is None:
        threshold = suggested_threshold(rows, weights, manhattan, problem.random(0, 1))
        notes.append(
            say("Chose the threshold {:g} for its silhouette; a smaller --threshold makes more clusters.", threshold)
        )
    rule, labels, facts = _learned(Leaders.none(rows.shape[1]), rows, weights, threshold, manhattan)
    agreement, counts, used = under_shuffling(rows, weights, threshold, manhattan, problem.random(0, 4))
    notes.append(_order_note(agreement, counts, used if used < len(rows) else None))
    scores, settings = {"agreement_in_any_order": agreement}, {"threshold": min(float(threshold), 1e300)}
    trace = partial(steps.trace, problem, float(threshold), manhattan) if options.steps else None
    return Fitter(lambda _: Fitted(labels, rule, scores, trace, lambda: facts, notes, settings=settings))


def _order_note(agreement: float, counts: list[int], sampled: int | None) -> str:
    """`counts` holds how many clusters each shuffle made."""
    if agreement > 0.95:
        how_much = say("hardly matters")
    else:
        how_much = say("matters a little") if agreement > 0.75 else say("matters a lot")
    made, shuffles = count(max(counts), "cluster"), count(len(counts), "shuffle")
    return say(
        "The order of the rows {}: {} made {}, and their adjusted Rand with the given order is {:.2f}.",
        how_much,
        say("{} of {:,} of them", shuffles, sampled) if sampled else shuffles,
        say("{:,} to {}", min(counts), made) if max(counts) > min(counts) else made,
        agreement,
    )


def _learned(
    leaders: Leaders, rows: Array, weights: Array | None, threshold: float, manhattan: bool
) -> tuple[dict[str, Array], Array, dict[str, Array]]:
    leaders, (labels, distances) = learn(leaders, rows, weights, threshold, manhattan)
    rule = {**leaders._asdict(), "threshold": np.array(float(threshold))}
    return rule, labels, {"distance": np.where(np.isinf(distances), np.nan, distances)}


def update(
    rule: dict[str, Array], preparation: Preparation, prepared: Prepared, weights: Array | None
) -> tuple[dict[str, Array], Array, dict[str, Array]]:
    leaders, manhattan = Leaders(rule["centres"], rule["weights"]), preparation.metric == "manhattan"
    return _learned(leaders, prepared.rows, weights, float(rule["threshold"]), manhattan)


def emptied(rule: dict[str, Array]) -> dict[str, Array]:
    return rule | Leaders.none(rule["centres"].shape[1])._asdict()


def check(rule: dict[str, Array], k: int, preparation: Preparation) -> None:
    check_centres(rule["centres"], k, preparation)
    if rule["weights"].shape != (k,) or not (rule["weights"] > 0).all() or not float(rule["threshold"]) >= 0:
        raise ValueError("the weights do not fit the centres")
