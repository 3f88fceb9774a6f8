"""The ways to even out two classes, and the rows that they work on."""

from typing import NamedTuple

import numpy as np

from julei.engine.arrays import Array
from julei.engine.blocks import Memory
from julei.engine.memory import require
from julei.methods.kmeans.fit import Settings, effort, kmeans
from julei.search.duplicates import distinct_rows
from julei.search.nearest import distances_to
from julei.search.screen import screen
from julei.spaces.metrics import metric_named
from julei.tables.column import Column
from julei.tables.inputs import input_values
from julei.tables.prepare import prepare
from julei.tables.table import Table

WAYS = ("none", "under", "clusters", "over", "smote")
_NEIGHBOURS, _CLUSTERS = 5, 20
ABSENT = -2.0  # the code of a missing category, which SMOTE takes for one more


class Coder:
    """A preparation fitted to some rows, in two steps, between which SMOTE can see categories as such."""

    def __init__(self, table: Table, inputs: list[Column], scale: str) -> None:
        seen = [c for c, values in zip(inputs, input_values(table, inputs), strict=True) if not np.isnan(values).all()]
        codings = prepare(table, seen, None, scale, metric_named("euclidean"))[0].codings
        self.codings = [coding.flattened() for coding in codings]  # a synthetic row needs one value in each column
        self.categories = [j for j, coding in enumerate(self.codings) if not coding.is_number]

    def cells(self, table: Table) -> Array:
        """Numbers scaled and filled in, and categories as codes."""
        cells = np.empty((len(self.codings), table.n_rows))
        for j, values in enumerate(input_values(table, [coding.column for coding in self.codings])):
            if j in self.categories:
                cells[j] = np.nan_to_num(values, nan=ABSENT)
            else:
                self.codings[j].write(values, cells[j : j + 1])
        return np.ascontiguousarray(cells.T)

    def features(self, cells: Array) -> Array:
        blocks = [line[None] for line in cells.T]
        for j in self.categories:
            blocks[j] = np.empty((len(self.codings[j].fill), len(cells)))
            self.codings[j].write(np.where(cells[:, j] == ABSENT, np.nan, cells[:, j]), blocks[j])
        return np.ascontiguousarray(np.vstack(blocks).T)


class Resampled(NamedTuple):
    rows: Array  # the real ones that are kept; a copy repeats its row
    synthetic: Array  # the cells of new rows, all of the rare class


def resample(way: str, coder: Coder, cells: Array, is_rare: Array, seed: int) -> Resampled:
    """Make the classes equally large. All but "clusters" are imbalanced-learn's."""
    from imblearn.over_sampling import RandomOverSampler
    from imblearn.under_sampling import RandomUnderSampler

    rows = np.arange(len(cells))
    if way == "none" or 2 * is_rare.sum() >= len(rows):
        return Resampled(rows, cells[:0])
    if way == "smote":
        return Resampled(rows, _smote(cells, is_rare, coder.categories, seed))
    if way == "clusters":
        common = rows[~is_rare][_representatives(coder.features(cells[~is_rare]), int(is_rare.sum()), seed)]
        return Resampled(np.append(rows[is_rare], common), cells[:0])
    sampler = (RandomUnderSampler if way == "under" else RandomOverSampler)(random_state=seed)
    return Resampled(sampler.fit_resample(rows[:, None], is_rare)[0][:, 0], cells[:0])


def _smote(cells: Array, is_rare: Array, categories: list[int], seed: int) -> Array:
    """Numbers lie between a rare row and a neighbour, and a category is the commonest among its neighbours."""
    from imblearn.over_sampling import SMOTE, SMOTEN, SMOTENC

    rare = int(is_rare.sum())
    settings = {"k_neighbors": min(_NEIGHBOURS, rare - 1), "random_state": seed}
    if len(categories) == cells.shape[1]:
        require(24 * rare**2, f"For SMOTE, the distances between {rare:,} rows of categories", "Use --method over.")
        sampler = SMOTEN(**settings)
    else:
        sampler = SMOTENC(categories, **settings) if categories else SMOTE(**settings)
    return np.asarray(sampler.fit_resample(cells, is_rare)[0][len(cells) :], np.float64)


def _representatives(features: Array, size: int, seed: int) -> Array:
    """From each k-means cluster in proportion to its rows, evenly from its centre to its rim."""
    k = min(_CLUSTERS, size, len(distinct_rows(features)[0]))
    data = screen(Memory(features, effort=effort(k)))
    found = kmeans(data, k, Settings("k-means++"), np.random.default_rng(seed))
    order = np.lexsort([distances_to(data, found.centres, found.labels), found.labels])
    return order[((np.arange(size) + 0.5) * len(order) / size).astype(np.intp)]
