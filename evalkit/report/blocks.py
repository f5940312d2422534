"""The building blocks of a report, as plain text and numbers, which each format renders."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self, TypeAlias

from numpy.typing import ArrayLike

from evalkit.core.arrays import Floats
from evalkit.stats import Estimate


@dataclass(frozen=True)
class Axis:
    label: str
    percent: bool = False
    limits: tuple[float, float] | None = None
    mark: str = "%"


@dataclass(frozen=True)
class Line:
    name: str | None
    """The label in the legend, or None for no entry."""
    x: ArrayLike
    y: ArrayLike
    colour: int
    """An index into the palette."""
    style: Literal["solid", "dashed", "faint", "marked"] = "solid"
    band: tuple[ArrayLike, ArrayLike] | None = None


@dataclass(frozen=True)
class LineChart:
    x: Axis
    y: Axis
    lines: Sequence[Line]
    diagonal: bool = False
    mark: float | None = None
    """The x coordinate of a vertical reference line."""


@dataclass(frozen=True)
class ForestPlot:
    x: Axis
    rows: Sequence[tuple[str, Estimate, bool]]
    """For each row: a name, a confidence interval, and whether the result is significant."""
    zero: bool = True


@dataclass(frozen=True)
class HeatMap:
    x: Axis
    y: Axis
    shades: Floats
    """The colour intensity of each cell, from 0 to 1."""
    key: str | None = None
    """The label of the colour bar, for a heat map whose cells have no text."""
    names: Sequence[str] | None = None
    cells: Sequence[Sequence[str]] | None = None


@dataclass(frozen=True)
class CriticalDifference:
    names: Sequence[str]
    ranks: Sequence[float]
    """The mean ranks, in ascending order."""
    critical: float


Chart: TypeAlias = LineChart | ForestPlot | HeatMap | CriticalDifference


_MIN_TEXT_WIDTH = 8


@dataclass(frozen=True)
class ReportScope:
    """Which optional parts a report includes."""

    details: bool = False
    page: bool = False
    """Whether to include figures and full-length tables, for a format that can scroll."""
    paper: bool = False
    """Whether to include the methods paragraph."""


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
    """The number of text columns, which come first. The other columns hold numbers."""
    note: str | None = None
    plain: bool = False
    """Whether the title may be left out where space is short."""
    searchable: bool = False

    @property
    def alignment(self) -> list[str]:
        return ["left" if i < self.labels else "right" for i in range(len(self.headers))]

    def split_to_fit(self, widths: Sequence[int], limit: int) -> Iterator[tuple[Self, list[int]]]:
        """Yield tables no wider than `limit`, with their column widths, allowing gaps of two.

        Text columns wrap and numeric columns never do; those that do not fit move to another table.
        """
        text_columns = list(range(self.labels))
        reserved = sum(min(widths[i], 2 * _MIN_TEXT_WIDTH) + 2 for i in text_columns)
        parts, used = [[*text_columns]], reserved
        for i in range(self.labels, len(widths)):
            if used + widths[i] > limit and len(parts[-1]) > self.labels:
                parts, used = [*parts, [*text_columns]], reserved
            parts[-1].append(i)
            used += widths[i] + 2
        for columns in parts:
            part_widths = [widths[i] for i in columns]
            excess = sum(part_widths) + 2 * (len(columns) - 1) - limit
            for _ in range(excess if text_columns else 0):
                widest = max(text_columns, key=part_widths.__getitem__)
                part_widths[widest] -= part_widths[widest] > _MIN_TEXT_WIDTH
            headers, *rows = ([row[i] for i in columns] for row in (self.headers, *self.rows))
            note = self.note if columns is parts[-1] else None
            title = self.title if columns is parts[0] else ""
            yield replace(self, title=title, headers=headers, rows=rows, note=note), part_widths


@dataclass(frozen=True)
class Figure:
    name: str
    """The name of the figure's file. It is never built from the user's text."""
    caption: str
    chart: Chart


Block: TypeAlias = Heading | Paragraph | Bullets | Code | TableBlock | Figure
