"""What the user asked for, checked before any work starts."""

import re
from dataclasses import dataclass, fields
from numbers import Integral, Real
from typing import Any

from julei.analysis.catalogue import RULES, Method, taking
from julei.errors import InputError

_MOST_TRIED = 200
_COUNTS = dict.fromkeys(["n_init", "max_iter", "batch_size", "min_size", "max_size", "min_samples", "neighbours"], 1)
_COUNTS |= {"min_cluster_size": 2, "intervals": 2}
_CHOICES = {"selection": ("eom", "leaf"), "covariance": ("auto", "full", "tied", "diag", "spherical")}


@dataclass(frozen=True)
class MethodOptions:
    """The options that only some methods take. None is "not given"."""

    init: Any = None
    n_init: int | None = None
    max_iter: int | None = None
    batch_size: int | None = None
    threshold: float | None = None
    gini_threshold: float | None = None
    gamma: float | None = None
    eps: float | None = None
    min_samples: int | None = None
    min_cluster_size: int | None = None
    selection: str | None = None
    intervals: int | None = None
    density: float | None = None
    covariance: str | None = None
    neighbours: int | None = None
    must_link: Any = None
    cannot_link: Any = None
    min_size: int | None = None
    max_size: int | None = None
    steps: bool | None = None

    @property
    def has_rules(self) -> bool:
        return any(getattr(self, name) is not None for name in RULES)

    def check(self, method: Method) -> None:
        for name in (field.name for field in fields(self)):
            flag, value = "--" + name.replace("_", "-"), getattr(self, name)
            if value is None:
                continue
            if name not in method.options:
                raise InputError(f"{flag} is not an option of {method.name}; it goes with {taking(name)}.")
            if name in _COUNTS:
                check_count(flag, value, _COUNTS[name])
            if name in ("threshold", "gini_threshold", "gamma", "eps", "density"):
                check_height(flag, value)
            if name in _CHOICES and str(value).casefold() not in _CHOICES[name]:
                raise InputError(f"{flag} takes {', '.join(_CHOICES[name])}; not {value!r}.")


def check_height(flag: str, value: Any) -> None:
    if not isinstance(value, Real) or not float(value) >= 0:
        raise InputError(f"{flag} must be a number from 0 up, not {value!r}.")


def check_count(flag: str, value: Any, least: int) -> None:
    if not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{flag} must be a whole number from {least} up, not {value!r}.")


def counts_asked(k: Any) -> list[int] | None:
    """The values of k to try: from a number, a range, a list, or text such as 2-10, 2:10 or 3,5,8."""
    if k is None:
        return None
    asked = k
    if isinstance(k, str):
        if span := re.fullmatch(r"\s*(\d{1,9})\s*(?:-|–|:|\.\.)\s*(\d{1,9})\s*", k):
            asked = range(int(span[1]), int(span[2]) + 1)
        else:
            asked = [int(item) if item.strip().isdecimal() else item for item in k.split(",")]
    elif not hasattr(k, "__len__"):
        asked = [k]
    if len(asked) > _MOST_TRIED:
        raise InputError(f"-k names {len(asked):,} values, and at most {_MOST_TRIED} are tried.")
    if not len(asked) or not all(isinstance(item, Integral) and int(item) >= 1 for item in asked):
        raise InputError(f"-k must be a whole number from 1 up, or a rising range such as 2-10, not {k!r}.")
    return sorted({int(item) for item in asked})
