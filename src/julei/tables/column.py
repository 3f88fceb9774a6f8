"""What was decided about a column: all that is needed to read new rows in the same way."""

import math
from dataclasses import asdict, dataclass, field, fields
from typing import Any, Literal, get_args

from julei.errors import InputError

Kind = Literal["numeric", "ratio", "ordinal", "nominal", "binary", "presence", "multi", "date", "cyclic", "text"]
Role = Literal["input", "id", "describe", "dropped"]
KINDS: tuple[Kind, ...] = get_args(Kind)
ROLES: tuple[Role, ...] = get_args(Role)
CATEGORICAL: tuple[Kind, ...] = ("ordinal", "nominal", "binary", "presence")
NUMERICAL: tuple[Kind, ...] = ("numeric", "ratio", "cyclic")
PRESENCE_LEVELS = ("absent", "present")
UNSEEN = -1.0  # the code of a category that the fit did not see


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
    bounds: tuple[float, ...] = ()
    """The least and the greatest that a column which was found to be cyclic can hold."""
    label: str = ""
    """The question or the variable label, which reports show in place of the name."""
    sign: str = ""
    """The per cent or currency sign beside the numbers."""
    magnitude: float = field(default=0.0, compare=False)
    """The usual size of the numbers, to one digit, by which a change of notation in new rows is noticed."""
    choices: tuple[str, ...] = ()
    """What the cells of a column of kind `multi` list."""
    has_write_ins: bool = False
    """Whether they list respondents' own words too."""
    listed_in: str = ""
    """For the presence of one choice, the column whose cells list it."""
    is_contact: bool = False
    is_in_battery: bool = field(default=False, compare=False)
    """Whether it is one of several items on a scale of small whole numbers, where a new row's 99 is no answer."""

    @property
    def title(self) -> str:
        """What reports call the column."""
        return self.label or self.name

    @property
    def source(self) -> str:
        """The name of the table's column that holds the cells."""
        return self.listed_in or self.name

    def summary(self) -> dict[str, Any]:
        """What every job's summary says of it."""
        details = {"label": self.label, "choices": list(self.choices)}
        return {"name": self.name, "kind": self.kind, "role": self.role} | {k: v for k, v in details.items() if v}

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
        lists = (self.levels, self.missing, self.present, self.choices, self.edges, self.bounds)
        if not all(isinstance(values, tuple) for values in lists):
            return False
        texts = (self.name, self.reason, self.unit, self.label, self.sign, self.listed_in)
        listed_texts = (*self.levels, *self.missing, *self.present, *self.choices)
        numbers = (self.weight, self.period, self.magnitude, *self.edges, *self.bounds)
        flags = (self.blank_is_absent, self.has_write_ins, self.is_contact, self.is_in_battery)
        return (
            all(isinstance(text, str) for text in (*texts, *listed_texts))
            and all(isinstance(number, int | float) and math.isfinite(number) for number in numbers)
            and all(isinstance(flag, bool) for flag in flags)
        )

    def _is_consistent(self) -> bool:
        return (
            self.kind in KINDS
            and self.role in ROLES
            and self.weight >= 0
            and (self.period > 0) == (self.kind == "cyclic")
            and self.magnitude >= 0
            and len(self.bounds) in (0, 2)
            and self.kind != "multi"  # a model holds the presence of each choice
            and (not self.listed_in or (len(self.present) == 1 and self.present[0] in self.choices))
            and self.treatment in ("", "log", "rank", "none")
            and self.decimal in (".", ",")
            and self.date_order in ("", "dmy", "mdy")
            and list(self.edges) == sorted(self.edges)
            and (not self.edges or len(self.levels) == len(self.edges) + 1)
        )
