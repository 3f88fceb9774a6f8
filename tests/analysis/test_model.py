import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pytest

import julei
from julei import InputError
from julei.analysis.archive import FORMAT
from julei.analysis.catalogue import METHODS

STORED = Path(__file__).parent.parent / "data" / "models"


@pytest.mark.parametrize("path", sorted(STORED.glob("*.julei")), ids=lambda path: path.stem)
def test_released_models_still_give_their_labels(path, examples):
    source, labels = json.loads((STORED / "labels.json").read_text())[path.stem]
    assert julei.load(path).assign(examples / source).labels.tolist() == labels


@pytest.mark.parametrize("path", sorted(STORED.glob("*.julei")), ids=lambda path: path.stem)
def test_and_their_facts_also_when_saved_again(path, examples, tmp_path):
    source = examples / json.loads((STORED / "labels.json").read_text())[path.stem][0]
    julei.load(path).save(tmp_path / "again.julei")
    table = julei.load(tmp_path / "again.julei").assign(source).table
    assert table.equals(julei.load(path).assign(source).table)
    if path.stem >= "3":
        facts = table[:5].select("cluster_name", "confidence", "second_choice", "outlier").rows()
        assert list(map(list, facts)) == json.loads((STORED / "facts.json").read_text("utf-8"))[path.stem]


def test_every_family_has_a_stored_model():
    families = {METHODS[julei.load(path).method].family for path in STORED.glob(f"{FORMAT}-*.julei")}
    assert families == {method.family for method in METHODS.values()}


@pytest.mark.parametrize("part", ["landmarks", "owners", "fences", "ranges"])
@pytest.mark.parametrize("shape", [(), (0,), (9, 9)])
def test_a_damaged_guide_is_refused(tmp_path, part, shape):
    with pytest.raises(InputError, match="damaged"):
        julei.load(altered(tmp_path, f"guide/{part}.npy", lambda _: saved(np.zeros(shape)), "3-ward"))


def altered(tmp_path, name, change, model="1-kmeans-mixed"):
    with zipfile.ZipFile(STORED / f"{model}.julei") as old, zipfile.ZipFile(tmp_path / "m.julei", "w") as new:
        for entry in old.namelist():
            new.writestr(entry, change(old.read(entry)) if entry == name else old.read(entry))
    return tmp_path / "m.julei"


def saved(array):
    buffer = io.BytesIO()
    np.save(buffer, array)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("model.json", lambda text: text.replace(b'"format": 1', b'"format": 99'), "newer julei"),
        ("model.json", lambda text: text[:-9], "damaged"),
        ("model.json", lambda text: text.replace(b"euclidean", b"other"), "damaged"),
        ("rule/centres.npy", lambda _: saved(np.zeros((2, 1))), "damaged"),
        ("rule/centres.npy", lambda _: saved(np.array([print], object)), "damaged"),
    ],
)
def test_a_damaged_or_newer_model_is_refused(tmp_path, name, change, message):
    with pytest.raises(InputError, match=message):
        julei.load(altered(tmp_path, name, change))
