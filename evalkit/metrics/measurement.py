"""A metric's value on a sample, with all that an interval or a paired test needs."""

import math
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from evalkit.core.arrays import Floats
from evalkit.metrics.confusion_matrix import Cells
from evalkit.metrics.sample import Parts, Sample
from evalkit.stats.jackknife import Shifts

_NOISE = 1e-14


@dataclass(frozen=True)
class Undefined:
    """A quantity that has no value here, and why."""

    reason: str


@dataclass(frozen=True)
class Spread:
    """A value and its jackknife variances: numbers, or arrays with an entry for each class."""

    value: Any
    by_row: Any
    by_fold: Any
    by_unit: Any
    """0 when every row stands alone."""
    size: Any
    """The number of rows that the value rests on, such as a proportion's denominator."""
    df: float = math.inf
    pooled: bool = False

    def __getitem__(self, label: int) -> Self:
        arrays = self.value, self.by_row, self.by_fold, self.by_unit, self.size
        return type(self)(*(array[label] for array in arrays))


@dataclass(frozen=True)
class Measurement:
    """A value, and how far it falls when each row, fold or unit is left out.

    Two systems' shifts line up, so subtracting them gives the jackknife of their difference.
    """

    sample: Sample
    value: float
    size: float
    rows: Floats
    """For each row; or, with `cells`, for one row of each cell; or, with `blocks`, each block."""
    folds: Floats
    units: Floats
    cells: Cells | None = None
    blocks: bool = False
    pad: float = 0.0
    """Variance for the errors that a small sample happens not to show."""
    df: float = math.inf
    pooled: bool = False
    """Whether a metric that is normally averaged over folds could not be."""

    @classmethod
    def summed(cls, sample: Sample, value: float, size: float, rows: Floats) -> Self:
        """From the rows' shifts alone. For a mean this is exact, and otherwise first-order."""

        def shifts(parts: Parts) -> Floats:
            left = np.maximum(len(sample) - parts.sizes, 1)
            result: Floats = parts.sums(rows) * (len(sample) - 1) / left
            return result

        return cls(sample, value, size, rows, shifts(sample.folds), shifts(sample.units))

    def __sub__(self, other: Self) -> Self:
        return replace(
            self,
            value=self.value - other.value,
            size=(self.size + other.size) / 2,
            rows=self._by_row() - other._by_row(),
            folds=self.folds - other.folds,
            units=self.units - other.units,
            cells=None,
            pad=(self.pad + other.pad) / 2,
        )

    def _by_row(self) -> Floats:
        return self.rows if self.cells is None else self.rows[self.cells.index]

    def spread(self) -> Spread:
        rows = Shifts.of(self.rows, None if self.cells is None else self.cells.counts)
        units = Shifts(0, 0.0, 0.0)
        if len(self.sample.units) and not self.blocks:
            if self.cells is None:
                shared = Shifts.of(self.rows[self.sample.units.rows])
            else:
                shared = Shifts.of(self.rows, self.cells.shared)
            units = rows - shared + Shifts.of(self.units)
        noise = (_NOISE * max(abs(self.value), 0.01)) ** 2
        variances = rows.variance, Shifts.of(self.folds).variance, units.cautious_variance
        by_row, by_fold, by_unit = (float(each) if each > noise else 0.0 for each in variances)
        if units.parts == 1 or (units.parts and not by_row):
            # Nothing shows how alike a unit's rows are, so suppose that they always agree.
            by_unit = (by_row + self.pad) * self.sample.crowding
        size, df = self.size, self.df
        return Spread(self.value, by_row + self.pad, by_fold, by_unit, size, df, self.pooled)
