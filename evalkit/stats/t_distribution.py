"""Student's t distribution, which is the normal distribution for infinite degrees of freedom."""

import math

from evalkit.stats.results import Difference


def cdf(x: float, df: float = math.inf) -> float:
    from scipy.special import ndtr, stdtr

    return float(ndtr(x) if math.isinf(df) else stdtr(df, x))


def quantile(probability: float, df: float = math.inf) -> float:
    from scipy.special import ndtri, stdtrit

    return float(ndtri(probability) if math.isinf(df) else stdtrit(df, probability))


def critical_value(level: float, df: float = math.inf) -> float:
    """Return the critical value of a two-sided confidence interval."""
    return -quantile((1 - level) / 2, df)


def two_sided(statistic: float, df: float = math.inf) -> float:
    return min(1.0, 2 * cdf(-abs(statistic), df))


def difference(value: float, variance: float, df: float, level: float, method: str) -> Difference:
    """Return the confidence interval value ± t·se and its t-test. The variance must be positive."""
    se = math.sqrt(variance)
    margin, statistic = critical_value(level, df) * se, value / se
    p = two_sided(statistic, df)
    return Difference(value, value - margin, value + margin, method, p, method, se, df, statistic)


def tied_variance(value: float, pairs: int) -> float:
    """Return a variance for the mean of paired differences that are all equal.

    It is the variance that one more pair with the opposite difference would give, so that identical
    pairs never imply certainty.
    """
    return (2 * value / (pairs + 1)) ** 2 or minimum_variance(pairs)


def minimum_variance(size: float) -> float:
    """Return a substitute for a zero variance: Bonett and Price's, with no discordant pairs."""
    return 2 / (size + 2) ** 2
