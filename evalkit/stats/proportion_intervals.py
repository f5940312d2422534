"""Confidence intervals (Wilson and others) and the binomial test for one proportion."""

import numpy as np
from numpy.typing import ArrayLike

from evalkit.core.arrays import Floats
from evalkit.stats import validation
from evalkit.stats.results import Estimate, Significance

_INTERVALS = {
    "wilson": ("wilson", "Wilson"),
    "clopper-pearson": ("beta", "Clopper–Pearson"),
    "jeffreys": ("jeffreys", "Jeffreys"),
    "agresti-coull": ("agresti_coull", "Agresti–Coull"),
    "wald": ("normal", "Wald"),
}
_ALTERNATIVES = {"two-sided": "two-sided", "greater": "larger", "less": "smaller"}


def proportion_interval(k: int, n: int, method: str = "wilson", level: float = 0.95) -> Estimate:
    """Estimate the proportion k/n, with a confidence interval.

    The methods are `wilson`, `clopper-pearson`, `jeffreys`, `agresti-coull` and `wald`; see Brown,
    Cai and DasGupta (2001). Every interval reaches 0 when k = 0, and 1 when k = n.
    """
    k, n = validation.successes(k, n)
    key, title = _INTERVALS[validation.choice(method, _INTERVALS, "interval method")]
    low, high = proportion_limits(k / n, n, validation.fraction(level, "level"), key)
    return Estimate(k / n, float(low), float(high), title)


def proportion_limits(
    share: ArrayLike, size: ArrayLike, level: float, method: str = "wilson"
) -> tuple[Floats, Floats]:
    """Return the confidence limits of many proportions at once. Sizes need not be integers."""
    from statsmodels.stats.proportion import proportion_confint

    shares, sizes = np.asarray(share, np.float64), np.asarray(size, np.float64)
    low, high = proportion_confint(shares * sizes, sizes, alpha=1 - level, method=method)
    return np.clip(low, 0, shares), np.clip(high, shares, 1)


def f1_interval(tp: int, fp: int, fn: int, level: float = 0.95) -> Estimate:
    """F1 with Wilson's interval for J = TP/(TP+FP+FN), mapped by F1 = 2J/(1+J)."""
    size = validation.count(tp, "tp") + validation.count(fp, "fp") + validation.count(fn, "fn")
    j = proportion_interval(tp, validation.count(size, "tp + fp + fn", 1), level=level)
    value, low, high = (2 * x / (1 + x) for x in (j.value, j.low, j.high))
    return Estimate(value, low, high, j.method)


def binomial_test(k: int, n: int, p: float, alternative: str = "two-sided") -> Significance:
    """Test exactly whether k successes in n trials fit a success probability of p.

    The alternative is `two-sided`, `greater` or `less`.
    """
    k, n = validation.successes(k, n)
    p0 = validation.fraction(p, "p, the proportion to test against,", ends=True)
    side = _ALTERNATIVES[validation.choice(alternative, _ALTERNATIVES, "alternative")]

    from statsmodels.stats.proportion import binom_test

    return Significance(min(1.0, float(binom_test(k, n, p0, side))), "exact binomial test")
