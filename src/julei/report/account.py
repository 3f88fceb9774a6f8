"""What the terminal, the report and the figures all draw on."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from julei.analysis.run import Analysis
from julei.analysis.story import Story
from julei.report.language import Voice, voice
from julei.report.names import cluster_names
from julei.report.portraits import Portrait, portraits
from julei.tables.wording import joined, say

STABLE, DISSOLVED = 0.75, 0.6  # of the mean Jaccard, after Hennig (2007)
_MUCH_NOISE, _MANY_GAPS, _FEW_ROWS, _UNSURE, _MANY_UNSURE = 0.15, 0.05, 5, 0.1, 0.1


@dataclass
class Account:
    analysis: Analysis
    story: Story
    lang: str
    command: str

    @property
    def t(self) -> Voice:
        return voice(self.lang)

    @cached_property
    def names(self) -> list[str]:
        return cluster_names(self.analysis, self.story)

    @cached_property
    def portraits(self) -> list[Portrait]:
        return portraits(self.analysis, self.story, self.names)

    @cached_property
    def caveat(self) -> str:
        """The gravest doubt about the result."""
        analysis, n, prepared = self.analysis, self.analysis.whole.n_rows, self.analysis.problem.prepared
        if analysis.warnings:
            return analysis.warnings[0]
        if (noise := 1 - sum(analysis.sizes) / n) > _MUCH_NOISE:
            return say("{:.0%} of the rows are in no cluster.", noise)
        if shaky := np.flatnonzero(self.story.stability < DISSOLVED).tolist():
            if analysis.verdict == "clear":
                return say("Though separate in these rows, {} may not come back in others.", _named(shaky))
            return say("Do not build on {}, which resampling the rows breaks up.", _named(shaky))
        if prepared and (gaps := prepared.missing.mean() / len(prepared.values)) > _MANY_GAPS:
            return say("{:.0%} of the input cells are missing, so rows with gaps are placed less surely.", gaps)
        if tiny := [cluster for cluster, size in enumerate(analysis.sizes) if size < _FEW_ROWS]:
            return say("Under {} rows are too few to generalise from: {}.", _FEW_ROWS, _named(tiny))
        weights = None if analysis.problem.is_summary else analysis.plan.weights()
        unsure = float(np.average(analysis.labelled.facts["confidence"] < _UNSURE, weights=weights))
        if unsure > _MANY_UNSURE:
            return say("{:.0%} of the rows are nearly as close to another cluster as to their own.", unsure)
        if analysis.verdict == "none" and len(analysis.sizes) > 1:
            return say("The borders are a convenience: another number of clusters would describe the rows as truly.")
        return say("The clusters depend on the columns that were used, and on their scaling.")


def _named(clusters: list[int]) -> str:
    numbers = joined([*map(str, clusters[:8]), *["…"] * (len(clusters) > 8)])
    return say("clusters {}", numbers) if len(clusters) > 1 else say("cluster {}", numbers)
