"""The model's file: a zip of one JSON document and plain `.npy` arrays.

Formats only add: 2 brought `pieces`, `weights` and numbers of −1, 3 `guide` and `names`, and 4 the inputs' `wild`
and `circle` and the guide's `limits` and `radii`. So older files read as they are.
"""

import io
import json
import math
import zipfile
import zlib
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np

import julei
from julei.analysis.catalogue import METHODS
from julei.analysis.model import FittedModel, check_centres
from julei.engine.arrays import Array
from julei.engine.memory import require
from julei.errors import InputError
from julei.spaces.measure import Measure
from julei.spaces.metrics import METRICS
from julei.tables.circle import DEGREES
from julei.tables.column import Column
from julei.tables.features import Coding
from julei.tables.matrix import FROM_CORRELATIONS
from julei.tables.prepare import GIVEN, Preparation
from julei.tables.reduce import Components

FORMAT = 4
_GROUPS = ("rule", "pieces", "guide", "measure", "components")
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, LookupError, TypeError, ValueError, AttributeError, RuntimeError)
_BAD_NUMBERS = (ArithmeticError, SyntaxError, TokenError)  # the last two, from the header of an array


def to_bytes(model: FittedModel) -> bytes:
    preparation = model.preparation
    document = {
        "format": FORMAT,
        "written_by": f"julei {julei.__version__}",
        "method": model.method.name,
        "numbers": model.numbers.tolist(),
        "names": model.names,
        "scale": preparation.scale,
        "metric": preparation.metric,
        "measure": {"name": preparation.measure.name, "power": preparation.measure.power},
        "inputs": [coding.to_json() for coding in preparation.codings],
        "weights": model.weights and model.weights.to_json(),
    }
    components = preparation.components._asdict() if preparation.components else {}
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        text = json.dumps(document, ensure_ascii=False, indent=1)
        archive.writestr(zipfile.ZipInfo("model.json"), text, zipfile.ZIP_DEFLATED)
        groups = model.rule, model.pieces, model.guide, preparation.measure.arrays, components
        for group, arrays in zip(_GROUPS, groups, strict=True):
            for name, array in arrays.items():
                with archive.open(zipfile.ZipInfo(f"{group}/{name}.npy"), "w", force_zip64=True) as file:
                    np.save(file, array, allow_pickle=False)
    return buffer.getvalue()


def read_model(path: Path) -> FittedModel:
    try:
        with zipfile.ZipFile(path) as archive:
            require(sum(entry.file_size for entry in archive.infolist()), f"The contents of {path.name}", "")
            document = json.loads(archive.read("model.json"))
            if document["format"] > FORMAT:
                raise InputError(
                    f"{path.name} has format {document['format']}, from a newer julei; upgrade to open it."
                )
            return _model(document, [_arrays(archive, group) for group in _GROUPS])
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from None
    except InputError:
        raise
    except (*_DAMAGE, *_BAD_NUMBERS):
        raise InputError(f"{path.name} is not a julei model, or is damaged.") from None


def _arrays(archive: zipfile.ZipFile, group: str) -> dict[str, Array]:
    names = [name for name in archive.namelist() if name.startswith(f"{group}/") and name.endswith(".npy")]
    return {Path(name).stem: _array(archive.read(name)) for name in names}


def _array(data: bytes) -> Array:
    """Room is made only for what the bytes hold, whatever their header claims."""
    file = io.BytesIO(data)
    np.lib.format.read_magic(file)
    shape, by_column, dtype = np.lib.format.read_array_header_1_0(file)
    if dtype.kind not in "biuf":
        raise ValueError("the array holds no plain numbers")
    values = np.frombuffer(data, dtype, math.prod(shape), file.tell())
    return values.reshape(shape, order="F" if by_column else "C").astype(np.float64)


