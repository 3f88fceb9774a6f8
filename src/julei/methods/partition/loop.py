"""The loop of every method that gives rows to centres and moves the centres to their rows, in turns.

A run has the two halves as methods. One that is a named tuple also gives them as parts, and the loop
is then compiled with it.
"""

from typing import Any, Protocol

import numpy as np

from julei.engine.jit import driver, part

DRAINED = -1.0


class Run(Protocol):
    def assign(self, rows: Any) -> None:
        """Give the rows to the centres."""

    def move(self, careful: bool) -> float:
        """Move the centres, and say how much has changed: 0 for nothing, or DRAINED."""


@part()
def assign(run: Run, rows: Any) -> None:
    run.assign(rows)


@part()
def move(run: Run, careful: bool) -> float:
    return run.move(careful)


@driver
def converge(rows: Any, run: Run, steps: int, tolerance: float, careful: bool) -> tuple[int, float]:
    """Iterate until a move changes `tolerance` at most, ending with an assignment. Returns the steps
    taken and the last change.

    A `careful` run may stop short of moving the centres when a cluster has drained, and return DRAINED.
    """
    shift, taken = np.inf, 0
    while True:
        assign(run, rows)
        if shift <= tolerance or taken == steps:
            return taken, shift
        shift = move(run, careful)
        if shift <= 0:
            return taken + (shift == 0), shift
        taken += 1
