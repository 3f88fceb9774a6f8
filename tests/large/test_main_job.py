"""The main job on inputs in parts, on disk and on workers, against the same job in memory."""

import gzip
import json

import dask.array as da
import dask.dataframe as dd
import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from sklearn.metrics import adjusted_rand_score

import julei
from julei import InputError
from julei.analysis.catalogue import METHODS
from julei.tables import survey

N, FAR = 24_000, slice(9000, 9012)
pytestmark = pytest.mark.usefixtures("small_parts")


@pytest.fixture(scope="module")
def table():
    """Three groups that overlap, with gaps, a blank row and a category that only one row has."""
    random = np.random.default_rng(0)
    groups = random.choice(3, N, p=[0.5, 0.3, 0.2])
    x, y = (random.normal(size=(N, 2)) + 4 * np.eye(3)[groups, :2]).T
    x[random.random(N) < 0.02], x[777], y[777] = np.nan, np.nan, np.nan
    kind = np.where(random.random(N) < 0.7, np.array(["a", "b", "c"])[groups], "d").astype(object)
    kind[777], kind[20_000] = None, "rare"
    columns = {"id": range(N), "x": x, "y": y, "kind": kind.tolist(), "w": random.integers(0, 3, N)}
    return pl.DataFrame(columns, nan_to_null=True)


@pytest.fixture(scope="module")
def folder(table, tmp_path_factory):
    folder = tmp_path_factory.mktemp("input")
    for form in ("parquet", "csv"):
        (folder / form).mkdir()
        getattr(table, f"write_{form}")(folder / f"all.{form}")
        for number, (start, stop) in zip(
            (1, 2, 3, 10), [(0, 9000), (9000, 9000), (9000, 9001), (9001, N)], strict=True
        ):
            own = table[start:stop].select(table.columns[:: -1 if number == 10 else 1])
            getattr(own, f"write_{form}")(folder / form / f"part-{number}.{form}")
        (folder / form / "_SUCCESS").touch()
    (folder / "all.csv.gz").write_bytes(gzip.compress((folder / "all.csv").read_bytes(), 1))
    typed = table.write_csv(separator=";", decimal_comma=True, line_terminator=";\r\n")
    (folder / "typed.txt").write_bytes(f"客户表\r\n\r\n{typed}".encode("gbk"))
    return folder


@pytest.fixture(scope="module")
def islands(tmp_path_factory):
    """Two large groups, and twelve rows far from both."""
    random, path = np.random.default_rng(1), tmp_path_factory.mktemp("islands") / "t.parquet"
    groups = random.integers(0, 2, 60_000)
    groups[FAR] = 2
    rows = random.normal(size=(60_000, 2)) * np.where(groups == 2, 0.02, 1)[:, None]
    pl.DataFrame(rows + np.array([[0, 0], [12, 0], [0, 3000]])[groups], ["x", "y"]).write_parquet(path)
    return path, groups


def assert_alike(found, expected):
    assert np.array_equal(found.labels, expected.labels)
    assert (found.sizes, found.summary["noise"]) == (expected.sizes, expected.summary["noise"])
    assert_frame_equal(found.profile, expected.profile, rel_tol=1e-9)
    for name in expected.scores.keys() - {"silhouette"}:
        assert found.scores[name] == pytest.approx(expected.scores[name])


@pytest.mark.parametrize(
    "options",
    [
        {"method": "kmeans", "k": 4, "init": "first", "weights": "w"},
        {"method": "kmeans", "init": "0,0;3,3;99,99", "columns": "x,y", "describe": "kind", "max_iter": 5},
        {"method": "kprototypes", "k": 3, "init": "first", "weights": "w"},
        {"method": "kmodes", "k": 3, "init": "first", "columns": "kind,w,x", "kind": {"x": "ordinal:4"}},
    ],
)
def test_the_same_start_gives_the_same_labels(options, table, folder, client):
    whole = julei.cluster(table, **options)
    streamed = julei.cluster(folder / "parquet", memory="1MB", **options)
    shared = julei.cluster(folder / "parquet", scheduler=client, **options)
    assert_alike(streamed, whole)
    assert_alike(shared, whole)
    assert shared.summary["centres"] == streamed.summary["centres"]
    assert any("The fit is of all rows" in note for note in shared.notes)
    assert {note for note in whole.notes if "missing cell" in note or "Set aside" in note} <= set(shared.notes)


