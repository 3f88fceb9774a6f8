"""Places on the sphere, and cyclic columns on a circle."""

import json
import re
import zipfile

import numpy as np
import polars as pl
import pytest
from scipy.spatial.distance import pdist
from sklearn.metrics.pairwise import haversine_distances

import julei
from julei.analysis.catalogue import METHODS
from julei.spaces.metrics import METRICS
from julei.tables.plan import open_table, plan
from julei.tables.prepare import prepare
from julei.validity.agreement import adjusted_rand

TRUTH = np.arange(240) % 3
HOURS = {"kind": {"hour": "cyclic:24"}}
NUMERIC_METHODS = ["auto", *(name for name in METHODS if name != "kmodes")]


def around(centres, spread, seed=0):
    return np.array(centres)[TRUTH] + np.random.default_rng(seed).normal(0, spread, len(TRUTH))


def places(start=-180):
    longitudes = around([180, 0, -100], 2, seed=1)
    return pl.DataFrame({"latitude": around([-17, 50, 30], 2), "longitude": (longitudes - start) % 360 + start})


def hours():
    return pl.DataFrame({"hour": around([23.6, 8, 15], 0.8) % 24, "spend": around([10, 20, 30], 0.8, seed=1)})


def features(table, scale="auto", **options):
    opened = open_table(table, options)
    return prepare(opened, plan(opened, options).inputs, None, scale, METRICS["euclidean"])[1].rows


def assert_groups_found(table, name, **options):
    result = julei.cluster(table, name, 3 if name != "auto" and METHODS[name].takes_k else None, **options)
    clustered = result.labels >= 0
    assert clustered.mean() > 0.75
    assert adjusted_rand(result.labels[clustered], TRUTH[clustered]) > 0.98
    return result


@pytest.mark.parametrize("name", NUMERIC_METHODS)
@pytest.mark.parametrize("case", ["places", "places from 0 to 360, and depth", "hours"])
def test_no_method_splits_a_group_at_the_ends_of_the_range(name, case, tmp_path):
    table = {"places": places(), "hours": hours()}.get(case, places(0).with_columns(depth=around([5, 9, 13], 0.5, 2)))
    result = assert_groups_found(table, name, **HOURS if case == "hours" else {})
    result.save(tmp_path / "m.julei")
    assert julei.load(tmp_path / "m.julei").assign(table).labels.tolist() == result.labels.tolist()


@pytest.mark.parametrize("metric", ["gower", "manhattan", "chebyshev", "mahalanobis"])
def test_nor_does_any_metric(metric):
    assert_groups_found(places(), "average", metric=metric)
    assert_groups_found(hours().with_columns(spend=around([10, 30, 10], 0.8, 1)), "average", metric=metric, **HOURS)


@pytest.mark.parametrize("name", ["auto", "mixture", "kprototypes", "kmeans"])
def test_missing_cells(name):
    def with_gaps(table, column):
        return table.with_columns(table[column].clone().scatter(range(0, 240, 40), None))

    assert_groups_found(with_gaps(hours(), "hour"), name, **HOURS)
    assert_groups_found(with_gaps(places().with_columns(depth=around([5, 9, 13], 0.3, 2)), "latitude"), name)


@pytest.mark.parametrize("extent", [1e-3, 1.0, 60.0])
def test_distances_between_places_are_chords_under_one_factor(extent):
    degrees = np.random.default_rng(0).uniform(-extent, extent, (60, 2)) + np.array([25, 180])
    rows = features({"lat": degrees[:, 0], "lng": (degrees[:, 1] + 180) % 360 - 180})
    chords = 2 * np.sin(haversine_distances(np.radians(degrees))[np.triu_indices(60, 1)] / 2)
    np.testing.assert_allclose(pdist(rows) / pdist(rows)[0], chords / chords[0], rtol=1e-6)
    assert rows.var(axis=0, ddof=1).sum() == pytest.approx(2, rel=0.05)


def test_a_cycle_weighs_as_one_number_and_has_no_origin():
    table = hours().select("hour")
    rows = features(table, **HOURS)
    assert rows.var(axis=0, ddof=1).sum() == pytest.approx(1)
    np.testing.assert_allclose(features(table.select((pl.col("hour") + 7.3) % 24), **HOURS), rows, atol=1e-9)
    assert pdist(features({"hour": [23.95, 0.05, 12]}, "none", **HOURS))[0] == pytest.approx(0.1, rel=1e-3)


def test_numbers_that_are_no_degrees_or_have_an_explicit_scale_stay_plain():
    assert features(places() * 1000).shape[1] == 2
    np.testing.assert_allclose(features(places(), "zscore"), julei.scale(places().to_numpy()))


def test_places_are_profiled_named_and_ruled_across_the_date_line():
    table = places().with_columns(latitude=around([10, 10, 10], 2))
    result = julei.cluster(table, "kmeans", 3)
    cluster = result.labels[0]
    assert abs(result.profile["longitude"][int(cluster)]) == pytest.approx(180, abs=0.6)
    assert re.fullmatch(r"Near (9|10)\.\d°N (179\.\d|180\.0)°[EW]", result.names[cluster])
    portrait = result.summary["clusters"][cluster]
    assert re.fullmatch(r"\(longitude ≥ \d+ or < -\d+\)", portrait["rule"])
    assert portrait["precision"] == portrait["coverage"] == 1
    drawn = result.plot.places().lines[cluster].get_xdata()
    assert np.ptp(drawn) < 15


