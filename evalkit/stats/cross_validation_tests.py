"""Published tests on two systems' scores, fold by fold."""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from evalkit.core.arrays import Floats
from evalkit.core.errors import InputError
from evalkit.stats import t_distribution, validation
from evalkit.stats.results import Difference, Posterior


def paired_t(a: ArrayLike, b: ArrayLike, *, level: float = 0.95) -> Difference:
    """The paired t-test, for independent pairs. Folds are not: see `corrected_t`."""
    return replace(corrected_t(a, b, 0, level=level), method="paired t", test="paired t")


def corrected_t(
    a: ArrayLike, b: ArrayLike, test_over_train: float, *, level: float = 0.95
) -> Difference:
    """Nadeau and Bengio's (2003) t-test, which allows for the overlap of training sets.

    `test_over_train` is the ratio of test rows to training rows: 1/(k−1) for k folds.
    """
    gaps = validation.paired(a, b)
    inflation = 1 + len(gaps) * validation.not_negative(test_over_train, "test_over_train")
    mean = float(gaps.mean())
    variance = (
        gaps.var(ddof=1) / len(gaps) if np.ptp(gaps) else t_distribution.unvarying(mean, len(gaps))
    )
    level = validation.fraction(level, "level")
    return t_distribution.difference(
        mean, inflation * variance, len(gaps) - 1, level, "corrected t"
    )


def bayesian_t(a: ArrayLike, b: ArrayLike, test_over_train: float, margin: float = 0) -> Posterior:
    """Corani and Benavoli's (2015) correlated t-test, with a region of practical equivalence."""
    margin = validation.not_negative(margin, "margin")
    gap = corrected_t(a, b, test_over_train)
    above = t_distribution.cdf((gap.value - margin) / gap.se, gap.df)
    below = t_distribution.cdf((-gap.value - margin) / gap.se, gap.df)
    return Posterior(above, max(0.0, 1 - above - below) if margin else 0.0, below)


def five_by_two_t(differences: ArrayLike, *, level: float = 0.95) -> Difference:
    """Dietterich's (1998) test, on a minus b in five repeats (rows) of two folds (columns).

    Its p rests on the first fold's difference. The interval is centred on the mean of all ten.
    """
    gaps, variance = _five_by_two(differences)
    level = validation.fraction(level, "level")
    result = t_distribution.difference(float(gaps.mean()), variance, 5, level, "5x2cv t")
    statistic = float(gaps[0, 0]) / result.se
    return replace(result, statistic=statistic, p=t_distribution.two_sided(statistic, 5))


def five_by_two_f(differences: ArrayLike, *, level: float = 0.95) -> Difference:
    """Alpaydin's (1999) combined test, on the same table as `five_by_two_t`.

    The interval holds the differences that the test accepts. If there are none, it is the t's.
    """
    from scipy.special import fdtrc, fdtri

    gaps, variance = _five_by_two(differences)
    statistic = float((gaps**2).mean() / variance)
    p = float(fdtrc(10, 5, statistic))
    result = replace(five_by_two_t(gaps, level=level), p=p, statistic=statistic, test="5x2cv F")
    room = float(variance * fdtri(10, 5, level) - gaps.var())
    if room <= 0:
        return result
    reach = math.sqrt(room)
    return replace(result, low=result.value - reach, high=result.value + reach, method="5x2cv F")


def _five_by_two(differences: ArrayLike) -> tuple[Floats, float]:
    gaps = validation.floats(differences, "differences", 2)
    if gaps.shape != (5, 2):
        raise InputError(f"differences must have 5 rows of 2 folds, not the shape {gaps.shape}.")
    gaps = validation.denoised(gaps, np.abs(gaps).max())
    variance = float(gaps.var(axis=1, ddof=1).mean())
    return gaps, variance or 10 * t_distribution.unvarying(float(np.abs(gaps).max()), 10)
