"""The facts of a run as plain data: `summary.json`."""

import datetime
from typing import Any

import numpy as np

from julei.analysis.model import FittedModel, Labelled
from julei.analysis.notes import treatment
from julei.analysis.run import Analysis

_MERGES = 30


def of_labels(model: FittedModel, labelled: Labelled) -> dict[str, Any]:
    counts = np.bincount(labelled.labels + 1, minlength=len(model.numbers) + 1).tolist()
    return {
        "source": labelled.table.name,
        "rows": labelled.table.n_rows,
        "method": model.method.name,
        "k": len(model.numbers),
        "sizes": counts[1:],
        "noise": counts[0],
        "notes": labelled.notes,
    }


def of_analysis(analysis: Analysis) -> dict[str, Any]:
    preparation = analysis.model.preparation
    centres = {
        trait.column.name: [v.isoformat() if isinstance(v, datetime.date) else v for v in trait.values[:-1]]
        for trait in analysis.traits
    }
    return of_labels(analysis.model, analysis.labelled) | {
        "verdict": analysis.verdict,
        "scores": analysis.scores,
        "scale": preparation.scale,
        "metric": preparation.metric,
        "seed": analysis.seed,
        "columns": columns(analysis),
        "centres": centres,
        **({"merges": analysis.merges[-_MERGES:]} if analysis.merges else {}),
        "curve": analysis.curve,
        **({"steps": analysis.steps} if analysis.steps else {}),
    }


def columns(analysis: Analysis) -> list[dict[str, Any]]:
    preparation = analysis.model.preparation
    inputs = (
        {}
        if preparation.is_given
        else {
            coding.column.name: {"treatment": treatment(coding, preparation), "share": share}
            for coding, share in zip(preparation.codings, preparation.shares(), strict=True)
        }
    )
    return [
        {"name": c.name, "kind": c.kind, "role": c.role, **inputs.get(c.name, {"reason": c.reason})}
        for c in analysis.plan.columns
    ]
