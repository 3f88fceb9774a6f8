"""Words and numbers that the terminal and the report share."""

import math

import numpy as np

from julei.analysis import summary
from julei.analysis.explain import Trait
from julei.analysis.run import Analysis
from julei.analysis.steps.trace import Columns
from julei.engine.arrays import Array
from julei.report.text import level_of, number, short, visible
from julei.tables.column import Column
from julei.tables.plan import Plan
from julei.tables.spelling import ABSENT, PRESENT
from julei.tables.wording import count, joined, say

VERDICT_NAMES = {"clear": say("clear"), "weak": say("weak"), "none": say("none")}
VERDICTS = {
    "clear": say("The clusters are separate groups."),
    "weak": say("There are groups, but some overlap; rows near a border could go either way."),
    "none": say("Nothing separates the clusters: they are segments of one continuum."),
}
CRITERIA = {
    "valleys": say(
        "k comes from the gaps and dips in the density, or for a continuum, from the best silhouette "
        "among a handful of sizeable segments. For comparison, these are the scores of k-means on a sample"
    ),
    "silhouette": say(
        "The silhouette nears 1 where rows lie much closer to their own cluster than to the next. The highest is chosen"
    ),
    "BIC": say(
        "BIC weighs fit against the number of parameters, and ICL also counts overlap. The lowest BIC is chosen"
    ),
    "compared BIC": say(
        "k comes from the gaps and dips in the density, or from how surely a mixture divides the rows. "
        "For comparison, these are the scores of mixtures fitted afresh, where a lower BIC is better"
    ),
    "eigengap": say(
        "The eigengap is wide where the graph of neighbours falls easily into k parts and no more. The widest is chosen"
    ),
}
_SCORE_NAMES = {
    "sse": "SSE",
    "r_squared": "R²",
    "bic": "BIC",
    "icl": "ICL",
    "log_likelihood": say("log-likelihood"),
    "silhouette": say("silhouette"),
    "coverage": say("coverage"),
    "cost": say("cost"),
    "mean_distance": say("mean distance"),
    "eigengap": say("eigengap"),
    "cophenetic_correlation": say("cophenetic correlation"),
    "agglomerative_coefficient": say("agglomerative coefficient"),
    "divisive_coefficient": say("divisive coefficient"),
    "agreement_in_any_order": say("agreement in any order"),
    "calinski_harabasz": "Calinski-Harabasz",
    "davies_bouldin": "Davies-Bouldin",
    "dunn": "Dunn",
    "dbcv": "DBCV",
    "hopkins": "Hopkins",
    "adjusted_rand": say("adjusted Rand"),
    "nmi": "NMI",
}
READINGS = {
    "coverage": say("the share of rows that are not noise, and so are judged"),
    "silhouette": say("−1 to 1; higher is better"),
    "sse": say("lower is tighter"),
    "r_squared": say("the share of the variance between clusters"),
    "calinski_harabasz": say("higher is better"),
    "davies_bouldin": say("lower is better"),
    "dunn": say("above 1, every gap is wider than any cluster"),
    "dbcv": say("−1 to 1; higher is better, for any shape"),
    "hopkins": say("of the rows alone; 0.5 is an even spread"),
    "adjusted_rand": say("1 is the known labels, and 0 chance"),
    "nmi": say("1 is the known labels"),
}
KINDS = {
    "numeric": say("numeric"),
    "ratio": say("ratio"),
    "ordinal": say("ordinal"),
    "nominal": say("nominal"),
    "binary": say("binary"),
    "presence": say("presence"),
    "date": say("date"),
    "cyclic": say("cyclic"),
    "multi": say("several choices"),
    "text": say("text"),
}
ROLES = {"input": say("input"), "id": say("id"), "describe": say("describe"), "dropped": say("dropped")}
_TERMS = [
    say("covariance"),
    say("full"),
    say("tied"),
    say("diag"),
    say("spherical"),
    say("min samples"),
    say("min cluster size"),
    say("threshold"),
    say("intervals"),
    say("manhattan"),
    say("chebyshev"),
    say("minkowski"),
    say("mahalanobis"),
    say("canberra"),
    say("cosine"),
    say("haversine"),
    say("matching"),
    say("neighbours"),
    say("correlation"),
]
_NAMED_ROWS = 60
_CONCENTRATED = 0.4  # a mean resultant length; angles spread evenly over two thirds of the circle have that


def verdict(name: str, k: int) -> str:
    return VERDICTS[name] if k > 1 else say("The rows were not parted into two or more clusters.")


def verdict_name(name: str) -> str:
    return say("Verdict: {}.", VERDICT_NAMES[name])


def sentences(*parts: str) -> str:
    return joined(filter(None, parts), " ")


def listed(items: list[str]) -> str:
    return say("{} and {}", joined(items[:-1]), items[-1]) if len(items) > 1 else items[0]


def place(latitude: float, longitude: float, decimals: int = 1) -> str:
    longitude = (longitude + 180) % 360 - 180
    return f"{abs(latitude):.{decimals}f}°{'NS'[latitude < 0]} {abs(longitude):.{decimals}f}°{'EW'[longitude < 0]}"


def has_direction(trait: Trait, cluster: int) -> bool:
    """Say whether a cluster's angles gather closely enough for their mean to describe them."""
    return trait.concentrations[cluster] >= _CONCENTRATED


def share_heading(plan: Plan) -> str:
    return say("weighted share") if plan.weights_column else say("share")


