"""Descriptions of charts, as plain values. `formats.plots` draws them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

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
