"""Whatever a model's file holds, it is refused with a message or gives labels. Kernels trust what loads."""

import contextlib
import json

import damage
import numpy as np
import pytest
from hypothesis import given, settings

import julei
from julei import InputError


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzz") / "model.julei"


@settings(damage.SEEDED, max_examples=600)
@given(damage.damaged_models())
def test_damaged_models(path, drawn):
    name, data = drawn
    path.write_bytes(data)
    with contextlib.suppress(InputError), np.errstate(all="ignore"):  # a factor of 1e308 is valid, and overflows
        model = julei.load(path)
        found = model.assign(damage.SOURCES[name], update=model.method == "leader")
        assert -1 <= found.labels.min() <= found.labels.max() < found.model.k
        assert found.table.height == found.summary["rows"]
        found.model.save(path)


def in_document(*keys, value):
    def change(entries):
        node = document = json.loads(entries["model.json"])
        for key in keys[:-1]:
            node = node[key]
        node[keys[-1]] = value
        return {"model.json": json.dumps(document)}

    return change


def in_header(old, new):
    return lambda entries: {"rule/centres.npy": entries["rule/centres.npy"].replace(old, new, 1)}


FINDINGS = {
    "a metric that is no text": ("1-kmeans-pca", in_document("metric", value=0.5)),
    "an unknown measure": ("2-mixture", in_document("measure", "name", value="x")),
    "a number beyond floats": ("1-ward", in_document("inputs", 0, "factor", value=10**400)),
    "a label beyond integers": ("3-dbscan", in_document("numbers", value=[2**70])),
    "half a character": ("3-leader", in_document("names", value=["\ud800"])),
    "two fills for one feature": ("2-kprototypes", in_document("inputs", 0, "fill", value=[0.0] * 9)),
    "no inputs": ("3-mixture", in_document("inputs", value=[])),
    "an unclosed header": ("3-kmeans", in_header(b"}", b"(")),
    "a shape beyond memory": ("3-kmeans", in_header(b"), }" + b" " * 14, b", 999999999999), }")),
    "complex numbers": ("3-dbscan", lambda _: {"rule/reaches.npy": damage.npy(np.ones(3, complex))}),
    "centres of another method": ("2-dbscan", lambda _: {"rule/centres.npy": damage.npy(np.zeros((2, 1)))}),
}


@pytest.mark.parametrize("finding", FINDINGS)
def test_findings(path, finding):
    name, change = FINDINGS[finding]
    entries = damage.unzipped((damage.STORED / f"{name}.julei").read_bytes())
    path.write_bytes(damage.zipped(entries | change(entries)))
    with pytest.raises(InputError, match="damaged"):
        julei.load(path)
