"""Wild cells, places, cycles, far rows and weighted shares are the same in parts as whole."""

import numpy as np
import polars as pl
import pytest

import julei
from julei.validity.agreement import adjusted_rand

N = 9000
TRUTH = np.digitize(np.arange(N) % 10, [5, 8])
SLIPS = [0, 4321, 8999]
OPTIONS = {"kind": {"hour": "cyclic:24"}, "weights": "w"}
pytestmark = pytest.mark.usefixtures("small_parts")


@pytest.fixture(scope="module")
def table():
    random = np.random.default_rng(0)

    def around(centres, spread):
        return np.array(centres)[TRUTH] + random.normal(0, spread, N)

    spend = around([100, 300, 500], 20)
    spend[SLIPS[:2]] = 3e7, -5e4
    visits = around([10, 20, 30], 1).round()
    visits[SLIPS[2]] = 3000
    return pl.DataFrame(
        {
            "spend": spend,
            "visits": visits,
            "hour": around([23.6, 8, 15], 1) % 24,
            "lat": around([-17, 50, 30], 2),
            "lon": around([360, 180, 80], 2) % 360 - 180,
            "w": random.uniform(0.5, 1.5, N) * (1 + TRUTH),
        }
    )


@pytest.fixture(scope="module")
def path(table, tmp_path_factory):
    path = tmp_path_factory.mktemp("geometry") / "t.parquet"
    table.write_parquet(path)
    return path


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"method": "kmeans", "k": 3, "reduce": "pca:3"},
        {"method": "mixture", "k": 3},
        {"method": "kprototypes", "k": 3},
        {"method": "kmedoids", "k": 3, "metric": "gower"},
        {"method": "leader", "threshold": 2.5},
    ],
    ids=lambda options: options.get("method", "auto"),
)
def test_parts_give_what_the_whole_gives(path, options):
    whole = julei.cluster(path, **options, **OPTIONS)
    parts = julei.cluster(path, memory=1, **options, **OPTIONS)
    assert any("in parts" in note for note in parts.notes)
    assert parts.summary["wild_cells"] == whole.summary["wild_cells"] == {"spend": 2, "visits": 1}
    assert adjusted_rand(np.delete(parts.labels, SLIPS), np.delete(TRUTH, SLIPS)) == 1
    assert parts.labels.tolist() == whole.labels.tolist()
    assert parts.labels.min() == 0
    assert parts.table["outlier"][SLIPS].all()
    assert parts.summary["shares"] == pytest.approx(whole.summary["shares"])
    assert parts.summary["shares"] == pytest.approx(np.array([5, 6, 6]) / 17, abs=0.01)
    for name, means in whole.summary["centres"].items():
        assert parts.summary["centres"][name] == pytest.approx(means)
    np.testing.assert_allclose(parts._fitted.guide["ranges"], whole._fitted.guide["ranges"])
    for in_parts, of_whole in zip(parts._fitted.preparation.codings, whole._fitted.preparation.codings, strict=True):
        assert in_parts.scaling[:2] == pytest.approx(of_whole.scaling[:2])


def test_far_rows_are_counted_over_all_parts(table, path):
    model = julei.cluster(table.filter(TRUTH < 2), "mixture", 2, **OPTIONS)
    beyond = model.assign(path, memory=1).summary["beyond"]
    assert beyond == model.assign(path).summary["beyond"]
    assert beyond["rows"] >= np.count_nonzero(TRUTH == 2)
