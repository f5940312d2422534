"""What the intervals and tests return."""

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
    """None for a test that has none, and where the data leave it undefined."""
    df: float | None = None


@dataclass(frozen=True)
class Difference:
    """a minus b, with its interval and the two-sided test that it is zero."""

    value: float
    low: float
    high: float
    method: str
    """Of the interval."""
    p: float
    test: str
    se: float
    df: float = math.inf
    statistic: float | None = None

    @property
    def estimate(self) -> Estimate:
        return Estimate(self.value, self.low, self.high, self.method)

    def __neg__(self) -> Self:
        """b minus a."""
        statistic = self.statistic and -self.statistic
        low, high = 0 - self.high, 0 - self.low
        return replace(self, value=0 - self.value, low=low, high=high, statistic=statistic)


@dataclass(frozen=True)
class Posterior:
    """The probabilities that a minus b lies above, within and below the margin."""

    above: float
    within: float
    below: float
