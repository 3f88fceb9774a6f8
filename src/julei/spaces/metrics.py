"""The table of metrics: their names, what they do to rows first, and what they are invariant to."""

import difflib
from typing import NamedTuple

from julei.errors import InputError

SQUARED, COSINE, ONE_MINUS_R2, ONE_MINUS_ABS_R, ARC, JACCARD, DICE = range(7)  # from a sum of squares
MANHATTAN, CHEBYSHEV, MINKOWSKI, CANBERRA, MISMATCH, GOWER, PROTOTYPE = range(7, 14)


class Metric(NamedTuple):
    name: str
    formula: int | None  # None: Euclidean
    rows: str  # as-is, whitened, unit, centred (then unit), globe, bits or ranged
    aliases: tuple[str, ...] = ()
    shift: bool = True  # unchanged when a number is added to every cell
    degree: int | None = 0  # multiplying every cell by c multiplies it by c to this power
    triangle: bool = True  # the triangle inequality holds
    similarity: str = "1 − d"

    @property
    def is_spherical(self) -> bool:
        """Whether the formula takes rows of length 1."""
        return self.rows in ("unit", "centred", "globe")


_INVERSE = "1 / (1 + d)"
_TABLE = (
    Metric("euclidean", None, "as-is", ("l2",), degree=1, similarity=_INVERSE),
    Metric("sqeuclidean", SQUARED, "as-is", ("squared",), degree=2, triangle=False, similarity=_INVERSE),
    Metric("manhattan", MANHATTAN, "as-is", ("cityblock", "l1"), degree=1, similarity=_INVERSE),
    Metric("chebyshev", CHEBYSHEV, "as-is", ("maximum", "chebychev"), degree=1, similarity=_INVERSE),
    Metric("minkowski", MINKOWSKI, "as-is", degree=1, triangle=False, similarity=_INVERSE),
    Metric("canberra", CANBERRA, "as-is", ("lance",), shift=False, similarity=_INVERSE),
    Metric("mahalanobis", None, "whitened", similarity=_INVERSE),
    Metric("cosine", COSINE, "unit", shift=False, triangle=False),
    Metric("correlation", COSINE, "centred", ("pearson", "1-r"), triangle=False),
    Metric("1-r2", ONE_MINUS_R2, "centred", ("r2", "1-r^2", "1-r²", "sqcorrelation"), triangle=False),
    Metric("1-|r|", ONE_MINUS_ABS_R, "centred", ("absr", "1-abs(r)", "abscorrelation"), triangle=False),
    Metric("haversine", ARC, "globe", shift=False, degree=None, similarity=_INVERSE),
    Metric("matching", MISMATCH, "as-is", ("hamming", "simplematching", "mismatch", "nominal")),
    Metric("jaccard", JACCARD, "bits", ("binary",), shift=False),
    Metric("dice", DICE, "bits", ("sorensen",), shift=False, triangle=False),
    Metric("gower", GOWER, "ranged", triangle=False),
)
METRICS = {metric.name: metric for metric in _TABLE}


def _key(name: str) -> str:
    return "".join(letter for letter in name.casefold().replace("−", "-") if letter not in " _-")


_BY_KEY = {_key(name): metric for metric in _TABLE for name in (metric.name, *metric.aliases)}


def metric_named(name: str) -> Metric:
    if isinstance(name, str) and (metric := METRICS.get(name) or _BY_KEY.get(_key(name))):
        return metric
    close = difflib.get_close_matches(str(name), METRICS, n=1)
    hint = f"Did you mean {close[0]}?" if close else f"The metrics are {', '.join(METRICS)}."
    raise InputError(f"There is no metric {name!r}. {hint}")