def test_a_mixture_is_fitted_to_all_rows(table, folder):
    options = {"method": "mixture", "k": 3, "covariance": "full", "ignore": "w"}
    whole, streamed = julei.cluster(table, **options), julei.cluster(folder / "all.parquet", memory="1MB", **options)
    assert (streamed.labels == whole.labels).mean() > 0.998
    assert streamed.scores["bic"] == pytest.approx(whole.scores["bic"], rel=1e-4)


@pytest.mark.parametrize("name", ["all.csv", "all.csv.gz", "typed.txt", "csv", "csv/part-*.csv", "parquet"])
def test_the_answer_does_not_depend_on_how_the_rows_are_stored(name, folder):
    found, expected = (julei.cluster(folder / own, "kmeans", 3, memory="1MB") for own in (name, "all.parquet"))
    assert_alike(found, expected)
    assert found.table.columns == expected.table.columns
    assert found.table["id"].cast(int).to_list() == list(range(N))


def test_parts_may_differ_in_their_types(tmp_path):
    pl.DataFrame({"x": [0, 1], "y": [None, None]}).write_parquet(tmp_path / "a.parquet")
    pl.DataFrame({"x": [10.5, 11.5, 12.5], "y": [1.0, 2.0, 4.0]}).write_parquet(tmp_path / "b.parquet")
    found = julei.cluster(tmp_path, "kmeans", 2, "none", memory=1)
    assert found.table.select("x", "cluster").rows() == [(0, 1), (1, 1), (10.5, 0), (11.5, 0), (12.5, 0)]


def test_files_that_fit_are_one_table_in_memory(table, folder):
    found, expected = julei.cluster(folder / "csv", "kmeans", 3), julei.cluster(table, "kmeans", 3)
    assert_alike(found, expected)
    assert "Read 3 files as one table, in the order of their names." in found.notes
    assert not any("in parts" in note for note in found.notes)


@pytest.mark.parametrize(
    ("method", "k"), [("auto", None), ("ward", 3), ("single", 3), ("kmedoids", 3), ("dbscan", None)]
)
def test_a_summary_keeps_a_small_distant_group(method, k, islands):
    path, groups = islands
    found = julei.cluster(path, method, k, "none", memory="1MB", min_samples=8 if method == "dbscan" else None)
    assert found.labels[FAR].min() >= 0
    assert np.flatnonzero(found.labels == found.labels[FAR][0]).tolist() == list(range(FAR.start, FAR.stop))
    assert adjusted_rand_score(found.labels[found.labels >= 0], groups[found.labels >= 0]) > 0.99
    assert any("a summary of" in note for note in found.notes)
    assert found.labels[found.medoids].tolist() == list(range(len(found.medoids)))


def test_what_is_written_is_what_the_model_assigns(folder, table, run, tmp_path, cluster):
    assert run("cluster", folder / "csv/*.csv", "-m", "kmeans", "-k", 4, "--ignore", "w", "--memory", "1MiB")[0] == 0
    written = pl.read_csv(tmp_path / "csv.clusters/clusters.csv")
    expected = julei.load(tmp_path / "csv.clusters").assign(table).table
    assert_frame_equal(written, expected, check_dtypes=False)
    assert written["cluster"].value_counts(sort=True)["cluster"].to_list() == [0, 1, 2, 3, -1]

    address = cluster.scheduler_address
    status, out, _ = run("assign", "csv.clusters", folder / "parquet", "--scheduler", address, "--format", "parquet")
    assert (status, "clusters.parts" in out) == (0, True)
    assert_frame_equal(pl.read_parquet(tmp_path / "parquet.clusters/clusters.parts"), expected)


def test_a_local_cluster_is_closed_and_private(folder, run, tmp_path, monkeypatch):
    import tempfile

    import psutil

    from julei.engine.workers import Workers

    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    me, seen, close = psutil.Process(), {}, Workers.close
    before = set(me.children(recursive=True))

    def listening():
        processes = [me, *set(me.children(recursive=True)) - before]
        return {own.laddr for process in processes for own in process.net_connections() if own.status == "LISTEN"}

    def watched(self):
        seen.update(address=self.address, ports=listening() - earlier)
        close(self)

    earlier = listening()
    monkeypatch.setattr(Workers, "close", watched)
    status, out, _ = run("cluster", folder / "parquet", "-k", 3, "--scheduler", "local", "--threads", 2, "--json")
    assert (status, json.loads(out)["rows"]) == (0, N)
    assert seen["address"].startswith("tls://127.0.0.1:")
    assert {port.ip for port in seen["ports"]} == {"127.0.0.1"}
    assert listening() <= earlier
    assert not list(scratch.iterdir())


