"""Indices against known labels."""

from typing import Any

from julei.engine.arrays import Array
from julei.metrics.inputs import paired
from julei.validity import agreement


def adjusted_rand_score(labels_true: Any, labels_pred: Any) -> float:
    """1 for the same partition, and about 0 by chance."""
    return agreement.adjusted_rand(*paired(labels_true, labels_pred))


def normalized_mutual_info_score(labels_true: Any, labels_pred: Any) -> float:
    return agreement.normalised_mutual_information(*paired(labels_true, labels_pred))


def cross_table(labels_true: Any, labels_pred: Any) -> Array:
    """Counts, with a row for each true label and a column for each other, both in rising order."""
    return agreement.cross_table(*paired(labels_true, labels_pred))[2]
