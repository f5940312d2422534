"""A report as blocks of plain text, which each format escapes and lays out in its own way."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self, TypeAlias

from evalkit.report.charts import Chart

_LEAST_WORDS = 8


@dataclass(frozen=True)
class Extent:
    """How much a report says."""

    details: bool = False
    page: bool = False
    """Figures, and tables at full length, for a format that can scroll."""
    paper: bool = False
    """The methods paragraph."""


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Paragraph:
    text: str
    strong: bool = False


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]
    warning: bool = False


@dataclass(frozen=True)
class Code:
    text: str


@dataclass(frozen=True)
class TableBlock:
    title: str
    headers: Sequence[str]
    rows: Sequence[Sequence[str]]
    labels: int = 1
    """This many columns, from the left, hold words. The others hold numbers."""
    note: str | None = None
    plain: bool = False
    """Whether it needs no title where space is short."""
    searchable: bool = False

    @property
    def alignment(self) -> list[str]:
        return ["left" if at < self.labels else "right" for at in range(len(self.headers))]

    def fitted(self, widths: Sequence[int], room: int) -> Iterator[tuple[Self, list[int]]]:
        """Tables that each fit the room, and their columns' widths, with two spaces between.

        Words wrap and numbers never do; columns of numbers that are too many go to a next table.
        """
        words = list(range(self.labels))
        reserved = sum(min(widths[at], 2 * _LEAST_WORDS) + 2 for at in words)
        parts, used = [[*words]], reserved
        for at in range(self.labels, len(widths)):
            if used + widths[at] > room and len(parts[-1]) > self.labels:
                parts, used = [*parts, [*words]], reserved
            parts[-1].append(at)
            used += widths[at] + 2
        for columns in parts:
            own = [widths[at] for at in columns]
            for _ in range(sum(own) + 2 * (len(own) - 1) - room if words else 0):
                widest = max(words, key=own.__getitem__)
                own[widest] -= own[widest] > _LEAST_WORDS
            headers, *rows = ([row[at] for at in columns] for row in (self.headers, *self.rows))
            note = self.note if columns is parts[-1] else None
            title = self.title if columns is parts[0] else ""
            yield replace(self, title=title, headers=headers, rows=rows, note=note), own


@dataclass(frozen=True)
class Figure:
    name: str
    """For its file. Never made from users' text."""
    caption: str
    chart: Chart


Block: TypeAlias = Heading | Paragraph | Bullets | Code | TableBlock | Figure
