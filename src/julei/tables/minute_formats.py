"""Cells of an xlsx file that show minutes and seconds but no hours, as lap times and lengths of calls do.

The reader takes only formats such as [h]:mm:ss for durations, and does not tell a cell's format. So that it does not
take these cells for times of day, it is given a copy of the file in which they have that format.
"""

import io
import re
import shutil
import zipfile
from xml.etree import ElementTree

_STYLES = "xl/styles.xml"
_BUILT_IN_MINUTE_FORMATS = {"45", "47"}  # mm:ss and mm:ss.0
_BUILT_IN_DURATION_FORMAT = "46"  # [h]:mm:ss
_LITERALS = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].')  # the words, colours and padding in a format


def with_minutes_as_durations(data: bytes, archive: zipfile.ZipFile) -> bytes:
    """Return the file, or a copy in which formats such as mm:ss are [h]:mm:ss."""
    if _STYLES not in archive.namelist():
        return data
    styles = ElementTree.fromstring(archive.read(_STYLES))
    custom_formats = styles.iterfind("{*}numFmts/{*}numFmt")
    minute_formats = _BUILT_IN_MINUTE_FORMATS | {
        custom.get("numFmtId") for custom in custom_formats if _shows_only_minutes(custom.get("formatCode", ""))
    }
    minute_styles = [style for style in styles.iterfind("{*}cellXfs/{*}xf") if style.get("numFmtId") in minute_formats]
    for style in minute_styles:
        style.set("numFmtId", _BUILT_IN_DURATION_FORMAT)
    return _with_styles(archive, ElementTree.tostring(styles)) if minute_styles else data


def _shows_only_minutes(number_format: str) -> bool:
    fields = set(_LITERALS.sub("", number_format).lower())
    return "s" in fields and not fields & set("hdy")


def _with_styles(archive: zipfile.ZipFile, styles: bytes) -> bytes:
    """Copy the archive without packing it again, which would take longer than reading it."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as copy:
        copy.writestr(_STYLES, styles)
        for part in sorted(set(archive.namelist()) - {_STYLES}):
            with archive.open(part) as source, copy.open(part, "w", force_zip64=True) as target:
                shutil.copyfileobj(source, target)
    return buffer.getvalue()
