"""Estimates as the cells of a table."""

from evalkit.analysis.results import Measured
from evalkit.report import numbers
from evalkit.stats import Estimate

NOTHING = "–"


def score(value: Measured, percent: bool, *, precise: bool = False) -> str:
    """With `precise`, to as many decimals as its interval is shown with."""
    if not isinstance(value, Estimate):
        return NOTHING
    return numbers.score(
        value.value, percent, numbers.decimals(value, percent) if precise else None
    )


def gap(value: Measured, percent: bool) -> str:
    if not isinstance(value, Estimate):
        return NOTHING
    return numbers.number(value.value, percent, numbers.decimals(value, percent), sign=True)


def interval(value: Measured, percent: bool) -> str:
    return numbers.span(value, percent) if isinstance(value, Estimate) else NOTHING


def with_interval(value: Measured, percent: bool) -> str:
    if not isinstance(value, Estimate):
        return NOTHING
    return f"{score(value, percent, precise=True)} ({interval(value, percent)})"


def p(value: float | None) -> str:
    return NOTHING if value is None else numbers.p_number(value)


def share(value: float) -> str:
    return numbers.score(value, True)


def capital(words: str) -> str:
    return words[:1].upper() + words[1:]
