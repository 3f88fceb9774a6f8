"""Draw docs/gallery.png: each kind of method on each kind of data, through `julei.cluster` with its defaults."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from PIL import Image

import julei
from julei.metrics import adjusted_rand_score

PICTURE = Path(__file__).parent.parent / "docs/gallery.png"
METHODS = ("auto", "kmeans", "ward", "mixture", "single", "genie", "spectral", "dbscan", "hdbscan")
FINDING_K = ("auto", "dbscan", "hdbscan")
COLOURS = np.array(["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#332288", "#999933"])
GOOD = 0.8


def tables():
    """For each title, the rows of each true group, and those of none."""
    random, none = np.random.default_rng(0), np.empty((0, 2))

    def cloud(centre, spread, n=200):
        return centre + random.normal(size=(n, 2)) * spread

    def arc(centre, radius, turns, n=300):
        angles = 2 * np.pi * random.uniform(*turns, n)
        return cloud(centre, 0.06, n) + radius * np.column_stack([np.cos(angles), np.sin(angles)])

    return {
        "Round": ([cloud(centre, 1) for centre in ([0, 0], [9, 1], [4, 8])], none),
        "Overlapping": ([cloud(centre, 1) for centre in ([0, 0], [4, 0], [2, 3.5])], none),
        "Stretched": ([cloud([0, y], [4, 0.3]) @ [[1, 1], [-1, 1]] for y in (0, 2.4, 4.8)], none),
        "Unequal": ([cloud([0, 0], 2, 500), cloud([8, 3], 0.35, 50), cloud([8, -1], 0.35, 50)], none),
        "Rings": ([arc([0, 0], 1, (0, 1), 400), arc([0, 0], 0.4, (0, 1), 200)], none),
        "Curves in noise": (
            [arc([0, 0], 1, (0, 0.5)), arc([1, 0.4], 1, (0.5, 1))],
            random.uniform([-1.5, -1.2], [2.5, 1.6], (90, 2)),
        ),
        "Crossing": ([cloud([0, 0], [4, 0.15], 300) @ [[1, s], [-s, 1]] for s in (1, -1)], none),
        "No groups": ([random.random((600, 2))], none),
    }


def draw(axes, method, groups, noise):
    rows = np.vstack([*groups, noise])
    truth = np.repeat(np.arange(len(groups)), [len(group) for group in groups])
    result = julei.cluster(rows, method, None if method in FINDING_K else len(groups) if len(groups) > 1 else 3)
    colours = np.where(result.labels < 0, "#bbbbbb", COLOURS[result.labels % len(COLOURS)])
    axes.scatter(*rows.T, s=3, c=colours, linewidths=0)
    if len(groups) > 1:
        agreement = round(adjusted_rand_score(truth, result.labels[: len(truth)]), 2) + 0.0
        text, good = f"{agreement:.2f}", agreement >= GOOD
    else:
        text, good = result.verdict, result.verdict == "none"
    axes.text(0.97, 0.02, text, ha="right", va="bottom", transform=axes.transAxes, fontsize=9)
    axes.set(xticks=[], yticks=[], facecolor="white" if good else "#fde8e4")
    axes.set_ylim(rows[:, 1].min() - 0.2 * np.ptp(rows[:, 1]), None)
    axes.spines[:].set_color("#cccccc")


def main():
    data = tables()
    figure = Figure(figsize=(11, 9.6), dpi=90, layout="constrained")
    grid = figure.subplots(len(data), len(METHODS))
    for line, (title, (groups, noise)) in zip(grid, data.items(), strict=True):
        line[0].set_ylabel(title)
        for axes, method in zip(line, METHODS, strict=True):
            draw(axes, method, groups, noise)
    for axes, method in zip(grid[0], METHODS, strict=True):
        axes.set_title(method)
    figure.savefig(PICTURE)
    Image.open(PICTURE).convert("RGB").quantize(64, Image.Quantize.FASTOCTREE).save(PICTURE, optimize=True)


if __name__ == "__main__":
    main()
