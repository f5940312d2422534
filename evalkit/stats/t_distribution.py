"""Student's t, which on infinite degrees of freedom is the normal distribution."""

import math

from evalkit.stats.results import Difference


def cdf(x: float, df: float = math.inf) -> float:
    from scipy.special import ndtr, stdtr

    return float(ndtr(x) if math.isinf(df) else stdtr(df, x))


def quantile(probability: float, df: float = math.inf) -> float:
    from scipy.special import ndtri, stdtrit

    return float(ndtri(probability) if math.isinf(df) else stdtrit(df, probability))


def critical(level: float, df: float = math.inf) -> float:
    """How many standard errors a two-sided interval reaches to each side."""
    return -quantile((1 - level) / 2, df)


def two_sided(statistic: float, df: float = math.inf) -> float:
    return min(1.0, 2 * cdf(-abs(statistic), df))


def difference(value: float, variance: float, df: float, level: float, method: str) -> Difference:
    """The interval value ± t·se, and the p of the same t. The variance must be positive."""
    se = math.sqrt(variance)
    reach, statistic = critical(level, df) * se, value / se
    p = two_sided(statistic, df)
    return Difference(value, value - reach, value + reach, method, p, method, se, df, statistic)


def unvarying(value: float, pairs: int) -> float:
    """A variance for the mean of pairs that all differ by the same value.

    It is what one more pair that differed the other way would give, so that no number of
    identical pairs amounts to certainty.
    """
    return (2 * value / (pairs + 1)) ** 2 or least_variance(pairs)


def least_variance(size: float) -> float:
    """Stands in for a variance of zero: Bonett and Price's, for rows that all agree."""
    return 2 / (size + 2) ** 2
