"""The cheapest labels that meet every rule, for given costs.

The transport of single rows comes first, and is the answer if it happens to keep the links. Otherwise
an integer programme labels anew the groups that it broke, with those that are nearest to a border.
"""

import numpy as np

from julei.engine.arrays import Array
from julei.errors import TooTight
from julei.methods.constraints.programme import crowd, solve
from julei.methods.constraints.rules import Groups, Rules, size_limits
from julei.methods.constraints.transport import transport

_BORDER = 8  # groups from each cluster that are opened at first, where sizes bind


class Allotter:
    def __init__(self, rules: Rules, groups: Groups, k: int) -> None:
        self.rules, self.groups, self.limits, self.prices = rules, groups, size_limits(rules, groups, k), np.zeros(k)

    def __call__(self, costs: Array) -> Array:
        """`costs` has a row for each row and a column for each cluster."""
        of_rows, sizes, firsts, _ = self.groups
        if len(sizes) == len(of_rows):
            labels = transport(costs, *self.limits, self.prices)
            return self._mended(costs, labels, np.zeros(len(labels), np.bool_)) if len(self.groups.apart) else labels
        sums = np.column_stack([np.bincount(of_rows, line) for line in costs.T])
        labels = transport((sums / sizes[:, None])[of_rows], *self.limits, self.prices)
        broken = np.bincount(of_rows, labels != labels[firsts][of_rows]) > 0
        return self._mended(sums, labels[firsts], broken)[of_rows]

    def _mended(self, costs: Array, labels: Array, opened: Array) -> Array:
        apart, border, pending = self.groups.apart, _BORDER * bool(self.prices.any()), bool(opened.any())
        while len(clashes := apart[labels[apart[:, 0]] == labels[apart[:, 1]]]) or pending:
            opened[clashes] = True
            opened[apart[opened[apart].any(axis=1)]] = True  # their partners too, which saves most rounds
            if border:
                opened[self._near_borders(costs, labels, border)] = True
            found = self._solved(costs, labels, opened)
            if pending := found is None:
                if opened.all() or border == _BORDER * 4:
                    self._explain(bool(opened.all()))
                border = max(border, _BORDER) * 4
            else:
                labels[opened] = found
        return labels

    def _near_borders(self, costs: Array, labels: Array, count: int) -> Array:
        """From each cluster, the groups that lose least by leaving it, and those that lose least by joining it."""
        if count * len(self.prices) * 2 >= len(labels):
            return np.arange(len(labels))
        priced, every = costs / self.groups.sizes[:, None] + self.prices, np.arange(len(labels))
        losses = priced - priced[every, labels][:, None]
        losses[every, labels] = np.inf
        order = np.lexsort([losses.min(axis=1), labels])
        leaving = order[every - np.searchsorted(labels[order], labels[order]) < count]
        return np.append(leaving, np.argpartition(losses, count, axis=0)[:count])

    def _solved(self, costs: Array, labels: Array, opened: Array) -> Array | None:
        (least, most), (_, sizes, _, apart) = self.limits, self.groups
        taken = np.bincount(labels[~opened], sizes[~opened], len(self.prices))
        inside = (opened.cumsum() - 1)[apart[opened[apart].all(axis=1)]]
        priced = costs[opened] + (np.outer(sizes[opened], self.prices) if least == most else 0.0)
        return solve(priced, inside, (sizes[opened], least - taken, most - taken))

    def _explain(self, certain: bool) -> None:
        """Raise if the cannot-links are at fault, or if it is `certain` that something is."""
        k, (least, most), groups, rules = len(self.prices), self.limits, self.groups, self.rules
        if len(crowded := crowd(groups.apart, k)):
            through = ", and the rows that must link with them," * bool((groups.sizes[crowded] > 1).any())
            fault = f"the cannot-links among {rules.named(groups.firsts[crowded])}{through} need more than {k} clusters"
        elif certain:
            linked = np.union1d(np.flatnonzero(groups.sizes > 1), groups.apart)
            linked = linked[np.argsort(-groups.sizes[linked], kind="stable")]
            joined = f"; the largest group that must-links join has {groups.sizes.max():,} rows" * bool(len(rules.must))
            fault = (
                f"no {k} clusters with sizes from {least:,} to {most:,} keep the links of "
                f"{rules.named(groups.firsts[linked])}{joined}"
            )
        else:
            return
        raise TooTight(f"The constraints conflict: {fault}.")
