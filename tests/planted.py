"""Small tables with three planted groups, to which tests add a column that could mislead."""

import numpy as np
import pandas as pd

from julei.tables.encoding import encode
from julei.tables.plan import plan
from julei.tables.read import read

N = 300
GROUPS = np.arange(N) % 3
OPTIONS = np.array(["Radio", "TV", "Press", "Gym", "Run", "Swim", "Tea", "Milk", "Juice"])
AGREEMENT = ["Strongly disagree", "Disagree", "Neither agree nor disagree", "Agree", "Strongly agree"]


def blobs(seed=0, **more):
    centres = np.array([[30, 20], [80, 25], [55, 60]])
    rows = centres[GROUPS] + np.random.default_rng(seed).normal(0, 4, (N, 2))
    return pd.DataFrame(rows, columns=["a", "b"]).assign(**more)


def ticks(seed=0):
    """Each group mostly ticks its own three of the nine options."""
    chances = np.where(np.arange(9) // 3 == GROUPS[:, None], 0.9, 0.05)
    return np.random.default_rng(seed).random((N, 9)) < chances


def ratings(seed=0, n_items=6, n_points=5):
    """Answers from 0. Each group rates its own items high."""
    means = np.where(np.arange(n_items) % 3 == GROUPS[:, None], 0.9, 0.15) * (n_points - 1)
    noise = np.random.default_rng(seed).normal(0, 0.14 * (n_points - 1), means.shape)
    return np.clip(np.rint(means + noise), 0, n_points - 1).astype(int)


def planned(source, **options):
    """Return the columns by name, the values of each input, and the notes as one text."""
    found = plan(read(source), options).without_copies(options)
    values = {column.name: encode(found.table, column) for column in found.inputs}
    return {column.name: column for column in found.columns}, values, "\n".join(found.notes)
