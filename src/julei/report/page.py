"""The report: one HTML file with no script and nothing to fetch."""

from collections.abc import Callable
from typing import Any

import jinja2
from markupsafe import Markup

import julei
from julei.analysis import summary
from julei.analysis.explain import Trait
from julei.analysis.run import Analysis
from julei.report import wording
from julei.report.figures import Plots
from julei.report.style import colour, rendered
from julei.report.text import visible

_MOST_CLUSTERS, _MOST_TRAITS, _MOST_COLUMNS, _MOST_MERGES = 100, 60, 300, 15


def page(analysis: Analysis) -> str:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("julei.report", "."),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    templates.filters |= {"visible": visible, "colour": colour, "commas": "{:,}".format, "percent": "{:.1%}".format}
    plots, columns = Plots(analysis), summary.columns(analysis)
    return templates.get_template("report.html").render(
        analysis=analysis,
        wording=wording,
        version=julei.__version__,
        sizes=analysis.sizes[:_MOST_CLUSTERS],
        rows=analysis.whole.n_rows,
        medoids=wording.medoids(analysis),
        members=wording.members(analysis),
        traits=[_trait(trait) for trait in wording.by_importance(analysis.traits)[:_MOST_TRAITS]],
        columns=columns[:_MOST_COLUMNS],
        dendrogram=analysis.tree and _svg(plots.dendrogram, 4.6),
        merges=wording.merge_rows(analysis.merges[-_MOST_MERGES:]),
        map=_svg(plots.map, 4.6),
        regions=wording.regions(analysis),
        k_distances=analysis.k_distances is not None and _svg(plots.k_distance, 3.2),
        curve=_svg(plots.curve, 3.2) if len(analysis.choice.curve) > 1 else None,
    )


def _trait(trait: Trait) -> dict[str, Any]:
    *values, overall = wording.cells(trait)
    tints = [
        f"rgba({'213,94,0' if effect > 0 else '0,114,178'},{min(abs(effect) / 4, 0.5):.2f})" for effect in trait.effects
    ]
    return {"column": trait.column, "cells": list(zip(values, tints, strict=True))[:_MOST_CLUSTERS], "overall": overall}


def _svg(draw: Callable[..., object], height: float) -> Markup:
    text = rendered(draw, height, "svg").decode()
    return Markup(text[text.index("<svg") :])
