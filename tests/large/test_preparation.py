import numpy as np
import polars as pl
import pytest
from scipy.spatial.distance import pdist

from julei.engine.shelf import Local
from julei.spaces.metrics import metric_named
from julei.tables.columns import ROW_WEIGHTS
from julei.tables.header import Options
from julei.tables.observed import Sorted
from julei.tables.opening import Room, open_path
from julei.tables.outline import Search, select
from julei.tables.plan import plan
from julei.tables.prepare import prepare
from julei.tables.read import read
from julei.tables.survey import survey
from julei.tables.whole import Whole

N = 20_000
pytestmark = pytest.mark.usefixtures("small_parts")


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    random, path = np.random.default_rng(0), tmp_path_factory.mktemp("whole") / "t.parquet"
    table = {
        "id": np.arange(N),
        "time": np.sort(1.7e9 + random.normal(size=N)),
        "income": np.where(random.random(N) < 0.1, np.nan, random.lognormal(0, 1.5, N)),
        "tiny": 1e-170 * random.normal(size=N),
        "visits": np.where(np.isin(np.arange(N), [7, 15_001]), -999, random.poisson(3, N)),
        "grade": pl.Series(random.choice(["low", "mid", "high"], N), dtype=pl.Enum(["low", "mid", "high"])),
        "city": np.where(np.arange(N) == 12_345, "Lhasa", random.choice(["Beijing", "Xi'an"], N)),
        "flag": (np.arange(N) == 19_000).astype(int),
        "typed": np.where(np.arange(N) == 9876, "12o", random.integers(0, 9000, N).astype(str)),
        "w": random.random(N) * (np.arange(N) > 4000),
    }
    pl.DataFrame(table).write_parquet(path)
    return path


@pytest.mark.parametrize(
    ("scale", "metric", "reduce", "options"),
    [
        *((scale, "euclidean", None, {}) for scale in ("auto", "none", "minmax", "robust")),
        ("auto", "manhattan", None, {"weights": "w"}),
        ("rank", "euclidean", None, {"ignore": "typed,time,w"}),
        ("auto", "mahalanobis", None, {"ignore": "tiny"}),
        ("zscore", "euclidean", 4, {"weights": "w"}),
        ("auto", "gower", None, {"kind": {"income": "ratio"}}),
    ],
)
def test_preparation_is_that_of_all_rows(path, scale, metric, reduce, options):
    table, parts, metric = read(path), open_path(str(path), Options(), Room(memory=1)), metric_named(metric)
    whole, sampled = plan(table, options), plan(survey(parts, 0), options)
    assert sampled.table.n_rows < N / 4
    assert sampled.columns == whole.columns
    weights = next((column for column in whole.columns if column.reason == ROW_WEIGHTS), None)
    expected = prepare(table, whole.inputs, whole.weights(), scale, metric, None, reduce)[1].rows
    found = prepare(sampled.table, whole.inputs, sampled.weights(), scale, metric, None, reduce, Whole(parts, weights))
    rows = found[0].apply(table).rows
    if metric.name == "mahalanobis":  # any rotation will do
        rows, expected = pdist(rows[::100]), pdist(expected[::100])
    np.testing.assert_allclose(rows, expected, rtol=1e-9, atol=1e-6)  # the times are rounded to 2e-7


@pytest.mark.parametrize("seed", range(4))
def test_order_statistics_are_exact(seed):
    random = np.random.default_rng(seed)
    values = random.choice([-1, 1], 3000) * 10.0 ** random.uniform(-100, 100, 3000) * (random.random(3000) < 0.7)
    values[:50] = 1 + np.arange(50) * np.finfo(float).eps
    shelf = Local([[[Sorted(np.sort(own), None)] for own in np.split(values, [0, 1, 700, 2000])]])
    found = select(shelf, {0: Search(np.arange(3000) + 0.5, values.min(), values.max(), 3000)})[0]
    assert np.array_equal(found.values, ordered := np.sort(values))
    assert np.array_equal(found.below, ordered.searchsorted(ordered))
    assert np.array_equal(found.upto, ordered.searchsorted(ordered, "right"))
