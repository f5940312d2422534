"""How many rows it takes to tell two accuracies apart."""

import math
from dataclasses import dataclass

from evalkit.core.errors import UsageError
from evalkit.stats import t_distribution, validation


@dataclass(frozen=True)
class Plan:
    rows: int
    difference: float
    power: float
    """The chance that the experiment names the better system."""
    disagreement: float
    """The share of rows that exactly one of the two systems gets right."""
    level: float
    folds: int | None


def power(
    *,
    disagreement: float,
    difference: float | None = None,
    rows: int | None = None,
    power: float = 0.8,
    level: float = 0.95,
    folds: int | None = None,
) -> Plan:
    """Plans a comparison of two accuracies, by Connor's (1987) formula for McNemar's test.

    Given a `difference`, it finds the rows needed; given `rows`, the smallest difference that
    they detect; given both, the power. With `folds`, it plans for the k-fold rule instead of one
    test set, supposing that training adds no variation: a best case.
    """
    share = validation.fraction(disagreement, "disagreement", ends=True)
    power, level = validation.fraction(power, "power"), validation.fraction(level, "level")
    k = None if folds is None else validation.count(folds, "folds", 2)
    bar = t_distribution.critical(level) if k is None else t_distribution.critical(level, k - 1)
    bar *= math.sqrt(share * (1 if k is None else 1 + k / (k - 1)))

    def needed(gap: float) -> float:
        reach = max(0, bar + t_distribution.quantile(power) * math.sqrt(share - gap**2)) / gap
        return reach * reach

    if difference is None:
        if rows is None:
            raise UsageError("Give a difference to detect, a number of rows, or both.")
        rows, missed, found = validation.count(rows, "rows", 1), 0.0, share
        if not share or needed(share) > rows:
            raise UsageError(
                f"With {rows:,} rows and a disagreement of {share:g}, no difference can be "
                f"detected with a power of {power:g}. Give more rows."
            )
        for _ in range(60):
            gap = (missed + found) / 2
            missed, found = (gap, found) if needed(gap) > rows else (missed, gap)
        return Plan(rows, found, power, share, level, k)
    if (gap := validation.fraction(difference, "difference")) > share:
        raise UsageError(
            f"Accuracies cannot differ by {gap:g} when the systems disagree on only {share:g} of "
            "the rows. Give a larger disagreement."
        )
    if rows is None:
        rows = validation.count(
            max(1, math.ceil(min(needed(gap), 1e18))), "The number of rows needed"
        )
        return Plan(rows, gap, power, share, level, k)
    rows = validation.count(rows, "rows", 1)
    power = t_distribution.cdf((gap * math.sqrt(rows) - bar) / math.sqrt(share - gap**2))
    return Plan(rows, gap, power, share, level, k)
