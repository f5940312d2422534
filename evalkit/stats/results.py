"""The result types of the confidence intervals and tests."""

import math
from dataclasses import dataclass, replace
from typing import Self


@dataclass(frozen=True)
class Estimate:
    """A value, with a confidence interval that contains it."""

    value: float
    low: float
    high: float
    method: str


@dataclass(frozen=True)
class Significance:
    p: float
    method: str
    statistic: float | None = None
    """The test statistic, or None if the test has none or it is undefined for the data."""
    df: float | None = None


@dataclass(frozen=True)
class Difference:
    """An estimate of a minus b, with its confidence interval and a two-sided test against zero."""

    value: float
    low: float
    high: float
    method: str
    """The method of the confidence interval."""
    p: float
    test: str
    se: float
    df: float = math.inf
    statistic: float | None = None

    @property
    def estimate(self) -> Estimate:
        return Estimate(self.value, self.low, self.high, self.method)

    def __neg__(self) -> Self:
        """Return the same comparison as b minus a."""
        statistic = self.statistic and -self.statistic
        low, high = 0 - self.high, 0 - self.low
        return replace(self, value=0 - self.value, low=low, high=high, statistic=statistic)


@dataclass(frozen=True)
class Posterior:
    """The probabilities that a minus b lies above, within and below the margin."""

    above: float
    within: float
    below: float
