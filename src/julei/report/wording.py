"""Words and numbers that the terminal and the report share."""

import math
import unicodedata

import numpy as np

from julei.analysis.explain import Trait
from julei.analysis.run import Analysis
from julei.tables.wording import count

VERDICTS = {
    "clear": "The clusters are separate groups.",
    "weak": "There are groups, but some overlap; rows near a border could go either way.",
    "none": "Nothing separates the clusters: they are segments of one continuum.",
}
_NAMED_ROWS = 60


def visible(text: object) -> str:
    """With control characters spelled out, so that a cell cannot steer a terminal or break a figure."""
    hidden = ("Cc", "Cs", "Zl", "Zp")
    return "".join(
        ascii(letter)[1:-1]
        if unicodedata.category(letter) in hidden or "\u202a" <= letter <= "\u202e" or "\u2066" <= letter <= "\u2069"
        else letter
        for letter in str(text)
    )


def short(text: object, length: int) -> str:
    text = visible(str(text)[: length + 1])
    return text if len(text) <= length else text[: length - 1] + "…"


def number(value: float, step: float = math.inf) -> str:
    """With four significant digits, or as many more as it takes to show a difference of `step`."""
    size = abs(value)
    if size and not 1e-4 <= size < 1e15:
        return f"{value:.4g}"
    decimals = max(
        0,
        3 - math.floor(math.log10(size)) if size else 0,
        1 - math.floor(math.log10(step)) if 0 < step < math.inf else 0,
    )
    text = f"{value:,.{min(decimals, 10)}f}"
    return text.rstrip("0").rstrip(".") if "." in text else text


def cells(trait: Trait) -> list[str]:
    """A trait's values for each cluster and then for all rows."""
    if trait.shares:
        return [
            "–" if value is None else f"{short(value, 18)} {share:.0%}"
            for value, share in zip(trait.values, trait.shares, strict=True)
        ]
    means = [value for value in trait.values if isinstance(value, float)]
    step = max(means) - min(means) if means else 0.0
    step = step if means and step > 1e-12 * abs(means[0]) else 0.0
    return [number(value, step) if isinstance(value, float) else str(value or "–") for value in trait.values]


def headline(analysis: Analysis) -> str:
    table = analysis.labelled.table
    return f"{count(len(analysis.sizes), 'cluster')} in {count(table.n_rows, 'row')} of {visible(table.name)}"


def how(analysis: Analysis) -> str:
    preparation, tried = analysis.model.preparation, [point["k"] for point in analysis.curve]
    metric = "" if preparation.metric == "euclidean" else f" with the {preparation.metric} metric"
    text = f"By {analysis.model.method.title}{metric} on {count(len(preparation.codings), 'column')}"
    return text + (f"; k has the best silhouette of {tried[0]} to {tried[-1]}." if len(tried) > 1 else ".")


def scores(analysis: Analysis) -> str:
    names = {"silhouette": "Silhouette", "sse": "SSE", "r_squared": "R²"}
    shown = (
        f"{names[key]} {value:,.2f}" if key != "sse" or value >= 1 else f"SSE {value:.3g}"
        for key, value in analysis.scores.items()
    )
    return ", ".join(shown) + "."


def members(analysis: Analysis) -> list[list[str]]:
    """Each cluster's rows by name, where the table is short and names them."""
    labels = analysis.labelled.labels
    if len(labels) > _NAMED_ROWS or not any(column.role == "id" for column in analysis.plan.columns):
        return []
    return [
        [short(name, 24) for name in analysis.plan.row_names(np.flatnonzero(labels == c))]
        for c in range(len(analysis.sizes))
    ]


def by_importance(analysis: Analysis) -> list[Trait]:
    """Inputs first, and among them those that differ most between clusters."""
    return sorted(analysis.traits, key=lambda trait: (trait.column.role != "input", -round(trait.importance, 9)))
