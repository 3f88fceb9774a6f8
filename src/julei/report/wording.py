"""Words and numbers that the terminal and the report share."""

from typing import Any

import numpy as np

from julei.analysis import summary
from julei.analysis.explain import Trait
from julei.analysis.run import Analysis
from julei.report.text import number, short, visible
from julei.tables.wording import count

VERDICTS = {
    "clear": "The clusters are separate groups.",
    "weak": "There are groups, but some overlap; rows near a border could go either way.",
    "none": "Nothing separates the clusters: they are segments of one continuum.",
}
CRITERIA = {
    "valleys": "k comes from the gaps and dips in the density, or for a continuum, from the best silhouette among a "
    "handful of sizeable segments. For comparison, these are the scores of k-means on a sample",
    "silhouette": "The silhouette nears 1 where rows lie much closer to their own cluster than to the next. "
    "The highest is chosen",
    "BIC": "BIC weighs fit against the number of parameters, and ICL also counts overlap. The lowest BIC is chosen",
    "eigengap": "The eigengap is wide where the graph of neighbours falls easily into k parts and no more. "
    "The widest is chosen",
}
_SCORE_NAMES = {
    "sse": "SSE",
    "r_squared": "R²",
    "bic": "BIC",
    "icl": "ICL",
    "log_likelihood": "log-likelihood",
    "calinski_harabasz": "Calinski-Harabasz",
    "davies_bouldin": "Davies-Bouldin",
    "dunn": "Dunn",
    "dbcv": "DBCV",
    "hopkins": "Hopkins",
    "adjusted_rand": "adjusted Rand",
    "nmi": "NMI",
}
READINGS = {
    "coverage": "the share of rows that are not noise, and so are judged",
    "silhouette": "−1 to 1; higher is better",
    "sse": "lower is tighter",
    "r_squared": "the share of the variance between clusters",
    "calinski_harabasz": "higher is better",
    "davies_bouldin": "lower is better",
    "dunn": "above 1, every gap is wider than any cluster",
    "dbcv": "−1 to 1; higher is better, for any shape",
    "hopkins": "of the rows alone; 0.5 is an even spread",
    "adjusted_rand": "1 is the known labels, and 0 chance",
    "nmi": "1 is the known labels",
}
_NAMED_ROWS = 60


def verdict(name: str, k: int) -> str:
    return VERDICTS[name] if k > 1 else "The rows were not parted into two or more clusters."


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
    rows = count(analysis.whole.n_rows, "row")
    return f"{count(len(analysis.sizes), 'cluster')} in {rows} of {visible(analysis.plan.table.name)}"


def how(analysis: Analysis) -> str:
    preparation, tried = analysis.model.preparation, [point["k"] for point in analysis.choice.curve]
    grounds, choice = analysis.choice, "."
    if grounds.runner_up:
        choice = f"; k has the best {grounds.criterion} of {tried[0]} to {tried[-1]}, ahead of {grounds.runner_up}."
    settings = {name: own if isinstance(own, str) else number(own) for name, own in analysis.settings.items()}
    title = f"a {settings.pop('model')} mixture" if "model" in settings else analysis.model.method.title
    choice = "".join(f", {name.replace('_', ' ')} {value}" for name, value in settings.items()) + choice
    if preparation.is_given:
        given = f"correlations, as {preparation.conversion}" if preparation.conversion else "distances"
        return f"By {title} on the given {given}{choice}"
    metric = "" if preparation.metric == "euclidean" else f" with the {preparation.metric} metric"
    return f"By {title}{metric} on {count(len(preparation.codings), 'column')}{choice}"


def why(analysis: Analysis) -> list[str]:
    """Of an automatic choice: its reason, and what else might be tried."""
    grounds = analysis.choice
    others = [f"-m {own['method']} -k {own['k']} (silhouette {own['silhouette']:.2f})" for own in grounds.alternatives]
    return (
        [f"Why: {summary.REASONS[grounds.reason]}", *[f"Alternatives: {'; '.join(others)}."] * bool(others)]
        if grounds.reason
        else []
    )


def curve_rows(analysis: Analysis) -> list[list[str]]:
    """The table behind the choice of k."""
    keys = list(dict.fromkeys(key for point in analysis.choice.curve for key in point))
    rows = [[number(point[key]) if key in point else "–" for key in keys] for point in analysis.choice.curve]
    return [list(map(score_name, keys)), *rows]


def score_name(key: str) -> str:
    return _SCORE_NAMES.get(key, key.replace("_", " "))


def scores(analysis: Analysis) -> str:
    shown = (
        f"{score_name(key)} {value:{'.3g' if key == 'sse' and value < 1 else ',.2f'}}"
        for key, value in analysis.scores.items()
    )
    text = ", ".join(shown)
    return text and f"{text[0].upper()}{text[1:]}."


def merge_rows(merges: list[dict[str, Any]]) -> list[list[str]]:
    """A heading and a line for each merge, or nothing."""
    patterns = {"clusters": ",", "first": "", "second": "", "size": ",", "height": ".4g"}
    patterns |= {"semipartial_r2": ".4f", "r2": ".3f", "pseudo_f": ",.1f", "pseudo_t2": ",.1f"}
    head = ["clusters", "joins", "and", "rows", "height", "semipartial R²", "R²", "pseudo-F", "pseudo-t²"]
    rows = [
        ["–" if merge[key] is None else short(format(merge[key], how), 20) for key, how in patterns.items()]
        for merge in merges
    ]
    return rows and [head, *rows]


def members(analysis: Analysis) -> list[list[str]]:
    """Each cluster's rows by name, where the table is short and names them."""
    labels = analysis.labelled.labels
    if len(labels) > _NAMED_ROWS or not analysis.plan.has_names:
        return []
    return [
        [short(name, 24) for name in analysis.plan.row_names(np.flatnonzero(labels == c))]
        for c in range(len(analysis.sizes))
    ]


def regions(analysis: Analysis) -> list[str]:
    """Where each cluster of a grid lies."""
    return [
        ", ".join(f"{short(name, 24)} {number(low)} to {number(high)}" for name, (low, high) in region.items())
        for region in analysis.regions
    ]


def medoids(analysis: Analysis) -> list[str]:
    prefix = "" if analysis.plan.has_names else "row "
    return [prefix + short(name, 24) for name in summary.medoids(analysis)]


def by_importance(traits: list[Trait]) -> list[Trait]:
    """Inputs first, and among them those that differ most between clusters."""
    return sorted(traits, key=lambda trait: (trait.column.role != "input", -round(trait.importance, 9)))
