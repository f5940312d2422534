"""Formats numbers, so that tables and sentences agree."""

import math

from evalkit.analysis.comparisons import Comparison
from evalkit.analysis.intervals_and_tests import Measured
from evalkit.metrics.measurement import Undefined
from evalkit.stats.results import Estimate

BLANK = "–"
"""Stands for a value that is undefined."""


def decimals(estimate: Estimate, percent: bool) -> int:
    """Choose enough decimals to show the interval's width, and which side of zero it ends on."""
    scale, least = (100, 1) if percent else (1, 3)
    sizes = [(estimate.high - estimate.low) / 4, abs(estimate.low), abs(estimate.high)]
    smallest = min((size * scale for size in sizes if size > 0), default=1)
    return min(least + 3, max(least, -math.floor(math.log10(smallest))))


def number(value: float, percent: bool, places: int | None = None, *, sign: bool = False) -> str:
    """`0.846`, or as a percentage without its sign, `84.6`."""
    places = (1 if percent else 3) if places is None else places
    text = format(value * (100 if percent else 1), f"{'+' if sign else ''}z.{places}f")
    return text.replace("-", "−")


def points(percent: bool) -> str:
    """The unit that follows a difference."""
    return " points" if percent else ""


def score(value: Measured | float, percent: bool = True, *, precise: bool = False) -> str:
    """`84.6%` or `0.846`. With `precise`, it has as many decimals as its interval."""
    if isinstance(value, Undefined):
        return BLANK
    places = decimals(value, percent) if precise and isinstance(value, Estimate) else None
    text = number(value.value if isinstance(value, Estimate) else value, percent, places)
    return f"{text}%" if percent else text


def change(value: Measured, percent: bool) -> str:
    """`+4.9` or `−0.049`."""
    if isinstance(value, Undefined):
        return BLANK
    return number(value.value, percent, decimals(value, percent), sign=True)


def amount(value: float, interval: Estimate, percent: bool) -> str:
    """`4.9 points` or `0.049`, with as many decimals as the interval."""
    return number(value, percent, decimals(interval, percent)) + points(percent)


def interval(value: Measured, percent: bool = True) -> str:
    """`83.6 to 85.6`."""
    if isinstance(value, Undefined):
        return BLANK
    places = decimals(value, percent)
    return f"{number(value.low, percent, places)} to {number(value.high, percent, places)}"


def score_with_interval(value: Measured, percent: bool = True) -> str:
    if isinstance(value, Undefined):
        return BLANK
    return f"{score(value, percent, precise=True)} ({interval(value, percent)})"


def difference_cells(pair: Comparison, percent: bool) -> list[str]:
    """The difference, its interval and the adjusted p-value, as cells of a table."""
    gap = pair.difference
    return [change(gap, percent), interval(gap, percent), p(pair.p_adjusted)]


def p(value: float | None) -> str:
    """`0.42`, `0.0031`, `5.0e-09` or `< 1e-300`."""
    if value is None:
        return BLANK
    if value < 1e-4:
        return "< 1e-300" if value < 1e-300 else f"{value:.1e}"
    text = "1" if value >= 0.995 else f"{value:#.2g}"
    return f"{value:#.3g}" if text in ("0.050", "0.010") else text


def p_equals(value: float | None) -> str:
    """`p = 0.42` or `p < 1e-300`."""
    return f"p {text}" if (text := p(value)).startswith("<") else f"p = {text}"


def level(confidence: float) -> str:
    return f"{100 * confidence:g}%"


def rough_share(share: float) -> str:
    """`42%` or `0.31%`."""
    return f"{share:.0%}" if share >= 0.095 else f"{100 * share:.2g}%"


def rough_count(count: float) -> str:
    """To two digits: `4,500`."""
    return f"{float(f'{count:.2g}'):,.0f}"
