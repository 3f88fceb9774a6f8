"""What looks like a gap in a table, and is none."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

import julei

SEEDS = pytest.mark.parametrize("seed", range(4))


@SEEDS
@pytest.mark.parametrize("metric", [None, "gower"])
@pytest.mark.parametrize(("d", "share"), [(2, 0.02), (4, 0.05), (12, 0.15)])
def test_filled_cells_make_no_groups(d, share, metric, seed):
    random = np.random.default_rng(seed)
    rows = random.normal(size=(600, d)) + 8 * (np.arange(600) % 2)[:, None]
    assert julei.cluster(np.where(random.random(rows.shape) < share, np.nan, rows), metric=metric).k == 2


@SEEDS
@pytest.mark.parametrize("decimals", [1, 9])
def test_copies_of_measured_rows_make_no_groups(decimals, seed):
    random = np.random.default_rng(seed)
    noise = pd.DataFrame(random.normal(size=(300, 3)).round(decimals)).assign(g=random.choice(list("uvw"), 300))
    weighted = julei.cluster(noise.assign(w=random.integers(1, 30, 300)), weights="w")
    repeated = julei.cluster(pd.concat([noise] * 10))
    assert (weighted.verdict, repeated.verdict, max(weighted.k, repeated.k) <= 7) == ("none", "none", True)


@SEEDS
@pytest.mark.parametrize("d", [2, 3, 4])
def test_categories_have_groups_only_if_they_go_together(d, seed):
    random = np.random.default_rng(seed)
    noise = np.array(list(product("abc", repeat=d)) * (648 // 3**d))
    noise = np.delete(noise, random.integers(648, size=30), axis=0)
    linked = np.where(random.random(noise.shape) < 0.9, noise[:, :1], noise)
    assert julei.cluster(noise).verdict == julei.cluster(noise, "kmodes", 3).verdict == "none"
    assert julei.cluster(linked).verdict != "none"


@SEEDS
def test_groups_with_many_wrong_labels_are_not_clear(seed):
    random, truth = np.random.default_rng(seed), np.arange(600) % 3
    rows = random.normal(size=(600, 2)) + np.array([[0, 0], [12, 0], [0, 12]])[truth]
    labels = np.where(random.random(600) < 0.24, random.integers(3, size=600), truth)
    assert (julei.score(rows, truth).verdict, julei.score(rows, labels).verdict) == ("clear", "weak")
