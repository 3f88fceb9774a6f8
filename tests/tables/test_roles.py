"""Keys, weights, copies, cycles and contact details."""

import numpy as np
import pandas as pd
import pytest
from planted import GROUPS, N, blobs, planned

from julei.errors import InputError

RANDOM = np.random.default_rng(0)
KEYS = RANDOM.choice(10**6, N, replace=False)
WEIGHTS = RANDOM.lognormal(0, 0.5, N)


@pytest.mark.parametrize(
    ("name", "cells", "is_input"),
    [
        ("Customer Key", np.r_[KEYS[:-3], KEYS[:3]], False),
        ("booking_ref", np.r_[KEYS[:-9], KEYS[:9]], False),
        ("Respondent", KEYS, False),
        ("Variable", 61_617 + RANDOM.integers(1, 5, N).cumsum(), False),
        ("n", RANDOM.integers(1, 9, N).cumsum(), False),
        ("income", np.sort(KEYS), True),
        ("spend", RANDOM.integers(0, 900, N), True),
        ("key", RANDOM.integers(0, 12, N), True),
        ("wavelength", 400 + 2 * np.arange(N), True),
        ("weight", WEIGHTS / WEIGHTS.mean(), False),
        ("wt_final", WEIGHTS / WEIGHTS.mean(), False),
        ("权重", WEIGHTS / WEIGHTS.mean(), False),
        ("Sampling weight", 900 * WEIGHTS, False),
        ("weight", RANDOM.normal(70, 10, N), True),
        ("weight (kg)", WEIGHTS / WEIGHTS.mean(), True),
        ("Fruit Weight", WEIGHTS / WEIGHTS.mean(), True),
        ("weighted_score", WEIGHTS / WEIGHTS.mean(), True),
        ("专利授权数", RANDOM.integers(0, 600, N), True),
        ("hhid", KEYS, False),
        ("paid", RANDOM.integers(0, 900, N), True),
        ("time", 10 * np.delete(np.arange(N + 150), np.s_[::3]), True),
        ("Do you have a photo ID", RANDOM.choice(["Yes", "No"], N), True),
        ("ratio", WEIGHTS / WEIGHTS.mean(), True),
        ("column 2", np.tile([20240105, 20240311, 20240720], N // 3), False),
        ("cluster", GROUPS, False),
    ],
    ids=lambda own: own if isinstance(own, str) else "",
)
def test_role_in_any_row_order(name, cells, is_input):
    frame = blobs(**{name: cells})
    column = planned(frame)[0][name]
    assert (column.role == "input") == is_input
    assert planned(frame.sort_values("a", ignore_index=True))[0][name] == column


@pytest.mark.parametrize(
    "copy",
    [
        lambda a: (a - a.mean()) / a.std(),
        lambda a: ((a - a.mean()) / a.std()).round(3),
        lambda a: 32 - 1.8 * a,
        lambda a: a.astype(np.float32),
        lambda a: a * 1e-9,
    ],
)
def test_a_linear_copy_counts_once(copy):
    frame = blobs()
    frame.loc[:9, "a"] = np.nan
    frame["copy"] = copy(frame["a"])
    assert list(planned(frame)[1]) == ["a", "b"]
    assert list(planned(frame, columns="a,copy")[1]) == ["a", "copy"]


def test_a_z_score_gives_way_to_its_original():
    frame = blobs()
    frame.insert(0, "z", (frame["b"] - frame["b"].mean()) / frame["b"].std())
    assert planned(frame)[0]["z"].reason == "a copy of 'b'"


def test_a_relabelled_category_counts_once():
    codes = RANDOM.integers(0, 3, N)
    frame = blobs(state=np.array(["Ohio", "Utah", "Iowa"])[codes], short=np.array(["OH", "UT", "IA"])[codes])
    frame.insert(0, "fips", np.array([39, 49, 19])[codes])
    assert list(planned(frame)[1]) == ["a", "b", "state"]


def test_close_measures_are_no_copies():
    far_apart = pd.DataFrame(1000 * GROUPS[:, None] + RANDOM.normal(size=(N, 2)), columns=["a", "b"])
    one_wild_row = blobs()
    one_wild_row.loc[0] = 1e9
    assert list(planned(far_apart)[1]) == list(planned(one_wild_row)[1]) == ["a", "b"]


@pytest.mark.parametrize(
    ("name", "cells", "period"),
    [
        ("hour", RANDOM.uniform(0, 24, N), 24),
        ("PickupHour", [f"{hour:02}" for hour in RANDOM.integers(0, 24, N)], 24),
        ("hour_of_day", RANDOM.integers(0, 24, N), 24),
        ("month", RANDOM.integers(1, 13, N), 12),
        ("月份", RANDOM.integers(1, 13, N), 12),
        ("wind direction (deg)", RANDOM.uniform(0, 360, N), 360),
        ("heading", RANDOM.uniform(-180, 180, N), 360),
        ("last_login_hour", RANDOM.uniform(0, 24, N), 24),
        ("Hour (0-23)", RANDOM.integers(0, 24, N), 24),
        ("下单小时", RANDOM.integers(0, 24, N), 24),
        ("wind_deg", RANDOM.uniform(0, 360, N), 360),
        ("course_fee", RANDOM.uniform(0, 360, N), 0),
        ("bearing_temp", RANDOM.uniform(0, 360, N), 0),
        ("visits_month", RANDOM.integers(1, 13, N), 0),
        ("Orders_12_Month", RANDOM.integers(1, 13, N), 0),
        ("price ($/hour)", RANDOM.uniform(0, 24, N), 0),
        ("sleep_hr", RANDOM.uniform(0, 24, N), 0),
        ("hours", RANDOM.uniform(0, 24, N), 0),
        ("cost per hour", RANDOM.uniform(0, 24, N), 0),
        ("hour", RANDOM.uniform(0, 100, N), 0),
        ("month", RANDOM.integers(1, 60, N), 0),
        ("knee angle", RANDOM.uniform(0, 150, N), 0),
    ],
    ids=lambda own: own if isinstance(own, str) else "",
)
def test_cycles_are_found_by_name_and_range(name, cells, period):
    column = planned(blobs(**{name: cells}))[0][name]
    assert (column.kind, column.period, column.role) == ("cyclic" if period else "numeric", period, "input")


def test_times_of_day_and_durations():
    data = {"at": ["23:30", "0:15", "6:00 PM"], "took": ["30:00:00", "0:01:30.5", "2:05"], "x": [1.5, 2, 4]}
    columns, values, _ = planned(data)
    assert (columns["at"].role, values["took"].tolist()) == ("describe", [108_000, 90.5, 125])
    assert planned(data, columns="at")[1]["at"].tolist() == [23.5, 0.25, 18]


@pytest.mark.parametrize("n_different", [N, 5])
@pytest.mark.parametrize(
    ("name", "spelling"),
    [
        ("who", "p{}@example.org".format),
        ("c", "(555) 010-{:04}".format),
        ("c", "+44 7700 9{:05}".format),
        ("c", "+4477009{:05}".format),
        ("c", lambda i: 13_800_000_000 + 7919 * i),
        ("Mobile", lambda i: 5_550_100_000 + 7919 * i),
        ("Phone", lambda i: f"{4_155_550_000 + 7 * i}.0"),
        ("Mobile number", lambda i: 4_155_550_000.0 + 7 * i),
        ("QQ号", lambda i: 10_000_000 + 7919 * i),
        ("Address Line 1 (optional)", "{} High Street".format),
        ("customer", "07700{:06}".format),
        ("IP", "2001:db8:0:1::{:x}".format),
        ("联系电话", "0101{:06}".format),
        ("from", lambda i: f"192.0.{i // 200}.{i % 200}"),
    ],
)
def test_contact_details_are_never_inputs(name, spelling, n_different):
    frame = blobs(**{name: [spelling(i % n_different) for i in range(N)]})
    column = planned(frame)[0][name]
    assert (column.role, column.reason, column.levels) == ("dropped", "contact details", ())
    with pytest.raises(InputError, match="contact details"):
        planned(frame, columns=["a", name])


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("Phone Service", ["Yes", "No"] * (N // 2)),
        ("mobile", RANDOM.integers(0, 900, N)),
        ("地址", RANDOM.integers(0, 30, N)),
        ("mobile_revenue", RANDOM.integers(2 * 10**6, 9 * 10**6, N)),
        ("手机销量", RANDOM.integers(2 * 10**6, 9 * 10**6, N)),
        ("x", RANDOM.integers(14 * 10**9, 18 * 10**9, N)),
        ("How often do you check email", [f"About {word}" for word in "abcdef"] * (N // 6)),
        ("收货地址", list("京津冀晋蒙辽") * (N // 6)),
        ("GDP", RANDOM.integers(10**9, 10**11, N)),
        ("band", ["1000-1999", "2000-2999", "10000-19999"] * (N // 3)),
    ],
)
def test_what_only_looks_like_contact_details(name, cells):
    assert planned(blobs(**{name: cells}))[0][name].role == "input"
