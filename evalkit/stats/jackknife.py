"""The jackknife: a variance from how far a value shifts when each part is left out in turn."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from evalkit.core.arrays import Floats
from evalkit.core.errors import InputError
from evalkit.stats import t_distribution, validation
from evalkit.stats.results import Difference


@dataclass(frozen=True)
class Shifts:
    """The sums that a jackknife needs: for one value, or in arrays for many at once."""

    parts: int
    total: Any
    squares: Any

    @classmethod
    def of(cls, shifts: Floats, counts: NDArray[np.int64] | None = None) -> Self:
        """`counts` says how many parts have each shift."""
        weighted = shifts if counts is None else shifts * counts
        parts = len(shifts) if counts is None else int(counts.sum())
        # Unlike a dot product, einsum sums in one order however many threads BLAS has.
        return cls(parts, float(weighted.sum()), float(np.einsum("i,i", weighted, shifts)))

    def __add__(self, other: Self) -> Self:
        return type(self)(
            self.parts + other.parts, self.total + other.total, self.squares + other.squares
        )

    def __sub__(self, other: Self) -> Self:
        return self + type(self)(-other.parts, -other.total, -other.squares)

    @property
    def variance(self) -> Any:
        parts = max(self.parts, 1)
        return np.maximum(0, self.squares - self.total**2 / parts) * (parts - 1) / parts

    @property
    def cautious_variance(self) -> Any:
        """About the value itself, not the mean of the values left: for parts of unequal sizes."""
        return np.maximum(0, self.squares) * (self.parts - 1) / max(self.parts, 1)


def group_jackknife(
    a: ArrayLike, b: ArrayLike, groups: ArrayLike, *, level: float = 0.95
) -> Difference:
    """The mean of a minus b over rows that come in groups, by leaving out one group at a time.

    a and b hold a score for each row, such as 1 where the system is right.
    """
    gaps, names = validation.paired(a, b), np.asarray(groups)
    if names.shape != gaps.shape:
        raise InputError(f"There are {len(gaps):,} pairs, and groups has the shape {names.shape}.")
    _, group, sizes = np.unique(names.astype(str), return_inverse=True, return_counts=True)
    if len(sizes) < 2:
        raise InputError("All rows are in one group, and the jackknife needs at least two.")
    mean = float(gaps.mean())
    shifts = np.bincount(group, gaps - mean) / (len(gaps) - sizes)
    variance = Shifts.of(validation.denoised(shifts, np.abs(gaps).max())).cautious_variance
    variance = variance or t_distribution.unvarying(mean, len(sizes))
    level = validation.fraction(level, "level")
    return t_distribution.difference(mean, variance, len(sizes) - 1, level, "group jackknife")
