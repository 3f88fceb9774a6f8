"""balance() and its result."""

from functools import cached_property
from typing import TYPE_CHECKING, Any, Unpack

import polars as pl

from julei.analysis.balance import Comparison, check_extra, compare, read_classes
from julei.analysis.labelled import with_columns
from julei.analysis.options import check_count
from julei.analysis.rebalanced import checked_way, possible_ways, rebalanced
from julei.analysis.rebalancing import WAYS
from julei.analysis.trials import CLASSIFIERS, MEASURES
from julei.engine import progress
from julei.engine.resources import Resources
from julei.errors import InputError
from julei.report import balance as wording
from julei.report.backend import load_matplotlib
from julei.report.language import language_asked, voice
from julei.tables.plan import Choosing, open_table
from julei.tables.scale import check_scale
from julei.tables.write_options import WriteOptions, write_options_for

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_FOLDS, _SEEDS = 20, 2**32


def balance(
    data: Any,
    target: str | int,
    scale: str = "auto",
    seed: int = 0,
    *,
    rare: Any = None,
    folds: int = 5,
    method: str | None = None,
    threads: int | None = None,
    lang: str | None = None,
    **options: Unpack[Choosing],
) -> "Balance":
    """Compare five ways to rebalance a rare class across six classifiers, by cross-validation.

    `target` is the column of classes, and `rare` the one that is told from the rest: the smallest by default.
    `method` is the way in which the result rebalances the table. It needs the extra `balance`.

    >>> balance("loans.xlsx", "default").rebalanced("smote")  # doctest: +SKIP
    """
    check_extra()
    check_count("--seed", seed, 0)
    check_count("--folds", folds, 2)
    if folds > _MOST_FOLDS:
        raise InputError(f"--folds can be {_MOST_FOLDS} at most, not {folds}.")
    if any(options.get(name) is not None for name in ("weights", "column_weights")):
        raise InputError("Rebalancing takes no weights of rows or columns.")
    scale, seed, lang = check_scale(scale), int(seed) % _SEEDS, language_asked(lang)
    resources = Resources(threads)
    with resources.applied():
        progress.stage("Reading the table")
        classes = read_classes(open_table(data, options), target, rare, options)
        way = None if method is None else checked_way(classes, method)
        return Balance(compare(classes, scale, int(folds), seed), way, scale, seed, lang, resources)


class Balance:
    """A comparison of ways to rebalance. Printing it gives the table.

    `rare` is the class that was told from the rest, and `best` the way with the highest mean AUC, "none" aside.
    `method` is the way that was asked for, or else the best one that can take the whole table.
    """

    def __init__(
        self, found: Comparison, way: str | None, scale: str, seed: int, lang: str, resources: Resources
    ) -> None:
        self._resources = resources
        self._found, self._scale, self._seed, self.lang = found, scale, seed, lang
        self.rare, self.notes = found.classes.rare, found.notes
        aucs = dict(zip(WAYS, found.trials.measures[:, :, -1].mean(axis=(1, 2)).tolist(), strict=True))
        self.best = max(WAYS[1:], key=aucs.__getitem__)
        self.method = way or max(possible_ways(found.classes), key=aucs.__getitem__)

    @cached_property
    def table(self) -> Any:
        """A row for each classifier and way, with each measure's mean and its deviation over the folds."""
        return self._found.classes.plan.table.native(pl.DataFrame(self.summary["results"]))

    @cached_property
    def summary(self) -> dict[str, Any]:
        """Plain data for JSON."""
        classes, measures, results = self._found.classes, self._found.trials.measures, list[dict[str, Any]]()
        for c, name in enumerate(CLASSIFIERS):
            for w, way in enumerate(WAYS):
                results.append({"classifier": name, "method": way})
                for measure, line in zip(MEASURES, measures[w, c], strict=True):
                    results[-1] |= {measure: float(line.mean()), f"{measure}_sd": float(line.std(ddof=1))}
        return {
            "source": classes.plan.table.name,
            "rows": len(classes.rows),
            "columns": [column.summary() for column in classes.plan.columns],
            "target": classes.target,
            "rare": self.rare,
            "rare_rows": int(classes.is_rare.sum()),
            "sampled": self._found.sampled,
            "folds": measures.shape[-1],
            "best": self.best,
            "results": results,
            "notes": self.notes,
        }

    def frame(self, method: str | None = None) -> pl.DataFrame:
        """`rebalanced`, in Polars."""
        way = self.method if method is None else checked_way(self._found.classes, method)
        with self._resources.applied():
            rows, origins = rebalanced(self._found.classes, way, self._scale, self._seed)
        return with_columns(rows, {"origin": origins})

    def write_options(self) -> WriteOptions:
        """Find how the table spells its numbers, so that a file of `frame` keeps to it."""
        plan = self._found.classes.plan
        return write_options_for(plan.table, plan.columns)

    def rebalanced(self, method: str | None = None) -> Any:
        """The whole table with equal classes, by "under", "clusters", "over" or "smote"; by default, `self.method`.

        Its column `origin` says whether a row is real, a copy or synthetic. Train on it, and never test on it.
        """
        return self._found.classes.plan.table.native(self.frame(method))

    def plot(self, ax: "Axes | None" = None, classifier: str | None = None) -> "Axes":
        """The ROC curves, averaged over the folds: a panel for each classifier, or those of the one named."""
        if classifier not in (None, *CLASSIFIERS):
            raise InputError(f"The classifiers are {', '.join(CLASSIFIERS)}; not {classifier!r}.")
        load_matplotlib()
        from julei.report.fonts import with_fonts

        return with_fonts(wording.curves(voice(self.lang), self._found, classifier, ax), self.lang)

    def __repr__(self) -> str:
        return wording.text(voice(self.lang), self._found, self.best)
