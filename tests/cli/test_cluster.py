import csv
import errno
import json
from pathlib import Path

import polars as pl
import pytest

OUTPUTS = ["clusters.csv", "model.julei", "report.html", "summary.json"]
TYPED = 'id,x,y,note\n007,1.50,2,"a, b"\n07,1.0,3,\n1,9.00,20,\n2,10,21,\n3,11,22,\n'


def names(folder="."):
    return sorted(path.name for path in Path(folder).iterdir())


def test_the_main_job_and_then_new_rows(run, examples):
    status, out, err = run("cluster", examples / "provinces.csv")
    assert (status, err, names("provinces.clusters")) == (0, "", OUTPUTS)
    assert "北京, 上海, 浙江, 广东" in out
    assert len(out.splitlines()) <= 24
    summary = json.loads(Path("provinces.clusters/summary.json").read_text("utf-8"))
    assert {"rows", "columns", "method", "k", "sizes", "noise", "verdict", "scores"} <= summary.keys()
    assert json.loads(run("cluster", examples / "provinces.csv", "--json")[1]) == summary
    assert names() == ["provinces.clusters", "provinces.clusters-2"]
    assert run("assign", "provinces.clusters/model.julei", examples / "provinces.csv", "--out", "new")[0] == 0
    assert Path("new/clusters.csv").read_bytes() == Path("provinces.clusters/clusters.csv").read_bytes()


def test_cells_are_written_back_as_typed(run):
    Path("t.csv").write_text(TYPED)
    run("cluster", "t.csv")
    lines = Path("t.clusters/clusters.csv").read_text("utf-8").splitlines()
    assert lines[0] == "\ufeffid,x,y,note,cluster,cluster_name,confidence,second_choice,outlier,distance"
    assert all(line.startswith(f"{typed},") for line, typed in zip(lines[1:], TYPED.splitlines()[1:], strict=True))


def test_results_are_replaced_only_with_force_and_other_files_never(run):
    Path("t.csv").write_text(TYPED)
    assert run("cluster", "t.csv", "--out", ".")[0] == 0
    status, _, err = run("cluster", "t.csv", "--out", ".")
    assert (status, "--force" in err) == (2, True)
    assert "being read" in run("cluster", "clusters.csv", "--out", ".", "--force")[2]
    assert "being read" in run("assign", "model.julei", "t.csv", "--out", ".", "--force")[2]
    assert run("cluster", "t.csv", "--out", ".", "--force", "--format", "parquet")[0] == 0
    assert names() == ["clusters.parquet", *OUTPUTS[1:], "t.csv"]
    assert pl.read_parquet("clusters.parquet")["cluster"].to_list() == [1, 1, 0, 0, 0]


def test_a_full_disk_leaves_earlier_results_whole(run, monkeypatch):
    def fail(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    Path("t.csv").write_text(TYPED)
    run("cluster", "t.csv", "--out", "out")
    before = Path("out/clusters.csv").read_bytes()
    monkeypatch.setattr("julei.api.models.to_bytes", fail)
    for folder in ("out", "fresh/deep"):
        assert (
            run("cluster", "t.csv", "-k", 3, "--out", folder, "--force")[2]
            == f"julei: Cannot write {Path(folder)}: No space left on device.\n"
        )
    assert (names(), names("out"), Path("out/clusters.csv").read_bytes()) == (["out", "t.csv"], OUTPUTS, before)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("cluster absent.csv", "absent.csv"),
        ("cluster empty.csv", "empty"),
        ("cluster noise.xlsx", "noise.xlsx"),
        ("distance .", "directory"),
        ("cluster", "FILE"),
        ("cluster t.csv --nope", "--nope"),
        ("cluster t.csv -k 0", "-k"),
        ("cluster t.csv -k many", "-k"),
        ("cluster t.csv -k 5-2", "-k"),
        ("cluster t.csv -k 9", "only 5 distinct rows"),
        ("cluster t.csv --method kmean", "Did you mean kmeans"),
        ("cluster t.csv --method kmeans --metric gower", "not with gower"),
        ("cluster t.csv --scale huge", "no scale"),
        ("cluster t.csv --seed -1", "--seed"),
        ("cluster t.csv --threads 0", "threads"),
        ("cluster t.csv --columns z", "'z'"),
        ("cluster t.csv --init 1,2,3", "--init"),
        ("cluster t.csv --init 1,2;3,4 -k 3", "does not agree"),
        ("cluster t.csv --batch-size 9", "minibatch"),
        ("cluster t.csv --reduce svd", "--reduce"),
        ("cluster t.csv --format doc", "--format"),
        ("cluster t.csv --out t.csv", "folder"),
        ("assign t.csv t.csv", "not a julei model"),
        ("assign absent.julei t.csv", "absent.julei"),
        ("distance t.csv --metric eucledian", "Did you mean euclidean"),
        ("distance t.csv --counts", "--counts"),
    ],
)
def test_bad_input_gets_one_message_and_leaves_nothing(run, arguments, cause):
    Path("t.csv").write_text(TYPED)
    Path("empty.csv").touch()
    Path("noise.xlsx").write_bytes(b"PK\x03\x04" + bytes(range(256)))
    status, out, err = run(*arguments.split())
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert cause in err
    assert names() == ["empty.csv", "noise.xlsx", "t.csv"]


def test_users_text_stays_text_in_every_output(run):
    rows = [
        f"{name},{i},{i % 2 * 9}.5,{'=cmd' if i % 2 else '<b>'}"
        for i, name in enumerate(["=1+1", "<script>x</script>", "\x1b[31mred", "$\\frac$", "[bold]b", "{{7*7}}"])
    ]
    Path("t.csv").write_text("\n".join(["name,<script>,=A1,tag", *rows]))
    status, out, _ = run("cluster", "t.csv", "-k", 2)
    report, table = (Path("t.clusters", name).read_text("utf-8") for name in ("report.html", "clusters.csv"))
    assert status == 0
    assert "\x1b" not in out + report + run("distance", "t.csv")[1]
    assert all(text in out for text in ("[bold]b", "\\x1b[31mred"))
    assert "<script" not in report
    assert all(text in report for text in ("&lt;script&gt;x", "$\\frac$", "{{7*7}}", "&lt;b&gt;"))
    cells = [cell for line in csv.reader(table.splitlines()) for cell in line]
    assert [sum(cell.startswith(start) for cell in cells) for start in ("=", "'=")] == [0, 5]
    run("distance", "t.csv", "--out", "d.csv")
    assert Path("d.csv").read_text("utf-8").count("'=1+1") == 2


def test_a_slip_in_a_labelled_matrix_is_not_taken_for_data(run):
    Path("d.csv").write_text(",a,b,c,d\na,0,1,5,6\nb,1,0,4,7\nc,5,4,0,2\nd,6,8,2,0\n")
    status, _, err = run("cluster", "d.csv")
    assert (status, "--no-distances" in err) == (2, True)
    assert run("cluster", "d.csv", "--no-distances")[0] == 0