def test_places_within_a_city_have_names_of_their_own_and_look_past_null_island():
    table = pl.DataFrame({"lat": around([40.70, 40.72, 40.74], 0.001), "lon": around([-74, -73.98, -74], 0.001, 1)})
    result = julei.cluster(pl.concat([table, pl.DataFrame({"lat": [0.0], "lon": [0.0]})]))
    assert adjusted_rand(result.labels[:-1], TRUTH) == 1
    assert result.names[result.labels[1]] == "Near 40.720°N 73.980°W"
    assert result.k == 3


@pytest.mark.parametrize("name", ["kmeans", "kprototypes"])
def test_start_centres_are_given_in_degrees(name):
    result = julei.cluster(places(), name, init=[[-17, -179.9], [50, 359], [30, 260]])
    assert result.labels.tolist() == TRUTH.tolist()


def test_hours_are_profiled_named_and_ruled_across_midnight():
    result = julei.cluster(hours().select("hour"), **HOURS)
    cluster = result.labels[0]
    assert result.summary["centres"]["hour"][cluster] == pytest.approx(23.6, abs=0.2)
    assert re.fullmatch(r"hour around 23\.\d", result.names[cluster])
    assert re.fullmatch(r"\(hour ≥ [\d.]+ or < [\d.]+\)", result.summary["clusters"][cluster]["rule"])
    assert result.summary["clusters"][cluster]["coverage"] == 1
    assert set(result.assign({"hour": [24, 0, -0.5, 47.9]}).labels) == {cluster}


def test_months_are_shown_in_their_own_range():
    months = np.tile([11, 12, 12, 1, 5, 6, 6, 7], 20)
    result = julei.cluster({"month": months}, "kmeans", 2, kind={"month": "cyclic:12"})
    assert sorted(result.summary["centres"]["month"]) == pytest.approx([6, 12])


@pytest.mark.parametrize("period", [12, 24, 360])
def test_whole_steps_spread_evenly_round_a_circle_are_no_groups(period):
    random = np.random.default_rng(0)
    table = {"phase": random.integers(0, period, 1500), "x": random.normal(size=1500)}
    assert julei.cluster(table, kind={"phase": f"cyclic:{period}"}).verdict == "none"


def test_a_mixture_parts_no_group_on_a_circle_that_has_no_gap():
    random = np.random.default_rng(0)
    truth = np.arange(1200) % 4
    table = {"hour": (6 * truth + random.normal(0, 2, 1200)) % 24, "x": 10 * truth + random.normal(size=1200)}
    result = julei.cluster(table, "mixture", 4, **HOURS)
    assert adjusted_rand(result.labels, truth) > 0.995


@pytest.mark.parametrize("metric", ["cosine", "correlation", "canberra"])
def test_a_metric_that_needs_the_origin_refuses_a_cycle(metric):
    with pytest.raises(julei.InputError, match=r"'hour', which is cyclic.*hour=numeric"):
        julei.cluster(hours(), "average", 3, metric=metric, **HOURS)


def test_the_other_commands_take_a_cycle(run, tmp_path):
    table = hours().with_columns(y=around([1, 2, 3], 1, 3), group=TRUTH, rare=np.arange(240) % 12 == 0)
    table.write_csv(tmp_path / "t.csv")
    common = ["t.csv", "--kind", "hour=cyclic:24", "--json"]
    scored = json.loads(run("score", *common, "--labels", "group", "--columns", "hour,spend")[1])
    assert scored["scores"]["silhouette"] > 0.7
    for command in (["distance"], ["outliers"], ["variables"], ["balance", "--target", "rare"]):
        assert run(command[0], *common, *command[1:])[0] == 0, command


@pytest.mark.parametrize(
    "change",
    [
        {"circle": None},
        {"fill": [0.0]},
        {"circle": {"period": 0}},
        {"circle": {"axis": "latitude"}},
        {"circle": {"radius": float("nan")}},
        {"wild": {"low": 2, "high": 1, "reach": 1, "cells": 1, "period": 0}},
    ],
)
def test_a_damaged_circle_is_refused(change, tmp_path):
    julei.cluster(hours(), "kmeans", 3, **HOURS).save(tmp_path / "whole.julei")
    with zipfile.ZipFile(tmp_path / "whole.julei") as whole, zipfile.ZipFile(tmp_path / "m.julei", "w") as damaged:
        document = json.loads(whole.read("model.json"))
        stored = document["inputs"][0]
        for key, value in change.items():
            stored[key] = stored[key] | value if stored[key] and isinstance(value, dict) else value
        for entry in whole.namelist():
            damaged.writestr(entry, json.dumps(document) if entry == "model.json" else whole.read(entry))
    with pytest.raises(julei.InputError, match="damaged"):
        julei.load(tmp_path / "m.julei")


@pytest.mark.parametrize("seed", range(3))
def test_auto_neither_cuts_a_group_that_goes_all_round_nor_one_that_crosses_the_seam(seed):
    random = np.random.default_rng(seed)
    truth = np.arange(600) % 4
    table = {"x": 8 * truth + random.normal(size=600), "z": 8 * (truth % 2) + random.normal(size=600)}
    for hour in (random.integers(0, 24, 600), (6 * truth + random.normal(0, 2, 600)) % 24):
        assert adjusted_rand(julei.cluster(table | {"hour": hour}, **HOURS).labels, truth) > 0.98
