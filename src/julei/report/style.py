"""What all figures share."""

import io
import threading
import warnings
from collections.abc import Callable
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from julei.report.fonts import LiveTextFigure, default_families

# Okabe and Ito's palette, then three of Paul Tol's: all told apart with any common colour blindness.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#332288", "#999933", "#882255", "#444444")
ABOVE, BELOW = "#D55E00", "#0072B2"
LEVELS = ("#2F3B4A", "#D9DEE4", "#6B7A8C", "#F0E2C0", "#A3AEBB", "#B39B6B")  # for categories, unlike any cluster's
_DRAWING = threading.Lock()  # Matplotlib's settings and the warning filters belong to the whole process
INK, NOISE = "#555555", "#BBBBBB"


def colour(cluster: int) -> str:
    return COLOURS[cluster % len(COLOURS)] if cluster >= 0 else NOISE


def marker(cluster: int) -> str:
    """Colours come round again after ten clusters, each time with another shape."""
    return "os^Dv"[max(cluster, 0) // len(COLOURS) % 5]


def users_text() -> dict[str, Any]:
    """Return the properties of text that comes from a cell, which is never drawn as mathematics."""
    return {"parse_math": False, "usetex": False, "fontfamily": default_families()}


def plain_axes(ax: Axes | None, height: float = 4.8) -> Axes:
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(figsize=(7.5, height), layout="constrained")[1]
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def labelled(ax: Axes, x: str, y: str = "") -> Axes:
    ax.set_xlabel(x, **users_text())
    ax.set_ylabel(y, **users_text())
    return ax


def legend(ax: Axes, **placing: Any) -> None:
    for text in ax.legend(frameon=False, prop={"family": users_text()["fontfamily"]}, **placing).get_texts():
        text.set(**users_text())


def rendered(draw: Callable[..., object], height: float, format: str, width: float = 7.5) -> bytes:
    """Draw a figure as the bytes of a file, which look the same whatever the user's matplotlibrc says.

    In SVG, text stays text, which Matplotlib escapes and the browser draws in its own fonts.
    """
    picture = io.BytesIO()
    is_svg = format == "svg"
    with _DRAWING, matplotlib.rc_context(_own_settings()), warnings.catch_warnings():
        if is_svg:
            warnings.filterwarnings("ignore", "Glyph .* missing from font")
        figure = (LiveTextFigure if is_svg else Figure)(figsize=(width, height), dpi=200, layout="constrained")
        draw(ax=figure.add_subplot())
        figure.savefig(
            picture, format=format, metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"]) if is_svg else None
        )
    return picture.getvalue()


def _own_settings() -> dict[Any, Any]:
    """Return Matplotlib's defaults and ours. The backend is left alone, since a file needs none."""
    defaults = {key: matplotlib.rcParamsDefault[key] for key in matplotlib.rcParamsDefault if key != "backend"}
    return defaults | {"svg.fonttype": "none", "svg.hashsalt": "julei"}
