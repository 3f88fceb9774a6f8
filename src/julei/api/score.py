"""score(): judging labels from anywhere."""

import math
from functools import cached_property
from typing import Any, Unpack

import polars as pl

from julei.analysis.request import Request
from julei.analysis.score import Scored, score_labels
from julei.analysis.summary import centres
from julei.api.models import profile_of
from julei.engine.resources import Resources
from julei.report import terminal
from julei.report.language import language_asked, voice
from julei.tables.plan import Choosing, open_table


class Scores:
    """A judgement of labels. Printing it gives the summary."""

    def __init__(self, scored: Scored, lang: str) -> None:
        self.lang = lang
        self._scored, self.k, self.names, self.sizes = scored, len(scored.names), scored.names, scored.sizes
        self.verdict, self.scores, self.notes = scored.verdict, scored.scores, scored.notes

    @cached_property
    def profile(self) -> Any:
        """A row for each cluster: its size and silhouette, and each column's mean or commonest category."""
        leading = {"cluster": self.names, "size": self.sizes, "silhouette": self._scored.silhouettes}
        return self._scored.plan.table.native(profile_of(leading, self._scored.traits))

    @cached_property
    def cross_table(self) -> Any:
        """A row for each known label and a column for each cluster; None without `truth`."""
        rows = [{"(known)": name, **counts} for name, counts in self._scored.crossed.items()]
        return self._scored.plan.table.native(pl.DataFrame(rows)) if rows else None

    @cached_property
    def summary(self) -> dict[str, Any]:
        """Plain data for JSON, in which an infinite index is null."""
        scored = self._scored
        return {
            "source": scored.plan.table.name,
            "rows": len(scored.labels),
            "columns": [column.summary() for column in scored.plan.columns],
            "k": self.k,
            "names": self.names,
            "sizes": self.sizes,
            "noise": len(scored.labels) - sum(self.sizes),
            "verdict": self.verdict,
            "scores": {name: value if math.isfinite(value) else None for name, value in self.scores.items()},
            "silhouettes": [width if math.isfinite(width) else None for width in scored.silhouettes],
            "centres": centres(scored.traits),
            **({"cross_table": scored.crossed} if scored.crossed else {}),
            "notes": self.notes,
        }

    def __repr__(self) -> str:
        return terminal.scored(self._scored, voice(self.lang))


def score(
    data: Any,
    labels: Any = None,
    truth: Any = None,
    scale: str = "auto",
    seed: int = 0,
    *,
    metric: str | None = None,
    p: float | None = None,
    reduce: str | None = None,
    distances: bool | None = None,
    threads: int | None = None,
    lang: str | None = None,
    **options: Unpack[Choosing],
) -> Scores:
    """Judge and profile a partition of a table, which is prepared as `cluster` would prepare it.

    `labels`, and the known labels `truth`, are each a column's name or a value for each row. By default
    `labels` is the column `cluster`. A label that is −1, "noise" or empty is noise.

    >>> round(score({"x": [0, 1, 10, 11], "cluster": list("aabb")}).scores["silhouette"], 4)
    0.8997
    """
    lang = language_asked(lang)
    request = Request.checked(scale, reduce, metric, p, distances, seed)
    with Resources(threads).applied():
        return Scores(score_labels(open_table(data, options), labels, truth, options, request), lang)
