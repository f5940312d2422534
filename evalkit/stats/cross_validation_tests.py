"""Tests that compare two systems by their cross-validation scores."""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from evalkit.core.arrays import Floats
from evalkit.core.errors import InputError
from evalkit.stats import t_distribution, validation
from evalkit.stats.results import Difference, Posterior


def paired_t(a: ArrayLike, b: ArrayLike, *, level: float = 0.95) -> Difference:
    """The paired t-test, for independent pairs. For cross-validation folds, use `corrected_t`."""
    return replace(corrected_t(a, b, 0, level=level), method="paired t", test="paired t")


def corrected_t(
    a: ArrayLike, b: ArrayLike, test_over_train: float, *, level: float = 0.95
) -> Difference:
    """Nadeau and Bengio's (2003) t-test, which allows for the overlap of training sets.

    `test_over_train` is the ratio of test rows to training rows: 1/(k−1) for k folds.
    """
    diffs = validation.paired(a, b)
    inflation = 1 + len(diffs) * validation.not_negative(test_over_train, "test_over_train")
    mean, n = float(diffs.mean()), len(diffs)
    variance = diffs.var(ddof=1) / n if np.ptp(diffs) else t_distribution.tied_variance(mean, n)
    level = validation.fraction(level, "level")
    return t_distribution.difference(mean, inflation * variance, n - 1, level, "corrected t")


def bayesian_t(a: ArrayLike, b: ArrayLike, test_over_train: float, margin: float = 0) -> Posterior:
    """Corani and Benavoli's (2015) correlated t-test, with a region of practical equivalence."""
    margin = validation.not_negative(margin, "margin")
    result = corrected_t(a, b, test_over_train)
    above = t_distribution.cdf((result.value - margin) / result.se, result.df)
    below = t_distribution.cdf((-result.value - margin) / result.se, result.df)
    return Posterior(above, max(0.0, 1 - above - below) if margin else 0.0, below)


def five_by_two_t(differences: ArrayLike, *, level: float = 0.95) -> Difference:
    """Dietterich's (1998) 5x2cv t-test, on a minus b in five repeats (rows) of two folds.

    The p-value uses the first fold's difference. The confidence interval is centred on the mean of
    all ten.
    """
    diffs, variance = _check_five_by_two(differences)
    level = validation.fraction(level, "level")
    result = t_distribution.difference(float(diffs.mean()), variance, 5, level, "5x2cv t")
    statistic = float(diffs[0, 0]) / result.se
    return replace(result, statistic=statistic, p=t_distribution.two_sided(statistic, 5))


def five_by_two_f(differences: ArrayLike, *, level: float = 0.95) -> Difference:
    """Alpaydin's (1999) combined 5x2cv F-test, on the same table as `five_by_two_t`.

    The confidence interval inverts the test. If that gives an empty set, the t-test's is used.
    """
    from scipy.special import fdtrc, fdtri

    diffs, variance = _check_five_by_two(differences)
    statistic = float((diffs**2).mean() / variance)
    p = float(fdtrc(10, 5, statistic))
    result = replace(five_by_two_t(diffs, level=level), p=p, statistic=statistic, test="5x2cv F")
    slack = float(variance * fdtri(10, 5, level) - diffs.var())
    if slack <= 0:
        return result
    margin = math.sqrt(slack)
    return replace(result, low=result.value - margin, high=result.value + margin, method="5x2cv F")


def _check_five_by_two(differences: ArrayLike) -> tuple[Floats, float]:
    diffs = validation.floats(differences, "differences", 2)
    if diffs.shape != (5, 2):
        raise InputError(f"differences must have 5 rows of 2 folds, not the shape {diffs.shape}.")
    diffs = validation.round_noise(diffs, np.abs(diffs).max())
    variance = float(diffs.var(axis=1, ddof=1).mean())
    return diffs, variance or 10 * t_distribution.tied_variance(float(np.abs(diffs).max()), 10)
