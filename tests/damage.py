"""Hypothesis strategies for files that are odd or damaged: tables in every format, and saved models."""

import datetime
import functools
import gzip
import io
import json
import tempfile
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyreadstat
import xlsxwriter
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st

SEEDED = settings(derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck))
STORED = Path(__file__).parent / "data" / "models"
SOURCES = {
    name: Path(__file__).parent.parent / "examples" / source
    for name, (source, _) in json.loads((STORED / "labels.json").read_text()).items()
}

CELLS = [
    *[
        "",
        " ",
        "NA",
        "-",
        "0",
        "-0",
        "1",
        "2",
        "007",
        "1.5",
        "1,5",
        "1,000.5",
        "1e400",
        "1e-400",
        "1e200",
        "inf",
        "9" * 40,
    ],
    *["12%", "$5", "(3)", "<5", "٣", "²", "１２", "2024-01-31", "31/01/2024", "01/02/2024", "0000-00-00", "9999-12-31"],
    *["2024-01-31T25:61:00+99:00", "2024年1月31日", "12:30", "true", "yes", "Total", "合计", "a", "x", "id", "cluster"],
    *["=1+1", '"', '"a,b"', '"a\nb"', "\\", "\0", "\ufeff", "^x$", "*", "{}", "é", "\U0001f600"],
]
_SPLICES = [b"", b"\0", b"\xff" * 4, b"\xff\xff\xff\x7f", b'"', b"\n", b",", b"<", b"0", b"-1", b"99999", b"\x80"]
_VALUES = [None, True, -1, 0, 1, 2, 99, 2**40, 10**400, 0.5, -1.0, 1e308, float("nan"), float("inf"), "", "x", "\ud800"]
_VALUES += [[], {}, [0], [-1], [1, 0], [[0]], ["a"], [0.0, 0.0], [float("nan")], {"a": 1}]
_WORDS = ["given", "given 1-r2", "gower", "cosine", "haversine", "minkowski", "mahalanobis", "jaccard", "euclidean"]
_WORDS += [
    "kmeans",
    "kmedoids",
    "kmodes",
    "ward",
    "dbscan",
    "leader",
    "nominal",
    "ordinal",
    "date",
    "numeric",
    "text",
    "log",
]


def zipped(entries):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in entries.items():
            archive.writestr(zipfile.ZipInfo(name), data)
    return buffer.getvalue()