@pytest.mark.parametrize("on_workers", [False, True])
def test_dask_collections(table, on_workers, request):
    if on_workers:
        request.getfixturevalue("client")
    frame, options = table[:9000].to_pandas(), {"method": "kmeans", "k": 3, "init": "first", "max_iter": 4}
    found, whole = julei.cluster(dd.from_pandas(frame, 3), **options), julei.cluster(frame, **options)
    assert np.array_equal(found.labels, whole.labels)
    assert isinstance(found.table, dd.DataFrame)
    assert found.table.compute()["cluster"].equals(whole.table["cluster"])
    assert type(found.profile) is type(whole.profile)
    rows = frame[["x", "y"]].to_numpy()
    assert np.array_equal(
        julei.cluster(da.from_array(rows, (4000, 1)), **options).labels, julei.cluster(rows, **options).labels
    )


def test_many_categories_are_all_seen(tmp_path):
    codes = np.random.default_rng(2).zipf(1.5, N) % 400
    pl.DataFrame({"code": codes, "x": np.arange(N) % 7}).write_parquet(tmp_path / "t.parquet")
    options = {"method": "kprototypes", "k": 2, "init": "first", "kind": {"code": "nominal"}}
    found = julei.cluster(tmp_path / "t.parquet", memory="1kB", **options)
    assert_alike(found, julei.cluster(tmp_path / "t.parquet", **options))
    assert "unseen_categories" not in found.table.columns


@pytest.mark.parametrize("method", METHODS)
def test_every_method_labels_every_row(method, folder, table, monkeypatch):
    monkeypatch.setattr(survey, "MOST_ROWS", 500)
    found = julei.cluster(folder / "all.parquet", method, 3 if METHODS[method].takes_k else None, memory="1MB")
    assert np.bincount(found.labels + 1).tolist() == [found.summary["noise"], *found.sizes]
    assert any("a summary of" in note for note in found.notes)
    if method != "leader":  # whose centres moved on after it gave each label
        assert np.array_equal(found.assign(table).labels, found.labels)


def test_a_cluster_may_have_no_row_in_the_summary(tmp_path):
    line = np.linspace(0, 1, N)
    pl.DataFrame({"x": line, "y": line}).write_parquet(tmp_path / "t.parquet")
    init = [[line[row]] * 2 for row in (0, *range(9000, 9004), *range(9005, 9009), 9004)]
    found = julei.cluster(tmp_path / "t.parquet", "kmeans", init=init, max_iter=1, memory="1kB")
    assert found.sizes == julei.cluster(tmp_path / "t.parquet", "kmeans", init=init, max_iter=1).sizes
    assert len(found.clusters) == 10
    assert (found.write(tmp_path / "out") / "report.html").exists()


def test_a_large_matrix_is_still_taken_for_one(tmp_path):
    line = np.arange(30.0) ** 2
    np.savetxt(tmp_path / "m.csv", np.abs(line - line[:, None]), delimiter=",")
    assert julei.cluster(tmp_path / "m.csv", "single", 2, memory="1kB").summary["metric"] == "given"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"memory": "lots"}, "--memory takes a size"),
        ({"memory": "512"}, "--memory takes a size"),
        ({"memory": 0}, "--memory takes a size"),
        ({"memory": "1MB", "min_size": 5}, "A constraint needs all rows in memory"),
        ({"scheduler": "local", "steps": True}, "--steps needs all rows in memory"),
        ({"scheduler": "local", "method": "leader"}, "one after another"),
        ({"scheduler": "tcp://127.0.0.1:port"}, "--scheduler takes an address"),
        ({"scheduler": "lokal"}, "--scheduler takes an address"),
        ({"scheduler": 8786}, "--scheduler takes an address"),
    ],
)
def test_bad_options(options, message, folder):
    with pytest.raises(InputError, match=message):
        julei.cluster(folder / "all.parquet", **options)
