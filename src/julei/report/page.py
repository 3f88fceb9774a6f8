"""The report: one HTML file with no script and nothing to fetch."""

import io
import warnings
from collections.abc import Callable
from typing import Any

import jinja2
import matplotlib
from markupsafe import Markup
from matplotlib.figure import Figure

import julei
from julei.analysis import summary
from julei.analysis.explain import Trait
from julei.analysis.run import Analysis
from julei.report import wording
from julei.report.figures import Plots, colour

_MOST_CLUSTERS, _MOST_TRAITS, _MOST_COLUMNS = 100, 60, 300


def page(analysis: Analysis) -> str:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("julei.report", "."),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    templates.filters |= {
        "visible": wording.visible,
        "colour": colour,
        "commas": "{:,}".format,
        "percent": "{:.1%}".format,
    }
    plots, columns = Plots(analysis), summary.columns(analysis)
    return templates.get_template("report.html").render(
        analysis=analysis,
        wording=wording,
        version=julei.__version__,
        sizes=analysis.sizes[:_MOST_CLUSTERS],
        rows=len(analysis.labelled.labels),
        members=wording.members(analysis),
        traits=[_trait(trait) for trait in wording.by_importance(analysis)[:_MOST_TRAITS]],
        columns=columns[:_MOST_COLUMNS],
        map=_svg(plots.map, 4.6),
        curve=_svg(plots.curve, 3.2) if len(analysis.curve) > 1 else None,
    )


def _trait(trait: Trait) -> dict[str, Any]:
    *values, overall = wording.cells(trait)
    tints = [
        f"rgba({'213,94,0' if effect > 0 else '0,114,178'},{min(abs(effect) / 4, 0.5):.2f})" for effect in trait.effects
    ]
    return {"column": trait.column, "cells": list(zip(values, tints, strict=True))[:_MOST_CLUSTERS], "overall": overall}


def _svg(draw: Callable[..., object], height: float) -> Markup:
    """Text stays text, which Matplotlib escapes and the browser draws in its own fonts."""
    text = io.StringIO()
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": draw.__name__}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        figure = Figure(figsize=(7.5, height), layout="constrained")
        draw(ax=figure.add_subplot())
        figure.savefig(text, format="svg", metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"]))
    return Markup(text.getvalue()[text.getvalue().index("<svg") :])
