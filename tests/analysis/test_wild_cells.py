import numpy as np
import polars as pl
import pytest

import julei
from julei.analysis.catalogue import METHODS
from julei.tables.observed import sort_observed
from julei.validity.agreement import adjusted_rand

FACTS = ["cluster", "confidence", "second_choice", "outlier"]


def groups(n=300, seed=0):
    random = np.random.default_rng(seed)
    truth = np.arange(n) % 3
    spend = np.array([100, 300, 500])[truth] + random.normal(0, 20, n)
    age = np.array([30, 60, 45])[truth] + random.normal(0, 2, n)
    return pl.DataFrame({"spend": spend, "age": age}), truth


def with_cells(table, name, cells):
    return table.with_columns(table[name].clone().scatter(list(cells), list(cells.values())))


def wild_count(values, weights=None):
    wild = sort_observed(np.asarray(values, float), weights).screened(0.0).wild
    return wild.cells if wild else 0


@pytest.mark.parametrize("n", [30, 300, 100_000])
@pytest.mark.parametrize("factors", [[10], [1e6], [-100], [0.1], [10, 1000, -1e5]])
def test_slips_are_found_in_any_unit_and_origin(n, factors):
    values = np.random.default_rng(n).normal(170, 6, n)
    values[: len(factors)] *= factors
    for moved in (values, values * 1e-9, 1.7e9 - values):
        assert wild_count(moved) == len(factors)


@pytest.mark.parametrize("sigma", [0.5, 1.0, 1.5])
def test_a_slip_is_found_in_a_skewed_column(sigma):
    values = np.random.default_rng(0).lognormal(3, sigma, 2000)
    assert wild_count(values) == 0
    assert wild_count(np.append(values, np.median(values) * 1e5)) == 1


@pytest.mark.parametrize("n", [100, 3000])
@pytest.mark.parametrize(
    "draw",
    [
        lambda random, n: random.lognormal(0, 2, n),
        lambda random, n: random.pareto(1.5, n),
        lambda random, n: random.standard_t(3, n),
        lambda random, n: random.lognormal(3, 1, n) * (random.random(n) < 0.1),
        lambda random, n: random.poisson(0.05, n),
    ],
)
def test_honest_tails_seldom_have_a_wild_cell(draw, n):
    random = np.random.default_rng(0)
    assert np.mean([wild_count(draw(random, n)) > 0 for _ in range(200)]) < 0.06


@pytest.mark.parametrize("far", [[1000] * 3, [1000] * 5, [999, 1001.5, 1000.2, 1000], [900, 950, 1000, 1040, 1100]])
def test_a_small_distant_group_is_not_wild_but_a_slip_beyond_it_is(far):
    values = np.append(np.random.default_rng(0).normal(size=20_000), far)
    assert wild_count(values) == 0
    assert wild_count(np.append(values, 1e6)) == 1


def test_a_frequency_makes_a_group_and_a_survey_weight_does_not():
    values = np.append(np.random.default_rng(0).normal(size=200), 1000)
    assert wild_count(values, np.append(np.ones(200), 6)) == 0
    assert wild_count(values, np.append(np.ones(200), 6.3)) == 1


def test_a_typo_beside_a_noise_column_leaves_the_groups():
    table, truth = groups()
    table = with_cells(table, "spend", {7: 30012}).with_columns(age=np.random.default_rng(1).normal(size=300))
    result = julei.cluster(table)
    assert adjusted_rand(result.labels, truth) > 0.95
    assert result.table["outlier"][7]
    assert result.summary["wild_cells"] == {"spend": 1}
    assert result.summary["outlier_columns"][0] == "spend"
    assert "1 wild cell in 'spend'" in " ".join(result.notes)
    assert "spend = 30,012" in " ".join(repr(result).split())
    assert max(result.summary["centres"]["spend"]) == pytest.approx(500, abs=8)


@pytest.mark.parametrize("name", ["auto", *(name for name in METHODS if name != "kmodes")])
def test_the_other_rows_are_clustered_as_if_the_slips_were_absent(name, tmp_path):
    table, _ = groups(150)
    table = with_cells(with_cells(table, "spend", {0: 3e8, 7: -9000}), "age", {20: 4500})
    slips = [0, 7, 20]
    k = 3 if name != "auto" and METHODS[name].takes_k else None
    result = julei.cluster(table, name, k)
    result.save(tmp_path / "m.julei")
    assigned = julei.load(tmp_path / "m.julei").assign(table[slips]).table
    assert assigned.select(FACTS).equals(result.table[slips].select(FACTS))
    assert assigned["outlier"].all()
    assert result.sizes == sorted(result.sizes, reverse=True)
    assert min(result.sizes) > 3
    if name == "auto" or not METHODS[name].has_noise:
        assert result.labels.min() == 0
    if k:
        clean = julei.cluster(table.filter(~np.isin(np.arange(150), slips)), name, k)
        assert adjusted_rand(np.delete(result.labels, slips), clean.labels) == 1


@pytest.mark.parametrize(
    "options",
    [{"metric": "gower", "method": "average"}, {"metric": "mahalanobis"}, {"reduce": "pca:2"}, {"max_size": 120}],
)
def test_a_slip_sets_no_range_covariance_or_axis(options):
    table, truth = groups()
    result = julei.cluster(with_cells(table, "spend", {2: 5e7}), **{"method": "kmeans", "k": 3} | options)
    assert adjusted_rand(result.labels, truth) == 1
    assert result.table["outlier"][2]


def test_row_order_changes_nothing():
    table = with_cells(groups()[0], "spend", {5: 1e5, 6: -4e4})
    order = np.random.default_rng(0).permutation(300)
    assert julei.cluster(table[order]).table.equals(julei.cluster(table).table[order])


def test_an_explicit_scale_keeps_the_cell():
    result = julei.cluster(with_cells(groups()[0], "spend", {7: 30012}), "kmeans", 3, "zscore")
    assert result.sizes[-1] == 1
    assert result.summary["wild_cells"] == {}


def test_outliers_ranks_the_slip_first_and_score_looks_past_it():
    table, truth = groups()
    table = with_cells(table, "spend", {7: 30012})
    assert julei.outliers(table).scores.argmax() == 7
    assert julei.score(table, truth).scores["r_squared"] > 0.95


def test_a_row_that_is_far_in_every_column_is_no_slip():
    result = julei.cluster(pl.concat([groups()[0], pl.DataFrame({"spend": [9e4], "age": [7e3]})]), "ward", 4)
    assert result.sizes == [100, 100, 100, 1]
    assert result.summary["wild_cells"] == {}


def test_many_slips_of_one_kind_do_not_set_the_scale():
    table, truth = groups(20_000)
    table = with_cells(table, "spend", {row: 100 * table["spend"][row] for row in range(20)})
    table = table.with_columns(age=np.random.default_rng(1).normal(size=20_000))
    assert adjusted_rand(julei.cluster(table).labels, truth) > 0.95