def values_of(trait: Trait, digits: int = 4) -> list[str]:
    """The means of a column of numbers or dates, for each cluster and then for all rows."""
    means = [value for value in trait.values if isinstance(value, float)]
    step = max(means) - min(means) if means else 0.0
    step = step if means and step > 1e-12 * abs(means[0]) else 0.0
    if trait.column.kind == "cyclic":  # whose 0 is no smaller than its other values
        decimals = max(digits - 1 - math.floor(math.log10(trait.column.period)), 0)
        decimals = max(decimals, 1 - math.floor(math.log10(step))) if step else decimals
        return [
            number(round(mean, decimals), step, digits) if isinstance(mean, float) else "–" for mean in trait.values
        ]
    return [number(value, step, digits) if isinstance(value, float) else str(value or "–") for value in trait.values]


def affirmative(column: Column) -> str | None:
    """The level that means yes, if the column has just that and no."""
    keys = [level.casefold() for level in column.levels]
    if len(keys) != 2 or not ABSENT.intersection(keys):
        return None
    return next((level for level, key in zip(column.levels, keys, strict=True) if key in {*PRESENT, "1"}), None)


def tints(trait: Trait) -> Array:
    """The effects that go with `cells`."""
    yes = affirmative(trait.column)
    return trait.effects * [1 if yes in (None, value) else -1 for value in trait.values[:-1]]


def cells(trait: Trait) -> list[str]:
    """As `values_of`, or the commonest categories with their shares; for yes and no, the share of yes."""
    if not trait.shares:
        return values_of(trait)
    pairs = list(zip(trait.values, trait.shares, strict=True))
    if (yes := affirmative(trait.column)) is not None:
        return ["–" if value is None else f"{share if value == yes else 1 - share:.0%}" for value, share in pairs]
    return ["–" if value is None else f"{level_of(trait.column, str(value))} ({share:.0%})" for value, share in pairs]


def headline(k: int, n: int, source: str) -> str:
    return say("{} in {} of {}", count(k, "cluster"), count(n, "row"), visible(source))


def how(analysis: Analysis) -> str:
    preparation, grounds = analysis.model.preparation, analysis.choice
    settings = {name: _term(own) if isinstance(own, str) else number(own) for name, own in analysis.settings.items()}
    title = say("a {} mixture", settings.pop("model")) if "model" in settings else analysis.model.method.title
    if preparation.is_given:
        conversion = preparation.conversion
        basis = say("the given correlations, as {}", conversion) if conversion else say("the given distances")
    else:
        basis = count(len(preparation.codings), "column")
        title = (
            title
            if preparation.metric == "euclidean"
            else say("{} with the {} metric", title, _term(preparation.metric))
        )
    text = say("By {} on {}", title, basis)
    for name, value in settings.items():
        text = say("{}, {} {}", text, _term(name), value)
    if not grounds.runner_up:
        return say("{}.", text)
    tried = grounds.curve[0]["k"], grounds.curve[-1]["k"]
    criterion = score_name(grounds.criterion)
    return say("{}; k has the best {} of {} to {}, ahead of {}.", text, criterion, *tried, grounds.runner_up)


def _term(name: str) -> str:
    return next((term for term in _TERMS if term == name.replace("_", " ")), name)


def why(analysis: Analysis) -> list[str]:
    """Of an automatic choice: its reason, and what else might be tried."""
    if not (grounds := analysis.choice).reason:
        return []
    others = [
        say("-m {} -k {} (silhouette {:.2f})", o["method"], o["k"], o["silhouette"]) for o in grounds.alternatives
    ]
    lines = [say("Why: {}", summary.REASONS[grounds.reason]), say("Alternatives: {}.", joined(others, "; "))]
    return lines if others else lines[:1]


def curve_table(curve: list[dict[str, float]]) -> Columns:
    """The table behind the choice of k."""
    keys = dict.fromkeys(key for point in curve for key in point)
    return {score_name(key): [point.get(key) for point in curve] for key in keys}


def score_name(key: str) -> str:
    return _SCORE_NAMES.get(key, key)


def scores(analysis: Analysis) -> str:
    shown = [
        say("{} {}", score_name(key), format(value, ".3g" if key == "sse" and value < 1 else ",.2f"))
        for key, value in analysis.scores.items()
    ]
    return say("Scores: {}.", joined(shown)) if shown else ""


def members(analysis: Analysis) -> list[list[str]]:
    """Each cluster's rows by name, where the table is short and names them."""
    labels = analysis.labelled.labels
    if analysis.whole.n_rows > _NAMED_ROWS or not analysis.plan.has_names:
        return []
    return [
        [short(name, 24) for name in analysis.plan.row_names(np.flatnonzero(labels == c))]
        for c in range(len(analysis.sizes))
    ]


def regions(analysis: Analysis) -> list[str]:
    """Where each cluster of a grid lies."""
    return [
        joined(say("{} {} to {}", short(name, 24), number(low), number(high)) for name, (low, high) in region.items())
        for region in analysis.regions
    ]


def row_heading(plan: Plan) -> str:
    return short(plan.id_column.name, 24) if plan.id_column else say("row")


def row_label(analysis: Analysis, name: str) -> str:
    return short(name, 24) if analysis.plan.has_names else say("row {}", name)


def medoids(analysis: Analysis) -> list[str]:
    return [row_label(analysis, name) for name in summary.medoids(analysis)]
