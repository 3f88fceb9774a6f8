"""A useful division of a continuum: a handful of sizeable groups."""

from collections.abc import Callable

import numpy as np

from julei.engine.arrays import Array
from julei.methods.auto.models import kmeans
from julei.search.closest import closest
from julei.search.duplicates import distinct_rows
from julei.spaces.space import euclidean
from julei.validity.silhouette import mean_width, silhouettes

_HANDFUL, _ROWS_EACH, _JUDGED = range(3, 7), 8, 2000
_KEPT = (1.0, 0.97, 0.85)  # shares of the rows, nearest to the middle, that place the centres


def is_useful(labels: Array, k: int) -> bool:
    """Neither one giant nor any crumb."""
    shares = np.bincount(labels, minlength=k) / len(labels)
    return bool(k > 1 and shares.max() <= (0.8 if k == 2 else 0.65) and shares.min() >= 0.15 / k)


def width(rows: Array, labels: Array) -> float:
    """The silhouette, on evenly spaced rows if there are many."""
    some = slice(None, None, len(rows) // _JUDGED + 1)
    return round(mean_width(silhouettes(euclidean([rows[some]])[0], labels[some])), 9) if np.ptp(labels[some]) else 0.0


def segment(
    rows: Array, k: int | None, is_empty: Callable[[Array], bool], random: np.random.Generator
) -> tuple[Array, Array]:
    """Centres and labels: by silhouette, among the useful ones. Far rows are left out of the fit if none is."""
    distinct, reaches = len(distinct_rows(rows)[0]), np.square(rows - np.median(rows, axis=0)).sum(axis=1)
    counts = (
        [k] if k else [own for own in _HANDFUL if own <= min(distinct, len(rows) // _ROWS_EACH)] or [min(2, distinct)]
    )
    tried = []
    for share in _KEPT[: 1 if k or len(rows) < 30 else None]:
        inner = rows[reaches <= np.quantile(reaches, share)]
        most = len(distinct_rows(inner)[0])
        for count in (own for own in counts if own <= most):
            centres = kmeans(inner, count, random).centres
            labels = closest(*euclidean([rows, centres]))[0]
            merit = is_useful(labels, count), not is_empty(labels), width(rows, labels) if len(counts) > 1 else 0.0
            tried.append((merit, centres, labels))
        if any(merit[0] for merit, _, _ in tried):
            break
    return max(tried, key=lambda trial: trial[0])[1:]
