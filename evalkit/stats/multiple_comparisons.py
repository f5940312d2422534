"""Corrections of p-values for multiple comparisons.

statsmodels is not used, because its Holm method runs a full garbage collection on every call.
"""

from collections.abc import Callable, Iterable

import numpy as np

from evalkit.core.arrays import Floats
from evalkit.stats import validation


def holm(p: Iterable[float | None]) -> tuple[float | None, ...]:
    """Adjust p-values by Holm's (1979) method, which controls the family-wise error rate.

    A p-value that is None or NaN is returned as None, and does not count as a test.
    """
    return _adjust(p, lambda sorted_p, ranks: np.maximum.accumulate(sorted_p * ranks[::-1]))


def benjamini_hochberg(p: Iterable[float | None]) -> tuple[float | None, ...]:
    """Adjust p-values to control the false discovery rate (Benjamini and Hochberg, 1995)."""
    return _adjust(p, lambda q, ranks: np.minimum.accumulate((q * len(q) / ranks)[::-1])[::-1])


def _adjust(
    p: Iterable[float | None], formula: Callable[[Floats, Floats], Floats]
) -> tuple[float | None, ...]:
    filled = [np.nan if value is None else value for value in p]
    values = validation.floats(filled, "p", finite=False)
    order = np.argsort(values)[: np.count_nonzero(~np.isnan(values))]
    for extreme in (*order[:1], *order[-1:]):
        validation.fraction(float(values[extreme]), "Every p", ends=True)
    values[order] = np.minimum(1, formula(values[order], np.arange(1.0, len(order) + 1)))
    return tuple(None if np.isnan(value) else value for value in values.tolist())
