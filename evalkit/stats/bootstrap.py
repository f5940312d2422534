"""The paired bootstrap and the paired permutation test.

Rows with the same outcome pattern are exchangeable, so a resample is just a count per pattern, and
its cost does not grow with the number of rows.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from evalkit.core.arrays import Counts, Floats
from evalkit.stats import validation
from evalkit.stats.results import Difference

Statistic = Callable[[Counts], Floats]
"""Maps counts of shape (n_resamples, n_patterns) to one value per resample, NaN if undefined."""

RESAMPLES = 9_999
_BATCH_CELLS = 2**20
_TOLERANCE = 1e-12


def paired_bootstrap(
    a: ArrayLike, b: ArrayLike, *, level: float = 0.95, resamples: int = RESAMPLES, seed: int = 0
) -> Difference:
    """Estimate the mean of a minus b, with a percentile confidence interval and its p-value."""
    diffs, counts = np.unique(validation.paired(a, b), return_counts=True)
    level = validation.fraction(level, "level")
    resamples = validation.count(resamples, "resamples", 1)
    # Always resample in one orientation, so that swapping a and b mirrors the result.
    if (diffs.tolist(), counts.tolist()) < ((-diffs[::-1]).tolist(), counts[::-1].tolist()):
        return -paired_bootstrap(b, a, level=level, resamples=resamples, seed=seed)
    rng = np.random.default_rng(validation.count(seed, "seed"))
    return bootstrap(counts, lambda drawn: drawn @ diffs / counts.sum(), level, resamples, rng)


def paired_permutation(
    a: ArrayLike, b: ArrayLike, *, level: float = 0.95, resamples: int = RESAMPLES, seed: int = 0
) -> Difference:
    """Test the mean of a minus b by swapping a and b in random rows.

    The confidence interval is that of `paired_bootstrap`.
    """
    result = paired_bootstrap(a, b, level=level, resamples=resamples, seed=seed)
    sizes, counts = np.unique(np.abs(validation.paired(a, b)), return_counts=True)
    n, rng = counts.sum(), np.random.default_rng(seed)
    return permutation(result, counts, lambda k: (counts - 2 * k) @ sizes / n, resamples, rng)


def bootstrap(
    counts: Counts,
    statistic: Statistic,
    level: float,
    resamples: int,
    rng: np.random.Generator,
    width: int = 0,
) -> Difference:
    """Bootstrap a statistic of the pattern counts. It may use `width` numbers per resample."""
    n = int(counts.sum())

    def draw(size: int) -> Counts:
        if n > 8 * len(counts):
            return rng.multinomial(n, counts / n, size)
        samples = np.repeat(np.arange(len(counts)), counts)[rng.integers(n, size=(size, n))]
        return np.array([np.bincount(sample, minlength=len(counts)) for sample in samples])

    value = float(statistic(counts[None])[0])
    values = np.sort(_resample(draw, statistic, resamples, max(width, len(counts))))
    tail = min(np.count_nonzero(values <= _TOLERANCE), np.count_nonzero(values >= -_TOLERANCE))
    p = min(1.0, 2 * (int(tail) + 1) / (len(values) + 1))
    # These order statistics exclude 0 exactly when p is at most 1 − level.
    outside = max(0, int((1 - level) / 2 * (len(values) + 1) + 1e-9) - 1)
    values = values if len(values) else np.array([value])
    low, high = min(value, float(values[outside])), max(value, float(values[-1 - outside]))
    se = float(values.std())
    return Difference(value, low, high, "percentile bootstrap", p, "paired bootstrap", se)


def permutation(
    observed: Difference,
    counts: Counts,
    statistic: Statistic,
    resamples: int,
    rng: np.random.Generator,
    width: int = 0,
) -> Difference:
    """Run a permutation test. `statistic` is given the number of swapped rows per pattern."""

    def draw(size: int) -> Counts:
        return rng.binomial(counts, 0.5, (size, len(counts)))

    values = _resample(draw, statistic, resamples, max(width, len(counts)))
    extreme = int(np.count_nonzero(np.abs(values) >= abs(observed.value) - _TOLERANCE))
    return replace(observed, p=(extreme + 1) / (len(values) + 1), test="paired permutation")


def _resample(draw: Callable[[int], Counts], statistic: Statistic, n: int, width: int) -> Floats:
    step = max(1, _BATCH_CELLS // width)
    batches = [statistic(draw(min(step, n - done))) for done in range(0, n, step)]
    values = np.concatenate(batches)
    return values[np.isfinite(values)]
