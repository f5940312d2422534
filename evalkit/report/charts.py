"""What a figure shows, as plain values. Only `plots` knows how to draw them."""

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
    """None keeps it out of the legend."""
    x: ArrayLike
    y: ArrayLike
    colour: int
    """A position in the palette."""
    style: Literal["solid", "dashed", "faint", "marked"] = "solid"
    band: tuple[ArrayLike, ArrayLike] | None = None


@dataclass(frozen=True)
class LineChart:
    x: Axis
    y: Axis
    lines: Sequence[Line]
    diagonal: bool = False
    mark: float | None = None
    """A place on the x axis."""


@dataclass(frozen=True)
class ForestPlot:
    x: Axis
    rows: Sequence[tuple[str, Estimate, bool]]
    """A name, an interval, and whether it is decided."""
    zero: bool = True


@dataclass(frozen=True)
class HeatMap:
    x: Axis
    y: Axis
    shades: Floats
    """From 0 to 1."""
    key: str | None = None
    """What the shades mean, where the cells do not say."""
    names: Sequence[str] | None = None
    cells: Sequence[Sequence[str]] | None = None


@dataclass(frozen=True)
class CriticalDifference:
    names: Sequence[str]
    ranks: Sequence[float]
    """Ascending."""
    critical: float


Chart: TypeAlias = LineChart | ForestPlot | HeatMap | CriticalDifference
