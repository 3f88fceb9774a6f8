"""Contact details stay in the labelled table."""

import zipfile

import numpy as np
import pandas as pd
import pytest
from planted import N, blobs

import julei

MAILS = [f"person{i}@example.org" for i in range(N)]
PHONES = [f"+1 555 010 {i:04}" for i in range(N)]
STRAY = "Ann Lee 555-010-0199"
SECRETS = ("example.org", "555 010", "555-010", "ann lee", "98765 55")


def with_stray(cells):
    return [STRAY, *cells[1:]]


CASES = {
    "as the identifier": (blobs(who=MAILS), {}),
    "asked for as the identifier": (blobs(who=PHONES), {"id": "who"}),
    "in constraints": (blobs(who=MAILS), {"id": "who", "method": "kmeans", "k": 3, "must_link": [MAILS[:2]]}),
    "repeating": (blobs(who=MAILS[:3] * (N // 3)), {}),
    "in two halves": (blobs(WhatsApp=["98765 55010", "98765 55011"] * (N // 2)), {}),
    "with medoids": (blobs(who=MAILS)[:30], {"method": "pam", "k": 3, "steps": True}),
    "in a tree": (blobs(who=PHONES)[:30], {"method": "ward", "k": 3, "id": "who"}),
    "among numbers": (blobs(c=with_stray(np.arange(N) % 7 + 0.5)), {}),
    "among categories": (blobs(c=with_stray(["shop", "web"] * (N // 2))), {}),
    "among choices": (blobs(c=with_stray(["a;b", "b;c", "a", "c"] * (N // 4))), {}),
    "among identifiers": (blobs(id=[MAILS[0], *(f"k{i}" for i in range(1, N))])[:12], {}),
}


def outputs(folder):
    with zipfile.ZipFile(folder / "model.julei") as model:
        texts = [model.read("model.json").decode()]
    return " ".join([*texts, *((folder / name).read_text("utf-8") for name in ("report.html", "summary.json"))])


@pytest.mark.parametrize(("frame", "options"), CASES.values(), ids=CASES)
def test_they_reach_no_other_output(frame, options, tmp_path):
    result = julei.cluster(frame, **options)
    result.write(tmp_path / "out")
    shown = (outputs(tmp_path / "out") + str(result)).casefold()
    assert [secret for secret in SECRETS if secret in shown] == []
    assert result.table.iloc[0, 2] == frame.iloc[0, 2]
    assert not julei.load(tmp_path / "out").assign(frame).table.get("unseen_categories", np.zeros(1)).any()


def test_nor_do_those_in_a_title_or_a_footnote(tmp_path):
    (tmp_path / "t.csv").write_text(f"Ask {MAILS[0]}\n\n{blobs().assign(c=1).to_csv(index=False)}\nNote: {STRAY}\n")
    result = julei.cluster(tmp_path / "t.csv", "kmeans", 3)
    result.write(tmp_path / "out")
    assert len(result.labels) == N
    assert [secret for secret in SECRETS if secret in outputs(tmp_path / "out").casefold()] == []


def test_nor_a_number_in_the_wrong_column_nor_labels_that_are_scored():
    frame = blobs(c=[13_812_345_678, *np.arange(1, N) % 50], owner=MAILS[:3] * (N // 3))
    shown = str(julei.cluster(frame, "kmeans", 3)) + str(julei.outliers(frame)) + str(julei.score(frame, "owner"))
    assert "345,678" not in shown
    assert "example.org" not in shown


def test_nor_the_names_of_a_matrix(tmp_path):
    line = np.arange(12.0) ** 2
    distances = np.abs(line - line[:, None])
    pd.DataFrame(distances, MAILS[:12], MAILS[:12]).to_csv(tmp_path / "m.csv")
    result = julei.cluster(tmp_path / "m.csv", "average", 2)
    assert "example.org" not in outputs(result.write(tmp_path / "out")) + str(result)
    assert result.model.assign(distances).labels.tolist() == result.labels.tolist()
