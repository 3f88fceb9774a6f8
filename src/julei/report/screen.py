"""A terminal's screen of text."""

import shutil
from collections.abc import Container

from julei.report.language import Voice
from julei.report.text import aligned, visible, wrapped


class Screen:
    """Paragraphs and tables in one language."""

    def __init__(self, t: Voice) -> None:
        self.t, self._parts = t, list[str]()
        self.width = max(60, min(shutil.get_terminal_size((100, 24)).columns, 120))

    def lines(self, rows: list[list[str]], left: Container[int] = (0,)) -> list[str]:
        return aligned([[visible(self.t(cell)) for cell in row] for row in rows], left) if rows else []

    def add(self, *texts: str, table: list[str] | None = None, below: list[str] | None = None) -> None:
        above, after = ([wrapped(self.t(text), self.width) for text in own] for own in (texts, below or []))
        self._parts.append("\n".join([*above, *(table or []), *after]))

    def __str__(self) -> str:
        return "\n\n".join(filter(None, self._parts))