def unzipped(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def npy(array):
    buffer = io.BytesIO()
    np.save(buffer, array)
    return buffer.getvalue()


def ods(rows):
    prefix = "urn:oasis:names:tc:opendocument:xmlns"
    spaces = " ".join(f'xmlns:{space}="{prefix}:{space}:1.0"' for space in ("office", "table", "text"))
    return zipped(
        {
            "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
            "META-INF/manifest.xml": "<manifest/>",
            "content.xml": f'<a {spaces}><table:table table:name="S">{rows}</table:table></a>',
        }
    )


def pandas_parquet(frame):
    """With the types that Polars does not read by itself."""
    extended = frame.to_pandas().assign(
        month=pd.period_range("2024-01", periods=frame.height, freq="M"),
        at=pd.date_range("2024-01-01", periods=frame.height, tz="+05:30"),
        grade=pd.Categorical(frame["组"].to_list(), ["c", "a", "b"], ordered=True),
    )
    return extended.to_parquet(compression=None)


@functools.cache
def sound_files():
    """One table in each format."""
    days = [datetime.date(2024, 1, 1 + i) for i in range(12)]
    frame = pl.DataFrame(
        {"id": [f"r{i}" for i in range(12)], "x": np.arange(12) ** 2 / 8, "组": list("abc") * 4, "day": days}
    )
    text, parquet, book = frame.write_csv(), io.BytesIO(), io.BytesIO()
    frame.write_parquet(parquet, compression="uncompressed")
    with xlsxwriter.Workbook(book) as workbook:
        workbook.set_properties({"created": datetime.datetime(2024, 1, 1)})
        frame.write_excel(workbook)
    with tempfile.TemporaryDirectory() as folder:
        pyreadstat.write_sav(frame.drop("组"), f"{folder}/a.sav", variable_value_labels={"x": {0: "low"}})
        spss = Path(folder, "a.sav").read_bytes()
        pyreadstat.write_dta(frame.drop("组"), f"{folder}/a.dta", variable_value_labels={"x": {0: "low"}})
        stata = Path(folder, "a.dta").read_bytes()
    cell = '<table:table-cell office:value-type="float" office:value="{}"/>'
    return {
        "csv": text.encode(),
        "long csv": (text + text.partition("\n")[2] * 400).encode(),
        "utf-16": text.encode("utf-16"),
        "gbk": text.encode("gbk"),
        "matrix": b",a,b,c\na,0,1,2\nb,1,0,3\nc,2,3,0\n",
        "gzip": gzip.compress(text.encode(), mtime=0),
        "json": frame.write_json().encode(),
        "json lines": frame.write_ndjson().encode(),
        "parquet": parquet.getvalue(),
        "pandas parquet": pandas_parquet(frame),
        "spss": spss,
        "stata": stata,
        "xlsx": zipped(unzipped(book.getvalue())),
        "ods": ods("".join(f"<table:table-row>{cell.format(i / 2) * 2}</table:table-row>" for i in range(5))),
    }


@st.composite
def spliced(draw, data):
    """With a few stretches overwritten, inserted or cut. Places are drawn evenly, which Hypothesis's own are not."""
    random = draw(st.randoms(use_true_random=True))
    for _ in range(random.randint(1, 3)):
        at, new = random.randrange(len(data) + 1), random.choice([*_SPLICES, *[random.randbytes(1)] * 6])
        data = data[:at] + new + data[at + random.choice([*[len(new)] * 12, 0, 1, 20, len(data)]) :]
    return data


@st.composite
def damaged_tables(draw, form):
    data = sound_files()[form]
    if not data.startswith(b"PK") or draw(st.booleans()):
        return draw(spliced(data))
    entries = unzipped(data)
    name = draw(st.sampled_from(sorted(entries, key=lambda name: "sheet1" not in name and "content" not in name)))
    return zipped(entries | {name: draw(spliced(entries[name]))})


@st.composite
def odd_tables(draw):
    """Well-formed text or JSON, whose columns each draw on a few odd cells."""
    random, as_json = draw(st.randoms(use_true_random=True)), draw(st.booleans())
    pools = [random.sample(CELLS + _VALUES * as_json, random.randint(1, 3)) for _ in range(random.randint(1, 4))]
    pools = [pool + list(range(random.choice([0, 0, 3, 30]))) for pool in pools]
    names = [random.choice([*CELLS, *"abcdefgh" * 5]) for _ in pools]
    rows = [list(map(random.choice, pools)) for _ in range(random.choice([0, 1, 2, 5, 30]))]
    if as_json:
        return json.dumps([dict(zip(names, row, strict=True)) for row in rows]).encode()
    return "\n".join(map(random.choice(",;\t| ").join, (map(str, row) for row in [names, *rows]))).encode()


def _altered_document(node, random):
    if not isinstance(node, dict | list) or not node or random.random() < 0.08:
        return random.choice(_VALUES + _WORDS * 2 * isinstance(node, str))
    key = random.choice([*node, *["inputs"] * 6 * ("inputs" in node)] if isinstance(node, dict) else range(len(node)))
    if random.random() < 0.08:
        del node[key]
    else:
        node[key] = _altered_document(node[key], random)
    return node


def _altered_array(array, random):
    if random.random() < 0.5 and array.size:
        array = array.astype(float)
        where = random.choice([slice(None), random.randrange(array.size)])
        array.flat[where] = random.choice([np.nan, np.inf, -np.inf, -1, 0, 0.5, 99, 2**31, 1e300, -1e300, 1e-320])
        return array
    line = np.atleast_1d(array)
    shapes = [
        line[:0],
        line[1:],
        line[..., 1:],
        line[..., :1],
        line[None],
        line.T,
        line.ravel(),
        line[np.isfinite(line)].sum(),
        line.repeat(2, 0),
    ]
    return random.choice([*shapes, np.asfortranarray(line), line.astype(complex), line.astype(str)])


@st.composite
def damaged_models(draw):
    """The name of a stored model, and its bytes after some change. Most changes keep the zip sound."""
    random = draw(st.randoms(use_true_random=True))
    name = random.choice(sorted(SOURCES))
    data = (STORED / f"{name}.julei").read_bytes()
    entries, chance = unzipped(data), random.random()
    entry = random.choice([entry for entry in entries if entry.endswith(".npy")])
    if chance < 0.05:
        return name, draw(spliced(data))
    if chance < 0.12:
        entries[entry] = draw(spliced(entries[entry]))
    elif chance < 0.16:
        del entries[entry]
    elif chance < 0.22:
        entries |= {
            key: own
            for key, own in unzipped((STORED / f"{random.choice(sorted(SOURCES))}.julei").read_bytes()).items()
            if key not in entries and random.random() < 0.5
        }
    elif chance < 0.6:
        entries[entry] = npy(_altered_array(np.load(io.BytesIO(entries[entry])), random))
    else:
        document = _altered_document(json.loads(entries["model.json"]), random)
        entries["model.json"] = json.dumps(_altered_document(document, random) if chance > 0.9 else document)
    return name, zipped(entries)
