"""A metric's value on a sample, with what a confidence interval or a paired test needs."""

import math
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from evalkit.core.arrays import Floats
from evalkit.metrics.confusion_matrix import ConfusionMatrix
from evalkit.metrics.sample import RowSets, Sample
from evalkit.stats.jackknife import JackknifeSums

_NOISE = 1e-14


@dataclass(frozen=True)
class Undefined:
    """A quantity that has no value here, and why."""

    reason: str


@dataclass(frozen=True)
class Variances:
    """A value and its jackknife variances: numbers, or arrays with an entry for each class."""

    value: Any
    by_row: Any
    by_fold: Any
    by_cluster: Any
    """0 when all rows are independent."""
    size: Any
    """The number of rows that the value is based on, such as a proportion's denominator."""
    df: float = math.inf

    def __getitem__(self, label: int) -> Self:
        arrays = self.value, self.by_row, self.by_fold, self.by_cluster, self.size
        return type(self)(*(array[label] for array in arrays))


@dataclass(frozen=True)
class Measurement:
    """A value, and its shifts: how far it falls when each row, fold or cluster is left out.

    Two systems' shifts line up, so subtracting them gives the jackknife of their difference.
    """

    sample: Sample
    value: float
    size: float
    rows: Floats
    """One for each row, or for one row of each cell of `confusion`, or for each of the `blocks`."""
    folds: Floats
    clusters: Floats
    confusion: ConfusionMatrix | None = None
    blocks: bool = False
    pad: float = 0.0
    """Variance for the errors that a small sample happens not to show."""
    df: float = math.inf

    @classmethod
    def from_rows(cls, sample: Sample, value: float, size: float, rows: Floats) -> Self:
        """Derive all shifts from the rows'. This is exact for a mean, and otherwise first-order."""

        def shifts(parts: RowSets) -> Floats:
            left = np.maximum(len(sample) - parts.sizes, 1)
            result: Floats = parts.sums(rows) * (len(sample) - 1) / left
            return result

        return cls(sample, value, size, rows, shifts(sample.folds), shifts(sample.clusters))

    def __sub__(self, other: Self) -> Self:
        return replace(
            self,
            value=self.value - other.value,
            size=(self.size + other.size) / 2,
            rows=self._by_row() - other._by_row(),
            folds=self.folds - other.folds,
            clusters=self.clusters - other.clusters,
            confusion=None,
            pad=(self.pad + other.pad) / 2,
        )

    def _by_row(self) -> Floats:
        return self.rows if self.confusion is None else self.rows[self.confusion.index]

    def variances(self) -> Variances:
        counts = None if self.confusion is None else self.confusion.counts
        rows, folds = JackknifeSums.of(self.rows, counts), JackknifeSums.of(self.folds)
        clusters = JackknifeSums(0, 0.0, 0.0)
        if len(self.sample.clusters) and not self.blocks:
            if self.confusion is None:
                shared = JackknifeSums.of(self.rows[self.sample.clusters.rows])
            else:
                shared = JackknifeSums.of(self.rows, self.confusion.shared)
            clusters = rows - shared + JackknifeSums.of(self.clusters)
        noise = (_NOISE * max(abs(self.value), 0.01)) ** 2
        variances = rows.variance, folds.variance, clusters.conservative_variance
        by_row, by_fold, by_cluster = (float(each) if each > noise else 0.0 for each in variances)
        if clusters.parts == 1 or (clusters.parts and not by_row):
            # Nothing shows how alike a cluster's rows are, so assume that they always agree.
            by_cluster = (by_row + self.pad) * self.sample.design_effect
        return Variances(self.value, by_row + self.pad, by_fold, by_cluster, self.size, self.df)
