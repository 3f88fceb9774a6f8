"""The report: one HTML file with no script and nothing to fetch."""

import functools
from collections.abc import Callable
from typing import Any

import jinja2
import numpy as np
from markupsafe import Markup

import julei
from julei.analysis import summary
from julei.analysis.explain import Trait
from julei.analysis.merges import merge_headings
from julei.analysis.steps.trace import overview_of
from julei.analysis.story.spreads import Spread
from julei.report import charts, maps, style, wording
from julei.report.account import DISSOLVED, STABLE, Account
from julei.report.figures import Plots
from julei.report.language import voice
from julei.report.outliers import because
from julei.report.text import level_of, number, short, title_of, value_of, visible
from julei.report.workings import rows_of
from julei.tables.wording import count, joined, say

_MOST_TRAITS, _MOST_COLUMNS, _MOST_MERGES, _PANELS, _SIDE_BY_SIDE = 60, 300, 15, 8, 8


def page(account: Account) -> str:
    analysis, story, plots = account.analysis, account.story, Plots(account)
    traits = story.traits if story.k else []
    panels = [*[own for own in traits if own.column.role == "input"][:_PANELS], *_describing(traits)]
    return _render(
        "report.html",
        account,
        figure=lambda name, height, width=5.6, **options: _svg(
            functools.partial(getattr(plots, name), **options), height, width
        ),
        figures=plots.names,
        plane=maps.plane(account),
        rounds=len(maps.rounds_of(account)),
        members=wording.members(analysis),
        medoids=wording.medoids(analysis),
        regions=wording.regions(analysis),
        profile=[_heat(trait, story.k) for trait in traits[:_MOST_TRAITS]],
        spreads=[_boxes(story.spread(trait)) for trait in panels],
        columns=summary.columns(analysis)[:_MOST_COLUMNS],
        merges=analysis.merges and overview_of(analysis.merges[-_MOST_MERGES:], merge_headings()),
        strays=[
            (analysis.plan.row_names(np.array([row]))[0], own, because(causes)) for row, own, causes in story.strays
        ],
        most=charts.MOST_CLUSTERS,
        side_by_side=_SIDE_BY_SIDE,
    )


def first_screen(account: Account) -> str:
    """The top of the report, for a notebook."""
    return _render("notebook.html", account)


@functools.cache
def _templates(lang: str) -> jinja2.Environment:
    def shown(value: Any) -> Any:
        return visible(voice(lang)(value)) if isinstance(value, str) and not isinstance(value, Markup) else value

    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("julei.report"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
        finalize=shown,
    )
    templates.filters |= {
        "colour": style.colour,
        "marker": style.marker,
        "short": short,
        "title_of": title_of,
        "number": number,
    }
    templates.filters |= {"commas": "{:,}".format, "percent": "{:.1%}".format, "two": "{:.2f}".format}
    templates.globals |= {
        "say": say,
        "count": count,
        "joined": joined,
        "rows_of": rows_of,
        "level_of": level_of,
        "wording": wording,
        "levels": style.LEVELS,
    }
    templates.globals |= {"version": julei.__version__, "stable": STABLE, "dissolved": DISSOLVED}
    return templates


def _render(template: str, account: Account, **more: Any) -> str:
    facts = {"account": account, "analysis": account.analysis, "story": account.story}
    return _templates(account.lang).get_template(template).render(**facts, **more)


def _describing(traits: list[Trait]) -> list[Trait]:
    """Those that the user asked for, and others if they differ between clusters."""
    others = [own for own in traits if own.column.role != "input" and own.values[-1] is not None]
    return [own for own in others if "--describe" in own.column.reason or own.importance > 0.1][: _PANELS // 2]


def _heat(trait: Trait, k: int) -> dict[str, Any]:
    *values, overall = wording.cells(trait)
    tints = [
        f"{style.ABOVE if effect > 0 else style.BELOW}{round(128 * min(abs(effect) / charts.FULL_TINT, 1)):02x}"
        for effect in wording.tints(trait)[:k].tolist()
    ]
    return {"trait": trait, "cells": list(zip(values, tints, strict=False)), "overall": overall}


def _boxes(spread: Spread) -> dict[str, Any]:
    """With the values as shares of a panel's width, and None for a cluster that has none."""
    values, ends = spread.values[: charts.MOST_CLUSTERS], []
    if not spread.levels and np.isfinite(values).any():
        low, high = np.nanmin(values), np.nanmax(values)
        values = (values - low) / (high - low or 1.0)
        ends = [value_of(spread.column, spread.line.value_at(end)) for end in (low, high)]
    lines = [line.tolist() if np.isfinite(line).all() else None for line in values]
    return {"column": spread.column, "levels": spread.levels, "lines": lines, "ends": ends}


def _svg(draw: Callable[..., object], height: float, width: float) -> Markup:
    text = style.rendered(draw, height, "svg", width).decode()
    return Markup(text[text.index("<svg") :])
