"""The facts that explain any method's clusters. Each is worked out when it is first wanted."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from julei.analysis.explain import Trait, periods_of
from julei.analysis.fit import Grounds
from julei.analysis.landmarks import landmarks, sampled
from julei.analysis.margins import against
from julei.analysis.options import MethodOptions
from julei.analysis.run import Analysis
from julei.analysis.story.rules import Rule, Ruler
from julei.analysis.story.spreads import Spread, spread_of
from julei.analysis.story.strays import Stray, furthest
from julei.engine.arrays import Array
from julei.methods.medoids.middle import members_of
from julei.spaces.pairwise import rectangle
from julei.tables.encoding import encode
from julei.validity.silhouette import silhouettes

MOST_EXPLAINED, _EXAMPLES, _COMPARED_ROWS = 100, 3, 1500


class Story:
    """Of the first `k` clusters. Rows are numbered as in the table."""

    def __init__(self, analysis: Analysis) -> None:
        self._analysis, self._problem, self.k = analysis, analysis.problem, min(len(analysis.sizes), MOST_EXPLAINED)
        self._labels = np.where(analysis.labels < self.k, analysis.labels, -1)

    @cached_property
    def traits(self) -> list[Trait]:
        return by_importance(self._analysis.traits)

    @cached_property
    def stability(self) -> Array:
        return self._analysis.stabilities() if self.k else np.empty(0)

    @cached_property
    def sample(self) -> tuple[Array, Array]:
        """Some of the problem's rows, and their weights."""
        return sampled(self._problem, self._labels)

    @cached_property
    def _middles(self) -> tuple[Array, Array]:
        problem, medoids = self._problem, self._analysis.medoids[: self.k]
        if not medoids:
            return landmarks(problem, *self.sample, self._labels, 1)
        rows = problem.located(np.array(medoids), "")
        return problem.rows[rows] if problem.objects.measure else rows, np.arange(self.k)

    @cached_property
    def distances(self) -> Array:
        """Between the clusters' means, or medoids where those are fitted or the metric has no means."""
        (middles, owners), measure = self._middles, self._problem.objects.measure
        result = np.full((self.k, self.k), np.nan)
        if len(owners):
            own = (
                rectangle(*measure.spaces(middles, middles))
                if measure
                else self._problem.rows[np.ix_(middles, middles)]
            )
            result[np.ix_(owners, owners)] = own
        return result

    @cached_property
    def radii(self) -> Array:
        """How far each cluster's rows lie from the middle of all, where 1 is the usual."""
        (rows, weights), problem = self.sample, self._problem
        middle = landmarks(problem, rows, weights, 0 * self._labels, 1)
        distances = against(problem.rows[rows], *middle, 0 * rows, problem.preparation).own
        sums, masses = (np.bincount(self._labels[rows], line, self.k) for line in (weights * distances, weights))
        return np.divide(sums * masses.sum(), masses * sums.sum(), out=np.ones(self.k), where=masses * sums.sum() > 0)

    @cached_property
    def choice(self) -> Grounds:
        """Where a mixture was chosen automatically, its curve is BIC's on a sample, in place of k-means'."""
        grounds, model = self._analysis.choice, self._analysis.model
        if not (grounds.reason and grounds.curve and model.method.name == "mixture"):
            return grounds
        rows = np.flatnonzero(self._problem.draws * len(self._labels) < _COMPARED_ROWS)
        options = MethodOptions(covariance=self._analysis.settings.get("covariance"), n_init=2)
        sample = self._problem.picked(rows)
        counts = range(max(1, grounds.k - 4), min(grounds.k + 3, sample.distinct) + 1)
        fit = model.family.fitter(sample, model.method.name, options).fit
        return replace(grounds, criterion="compared BIC", curve=[{"k": k} | fit(k).scores for k in counts])

    @cached_property
    def _members(self) -> list[Array]:
        return [own[self._problem.masses[own] > 0] for own in members_of(self._labels, self.k)]

    @cached_property
    def typical(self) -> list[list[int]]:
        """The rows nearest to the middle of each cluster. A row does not come first for lacking cells."""
        problem, (middles, owners) = self._problem, self._middles
        distances = against(problem.rows, middles, owners, self._labels, problem.preparation).own
        if problem.prepared and problem.prepared.missing.any() and not self._analysis.medoids:
            distances += problem.prepared.missing[problem.places] * distances.max(where=distances < np.inf, initial=0)
        return [problem.places[_lowest(own, distances)].tolist() for own in self._members]

    @cached_property
    def borderline(self) -> list[list[int]]:
        """The rows of lowest confidence, apart from the typical ones and those in no doubt."""
        places = self._problem.places
        confidence = self._analysis.labelled.facts["confidence"]
        in_order = confidence[places]
        return [
            [row for row in places[_lowest(own, in_order)].tolist() if row not in typical and confidence[row] < 0.9]
            for own, typical in zip(self._members, self.typical, strict=True)
        ]

    @cached_property
    def widths(self) -> list[tuple[Array, Array]]:
        """Each cluster's sampled silhouettes, falling, with their weights; nothing without two clusters."""
        rows, weights = (
            self.sample if len(self._analysis.sizes) == self.k else sampled(self._problem, self._analysis.labels)
        )
        labels = self._analysis.labels[rows]
        if not len(labels) or not np.ptp(labels):
            return []
        is_whole = np.array_equal(weights, self._problem.masses[rows])
        widths = silhouettes(self._problem.objects.picked(rows).space(), labels, weights, repeats=is_whole)
        falling = [own[np.argsort(-widths[own], kind="stable")] for own in members_of(labels, self.k)[: self.k]]
        return [(widths[own], weights[own]) for own in falling]

    @cached_property
    def rules(self) -> list[Rule | None]:
        if not self._problem.prepared or not np.ptp(self._analysis.labels):
            return [None] * self.k
        ruler = Ruler(self._problem, self._analysis.labels, self.traits, self._analysis.labelled.labels)
        return [ruler.rule(cluster) for cluster in range(self.k)]

    @cached_property
    def strays(self) -> list[Stray]:
        return furthest(self._analysis)

    def spread(self, trait: Trait) -> Spread:
        rows, weights = self.sample
        values = encode(self._analysis.plan.table, trait.column)[self._problem.places[rows]]
        return spread_of(trait.column, values, self._labels[rows], weights, self.k, self.periods.get(trait.column.name))

    @cached_property
    def periods(self) -> dict[str, float]:
        return periods_of(self._analysis.plan, self._problem.preparation)


def by_importance(traits: list[Trait]) -> list[Trait]:
    """Inputs first, and among them those that differ most between clusters."""
    return sorted(traits, key=lambda trait: (trait.column.role != "input", -round(trait.importance, 9)))


def _lowest(rows: Array, keys: Array) -> Array:
    own = keys[rows]
    near = (
        np.flatnonzero(own <= np.partition(own, _EXAMPLES)[_EXAMPLES]) if len(own) > _EXAMPLES else np.arange(len(own))
    )
    return rows[near[np.argsort(own[near], kind="stable")[:_EXAMPLES]]]
