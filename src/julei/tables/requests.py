"""What the user asked for, with every name resolved to a column of the table."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping
from difflib import get_close_matches
from typing import Any

from julei.errors import InputError
from julei.tables.column import KINDS
from julei.tables.spelling import level_key
from julei.tables.table import Table
from julei.tables.wording import quote, some

Names = str | int | Iterable[str | int] | None
Settings = str | Iterable[str] | Mapping[Any, Any] | None
EVERY = "*"

_KIND = rf"(?i:{'|'.join(KINDS)})\b"


def resolve(table: Table, names: Names, option: str) -> list[str]:
    """Columns by name or by position from 1, in a list or separated by commas."""
    found = []
    for item in map(str, _items(names)):
        parts = [item] if table.find(item) else filter(str.strip, re.split("[,，]", item))
        found += [_resolve_one(table, part.strip(), option) for part in parts]
    return list(dict.fromkeys(found))


def resolve_single(table: Table, name: Names, option: str) -> str | None:
    found = resolve(table, name, option)
    if len(found) > 1:
        raise InputError(f"{option} takes one column, not {some(found)}.")
    return found[0] if found else None


def _items(given: Any) -> list[Any]:
    return [] if given is None else [given] if isinstance(given, str | int | float) else list(given)


def _resolve_one(table: Table, name: str, option: str) -> str:
    if found := table.find(name):
        return found
    if name.isdecimal() and 0 <= (position := int(name) - table.first_position) < len(table.names):
        return table.names[position]
    folded = {other.casefold(): other for other in table.names}
    close = get_close_matches(name.casefold(), folded, n=1) or [n for n in folded if name.casefold() in n]
    hint = f"did you mean {quote(folded[close[0]])}?" if close else f"it has {some(table.names, 8)}."
    raise InputError(f"{option} names {quote(name)}, which is not a column of {table.name}; {hint}")


def _pairs(given: Settings, value: str, option: str, example: str) -> Iterator[tuple[Any, Any]]:
    """Names and values from a mapping, or from strings such as "a=1,b=2" whose values start with `value`."""
    if isinstance(given, Mapping):
        yield from given.items()
        return
    for item in map(str, _items(given)):
        pairs = list(re.finditer(rf"(.+?)=\s*({value}.*?)(?:,(?=[^,=]+=\s*{value})|$)", item))
        if not pairs:
            raise InputError(f"{option} takes {example}, not {quote(item)}.")
        yield from ((pair[1], pair[2]) for pair in pairs)


def _by_column(table: Table, pairs: Iterable[tuple[Any, Any]], option: str) -> dict[str, Any]:
    return {
        name: value
        for names, value in pairs
        for name in ([EVERY] if str(names).strip() == EVERY else resolve(table, names, option))
    }


def kinds_asked(table: Table, given: Settings) -> dict[str, str]:
    pairs = _pairs(given, _KIND, "--kind", f"NAME=KIND with a kind among {', '.join(KINDS)}")
    return {name: str(spec).strip() for name, spec in _by_column(table, pairs, "--kind").items()}


def weights_asked(table: Table, given: Settings) -> dict[str, float]:
    option, weights = "--column-weights", {}
    for name, value in _by_column(table, _pairs(given, r"[-+\d.]", option, "NAME=NUMBER"), option).items():
        try:
            weights[name] = float(value)
        except (TypeError, ValueError):
            weights[name] = math.nan
        if not 0 <= weights[name] < math.inf:
            raise InputError(f"The weight of column {quote(name)} must be 0 or more, not {quote(value)}.")
    return weights


def codes_asked(table: Table, given: Any) -> dict[str, tuple[str, ...]]:
    """The codes for missing by column, with those for all columns under `EVERY`."""
    if isinstance(given, Mapping):
        given = [f"{name}={code}" for name, codes in given.items() for code in _items(codes)]
    asked: dict[str, tuple[str, ...]] = {}
    for item in map(str, _items(given)):
        names, _, codes = item.rpartition("=")
        keys = () if codes.strip() == "none" else tuple(map(level_key, codes.split(",")))
        for name in _by_column(table, [(names or EVERY, None)], "--missing"):
            asked[name] = asked.get(name, ()) + keys
    return {name: tuple(dict.fromkeys(keys + asked.get(EVERY, ()))) for name, keys in asked.items()}
