"""Power analysis: sample size and minimum detectable difference for comparing two accuracies."""

import math
from dataclasses import dataclass

from evalkit.core.errors import UsageError
from evalkit.stats import t_distribution, validation


@dataclass(frozen=True)
class Plan:
    rows: int
    difference: float
    power: float
    """The probability that the test detects the better system."""
    disagreement: float
    """The proportion of discordant pairs: rows that exactly one of the two systems gets right."""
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
    """Plan a comparison of two accuracies, by Connor's (1987) formula for McNemar's test.

    Given `difference`, it finds the sample size; given `rows`, the minimum detectable difference;
    given both, the power. With `folds`, it plans for k-fold cross-validation instead of one test
    set, in the best case that training adds no variance.
    """
    share = validation.fraction(disagreement, "disagreement", ends=True)
    power, level = validation.fraction(power, "power"), validation.fraction(level, "level")
    k = None if folds is None else validation.count(folds, "folds", 2)
    threshold = t_distribution.critical_value(level, math.inf if k is None else k - 1)
    threshold *= math.sqrt(share * (1 if k is None else 1 + k / (k - 1)))
    z_power = t_distribution.quantile(power)

    def sample_size(delta: float) -> float:
        root = max(0, threshold + z_power * math.sqrt(share - delta**2)) / delta
        return root * root

    if difference is None:
        if rows is None:
            raise UsageError("Give a difference to detect, a number of rows, or both.")
        rows, low, high = validation.count(rows, "rows", 1), 0.0, share
        if not share or sample_size(share) > rows:
            raise UsageError(
                f"With {rows:,} rows and a disagreement of {share:g}, no difference can be "
                f"detected with a power of {power:g}. Give more rows."
            )
        for _ in range(60):
            delta = (low + high) / 2
            low, high = (delta, high) if sample_size(delta) > rows else (low, delta)
        return Plan(rows, high, power, share, level, k)
    if (delta := validation.fraction(difference, "difference")) > share:
        raise UsageError(
            f"Accuracies cannot differ by {delta:g} when the systems disagree on only {share:g} of "
            "the rows. Give a larger disagreement."
        )
    if rows is None:
        size = max(1, math.ceil(min(sample_size(delta), 1e18)))
        rows = validation.count(size, "The number of rows needed")
    else:
        rows = validation.count(rows, "rows", 1)
        z = (delta * math.sqrt(rows) - threshold) / math.sqrt(share - delta**2)
        power = t_distribution.cdf(z)
    return Plan(rows, delta, power, share, level, k)
