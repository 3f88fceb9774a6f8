"""Each cluster in words and numbers."""

import math
from typing import Any, NamedTuple

import numpy as np

from julei.analysis.explain import Trait
from julei.analysis.run import Analysis
from julei.analysis.story import Story
from julei.analysis.story.rules import Condition, Rule
from julei.engine.arrays import Array
from julei.report.language import Voice
from julei.report.names import INNER, NOTABLE, OUTER, SLIGHT
from julei.report.text import grouping, level_of, sentence_titles, short, title_of, value_of
from julei.report.wording import has_direction, listed, values_of
from julei.tables.inputs import places_among
from julei.tables.wording import count, joined, say

_FEATURES, _DESCRIBING, _IN_A_SENTENCE = 5, 2, 3


class Feature(NamedTuple):
    """A column that sets a cluster apart."""

    column: str
    level: str | None  # the category, whose shares the values are
    here: str
    overall: str
    effect: float
    is_input: bool
    title: str  # the column's label, or its name, made short
    side: str = ""  # "≥" or "≤", where the shares include the levels beyond that one


class Doubt(NamedTuple):
    row: str
    confidence: float
    second_choice: int


class Portrait(NamedTuple):
    cluster: int
    name: str
    size: int
    share: float
    sentence: str
    stability: float | None
    silhouette: float | None
    features: list[Feature]
    rule: str | None
    conditions: list[str]
    precision: float | None
    coverage: float | None
    typical: list[str]
    borderline: list[Doubt]

    def plain(self, t: Voice) -> dict[str, Any]:
        """For JSON."""
        worded = {"name": t(self.name), "sentence": t(self.sentence), "rule": self.rule and t(self.rule)}
        parts = {name: [own._asdict() for own in getattr(self, name)] for name in ("features", "borderline")}
        return self._asdict() | worded | parts | {"conditions": list(map(t, self.conditions))}


def portraits(analysis: Analysis, story: Story, names: list[str]) -> list[Portrait]:
    facts, places = analysis.labelled.facts, {c.name for c in places_among([own.column for own in story.traits])}
    contrasts = np.abs([trait.contrasts[: story.k] for trait in story.traits]).reshape(len(story.traits), story.k)

    columns = [trait.column for trait in story.traits]
    titles = dict(zip((column.name for column in columns), sentence_titles(columns), strict=True))

    def rows(numbers: list[int]) -> list[str]:
        return analysis.plan.row_names(np.array(numbers, np.intp))

    def portrait(cluster: int, rule: Rule | None, typical: list[int], unsure: list[int]) -> Portrait:
        size, features = analysis.sizes[cluster], _features(story.traits, contrasts[:, cluster], cluster)
        gathers = {own.column.name: has_direction(own, cluster) for own in story.traits if own.concentrations}
        widths, weights = story.widths[cluster] if story.widths else (np.empty(0), np.empty(0))
        doubts = zip(
            rows(unsure), facts["confidence"][unsure].tolist(), facts["second_choice"][unsure].tolist(), strict=True
        )
        conditions = list(map(_condition, rule.conditions)) if rule else []
        share = analysis.shares[cluster]
        subject = _subject(size, share, analysis.plan.weights_column is not None)
        if not story.traits and typical:
            sentence = say("{} nearest to {}.", subject, short(rows(typical)[0], 40))
        else:
            sentence = _sentence(subject, features, titles, places, gathers)
            sentence = sentence or _plain_sentence(subject, story.radii[cluster])
        return Portrait(
            cluster=cluster,
            name=names[cluster],
            size=size,
            share=share,
            sentence=sentence,
            stability=None if np.isnan(story.stability[cluster]) else float(story.stability[cluster]),
            silhouette=float(np.average(widths, weights=weights)) if len(widths) else None,
            features=features,
            rule=rule and joined(conditions, " and "),
            conditions=conditions,
            precision=rule and rule.precision,
            coverage=rule and rule.coverage,
            typical=rows(typical),
            borderline=[Doubt(*own) for own in doubts],
        )

    return list(map(portrait, range(story.k), story.rules, story.typical, story.borderline))


def _features(traits: list[Trait], sizes: Array, cluster: int) -> list[Feature]:
    """Inputs by falling effect size, and then describing columns that differ notably."""
    ranked = [traits[j] for j in np.argsort(-sizes.round(9), kind="stable") if sizes[j] >= SLIGHT]
    inputs = [trait for trait in ranked if trait.column.role == "input"][:_FEATURES]
    others = [own for own in ranked if own.column.role != "input" and abs(own.contrasts[cluster]) >= NOTABLE]
    return [_feature(trait, cluster) for trait in inputs + others[:_DESCRIBING]]


def _feature(trait: Trait, cluster: int) -> Feature:
    column = trait.column
    values = values_of(trait, 3)
    effect = float(trait.contrasts[cluster])
    feature = Feature(
        column.name, None, values[cluster], values[-1], effect, column.role == "input", title_of(column, 48)
    )
    if not trait.marks:
        return feature
    level, share, overall, side = trait.marks[cluster]
    return feature._replace(level=level_of(column, level), here=f"{share:.0%}", overall=f"{overall:.0%}", side=side)


def _subject(size: int, share: float, is_weighted: bool) -> str:
    rows = count(size, "row")
    if share < 0.01:
        return rows
    return say("{} ({:.0%} of the weight)", rows, share) if is_weighted else say("{} ({:.0%})", rows, share)


def _sentence(
    subject: str, features: list[Feature], titles: dict[str, str], places: set[str], gathers: dict[str, bool]
) -> str:
    """`gathers` says, for each column that wraps round, whether the cluster has a direction in it."""

    def clause(own: Feature) -> str:
        name, compared = titles[own.column], say("{} against {}", own.here, own.overall)
        compared = say("{} against {} overall", own.here, own.overall) if own is notable[0] else compared
        if own.level is not None:
            return say("{} more often {} ({})", name, f"{own.side} {own.level}".lstrip(), compared)
        if not gathers.get(own.column, True):
            return say("any {}", name)
        if own.column in places:
            return say("a mean {} of {}", name, own.here)
        if own.column in gathers:
            return say("{} around {}", name, own.here)
        return say("higher {} ({})", name, compared) if own.effect > 0 else say("lower {} ({})", name, compared)

    notable = [own for own in features if own.is_input and abs(own.effect) >= NOTABLE][:_IN_A_SENTENCE]
    return say("{} with {}.", subject, listed(list(map(clause, notable)))) if notable else ""


def _plain_sentence(subject: str, radius: float) -> str:
    if radius < INNER:
        return say("{} near the middle of the table, and like it on average.", subject)
    if radius > OUTER:
        return say("{} far from the middle of the table, but like it on average.", subject)
    return say("{}, close to the whole table in every column on average.", subject)


def _condition(own: Condition) -> str:
    name = title_of(own.column, 40)
    if own.levels:
        levels = joined((level_of(own.column, own.column.levels[level]) for level in own.levels), " or ")
        return say("{} is {}", name, levels)
    low, high = (_bound(own, bound) for bound in np.nan_to_num([own.low, own.high], posinf=0, neginf=0).tolist())
    if math.isinf(own.low) or math.isinf(own.high):
        return f"{name} < {high}" if math.isinf(own.low) else f"{name} ≥ {low}"
    if own.low > own.high:
        return say("({} ≥ {} or < {})", name, low, high)
    return f"{low} ≤ {name} < {high}"


def _bound(own: Condition, bound: float) -> str:
    return value_of(own.column, math.ceil(bound)) if own.column.kind == "date" else f"{bound:{grouping(bound)}.15g}"