def _model(document: dict[str, Any], groups: list[dict[str, Array]]) -> FittedModel:
    rule, pieces, guide, arrays, components = groups
    measure = Measure(document["measure"]["name"], float(document["measure"]["power"]), arrays)
    codings = [Coding.from_json(stored) for stored in document["inputs"]]
    method, axes = METHODS[document["method"]], Components(**components) if components else None
    preparation = Preparation(codings, document["scale"], document["metric"], measure, axes, method.cells and not axes)
    weights = Column.from_json(document["weights"]) if document.get("weights") else None
    numbers, names = np.array(document["numbers"], np.int32), tuple(map(str, document.get("names", ())))
    model = FittedModel(method, preparation, rule, numbers, pieces, weights, guide, names)
    json.dumps(document, ensure_ascii=False).encode()  # JSON can spell half a character, which no output can
    with np.errstate(all="ignore"):
        _check(model)
    return model


def _check_preparation(preparation: Preparation) -> None:
    names = *METRICS, GIVEN, *(f"{GIVEN} {name}" for name in FROM_CORRELATIONS)
    codings, measure = preparation.codings, preparation.measure
    axes = sorted(coding.circle.axis for coding in codings if coding.circle and coding.is_place)
    fits = all(map(_is_consistent, codings)) and axes in ([], ["latitude", "longitude"])
    if not (codings and fits and preparation.metric in names and measure.power > 0 and preparation.width()):
        raise ValueError("the inputs do not fit the metric")


def _is_consistent(coding: Coding) -> bool:
    circle = coding.circle
    if coding.wild and not (coding.is_number and coding.wild.is_valid()):
        return False
    if circle is None:
        return coding.column.kind != "cyclic" and len(coding.fill) == max(len(coding.indicated), 1)
    kind, period = ("cyclic", coding.column.period) if circle.axis == "cycle" else ("numeric", DEGREES)
    is_of_column = (coding.column.kind, circle.period) == (kind, period) and not coding.indicated
    return circle.is_valid() and is_of_column and len(coding.fill) == (1 if coding.is_flat else circle.n_features)


def _check(model: FittedModel) -> None:
    """Kernels trust their input, so the shapes must agree before any of them sees the arrays."""
    preparation, rule, pieces = model.preparation, model.rule, model.pieces
    _check_preparation(preparation)
    model.family.check(rule, len(model.numbers), preparation)
    if "centres" in rule and not hasattr(model.family, "spaces"):
        check_centres(rule["centres"], len(model.numbers), preparation)
    if "rows" in rule and not preparation.by_cell and not np.isfinite(rule["rows"]).all():
        raise ValueError("the rows have no place in a tree")
    numbers = np.append(model.numbers, pieces.get("numbers", []))
    if pieces:
        check_centres(pieces["centres"], len(pieces["numbers"]), preparation)
    if (
        {np.shape(pieces.get(name, [])) for name in ("parents", "numbers")} != {(len(numbers) - len(model.numbers),)}
        or model.numbers.ndim != 1
        or not np.isin(numbers, range(-1, len(numbers))).all()
    ):
        raise ValueError("the clusters' numbers do not fit")
    if model.guide:
        _check_guide(model)


def _check_guide(model: FittedModel) -> None:
    guide, preparation = model.guide, model.preparation
    owners = np.empty(0) if model.has_centres and "landmarks" not in guide else guide["owners"]
    if len(owners) or len(guide.get("landmarks", ())):
        check_centres(guide["landmarks"], len(owners), preparation)
    ranges = 0 if preparation.is_given else len(preparation.codings), 2
    fits = owners.ndim == guide["fences"].ndim == 1 and len(guide["fences"]) and guide["ranges"].shape == ranges
    fits = fits and guide.get("limits", guide["ranges"]).shape == ranges
    if "radii" in guide:
        fits = fits and model.method.family == "mixtures" and guide["radii"].shape == (model.k,)
    if not (fits and np.isin(owners, range(model.k)).all() and ("owners" in guide) == ("landmarks" in guide)):
        raise ValueError("the guide does not fit the clusters")
