"""A report as blocks of plain text, which each format escapes and lays out in its own way."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias


@dataclass(frozen=True)
class Paragraph:
    text: str
    strong: bool = False


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


@dataclass(frozen=True)
class Table:
    title: str
    headers: Sequence[str]
    rows: Sequence[Sequence[str]]
    labels: int = 1
    """This many columns, from the left, hold words. The others hold numbers."""
    note: str | None = None

    @property
    def alignment(self) -> list[str]:
        return ["left" if at < self.labels else "right" for at in range(len(self.headers))]


Block: TypeAlias = Paragraph | Bullets | Table
