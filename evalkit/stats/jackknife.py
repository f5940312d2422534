"""The jackknife, which estimates a variance by leaving out one part of the data at a time."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from evalkit.core.arrays import Floats
from evalkit.core.errors import InputError
from evalkit.stats import t_distribution, validation
from evalkit.stats.results import Difference


@dataclass(frozen=True)
class JackknifeSums:
    """The count, sum and sum of squares of the leave-one-out changes in one or more statistics."""

    parts: int
    total: Any
    squares: Any

    @classmethod
    def of(cls, shifts: Floats, counts: NDArray[np.int64] | None = None) -> Self:
        """Sum the leave-one-out changes. `counts` gives the number of parts with each change."""
        weighted = shifts if counts is None else shifts * counts
        parts = len(shifts) if counts is None else int(counts.sum())
        # Unlike a dot product, einsum sums in one order however many threads BLAS has.
        return cls(parts, float(weighted.sum()), float(np.einsum("i,i", weighted, shifts)))

    def __add__(self, other: Self) -> Self:
        total, squares = self.total + other.total, self.squares + other.squares
        return type(self)(self.parts + other.parts, total, squares)

    def __sub__(self, other: Self) -> Self:
        return self + type(self)(-other.parts, -other.total, -other.squares)

    @property
    def variance(self) -> Any:
        parts = max(self.parts, 1)
        return np.maximum(0, self.squares - self.total**2 / parts) * (parts - 1) / parts

    @property
    def conservative_variance(self) -> Any:
        """The conservative variance, around the full-sample estimate, for parts of unequal size."""
        return np.maximum(0, self.squares) * (self.parts - 1) / max(self.parts, 1)


def group_jackknife(
    a: ArrayLike, b: ArrayLike, groups: ArrayLike, *, level: float = 0.95
) -> Difference:
    """Estimate the mean of a minus b on grouped rows, with the delete-one-group jackknife.

    a and b hold a score for each row, such as 1 where the prediction is correct.
    """
    diffs, ids = validation.paired(a, b), np.asarray(groups)
    if ids.shape != diffs.shape:
        raise InputError(f"There are {len(diffs):,} pairs, and groups has the shape {ids.shape}.")
    _, group, sizes = np.unique(ids.astype(str), return_inverse=True, return_counts=True)
    if len(sizes) < 2:
        raise InputError("All rows are in one group, and the jackknife needs at least two.")
    mean = float(diffs.mean())
    shifts = np.bincount(group, diffs - mean) / (len(diffs) - sizes)
    variance = JackknifeSums.of(
        validation.round_noise(shifts, np.abs(diffs).max())
    ).conservative_variance
    variance = variance or t_distribution.tied_variance(mean, len(sizes))
    level = validation.fraction(level, "level")
    return t_distribution.difference(mean, variance, len(sizes) - 1, level, "group jackknife")
