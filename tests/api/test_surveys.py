"""A survey as it was exported gives the clusters of its tidy form, with names that a reader understands."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from planted import AGREEMENT, GROUPS, OPTIONS, N, blobs, ratings, ticks

import julei
from julei.metrics import adjusted_rand_score

ITEMS = ["price", "taste", "health", "speed", "brand", "looks"]


def worded(scale=AGREEMENT):
    return pd.DataFrame(np.array(scale)[ratings()], columns=ITEMS)


def lists():
    return pd.DataFrame({"uses": [";".join(OPTIONS[row]) for row in ticks()]})


@pytest.mark.parametrize("n_items", [6, 12])
@pytest.mark.parametrize("method", ["auto", "kmeans", "ward", "mixture"])
def test_words_give_the_clusters_of_their_codes(method, n_items):
    codes = pd.DataFrame(ratings(n_items=n_items)).add_prefix("q")
    words = codes.map(AGREEMENT.__getitem__)
    found, tidy = (julei.cluster(frame, method, 3).labels for frame in (words, codes))
    assert adjusted_rand_score(found, tidy) == 1
    assert adjusted_rand_score(found, GROUPS) > 0.95


def test_names_say_which_way():
    result = julei.cluster(worded())
    for group in range(3):
        name = result.names[result.labels[group]]
        assert set(name.split(", ")) == {f"{item} ≥ Agree" for item in ITEMS[group::3]}


def test_refusers_are_no_cluster():
    codes = 1 + ratings(n_items=12)
    random = np.random.default_rng(0)
    codes[(random.random(N) < 0.1)[:, None] & (random.random(codes.shape) < 0.4)] = 99
    assert adjusted_rand_score(julei.cluster(pd.DataFrame(codes).add_prefix("q")).labels, GROUPS) > 0.95


@pytest.mark.parametrize(
    "options",
    [{}, {"method": "kmodes", "k": 3}, {"method": "mixture", "k": 3}, {"method": "average", "k": 3, "metric": "gower"}],
    ids=str,
)
def test_lists_of_choices(options, tmp_path):
    result = julei.cluster(lists(), **options)
    assert adjusted_rand_score(result.labels, GROUPS) > 0.85
    assert all(any(option in name for option in OPTIONS) for name in result.names)
    (column,) = result.summary["columns"]
    assert (column["kind"], column["share"], result.columns) == ("multi", pytest.approx(1), ["uses"])
    result.write(tmp_path / "out")
    again = julei.load(tmp_path / "out").assign(lists().replace(";", "┋", regex=True))
    assert adjusted_rand_score(again.labels, result.labels) > 0.98


def test_the_other_jobs_take_lists_of_choices():
    frame = blobs(uses=lists()["uses"], rare=np.arange(N) % 15 == 0)
    assert len(julei.outliers(frame).scores) == N
    assert "uses - Radio" in str(julei.cluster_variables(frame))
    synthetic = julei.balance(frame, "rare").rebalanced("smote").query("origin == 'synthetic'")
    assert set(";".join(synthetic["uses"].dropna()).split(";")) <= set(OPTIONS)


@pytest.mark.parametrize("write", [pyreadstat.write_sav, pyreadstat.write_dta])
def test_variable_labels_and_value_labels(write, tmp_path):
    codes = pd.DataFrame(1.0 + ratings(), columns=[f"q{j}" for j in range(6)])
    codes.iloc[::17, 2] = 9
    labels = dict(enumerate(AGREEMENT, 1)) | {9: "Don't know"}
    write(codes, tmp_path / "s", column_labels=ITEMS, variable_value_labels=dict.fromkeys(codes, labels))
    result = julei.cluster(tmp_path / "s")
    assert adjusted_rand_score(result.labels, GROUPS) > 0.95
    assert {(own["kind"], own["label"]) for own in result.summary["columns"]} == {("ordinal", own) for own in ITEMS}
    assert all(name.split()[0] in ITEMS for name in result.names)


def test_declared_categories_are_nominal(tmp_path):
    zones = np.random.default_rng(0).choice([11, 44, 31], N)
    pyreadstat.write_sav(blobs(zone=zones), tmp_path / "s.sav", variable_measure={"zone": "nominal"})
    for source in (tmp_path / "s.sav", blobs(zone=pd.Categorical(zones))):
        assert julei.cluster(source, "kmeans", 3).summary["columns"][2]["kind"] == "nominal"


def test_copies_count_once_but_are_grouped_as_variables():
    frame = blobs().assign(
        **{f"noise{j}": lambda _, j=j: (j + 1) * np.random.default_rng(1).random(N) for j in range(6)}
    )
    assert julei.cluster(frame, "kmeans", 3).columns == ["a", "b", "noise0"]
    assert "noise5" in str(julei.cluster_variables(frame))


def test_an_hour_stays_a_number_where_the_metric_has_no_circle():
    frame = blobs(hour=np.random.default_rng(0).uniform(1, 24, N))
    kinds = [julei.cluster(frame, "kmeans", 3, metric=own).summary["columns"][2]["kind"] for own in (None, "cosine")]
    assert kinds == ["cyclic", "numeric"]


def test_measures_that_spss_calls_nominal_by_default_are_numbers(tmp_path):
    pyreadstat.write_sav(blobs().round(), tmp_path / "s.sav", variable_measure=dict.fromkeys("ab", "nominal"))
    assert adjusted_rand_score(julei.cluster(tmp_path / "s.sav").labels, GROUPS) == 1


@pytest.mark.parametrize("n_broken_off", [45, 90])
@pytest.mark.parametrize("method", [None, "kmeans", "ward", "gmm"])
def test_respondents_who_broke_off_form_no_cluster(method, n_broken_off):
    frame = pd.DataFrame(1.0 + ratings(n_items=12)).add_prefix("q")
    frame.iloc[:n_broken_off, 1:] = np.nan
    result = julei.cluster(frame, **({"method": method, "k": 3} if method else {}))
    table = result.table
    assert set(table["cluster"]) == {0, 1, 2}
    assert len(set(zip(table["cluster"][n_broken_off:], GROUPS[n_broken_off:], strict=True))) == 3
    assert table["confidence"][:n_broken_off].max() <= 1 / 12
    assert not table["outlier"][:n_broken_off].any()


def test_six_slips_in_one_column_leave_the_groups_whole():
    frame = blobs()
    frame.loc[:5, "a"] = [700, 3000, 8100, 25_000, 55_000, 300_000]
    labels = julei.cluster(frame).table["cluster"]
    assert len(set(zip(labels[6:], GROUPS[6:], strict=True))) == labels.nunique() == 3


def test_a_start_on_a_row_that_was_left_out_is_refused_with_the_reason():
    frame = pd.DataFrame(1.0 + ratings(n_items=12)).add_prefix("q").assign(id=[f"r{row}" for row in range(N)])
    frame.iloc[0, 1:12] = np.nan
    frame.loc[1, "q0"] = 5432
    for row, reason in [("r0", "most of its inputs missing"), ("r1", "a wild cell")]:
        with pytest.raises(julei.InputError, match=reason):
            julei.cluster(frame, method="pam", k=3, init=f"{row},r10,r11")
