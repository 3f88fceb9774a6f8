"""The fitted model, and its file: a zip of one JSON document and plain `.npy` arrays."""

import importlib
import io
import json
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import julei
from julei.analysis.catalogue import METHODS, Method
from julei.analysis.notes import row_notes
from julei.engine.arrays import Array
from julei.engine.memory import require
from julei.errors import InputError
from julei.spaces.measure import Measure
from julei.tables.features import Coding
from julei.tables.prepare import Preparation, Prepared
from julei.tables.reduce import Components
from julei.tables.table import Table

FORMAT = 1
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, LookupError, TypeError, ValueError, AttributeError, RuntimeError)


def family(method: Method) -> Any:
    return importlib.import_module(f"julei.analysis.families.{method.family}")


class Labelled(NamedTuple):
    """A table's labels, with the facts that go beside them."""

    table: Table
    labels: Array
    facts: dict[str, Array]
    notes: list[str]


@dataclass(frozen=True)
class FittedModel:
    method: Method
    preparation: Preparation
    rule: dict[str, Array]
    numbers: Array  # the number that users see for each of the family's own labels

    def assign(self, table: Table) -> Labelled:
        prepared = self.preparation.apply(table)
        own, facts = np.empty(0, np.intp), {}
        if len(prepared.kept):
            own, facts = family(self.method).assign(self.rule, self.preparation.measure, prepared.rows)
        labels = scattered(self.numbers[own], prepared.kept, table.n_rows, -1)
        facts = {name: scattered(fact, prepared.kept, table.n_rows, np.nan) for name, fact in facts.items()}
        return Labelled(table, labels, facts | gaps(prepared), [*table.notes, *row_notes(self.preparation, prepared)])

    def to_bytes(self) -> bytes:
        preparation = self.preparation
        document = {
            "format": FORMAT,
            "written_by": f"julei {julei.__version__}",
            "method": self.method.name,
            "numbers": self.numbers.tolist(),
            "scale": preparation.scale,
            "metric": preparation.metric,
            "measure": {"name": preparation.measure.name, "power": preparation.measure.power},
            "inputs": [coding.to_json() for coding in preparation.codings],
        }
        components = preparation.components._asdict() if preparation.components else {}
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as archive:
            text = json.dumps(document, ensure_ascii=False, indent=1)
            archive.writestr(zipfile.ZipInfo("model.json"), text, zipfile.ZIP_DEFLATED)
            for group, arrays in {
                "rule": self.rule,
                "measure": preparation.measure.arrays,
                "components": components,
            }.items():
                for name, array in arrays.items():
                    with archive.open(zipfile.ZipInfo(f"{group}/{name}.npy"), "w", force_zip64=True) as file:
                        np.save(file, array, allow_pickle=False)
        return buffer.getvalue()


def scattered(values: Array, places: Array, n: int, elsewhere: float) -> Array:
    result = np.full(n, elsewhere, values.dtype)
    result[places] = values
    return result


def gaps(prepared: Prepared) -> dict[str, Array]:
    counts = {"missing_cells": prepared.missing, "unseen_categories": prepared.unseen}
    return {name: count for name, count in counts.items() if count.any()}


def read_model(path: Path) -> FittedModel:
    try:
        with zipfile.ZipFile(path) as archive:
            require(sum(entry.file_size for entry in archive.infolist()), f"The contents of {path.name}", "")
            document = json.loads(archive.read("model.json"))
            if document["format"] > FORMAT:
                raise InputError(
                    f"{path.name} has format {document['format']}, from a newer julei; upgrade to open it."
                )
            return _model(document, *(_arrays(archive, group) for group in ("rule", "measure", "components")))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from None
    except InputError:
        raise
    except _DAMAGE:
        raise InputError(f"{path.name} is not a julei model, or is damaged.") from None


def _arrays(archive: zipfile.ZipFile, group: str) -> dict[str, Array]:
    names = [name for name in archive.namelist() if name.startswith(f"{group}/") and name.endswith(".npy")]
    return {
        Path(name).stem: np.load(io.BytesIO(archive.read(name)), allow_pickle=False).astype(np.float64)
        for name in names
    }


def _model(
    document: dict[str, Any], rule: dict[str, Array], arrays: dict[str, Array], components: dict[str, Array]
) -> FittedModel:
    measure = Measure(document["measure"]["name"], float(document["measure"]["power"]), arrays)
    codings = [Coding.from_json(stored) for stored in document["inputs"]]
    preparation = Preparation(
        codings, document["scale"], document["metric"], measure, Components(**components) if components else None
    )
    model = FittedModel(METHODS[document["method"]], preparation, rule, np.array(document["numbers"], np.int32))
    # Kernels trust their input, so the shapes must agree before any of them sees the arrays.
    family(model.method).check(rule, len(model.numbers), preparation.width())
    return model
