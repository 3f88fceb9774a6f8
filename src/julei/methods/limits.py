"""What `refine` is asked to do."""

from typing import NamedTuple

from julei.engine.checks import check_number


class Limits(NamedTuple):
    split_loose: float | None = None  # the widest spread that a cluster may keep
    merge_close: float | None = None  # centres nearer than this merge
    drop_small: float | None = None  # the fewest rows or, under 1, the least share of them

    @property
    def given(self) -> bool:
        return any(limit is not None for limit in self)

    def check(self) -> "Limits":
        for name, limit in self._asdict().items():
            check_number(name, limit, 0, also=(None,))
        return self
