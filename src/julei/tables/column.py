"""What was decided about a column: all that is needed to read new rows in the same way."""

import math
from dataclasses import asdict, dataclass, fields
from typing import Any, Literal, get_args

from julei.errors import InputError

Kind = Literal["numeric", "ratio", "ordinal", "nominal", "binary", "presence", "date", "cyclic", "text"]
Role = Literal["input", "id", "describe", "dropped"]
KINDS: tuple[Kind, ...] = get_args(Kind)
ROLES: tuple[Role, ...] = get_args(Role)
CATEGORICAL: tuple[Kind, ...] = ("ordinal", "nominal", "binary", "presence")


@dataclass(frozen=True)
class Column:
    name: str
    kind: Kind
    role: Role = "input"
    reason: str = ""
    levels: tuple[str, ...] = ()
    """The categories, in the order of their codes."""
    weight: float = 1.0
    missing: tuple[str, ...] = ()
    """What stands for missing here, besides the usual spellings."""
    decimal: str = "."
    unit: str = ""
    date_order: str = ""
    edges: tuple[float, ...] = ()
    """Where a number is cut into the levels. An edge belongs to the level above it."""
    present: tuple[str, ...] = ()
    """The values that count as present; if none, all but the usual spellings of no."""
    blank_is_absent: bool = False
    treatment: str = ""
    """How a ratio enters: by log, by rank or, with "none", as it is."""
    period: float = 0.0
    """After how much a cyclic column comes round again, as hours do after 24."""

    def summary(self) -> dict[str, Any]:
        """What every job's summary says of it."""
        return {"name": self.name, "kind": self.kind, "role": self.role}

    def to_json(self) -> dict[str, Any]:
        return {key: list(value) if isinstance(value, tuple) else value for key, value in asdict(self).items()}

    @classmethod
    def from_json(cls, stored: Any) -> "Column":
        if isinstance(stored, dict) and {"name", "kind"} <= stored.keys() <= {f.name for f in fields(cls)}:
            values: dict[str, Any] = {key: tuple(v) if isinstance(v, list) else v for key, v in stored.items()}
            column = cls(**values)
            if column._has_valid_types() and column._is_consistent():
                return column
        raise InputError("The saved model is damaged: the description of a column is not valid.")

    def _has_valid_types(self) -> bool:
        lists = (self.levels, self.missing, self.present, self.edges)
        if not all(isinstance(values, tuple) for values in lists):
            return False
        texts = (self.name, self.reason, self.unit, *self.levels, *self.missing, *self.present)
        return all(isinstance(text, str) for text in texts) and all(
            isinstance(number, int | float) and math.isfinite(number) for number in (self.weight, self.period, *self.edges)
        )

    def _is_consistent(self) -> bool:
        return (
            self.kind in KINDS
            and self.role in ROLES
            and self.weight >= 0
            and (self.period > 0) == (self.kind == "cyclic")
            and isinstance(self.blank_is_absent, bool)
            and self.treatment in ("", "log", "rank", "none")
            and self.decimal in (".", ",")
            and self.date_order in ("", "dmy", "mdy")
            and list(self.edges) == sorted(self.edges)
            and (not self.edges or len(self.levels) == len(self.edges) + 1)
        )
