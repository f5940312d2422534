"""How numbers are written, so that tables and sentences agree."""

import math
from collections.abc import Sequence

from evalkit.stats import Estimate


def decimals(estimate: Estimate, percent: bool) -> int:
    """Enough decimals to show the interval's width, and which side of zero it ends on."""
    scale, least = (100, 1) if percent else (1, 3)
    sizes = [(estimate.high - estimate.low) / 4, abs(estimate.low), abs(estimate.high)]
    smallest = min((size * scale for size in sizes if size > 0), default=1)
    return min(least + 3, max(least, -math.floor(math.log10(smallest))))


def number(value: float, percent: bool, places: int | None = None, *, sign: bool = False) -> str:
    """`0.846`, or as a percentage without its mark, `84.6`."""
    places = (1 if percent else 3) if places is None else places
    return format(value * (100 if percent else 1), f"{'+' * sign}z.{places}f").replace("-", "−")


def score(value: float, percent: bool, places: int | None = None) -> str:
    """`84.6%` or `0.846`."""
    return number(value, percent, places) + "%" * percent


def gap(value: float, percent: bool, places: int | None = None) -> str:
    """A difference of scores: `4.9 points` or `0.049`."""
    return number(value, percent, places) + " points" * percent


def span(estimate: Estimate, percent: bool, places: int | None = None) -> str:
    """`83.6 to 85.6`."""
    places = decimals(estimate, percent) if places is None else places
    return f"{number(estimate.low, percent, places)} to {number(estimate.high, percent, places)}"


def p_number(p: float) -> str:
    """`0.42`, `0.0031`, `5.0e-09` or `< 1e-300`."""
    if p < 1e-300:
        return "< 1e-300"
    if p < 1e-4:
        return f"{p:.1e}"
    text = "1" if p >= 0.995 else f"{p:#.2g}"
    return f"{p:#.3g}" if text in ("0.050", "0.010") else text


def p_value(p: float) -> str:
    """`p = 0.42` or `p < 1e-300`."""
    return f"p {p_number(p)}" if p < 1e-300 else f"p = {p_number(p)}"


def level(confidence: float) -> str:
    return f"{100 * confidence:g}%"


def roughly(count: float) -> str:
    """To two digits: `4,500`."""
    return f"{float(f'{count:.2g}'):,.0f}"


def together(names: Sequence[str], most: int = 4) -> str:
    """`a, b and c`."""
    if len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1} others"]
    return f"{', '.join(names[:-1])} and {names[-1]}" if len(names) > 1 else names[0]
