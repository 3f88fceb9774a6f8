"""New rows that lie beyond the fitted ones."""

import io
import zipfile

import numpy as np
import polars as pl
import pytest

import julei
from julei.analysis.catalogue import METHODS

CASES = [
    *({"method": name} for name in METHODS if name != "kmodes"),
    *({"method": name, "scale": "rank"} for name in ("kmeans", "mixture", "ward", "dbscan", "hdbscan")),
    *({"method": name, "metric": "gower"} for name in ("kmedoids", "average", "dbscan")),
    {"method": "mixture", "drop_small": 3},
    {"method": "mixture", "k": 3, "merge_close": 0.8},
    {"method": "kmeans", "split_loose": 9.0},
]


def customers(seed=0):
    """A wide group of active customers, and after it a narrow one of those who bought once, long ago."""
    random = np.random.default_rng(seed)
    recency = np.append(random.uniform(0, 170, 300), random.uniform(320, 360, 200))
    spend = np.append(random.uniform(100, 400, 300), random.normal(20, 3, 200))
    return pl.DataFrame({"recency": recency, "spend": spend})


def fitted(options):
    return julei.cluster(customers(), **{"k": 2 if METHODS[options["method"]].takes_k else None} | options)


@pytest.mark.parametrize("options", CASES, ids=lambda options: "-".join(map(str, options.values())))
def test_lapsed_customers_go_where_they_belong_and_are_doubted(options):
    result = fitted(options)
    lapsed = pl.DataFrame({"recency": [520.0, 700, 9000], "spend": [20.0, 21, 19]})
    table = result.assign(lapsed).table
    assert table["outlier"].all()
    if METHODS[options["method"]].has_noise:  # though the reach of an HDBSCAN cluster may take in the first
        assert table["cluster"].to_list() in ([-1, -1, -1], [result.labels[-1], -1, -1])
        return
    assert np.isin(table["cluster"], result.labels[300:]).all()
    assert not np.isin(table["cluster"], result.labels[:300][customers()["recency"][:300] < 85]).any()
    assert table["confidence"].max() < 0.4
    assert table["confidence"][2] < 0.02
    assert (table["second_choice"] != table["cluster"]).all()
    if options["method"] == "mixture":
        np.testing.assert_allclose(table["probability"], table["confidence"], atol=5.1e-4)


def test_a_mixtures_widest_component_does_not_take_an_empty_corner():
    result = julei.cluster(customers(), "mixture", 2)
    row = result.assign({"recency": 355, "spend": 90}).table.row(0, named=True)
    assert row["cluster"] == result.labels[-1]
    assert row["outlier"]
    assert row["probability"] < 0.9


def test_a_mixture_gives_its_fitted_rows_their_labels_however_heavy_the_tails():
    rows = np.random.default_rng(0).standard_t(2.5, (3000, 3)) + 6 * (np.arange(3000) % 2)[:, None]
    result = julei.cluster(rows, "mixture", 3)
    facts = ["cluster", "confidence", "probability", "outlier"]
    assert result.assign(rows).table.select(facts).equals(result.table.select(facts))


def test_the_summary_says_how_many_rows_lie_beyond_and_where():
    result = julei.cluster(customers(), "mixture", 2)
    later = customers(1).with_columns(pl.col("recency") + 100)
    assignment = result.assign(later)
    (column,) = assignment.summary["beyond"]["columns"]
    assert assignment.summary["beyond"]["rows"] == 200
    assert (column["name"], column["below"], column["above"]) == ("recency", 0, 200)
    assert column["fitted_range"] == [customers()["recency"].min(), customers()["recency"].max()]
    text = " ".join(repr(assignment).split())
    assert "200 rows (40.0%) beyond the fitted range: 'recency'" in text
    assert "fit it again" in text


@pytest.mark.parametrize(("n", "d"), [(40, 2), (100, 50), (2000, 5)])
@pytest.mark.parametrize("draw", ["normal", "lognormal"])
def test_rows_of_the_same_population_are_seldom_beyond(n, d, draw):
    sample = getattr(np.random.default_rng(0), draw)
    result = julei.cluster(sample(size=(n, d)), "kmeans", 2)
    assert result.assign(sample(size=(2000, d))).summary["beyond"]["rows"] < (100 if draw == "normal" else 300)


def test_a_leader_that_learns_from_far_rows_stops_doubting_them():
    model = julei.cluster(customers(), "leader", threshold=1.5)
    later = customers(1).with_columns(pl.col("recency") + 200)
    assert model.assign(later).summary["beyond"]["rows"] >= 200
    assert model.assign(later, update=True).model.assign(later).summary["beyond"]["rows"] == 0


@pytest.mark.parametrize("part", ["limits", "radii"])
@pytest.mark.parametrize("shape", [(), (0,), (9, 9)])
def test_damaged_limits_are_refused(part, shape, tmp_path):
    julei.cluster(customers(), "mixture", 2).save(tmp_path / "whole.julei")
    array = io.BytesIO()
    np.save(array, np.zeros(shape))
    with zipfile.ZipFile(tmp_path / "whole.julei") as whole, zipfile.ZipFile(tmp_path / "m.julei", "w") as damaged:
        for entry in whole.namelist():
            damaged.writestr(entry, array.getvalue() if entry == f"guide/{part}.npy" else whole.read(entry))
    with pytest.raises(julei.InputError, match="damaged"):
        julei.load(tmp_path / "m.julei")
