"""Tested rows, and the ways of leaving some of them out: by row, by fold and by unit."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from evalkit.core.arrays import Codes, Counts


@dataclass(frozen=True)
class Parts:
    """Disjoint sets of rows, which a jackknife leaves out one at a time."""

    rows: NDArray[np.intp] | slice
    """The rows that are in any of them."""
    index: Codes
    """The set that each of those rows is in."""
    sizes: Counts

    @classmethod
    def none(cls) -> Self:
        return cls(slice(0), np.zeros(0, np.int32), np.zeros(0, np.int64))

    def __len__(self) -> int:
        return len(self.sizes)

    def sums(self, values: NDArray[Any]) -> NDArray[Any]:
        """Each set's sum of a value given for every row."""
        if isinstance(self.rows, slice) and len(self):
            sums: NDArray[Any] = np.add.reduceat(values, np.cumsum(self.sizes) - self.sizes)
            return sums
        return np.bincount(self.index, values[self.rows], len(self))


@dataclass(frozen=True)
class Sample:
    """Rows that were each tested once, fold after fold."""

    truth: Codes
    classes: int
    positive: int
    folds: Parts
    """Runs of consecutive rows. Empty when the rows count as one test set."""
    units: Parts
    """The sets of two or more rows that are not independent."""

    @classmethod
    def of(
        cls,
        truth: Codes,
        classes: int,
        positive: int,
        fold_sizes: Counts | None = None,
        units: Codes | None = None,
    ) -> Self:
        folds, shared = Parts.none(), Parts.none()
        if fold_sizes is not None and len(sizes := fold_sizes[fold_sizes > 0]) > 1:
            index = np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)
            folds = Parts(slice(None), index, sizes)
        if units is not None:
            sizes = np.bincount(units)
            several = sizes > 1
            rows = np.flatnonzero(several[units])
            number = np.cumsum(several, dtype=np.int32) - 1
            shared = Parts(rows, number[units[rows]], sizes[several])
        return cls(truth, classes, positive, folds, shared)

    def __len__(self) -> int:
        return len(self.truth)

    @property
    def independent(self) -> int:
        """The number of units, a row that stands alone being one."""
        return len(self) - len(self.units.index) + len(self.units)

    @cached_property
    def crowding(self) -> float:
        """The size of the average row's unit: the design effect if a unit's rows always agree."""
        return 1 + float(self.units.sizes @ (self.units.sizes - 1)) / max(1, len(self))

    @cached_property
    def support(self) -> Counts:
        """The number of rows of each class."""
        return np.bincount(self.truth, minlength=self.classes)

    @cached_property
    def folds_hold_every_class(self) -> bool:
        """Of the classes that any row has."""
        folds = len(self.folds)
        if not folds:
            return True
        held, _ = occurring(pair(self.truth, self.folds.index, folds), self.classes * folds)
        return len(held) == folds * int(np.count_nonzero(self.support))

    def unit_numbers(self) -> NDArray[np.intp]:
        """Each row's unit, with the shared ones first."""
        alone = np.ones(len(self), bool)
        alone[self.units.rows] = False
        numbers: NDArray[np.intp] = np.cumsum(alone) + (len(self.units) - 1)
        numbers[self.units.rows] = self.units.index
        return numbers


@dataclass(frozen=True)
class Tally:
    """The distinct values among whole numbers, ascending, with how often each occurs."""

    values: NDArray[Any]
    counts: Counts
    index: NDArray[Any]
    """Each number's position in `values`."""

    @classmethod
    def of(cls, numbers: NDArray[Any], below: int) -> Self:
        if below > 4 * len(numbers):
            values, index, counts = np.unique(numbers, return_inverse=True, return_counts=True)
            return cls(values, counts, index)
        counts = np.bincount(numbers, minlength=below)
        values = np.flatnonzero(counts)
        return cls(values, counts[values], (np.cumsum(counts > 0, dtype=np.int32) - 1)[numbers])


def pair(major: NDArray[Any], minor: NDArray[Any], minors: int) -> Counts:
    """One number for each pair, which `divmod` by `minors` takes apart."""
    numbers: Counts = np.multiply(major, minors, dtype=np.int64)
    numbers += minor
    return numbers


def occurring(numbers: Counts, below: int) -> tuple[Counts, Counts]:
    """A tally's values and counts alone."""
    if below > 4 * len(numbers):
        return np.unique(numbers, return_counts=True)
    counts = np.bincount(numbers, minlength=below)
    values = np.flatnonzero(counts)
    return values, counts[values]
