import numpy as np
import pandas as pd
import polars as pl
import pytest

from julei import InputError, scale
from julei.tables.observed import sort_observed
from julei.tables.scale import SCALES, fit_scaling

X = np.array([1.0, 2, 2, 5, 10])


@pytest.mark.parametrize(
    ("method", "wanted"),
    [
        ("none", X),
        ("center", X - 4),
        ("zscore", (X - 4) / X.std(ddof=1)),
        ("auto", (X - 4) / X.std(ddof=1)),
        ("minmax", (X - 1) / 9),
        ("range", (X - 4) / 9),
        ("robust", (X - 2) / 3),
        ("rank", [0, 0.375, 0.375, 0.75, 1]),
    ],
)
def test_each_scale_and_its_missing_cells(method, wanted):
    np.testing.assert_allclose(scale(np.append(X, np.nan), method), [*wanted, np.nan], atol=1e-15)


@pytest.mark.parametrize("method", SCALES[2:])
def test_rounding_is_not_signal(method):
    assert scale([1000.3, 1000.1 + 0.2, 1000.3], method).tolist() == [0, 0, 0]


def test_tiny_and_huge_values_are():
    assert scale(np.array([1, 2, 3]) * 1e-18, "minmax") == pytest.approx([0, 0.5, 1])
    assert scale(np.array([1, 2, 3]) * 1e200) == pytest.approx([-1, 0, 1])
    assert scale(np.array([1, 2, 3]) + 1.7e9).tolist() == [-1, 0, 1]


@pytest.mark.parametrize("method", SCALES)
def test_weights_act_as_repeats_and_scaling_inverts(method):
    values, counts = np.random.default_rng(0).lognormal(0, 1.5, 200), np.arange(200) % 3 + 1
    weighted = fit_scaling(sort_observed(values, counts * 1.0), method)[0]
    np.testing.assert_allclose(
        np.repeat(weighted.apply(values), counts), scale(np.repeat(values, counts), method), atol=1e-12
    )
    np.testing.assert_allclose(weighted.invert(weighted.apply(values)), values)


def test_auto_tames_heavy_skew_in_any_unit_and_direction():
    values = np.random.default_rng(0).lognormal(0, 1.5, 5000)
    tamed = scale(values, "auto")
    assert abs((tamed**3).mean()) < 1 < 5 < (scale(values) ** 3).mean()
    np.testing.assert_allclose(scale(7 - 1e9 * values, "auto"), -tamed, atol=1e-9)


@pytest.mark.parametrize("far", [5, 400, 1500, 3000])
def test_auto_does_not_take_a_distant_group_for_skew(far):
    values = np.random.default_rng(0).normal(size=10_000) + 1000 * (np.arange(10_000) < far)
    assert np.array_equal(scale(values, "auto"), scale(values, "zscore"))


def test_frames_come_back_as_they_came():
    data = {"name": ["a", "b", "c"], "x": [1, None, 3]}
    frame = scale(pd.DataFrame(data, index=[7, 8, 9]), "minmax")
    pd.testing.assert_frame_equal(frame, pd.DataFrame(data | {"x": [0, None, 1]}, index=[7, 8, 9]))
    assert scale(pl.DataFrame(data), "minmax").rows() == [("a", 0), ("b", None), ("c", 1)]
    with pytest.raises(InputError, match="no scale 'log'"):
        scale(X, "log")
