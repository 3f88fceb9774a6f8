"""The facts of a run as plain data: `summary.json`."""

import datetime
from typing import TYPE_CHECKING, Any

import numpy as np

from julei.analysis.explain import Trait
from julei.analysis.labelled import Labelled
from julei.analysis.model import FittedModel
from julei.analysis.notes import far_columns, treatment
from julei.analysis.run import Analysis
from julei.analysis.story.strays import furthest
from julei.tables.wording import say

if TYPE_CHECKING:
    from julei.analysis.spilled import Spilled

REASONS = {
    "round": say("Gaps or dips in the density part these groups, and the nearest centre tells them apart."),
    "stretched": say(
        "Gaps or dips in the density part these groups, which differ in spread or shape as a mixture allows."
    ),
    "shapes": say(
        "Gaps or dips in the density part these groups, whose shapes no centres or normal curves would follow."
    ),
    "pieces": say("No gap or dip marks out any groups, so the graph of neighbours is only cut into pieces."),
    "blend": say("No gap or dip marks out this many groups, but a mixture divides the rows into them with confidence."),
    "segments": say("No gap or dip marks out this many groups, so the rows are divided into compact segments."),
}


def of_labels(model: FittedModel, labelled: "Labelled | Spilled") -> dict[str, Any]:
    """Summarise an assignment of new rows."""
    beyond = {"rows": labelled.far.rows, "columns": far_columns(model.preparation, model.guide, labelled.far)}
    return _counts(model, labelled) | ({"beyond": beyond} if model.guide else {})


def _counts(model: FittedModel, labelled: "Labelled | Spilled") -> dict[str, Any]:
    counts = labelled.counts(model.k)
    return {
        "source": labelled.table.name,
        "rows": labelled.n_rows,
        "method": model.method.name,
        "k": model.k,
        "sizes": counts[1:],
        "names": list(model.names),
        "noise": counts[0],
        **({"outliers": labelled.outliers} if model.guide else {}),
        "notes": labelled.notes,
    }


def of_analysis(analysis: Analysis) -> dict[str, Any]:
    preparation, choice = analysis.model.preparation, analysis.choice
    return _counts(analysis.model, analysis.whole) | {
        "shares": analysis.shares,
        "wild_cells": {coding.column.name: coding.wild.cells for coding in preparation.codings if coding.wild},
        "outlier_columns": list(dict.fromkeys(stray.causes[0].column for stray in furthest(analysis) if stray.causes)),
        "verdict": analysis.verdict,
        "scores": analysis.scores,
        "scale": preparation.scale,
        "metric": preparation.metric,
        "seed": analysis.seed,
        **analysis.settings,
        "columns": columns(analysis),
        "centres": centres(analysis.traits),
        **({"medoids": medoids(analysis), "medoid_rows": analysis.medoid_rows} if analysis.medoids else {}),
        **({"subspaces": analysis.regions} if analysis.regions else {}),
        **({"merges": analysis.merges} if analysis.merges else {}),
        **({"runner_up": choice.runner_up} if choice.runner_up else {}),
        **({"why": REASONS[choice.reason], "alternatives": choice.alternatives} if choice.reason else {}),
        "curve": analysis.choice.curve,
        **({"steps": analysis.trace.steps} if analysis.trace else {}),
    }


def centres(traits: list[Trait]) -> dict[str, list[Any]]:
    return {
        trait.column.name: [v.isoformat() if isinstance(v, datetime.date) else v for v in trait.values[:-1]]
        for trait in traits
    }


def medoids(analysis: Analysis) -> list[str]:
    return analysis.plan.row_names(np.array(analysis.medoids, np.int64))


def columns(analysis: Analysis) -> list[dict[str, Any]]:
    preparation = analysis.model.preparation
    inputs: dict[str, dict[str, Any]] = {}
    if not preparation.is_given:
        for coding, share in zip(preparation.codings, preparation.shares(), strict=True):
            of_earlier_choices = inputs.get(coding.column.source, {}).get("share", 0.0)
            inputs[coding.column.source] = {
                "treatment": treatment(coding, preparation),
                "share": of_earlier_choices + share,
            }
    return [column.summary() | inputs.get(column.name, {"reason": column.reason}) for column in analysis.plan.columns]
