"""The Friedman, Nemenyi and Wilcoxon tests, for comparisons over many data sets (Demšar, 2006)."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from evalkit.core.arrays import Floats
from evalkit.core.errors import InputError
from evalkit.stats import t_distribution, validation
from evalkit.stats.results import Significance

_EXACT_PAIRS = 300


@dataclass(frozen=True)
class Friedman:
    mean_ranks: tuple[float, ...]
    """Each system's mean rank, where 1 is best."""
    chi2: Significance
    """Friedman's own test, corrected for ties."""
    iman_davenport: Significance
    """Its less conservative F form, from the uncorrected statistic."""


def friedman(scores: ArrayLike, *, higher_is_better: bool = True) -> Friedman:
    """Test whether all systems (columns) have the same mean rank over the data sets (rows)."""
    table = validation.floats(scores, "scores", 2)
    n, k = table.shape
    if n < 2 or k < 2:
        raise InputError(f"Ranking needs 2 or more data sets and systems, not {n} and {k}.")

    from scipy.special import chdtrc, fdtrc

    rounded = [validation.round_noise(row, np.abs(row).max()) for row in table]
    ranks = np.array([_ranks(-row if higher_is_better else row) for row in rounded])
    between = float(((ranks.sum(axis=0) - n * (k + 1) / 2) ** 2).sum())
    total = float(((ranks - (k + 1) / 2) ** 2).sum())
    chi2 = (k - 1) * between / total if total else 0.0
    if within := n**2 * k * (k**2 - 1) / 12 - between:
        f = (n - 1) * between / within
        p = float(fdtrc(k - 1, (k - 1) * (n - 1), f))
    else:  # Every data set gives the same order: F is infinite, and the exact p-value is known.
        f, p = None, math.exp(-(n - 1) * math.lgamma(k + 1))
    return Friedman(
        tuple(ranks.mean(axis=0).tolist()),
        Significance(float(chdtrc(k - 1, chi2)), "Friedman", chi2, k - 1),
        Significance(p, "Friedman with Iman–Davenport", f, k - 1),
    )


def wilcoxon(a: ArrayLike, b: ArrayLike) -> Significance:
    """The Wilcoxon signed-rank test, exact even with ties. Zero differences are dropped.

    The statistic is a's rank sum minus b's. Above 300 pairs, the normal approximation is used.
    """
    diffs = validation.paired(a, b, least=1)
    diffs = diffs[diffs != 0]
    ranks = _ranks(np.abs(diffs))
    statistic = float(ranks @ np.sign(diffs))
    if len(diffs) > _EXACT_PAIRS:
        p = t_distribution.two_sided(statistic / math.sqrt(ranks @ ranks))
        return Significance(p, "Wilcoxon signed-rank", statistic)
    # The null distribution of twice the rank sum, up to the smaller of the two observed sums.
    pmf = np.zeros(round(ranks.sum() - abs(statistic)) + 1)
    pmf[0] = 1
    for step in (2 * ranks).astype(int):
        pmf[step:] += pmf[:-step].copy()
        pmf /= 2
    return Significance(min(1.0, 2 * float(pmf.sum())), "exact Wilcoxon signed-rank", statistic)


def nemenyi(systems: int, data_sets: int, level: float = 0.95) -> float:
    """Return Nemenyi's critical difference: mean ranks further apart differ significantly."""
    k, n = validation.count(systems, "systems", 2), validation.count(data_sets, "data_sets", 1)
    level = validation.fraction(level, "level")

    from scipy.stats import studentized_range

    return float(studentized_range.ppf(level, k, np.inf)) * math.sqrt(k * (k + 1) / (12 * n))


def _ranks(values: Floats) -> Floats:
    """Rank the values from 1, giving ties their mean rank."""
    from scipy.stats import rankdata

    return np.asarray(rankdata(values), float)
