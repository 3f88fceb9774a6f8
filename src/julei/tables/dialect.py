"""From bytes to records: the encoding, the separator and the quoting of a text file."""

import codecs
import csv
import io
import itertools
import math
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from julei.errors import InputError
from julei.tables.header import Options
from julei.tables.limits import MAX_CELL_LENGTH
from julei.tables.wording import quote, say

_ENCODINGS = ["utf_8", "utf_16", "gb18030", "cp1252"]  # Big5 cannot be told from GBK in a short file.
_ENCODING_SAMPLE = 65_536
_TIE_BREAK_SAMPLE = 4_096  # bytes; from more text than this, the detector tells the encoding itself
_ASCII = bytes(range(128))
# A byte that stands alone, or two small accented letters that follow a plain one, as in Ação.
_WESTERN_BYTES = re.compile(rb"[\x80-\xff](?:(?<![\x80-\xff].)|(?<=[A-Za-z][\xdf-\xff])[\xdf-\xff])(?![\x80-\xff])")
_DIALECT_SAMPLE = 8_192
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


class Dialect(NamedTuple):
    separator: str
    escape: str | None = None


class Record(NamedTuple):
    line: int
    cells: list[str]


def to_utf8(data: bytes, name: str, encoding: str | None, notes: list[str]) -> bytes:
    """The text as UTF-8, without a byte-order mark."""
    return b"".join(filter(None, blocks_to_utf8([data], name, encoding, notes)))


def blocks_to_utf8(blocks: Iterable[bytes], name: str, encoding: str | None, notes: list[str]) -> Iterator[bytes]:
    decoder, chosen, lines, previous = None, encoding, 0, b""
    for block in itertools.chain(blocks, [b""]):
        lines, previous = lines + (previous.count(b"\n") if block else 0), block
        if not chosen and block.isascii():
            yield block
            continue
        chosen, mark = chosen or _detect_encoding(block, name), b"" if decoder else codecs.BOM_UTF8
        try:
            b" ".decode(chosen, "ignore")  # refuses codecs that are not for text
            decoder = decoder or codecs.getincrementaldecoder(chosen)()
            yield decoder.decode(block, not block).encode().removeprefix(mark)
        except LookupError:
            raise InputError(f"{quote(chosen)} is not an encoding; --encoding takes names such as gbk.") from None
        except UnicodeError as error:
            line = lines + block.count(b"\n", 0, getattr(error, "start", 0)) + 1
            raise InputError(f"Line {line} of {name} is not {chosen} text; name its --encoding.") from None
    if not encoding and chosen not in (None, "utf_8"):
        notes.append(say("Read the text as {} (--encoding if it looks wrong).", chosen))


def _detect_encoding(data: bytes, name: str) -> str:
    from charset_normalizer import from_bytes

    # Whole lines from the first that is not ASCII, and an even number of bytes for the sake of UTF-16.
    first = re.search(rb"[\x80-\xff]", data)
    start = data.rfind(b"\n", 0, first.start() if first else 0) + 1
    size = data.find(b"\n", start + _ENCODING_SAMPLE) + 1 - start
    sample = data[start : start + size // 2 * 2] if size > 0 else data[start:]
    matches = from_bytes(sample, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False)
    if not matches:
        raise InputError(f"{name} is not a table in a known format or encoding; if it is text, give --encoding.")
    # Text is never valid UTF-8 by chance, though one symbol such as € is enough to lower its score.
    is_western = first and _looks_western(data[max(first.start() - 1, 0) : first.start() + _TIE_BREAK_SAMPLE])
    preferred = ["utf_8", "cp1252"] if is_western else ["utf_8"]
    found = [match.encoding for match in matches]
    return next((encoding for encoding in preferred if encoding in found), found[0])


def _looks_western(sample: bytes) -> bool:
    """Tell whether most bytes beyond ASCII stand as accents and signs do, rather than in pairs as Chinese does.

    In a short text, both readings can score alike: °C is also the one rare Chinese character 癈.
    """
    n_western = sum(map(len, _WESTERN_BYTES.findall(sample)))
    return 2 * n_western > len(sample.translate(None, _ASCII))


def find_dialect(data: bytes, name: str, options: Options) -> Dialect:
    if options.separator is not None:
        separator = _SEPARATOR_NAMES.get(options.separator.lower(), options.separator)
        if len(separator) != 1 or separator in '"\r\n':
            raise InputError(f"--separator takes one character, tab or space, not {quote(separator)}.")
        return Dialect(separator)
    sample = (
        data[: data.rfind(b"\n", 0, _DIALECT_SAMPLE) + 1 or _DIALECT_SAMPLE].decode(errors="ignore").replace("\0", "")
    )
    if declared := re.match(r"sep=(.)\r?\n", sample):
        return Dialect(declared[1])
    from clevercsv import Detector

    found = Detector().detect(sample, delimiters=_possible_separators(sample, name, options.decimal))
    if found is None:
        raise InputError(f"It is not clear what separates the columns of {name}; give --separator.")
    return Dialect(found.delimiter or "\t", "\\" if found.escapechar == "\\" else None)


def _possible_separators(sample: str, name: str, decimal: str | None) -> list[str]:
    separators = [";", "\t", "|", "，"]
    if decimal != "," or '"' in sample:
        separators.append(",")
    if not name.lower().endswith(".csv") or not re.search(r"[,;\t]|\A[^ \d]*\n", sample):
        separators.append(" ")
    return separators


def records(data: bytes, name: str, dialect: Dialect, lines_before: int = 0) -> Iterator[Record]:
    """Each record and the line where it starts."""
    text = io.TextIOWrapper(io.BytesIO(data), encoding="utf-8", newline="")
    is_aligned = dialect.separator == " "
    reader = csv.reader(
        (line.strip().replace("\t", " ") + "\n" for line in text) if is_aligned else text,
        delimiter=dialect.separator,
        escapechar=dialect.escape,
        skipinitialspace=is_aligned or f'{dialect.separator} "'.encode() in data[:_ENCODING_SAMPLE],
        strict=True,
    )
    line = lines_before + 1
    try:
        for cells in reader:
            yield Record(line, cells)
            line = lines_before + reader.line_num + 1
    except csv.Error as error:
        fault = "a quotation mark that is not closed properly"
        if "limit" in str(error):
            fault = f"a cell of more than {MAX_CELL_LENGTH:,} characters, or {fault}"
        raise InputError(f"Line {line} of {name} has {fault}.") from None
