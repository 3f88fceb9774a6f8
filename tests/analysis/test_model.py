import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pytest

import julei
from julei import InputError

STORED = Path(__file__).parent.parent / "data" / "models"


@pytest.mark.parametrize("path", sorted(STORED.glob("*.julei")), ids=lambda path: path.stem)
def test_released_models_still_give_their_labels(path, examples):
    source, labels = json.loads((STORED / "labels.json").read_text())[path.stem]
    assert julei.load(path).assign(examples / source).labels.tolist() == labels


def altered(tmp_path, name, change):
    with zipfile.ZipFile(STORED / "1-kmeans-mixed.julei") as old, zipfile.ZipFile(tmp_path / "m.julei", "w") as new:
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
