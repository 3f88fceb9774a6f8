"""A table and a chart from the files that `python -m benchmarks --save` wrote: the first is the main run."""

import argparse
import json
import statistics
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure


def by_job(path):
    jobs = {}
    for line in path.read_text("utf-8").splitlines():
        record = json.loads(line)
        jobs.setdefault(record["case"].partition(": ")[0], {})[record["case"]] = record
    return {job: sorted(records.values(), key=lambda record: record["ratio"]) for job, records in jobs.items()}


def shown(ratio):
    text = f"{ratio:.0f}" if ratio >= 10 else f"{np.floor(10 * ratio) / 10:.1f}"
    return text if ratio >= 2 else f"**{text}**"


def spread(records):
    ratios = [record["ratio"] for record in records]
    return f"{shown(statistics.median(ratios))}; {shown(ratios[0])}" if ratios else ""


def table(runs):
    main, *others = runs.values()
    lines = [["Job", "Inputs", *runs, "Under 2×, in the first"], ["---"] * (len(runs) + 3)]
    for job, records in main.items():
        losses = [
            f"{r['case'].partition(': ')[2]} ({shown(r['ratio'])} {r['peer']})" for r in records if r["ratio"] < 2
        ]
        lines.append(
            [job, str(len(records)), spread(records), *(spread(run.get(job, [])) for run in others), "; ".join(losses)]
        )
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def chart(runs, path):
    jobs = list(next(iter(runs.values())))
    figure = Figure(figsize=(7.5, 1 + 0.3 * len(jobs)), dpi=110, layout="constrained")
    ax = figure.add_subplot(xscale="log", xlabel="Times as fast as the fastest peer")
    ax.axvspan(1e-3, 2, color="#D55E00", alpha=0.08, linewidth=0)
    for number, (name, run) in enumerate(runs.items()):
        points = [(r["ratio"], jobs.index(job) + 0.22 * number) for job in jobs for r in run.get(job, [])]
        colour = ("#0072B2", "#E69F00", "#009E73")[number]
        ax.plot(*zip(*points, strict=True), "os^"[number], color=colour, markersize=4.5, alpha=0.8, label=name)
    ax.set_xticks(ticks := [0.5, 1, 2, 5, 10, 30, 100, 300], map(str, ticks))
    ax.set_yticks(np.arange(len(jobs)) + 0.11 * (len(runs) - 1), jobs)
    ax.set(xlim=(0.8 * min(line.get_xdata().min() for line in ax.lines), None), ylim=(len(jobs), -0.5))
    ax.grid(axis="x", color="#dddddd")
    ax.minorticks_off()
    ax.spines[["top", "right"]].set_visible(False)
    ax.legend(frameon=False, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3)
    figure.savefig(path)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.chart", description=__doc__)
    parser.add_argument("picture", type=Path)
    parser.add_argument("runs", nargs="+", type=Path, help="each is named after its file")
    options = parser.parse_args()
    runs = {path.stem: by_job(path) for path in options.runs}
    chart(runs, options.picture)
    print(table(runs))
