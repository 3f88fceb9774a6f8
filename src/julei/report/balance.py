"""The comparison of ways to rebalance, as text and as ROC curves. Each finished phrase passes through `t`."""

from typing import TYPE_CHECKING

import numpy as np

from julei.analysis.balance import Comparison
from julei.analysis.rebalancing import WAYS
from julei.analysis.trials import CLASSIFIERS, FALSE_ALARMS
from julei.report.language import Voice
from julei.report.screen import Screen
from julei.report.text import visible
from julei.tables.wording import count, quote, say

if TYPE_CHECKING:
    from matplotlib.axes import Axes

TITLES = {
    "none": say("no rebalancing"),
    "under": say("random under-sampling"),
    "clusters": say("under-sampling by clusters"),
    "over": say("random over-sampling"),
    "smote": say("SMOTE"),
    "tree": say("Decision tree"),
    "bayes": say("Naive Bayes"),
    "network": say("Neural network"),
    "svm": say("SVM"),
    "bagging": say("Bagging"),
    "boosting": say("Boosting"),
}
_HEADINGS = (say("accuracy"), say("precision"), say("recall"), say("AUC"))
_LINES = ("-", "--", "--", "-.", "-.")


def text(t: Voice, found: Comparison, best: str) -> str:
    screen, classes, measures = Screen(t), found.classes, found.trials.measures
    rare, n, name = int(classes.is_rare.sum()), len(classes.rows), classes.plan.table.name
    share = say("{:,} of the {} in {} ({:.1%})", rare, count(n, "row"), name, rare / n)
    screen.add(say("Class {} of {} has {}", quote(classes.rare), quote(classes.target), share), *_findings(found, best))
    rows: list[list[str]] = [["", *_HEADINGS]]
    for c, classifier in enumerate(CLASSIFIERS):
        rows.append([TITLES[classifier]])
        for way, own in zip(WAYS, measures[:, c], strict=True):
            rows.append([f"  {t(TITLES[way])}", *(f"{line.mean():.3f} ± {line.std(ddof=1):.3f}" for line in own)])
    screen.add(table=screen.lines(rows))
    screen.add(
        say(
            "Means ± deviations over {}. Only training rows are rebalanced. Precision and recall are the rare class's.",
            count(measures.shape[-1], "fold"),
        ),
        *found.notes,
    )
    return str(screen)


def _findings(found: Comparison, best: str) -> list[str]:
    measures = found.trials.measures
    before, after = measures[0].mean(axis=0), measures[WAYS.index(best)].mean(axis=0)  # (measures, folds)
    (_, precision, recall, auc) = np.column_stack([before.mean(axis=1), after.mean(axis=1)])
    gain = after[-1] - before[-1]
    way, name = np.unravel_index(measures[:, :, -1].mean(axis=-1).argmax(), measures.shape[:2])
    return [
        say(
            "Of the four ways to rebalance, {} has the best mean AUC. Over all classifiers, it takes "
            "recall from {:.2f} to {:.2f}, precision from {:.2f} to {:.2f} and AUC from {:.3f} to {:.3f}.",
            TITLES[best],
            *recall,
            *precision,
            *auc,
        ),
        say("That gain in AUC is beyond its spread over the folds.")
        if gain.mean() > 2 * gain.std(ddof=1)
        else say("So no way raises the AUC: rebalancing only moves the point at which a row is called rare.")
        if gain.mean() <= 0
        else say("That is no clear gain in AUC: rebalancing mostly moves the point at which a row is called rare."),
        say(
            "Highest AUC: {} with {}, {:.3f}.",
            TITLES[CLASSIFIERS[name]],
            TITLES[WAYS[way]],
            measures[way, name, -1].mean(),
        ),
    ]


def written(way: str, path: object) -> str:
    return say("Wrote {}, the table after {}. Train on it, and test on other rows.", visible(path), TITLES[way])


def curves(t: Voice, found: Comparison, classifier: str | None = None, ax: "Axes | None" = None) -> "Axes":
    """One classifier's curves, or a panel for each, within `ax`."""
    from julei.report.style import plain_axes, users_text

    ax, font = plain_axes(ax, 5.5), {"family": users_text()["fontfamily"], "size": 8}
    if classifier:
        _panel(t, found, classifier, ax, True, True)
        ax.legend(frameon=False, loc="lower right", prop=font)
        return ax
    ax.set_axis_off()
    for c, name in enumerate(CLASSIFIERS):
        panel = plain_axes(ax.inset_axes((0.345 * (c % 3), 0.5 - 0.5 * (c // 3), 0.31, 0.42)))
        _panel(t, found, name, panel, c >= 3, c % 3 == 0)
    ax.legend(
        *panel.get_legend_handles_labels(),
        frameon=False,
        loc="lower center",
        bbox_to_anchor=(0.5, 0.97),
        ncols=3,
        prop=font,
    )
    return ax


def _panel(t: Voice, found: Comparison, name: str, ax: "Axes", is_bottom: bool, is_left: bool) -> None:
    from julei.report.style import INK, NOISE, colour, users_text

    ax.plot([0, 1], [0, 1], color=NOISE, linewidth=0.8)
    for w, recalls in enumerate(found.trials.curves[:, CLASSIFIERS.index(name)]):
        style = {"color": colour(w - 1) if w else INK, "linestyle": _LINES[w], "linewidth": 1.2}
        ax.plot(np.append(0, FALSE_ALARMS), np.append(0, recalls), label=t(TITLES[WAYS[w]]), **style)  # type: ignore[arg-type]
    ax.set(xlim=(-0.01, 1), ylim=(0, 1.01), xticks=[0, 0.5, 1], yticks=[0, 0.5, 1])
    ax.tick_params(labelsize=8, labelbottom=is_bottom, labelleft=is_left)
    ax.set_title(t(TITLES[name]), fontsize=10, **users_text())
    ax.set_xlabel(t(say("False positive rate")) * is_bottom, fontsize=9, **users_text())
    ax.set_ylabel(t(say("Recall")) * is_left, fontsize=9, **users_text())
