"""What each cluster is like, in the table's own units."""

import numpy as np

from julei.analysis.tallies import AngleTally, CategoryTally, NumberTally, RankTally, Trait, Value
from julei.engine.arrays import Array
from julei.tables.circle import DEGREES
from julei.tables.column import CATEGORICAL
from julei.tables.columns import row_weights
from julei.tables.encoding import encode
from julei.tables.features import MOST_LEVELS
from julei.tables.inputs import places_among, places_in
from julei.tables.plan import Plan
from julei.tables.prepare import Preparation
from julei.tables.table import Table

__all__ = ["ASIDE", "Profile", "Trait", "periods_of"]

ASIDE = -2


class Profile:
    """Sums by cluster for each column that is shown, to which parts of a table can be added."""

    def __init__(self, plan: Plan, preparation: Preparation) -> None:
        periods = periods_of(plan, preparation)
        self._weights = plan.weights_column
        self._with_wild_cells = {coding.column.name: coding for coding in preparation.codings if coding.wild}
        self._tallies = list[CategoryTally | NumberTally | AngleTally]()
        self.total_weights = np.zeros(1)  # of the noise, and then of each cluster
        for column in plan.profiled:
            if column.name in periods:
                self._tallies.append(AngleTally(column, periods[column.name]))
            elif column.kind == "ordinal" and 2 < len(column.levels) <= MOST_LEVELS and not column.edges:
                self._tallies.append(RankTally(column))
            else:
                self._tallies.append(CategoryTally(column) if column.kind in CATEGORICAL else NumberTally(column))

    def add(self, table: Table, labels: Array) -> "Profile":
        """Noise counts among all rows, as a group that is not shown. Wild cells and `ASIDE` rows do not count."""
        weights = row_weights(table, self._weights) if self._weights else 1.0
        weights, labels = (labels != ASIDE) * weights, np.maximum(labels + 1, 0).astype(np.intp)
        self._add_weights(np.bincount(labels, weights))
        for tally in self._tallies:
            values = encode(table, tally.column)
            known = values >= 0 if tally.column.levels else ~np.isnan(values)
            if coding := self._with_wild_cells.get(tally.column.name):
                known &= ~coding.is_wild(values)
            if known.any():
                tally.add(*(line if known.all() else line[known] for line in (values, labels, weights)))
        return self

    def merge(self, other: "Profile") -> "Profile":
        """Add the sums of other rows."""
        self._add_weights(other.total_weights)
        for tally, theirs in zip(self._tallies, other._tallies, strict=True):
            tally.merge(theirs)  # type: ignore[arg-type]
        return self

    def _add_weights(self, totals: Array) -> None:
        self.total_weights = np.pad(self.total_weights, (0, max(len(totals) - len(self.total_weights), 0)))
        self.total_weights[: len(totals)] += totals

    def traits(self, order: Array) -> list[Trait]:
        """`order` lists the labels as they are to be shown."""
        with np.errstate(invalid="ignore", divide="ignore"):
            found = [tally.trait(np.append(order + 1, 0)) for tally in self._tallies]
        empty = list[Value]([None] * (len(order) + 1)), None, np.zeros(len(order)), 0.0, np.zeros(len(order))
        pairs = zip(found, self._tallies, strict=True)
        return [_without_last(trait) if trait else Trait(tally.column, *empty) for trait, tally in pairs]


def periods_of(plan: Plan, preparation: Preparation) -> dict[str, float]:
    """Return the period of each column that wraps round. A longitude that was clustered as a number does not."""
    periods = {column.name: column.period for column in plan.columns if column.kind == "cyclic"}
    if preparation.metric == "haversine":
        return periods | {preparation.codings[1].column.name: DEGREES}
    if any(coding.is_place for coding in preparation.codings):
        return periods | {places_among(plan.inputs)[1].name: DEGREES}
    places = places_in(plan.table, [column for column in plan.columns if column.role in ("input", "describe")])
    return periods | {column.name: DEGREES for column in places[1:] if column.role == "describe"}


def _without_last(trait: Trait) -> Trait:
    """Drop the noise, which comes after the clusters and before all rows."""
    return trait._replace(
        values=trait.values[:-2] + trait.values[-1:],
        shares=trait.shares and trait.shares[:-2] + trait.shares[-1:],
        effects=trait.effects[:-1],
        contrasts=trait.contrasts[:-1],
        marks=trait.marks[:-1],
        medians=trait.medians[:-1],
        concentrations=[*trait.concentrations[:-2], *trait.concentrations[-1:]],
    )
