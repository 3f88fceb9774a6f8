"""outliers() and its result."""

from functools import cached_property
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np
import polars as pl

from julei.analysis.labelled import scattered, with_columns
from julei.analysis.options import check_count, check_height, counts_asked
from julei.analysis.request import Request
from julei.analysis.unusual import METHODS, MOST_EXPLAINED, Asked, Unusual, find_unusual
from julei.engine import progress
from julei.engine.resources import Resources
from julei.errors import InputError
from julei.report import outliers as wording
from julei.report.backend import load_matplotlib
from julei.report.language import language_asked, voice
from julei.tables.plan import Choosing, open_table
from julei.tables.write_options import WriteOptions, write_options_for

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_FEWEST_SHOWN, _MOST_SHOWN = 5, 20


def outliers(
    data: Any,
    method: str = "knn",
    scale: str = "auto",
    seed: int = 0,
    *,
    neighbours: int | None = None,
    k: Any = None,
    threshold: float | None = None,
    top: int | None = None,
    metric: str | None = None,
    p: float | None = None,
    reduce: str | None = None,
    distances: bool | None = None,
    threads: int | None = None,
    lang: str | None = None,
    **options: Unpack[Choosing],
) -> "Outliers":
    """Rank the rows of a table by how unusual they are, flag the outliers and name the columns responsible.

    `method` is "knn", the distance to a row's k-th neighbour; "lof", its local outlier factor; or "cluster",
    its distance from its own cluster, of which there are `k`. The table is prepared as `cluster` would do it.

    >>> outliers({"age": [31, 35, 38, 40, 41, 44, 47, 52, 130]}).causes
    {8: [Cause(column='age', value=130.0, usual=41.0, share=1.0)]}
    """
    method, lang = _checked_method(method, neighbours, k), language_asked(lang)
    for flag, value in (("--neighbours", neighbours), ("--top", top)):
        if value is not None:
            check_count(flag, value, 1)
    if top and top > MOST_EXPLAINED:
        raise InputError(f"--top lists {MOST_EXPLAINED:,} rows at most; --out writes the score of every row.")
    if threshold is not None:
        check_height("--threshold", threshold)
    request = Request.checked(scale, reduce, metric, p, distances, seed)._replace(counts=counts_asked(k))
    asked = Asked(method, neighbours, threshold, top or _FEWEST_SHOWN)
    with Resources(threads).applied():
        progress.stage("Reading the table")
        found = find_unusual(open_table(data, options), options, request, asked)
        return Outliers(found, top, threshold is not None, lang)


def _checked_method(method: str, neighbours: int | None, k: Any) -> str:
    name = str(method).casefold()
    if name not in METHODS:
        raise InputError(f"--method takes {', '.join(METHODS)}; not {method!r}.")
    if name == "cluster" and neighbours is not None:
        raise InputError("--neighbours goes with --method knn or lof.")
    if name != "cluster" and k is not None:
        raise InputError("-k is the number of clusters for --method cluster; for neighbours, use --neighbours.")
    return name


class Outliers:
    """Unusual rows. Printing it gives the summary.

    `scores` and `flagged` have a value for each row, and `ranking` lists the rows, the most unusual first.
    `causes` holds, by flagged row, the columns responsible. Rows count from 0.
    """

    def __init__(self, found: Unusual, top: int | None, is_given: bool, lang: str) -> None:
        self._found, self._top, self._is_given, self.lang = found, top, is_given, lang
        self.method, self.threshold, self.notes = found.method, found.threshold, found.notes
        self.scores, self.flagged, self.ranking = found.scores, found.flagged, found.ranking
        self._count = int(self.flagged.sum())
        self.causes = dict(zip(self.ranking[: self._count].tolist(), found.causes, strict=False))

    @cached_property
    def frame(self) -> pl.DataFrame:
        """`table`, in Polars."""
        n = len(self.scores)
        ranks = scattered(np.arange(1, len(self.ranking) + 1), self.ranking, n, 0)
        texts = [str(voice(self.lang)(wording.because(causes))) or None for causes in self.causes.values()]
        reasons = pl.Series(dtype=pl.String).extend_constant(None, n)
        reasons.scatter(list(self.causes), pl.Series(texts, dtype=pl.String))
        added = {
            "outlier": pl.Series(self.flagged),
            "outlier_score": pl.Series(self.scores).fill_nan(None),
            "outlier_rank": pl.Series(ranks).replace(0, None),
            "outlier_columns": reasons,
        }
        return with_columns(self._found.problem.plan.table.cells(), added)

    def write_options(self) -> WriteOptions:
        """Find how the table spells its numbers, so that a file of `frame` keeps to it."""
        plan = self._found.problem.plan
        return write_options_for(plan.table, plan.columns)

    @cached_property
    def table(self) -> Any:
        """The rows as they came, plus their flag, score, rank and causes, in the library that came in."""
        return self._found.problem.plan.table.native(self.frame, keep_index=True)

    @cached_property
    def summary(self) -> dict[str, Any]:
        """Plain data for JSON. `top` lists the flagged rows, or as many as were asked for."""
        found, plan = self._found, self._found.problem.plan
        rows = self.ranking[: self._top or min(self._count, MOST_EXPLAINED)]
        top = [
            {
                "row": row,
                "name": name,
                "score": float(self.scores[row]),
                "outlier": bool(self.flagged[row]),
                "causes": [{key: _plain(value) for key, value in cause._asdict().items()} for cause in causes],
            }
            for row, name, causes in zip(rows.tolist(), plan.row_names(rows), found.causes, strict=False)
        ]
        return {
            "source": plan.table.name,
            "rows": len(self.scores),
            "columns": [column.summary() for column in plan.columns],
            "method": self.method,
            "k" if self.method == "cluster" else "neighbours": int(found.size),
            "sampled": found.sampled,
            "threshold": self.threshold if np.isfinite(self.threshold) else None,
            "outliers": self._count,
            "top": top,
            "notes": self.notes,
        }

    def plot(self, ax: "Axes | None" = None, kind: str = "auto") -> "Axes":
        """The first that the table allows of "map" (two columns of numbers), "columns" and "scores"."""
        load_matplotlib()
        from julei.report.fonts import with_fonts
        from julei.report.outlier_figures import draw

        return with_fonts(draw(voice(self.lang), self._found, kind, ax), self.lang)

    def __repr__(self) -> str:
        top = self._top or min(max(self._count, _FEWEST_SHOWN), _MOST_SHOWN)
        return wording.text(voice(self.lang), self._found, top, self._is_given)


def _plain(value: object) -> object:
    return value if isinstance(value, float) else str(value)
