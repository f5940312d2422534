"""McNemar's test, Tango's interval and Cochran's Q, which compare accuracies on one test set."""

import math
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from evalkit.core.errors import InputError
from evalkit.stats import t_distribution, validation
from evalkit.stats.results import Estimate, Significance

_TITLES = {
    "mid-p": "mid-p McNemar",
    "exact": "exact McNemar",
    "chi2": "McNemar's chi-square",
    "chi2-corrected": "McNemar's chi-square with continuity correction",
}


def mcnemar(only_a: int, only_b: int, method: str = "mid-p") -> Significance:
    """McNemar's test, from the discordant pairs: the rows that only a, or only b, got right.

    The methods are `mid-p` (Fagerland, Lydersen and Laake, 2013), `exact`, `chi2` and
    `chi2-corrected`. Equal counts give p = 1.
    """
    a, b = validation.count(only_a, "only_a"), validation.count(only_b, "only_b")
    method = validation.choice(method, _TITLES, "McNemar method")
    return _mcnemar(min(a, b), max(a, b), method)


@lru_cache(1024)
def _mcnemar(a: int, b: int, method: str) -> Significance:
    title, exact = _TITLES[method], not method.startswith("chi2")
    if a == b:
        return Significance(1.0, title) if exact else Significance(1.0, title, 0.0, 1)

    from scipy.stats import binom
    from statsmodels.stats.contingency_tables import mcnemar as test

    result = test([[0, a], [b, 0]], exact=exact, correction=method == "chi2-corrected")
    if not exact:
        return Significance(float(result.pvalue), title, float(result.statistic), 1)
    observed = binom.pmf(a, a + b, 0.5) if method == "mid-p" else 0
    return Significance(max(0.0, float(result.pvalue - observed)), title)


def tango_interval(only_a: int, only_b: int, n: int, level: float = 0.95) -> Estimate:
    """Tango's (1998) score interval for a's accuracy minus b's, on the same n rows."""
    a, b = validation.count(only_a, "only_a"), validation.count(only_b, "only_b")
    n = validation.count(n, "n, the number of rows,", max(1, a + b))
    z = t_distribution.critical_value(validation.fraction(level, "level"))
    return Estimate((a - b) / n, _lower_limit(a, b, n, z), -_lower_limit(b, a, n, z), "Tango")


def _lower_limit(a: int, b: int, n: int, z: float) -> float:
    # Bisection, because without discordant pairs the estimate is itself a root.
    rejected, accepted = -1.0, (a - b) / n
    for _ in range(60):
        delta = (rejected + accepted) / 2
        linear = (2 * n - a + b) * delta - a - b
        root = math.sqrt(max(0, linear**2 + 8 * n * b * delta * (1 - delta)))
        variance = (root - linear) / 2 + n * delta * (1 - delta)
        if a - b - n * delta > z * math.sqrt(max(0, variance)):
            rejected = delta
        else:
            accepted = delta
    return accepted


def discordant_variance(only_a: int, only_b: int, n: int) -> float:
    """Bonett and Price's (2012) variance of a difference in accuracy, which is never zero."""
    return ((only_a + only_b + 2) / (n + 2) - ((only_a - only_b) / (n + 2)) ** 2) / (n + 2)


def cochran_q(correct: ArrayLike) -> Significance:
    """Cochran's (1950) test of equal accuracy. `correct` has a 0/1 column for each system."""
    table = validation.floats(correct, "correct", 2)
    if not len(table) or table.shape[1] < 2 or not np.isin(table, (0, 1)).all():
        raise InputError("correct must hold only 0 and 1, with a column for each of 2+ systems.")
    df = table.shape[1] - 1
    if (table == table[:, :1]).all():
        return Significance(1.0, "Cochran's Q", 0.0, df)

    from statsmodels.stats.contingency_tables import cochrans_q

    result = cochrans_q(table)
    return Significance(float(result.pvalue), "Cochran's Q", float(result.statistic), df)
