"""The paired bootstrap and permutation test, drawn over kinds of rows rather than rows.

Rows of one kind are interchangeable, so a resample is only a count for each kind, and its cost
does not grow with the rows.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from evalkit.core.arrays import Counts, Floats
from evalkit.stats import validation
from evalkit.stats.results import Difference

Statistic = Callable[[Counts], Floats]
"""From resamples by kinds to a value for each resample, NaN where there is none."""

RESAMPLES = 9_999
_BATCH = 2**20
_NOISE = 1e-12


def paired_bootstrap(
    a: ArrayLike, b: ArrayLike, *, level: float = 0.95, resamples: int = RESAMPLES, seed: int = 0
) -> Difference:
    """The mean of a minus b over rows, with its percentile interval and the p that matches."""
    gaps, counts = np.unique(validation.paired(a, b), return_counts=True)
    level, resamples = (
        validation.fraction(level, "level"),
        validation.count(resamples, "resamples", 1),
    )
    # One orientation draws for both, so that swapping a and b mirrors the result.
    if (gaps.tolist(), counts.tolist()) < ((-gaps[::-1]).tolist(), counts[::-1].tolist()):
        return -paired_bootstrap(b, a, level=level, resamples=resamples, seed=seed)
    rng = np.random.default_rng(validation.count(seed, "seed"))
    return bootstrap(counts, lambda drawn: drawn @ gaps / counts.sum(), level, resamples, rng)


def paired_permutation(
    a: ArrayLike, b: ArrayLike, *, level: float = 0.95, resamples: int = RESAMPLES, seed: int = 0
) -> Difference:
    """The same difference and interval, with the p of swapping a and b in random rows."""
    result = paired_bootstrap(a, b, level=level, resamples=resamples, seed=seed)
    sizes, counts = np.unique(np.abs(validation.paired(a, b)), return_counts=True)
    return permutation(
        result,
        counts,
        lambda swapped: (counts - 2 * swapped) @ sizes / counts.sum(),
        resamples,
        np.random.default_rng(seed),
    )


def bootstrap(
    counts: Counts,
    statistic: Statistic,
    level: float,
    resamples: int,
    rng: np.random.Generator,
    width: int = 0,
) -> Difference:
    """`statistic` is given how often each kind was drawn; it may use `width` numbers for each."""
    rows = int(counts.sum())

    def draw(size: int) -> Counts:
        if rows > 8 * len(counts):
            return rng.multinomial(rows, counts / rows, size)
        kinds = np.repeat(np.arange(len(counts)), counts)[rng.integers(rows, size=(size, rows))]
        return np.array([np.bincount(each, minlength=len(counts)) for each in kinds])

    value = float(statistic(counts[None])[0])
    values = np.sort(_values(draw, statistic, resamples, max(width, len(counts))))
    tail = min(np.count_nonzero(values <= _NOISE), np.count_nonzero(values >= -_NOISE))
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
    """`statistic` is given how many rows of each kind had their two answers swapped."""

    def draw(size: int) -> Counts:
        return rng.binomial(counts, 0.5, (size, len(counts)))

    values = _values(draw, statistic, resamples, max(width, len(counts)))
    extreme = int(np.count_nonzero(np.abs(values) >= abs(observed.value) - _NOISE))
    return replace(observed, p=(extreme + 1) / (len(values) + 1), test="paired permutation")


def _values(draw: Callable[[int], Counts], statistic: Statistic, total: int, width: int) -> Floats:
    step = max(1, _BATCH // width)
    batches = [statistic(draw(min(step, total - done))) for done in range(0, total, step)]
    values = np.concatenate(batches)
    return values[np.isfinite(values)]
