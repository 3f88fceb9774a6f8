"""Whatever julei writes, it reads back with the same values and roles."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from planted import AGREEMENT, OPTIONS, N, blobs, planned, ratings, ticks

import julei

RANDOM = np.random.default_rng(0)
COLUMNS = {
    "code": [f"{i:05}" for i in range(N)],
    "temp": [f"{own:.1f} °C" for own in RANDOM.normal(0, 9, N)],
    "share": [f"{own}%" for own in RANDOM.integers(-20, 90, N)],
    "price": [f"${own:,}" for own in RANDOM.integers(500, 9000, N)],
    "formula": RANDOM.choice(["=A1", "@home", "-x", "'=quoted"], N),
    "+odd name": RANDOM.integers(0, 5, N),
    "day": [f"{1 + i % 28}.03.2024" for i in range(N)],
    "start": [f"{i % 24}:{i % 60:02}" for i in range(N)],
    "lap": [f"{i % 40}:{i % 60:02}:00" for i in range(N)],
    "hour": RANDOM.integers(0, 24, N),
    "agrees": np.array([*AGREEMENT[:4], "Don't know"])[ratings()[:, 0]],
    "rating": np.where(RANDOM.random(N) < 0.1, 99, 1 + ratings()[:, 1]),
    "uses": [";".join(OPTIONS[row]) for row in ticks()],
    "ticked": np.where(ticks()[:, 0], "x", ""),
    "phone": [f"+44 7700 9{i:05}" for i in range(N)],
    "flag": RANDOM.random(N) < 0.4,
    "distance": RANDOM.integers(1, 50, N),
    "confidence": RANDOM.integers(1, 8, N),
    "cluster": RANDOM.choice(["north", "south", "east"], N),
}


@settings(max_examples=30, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(
    names=st.lists(st.sampled_from(list(COLUMNS)), min_size=3, max_size=7, unique=True),
    style=st.sampled_from([{}, {"sep": ";", "decimal": ","}, {"sep": "\t"}]),
    format=st.sampled_from(["csv", "xlsx", "parquet"]),
)
def test_values_and_roles_come_back(names, style, format, tmp_path_factory):
    folder = tmp_path_factory.mktemp("own")
    blobs(**{name: COLUMNS[name] for name in names}).round(2).to_csv(folder / "t.csv", index=False, **style)
    julei.cluster(folder / "t.csv", "kmeans", 3).write(folder / "out", format=format)
    columns, values, _ = planned(folder / "t.csv")
    columns_back, values_back, _ = planned(folder / "out" / f"clusters.{format}")
    assert [(own.kind, own.role) for own in columns.values()] == [
        (columns_back[name].kind, columns_back[name].role) for name in columns
    ]
    assert list(values_back) == list(values)
    for name in values:
        assert_allclose(values_back[name], values[name], rtol=1e-12, err_msg=name)


@pytest.fixture(scope="module")
def twice():
    """A table with the outputs of two runs."""
    return julei.cluster(julei.cluster(blobs(), "kmeans", 2).table, "mixture", 3).table


@pytest.mark.parametrize(
    "edit",
    [
        lambda table: table,
        lambda table: table.drop(columns=["cluster_name", "cluster_name_2"]),
        lambda table: table.drop(columns=["confidence", "second_choice_2", "outlier"]),
        lambda table: table[["cluster_2", "cluster", *table.columns.drop(["cluster", "cluster_2"])]],
        lambda table: table[["a", "b", "cluster", "cluster_2"]],
    ],
)
def test_earlier_outputs_are_no_inputs_after_editing(twice, edit):
    assert list(planned(edit(twice))[1]) == ["a", "b"]
    assert julei.score(edit(twice)).k == 3


def test_score_agrees_with_the_run_that_it_judges(tmp_path):
    frame = blobs().sub(50).round(1).astype(str) + " °C"
    result = julei.cluster(frame)
    scores = julei.score(result.write(tmp_path / "out") / "clusters.csv")
    assert (scores.verdict, result.verdict) == ("clear", "clear")
    assert scores.scores["silhouette"] == pytest.approx(result.scores["silhouette"])


def test_columns_of_the_user_that_only_bear_such_names_are_inputs():
    frame = pd.DataFrame({"confidence": RANDOM.random(N), "distance": RANDOM.random(N), "outlier": ticks()[:, 0]})
    assert list(planned(frame)[1]) == list(frame)


def test_the_method_s_fact_is_told_from_a_column_that_the_user_appended():
    appended = julei.cluster(blobs(), "kmeans", 3).table.assign(strength=RANDOM.random(N))
    assert list(planned(appended)[1]) == ["a", "b", "strength"]
    assert list(planned(julei.cluster(blobs(), "mixture", 3).table.iloc[:, ::-1])[1]) == ["b", "a"]


@pytest.mark.parametrize("memory", [None, 1])
def test_keys_of_any_type_join_with_the_parquet_output(memory, tmp_path):
    table = pa.Table.from_pandas(blobs(month=pd.period_range("2000-01", periods=N, freq="M")))
    pq.write_table(table.append_column("id", pa.array([RANDOM.bytes(16) for _ in range(N)], pa.uuid())), tmp_path / "t")
    julei.cluster(tmp_path / "t", "kmeans", 3, memory=memory).write(tmp_path / "out", format="parquet")
    joined = pd.read_parquet(tmp_path / "t").merge(
        pd.read_parquet(tmp_path / "out/clusters.parquet"), on=["id", "month"]
    )
    assert len(joined) == N
