"""The user's constraints, in terms of a problem's rows."""

from itertools import combinations, pairwise
from typing import Any

import numpy as np

from julei.analysis.options import MethodOptions
from julei.analysis.problem import Problem
from julei.engine.arrays import Array
from julei.methods.constraints.rules import NO_PAIRS, Rules, grouped
from julei.tables.naming import RowFinder
from julei.tables.wording import count, joined, quote, say


def rules_of(problem: Problem, options: MethodOptions) -> tuple[Rules, list[str], int]:
    """The rules, notes on them, and the fewest clusters that are worth trying."""
    notes: list[str] = []

    def pairs(given: Any, option: str, among: Any) -> Array:
        if given is None:
            return NO_PAIRS
        sets = RowFinder(problem.plan).sets(given, option, notes)
        rows = np.array([pair for rows in sets for pair in among(rows.tolist())], np.int64).reshape(-1, 2)
        return np.unique(np.sort(problem.located(rows, option), axis=1), axis=0)

    rules = Rules(
        pairs(options.must_link, "--must-link", pairwise),
        pairs(options.cannot_link, "--cannot-link", lambda rows: combinations(rows, 2)),
        options.min_size,
        options.max_size,
        lambda rows: list(map(quote, problem.plan.row_names(problem.places[rows]))),
    )
    grouped(rules, len(problem.places))
    if met := _described(rules):
        notes.append(say("Met every constraint: {}. New rows go to their nearest centre, without them.", joined(met)))
    return rules, notes, max(2, -(-len(problem.places) // (rules.max_size or len(problem.places))))


def _described(rules: Rules) -> list[str]:
    phrases = []
    if len(rules.must):
        phrases.append(count(len(rules.must), "must-link"))
    if len(rules.cannot):
        phrases.append(count(len(rules.cannot), "cannot-link"))
    sizes = (say("minimum"), rules.min_size), (say("maximum"), rules.max_size)
    return phrases + [say("a {} size of {:,}", name, size) for name, size in sizes if size]
