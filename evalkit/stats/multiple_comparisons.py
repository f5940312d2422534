"""Adjusts p-values for the number of tests made.

Not through statsmodels, whose Holm runs a full garbage collection on every call.
"""

from collections.abc import Callable, Iterable

import numpy as np

from evalkit.core.arrays import Floats
from evalkit.stats import validation


def holm(p: Iterable[float | None]) -> tuple[float | None, ...]:
    """Holm's (1979) adjustment, which bounds the chance of any false finding.

    A p that is None or NaN comes back as None, and does not count as a test.
    """
    return _adjusted(p, lambda rising, ranks: np.maximum.accumulate(rising * ranks[::-1]))


def benjamini_hochberg(p: Iterable[float | None]) -> tuple[float | None, ...]:
    """Benjamini and Hochberg's (1995) adjustment, which bounds the share of false findings."""
    return _adjusted(
        p, lambda rising, ranks: np.minimum.accumulate((rising * len(ranks) / ranks)[::-1])[::-1]
    )


def _adjusted(
    p: Iterable[float | None], adjust: Callable[[Floats, Floats], Floats]
) -> tuple[float | None, ...]:
    given = [np.nan if each is None else each for each in p]
    values = validation.floats(given, "p", finite=False)
    order = np.argsort(values)[: np.count_nonzero(~np.isnan(values))]
    for extreme in (*order[:1], *order[-1:]):
        validation.fraction(float(values[extreme]), "Every p", ends=True)
    values[order] = np.minimum(1, adjust(values[order], np.arange(1.0, len(order) + 1)))
    return tuple(None if np.isnan(each) else each for each in values.tolist())
