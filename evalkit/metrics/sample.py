"""The test rows of one repeat, and how a jackknife divides them into folds and clusters."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from evalkit.core.arrays import Codes, Counts


@dataclass(frozen=True)
class RowSets:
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
        """Sum a value of every row within each set."""
        if isinstance(self.rows, slice) and len(self):
            sums: NDArray[Any] = np.add.reduceat(values, np.cumsum(self.sizes) - self.sizes)
            return sums
        return np.bincount(self.index, values[self.rows], len(self))


@dataclass(frozen=True)
class Sample:
    """The folds and clusters of test rows that are listed once each, fold after fold."""

    size: int
    folds: RowSets
    """Runs of consecutive rows. Empty when the rows count as one test set."""
    clusters: RowSets
    """The sets of two or more rows that are not independent."""

    @classmethod
    def of(cls, size: int, fold_sizes: Counts | None = None, clusters: Codes | None = None) -> Self:
        folds, shared = RowSets.none(), RowSets.none()
        if fold_sizes is not None and len(sizes := fold_sizes[fold_sizes > 0]) > 1:
            index = np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)
            folds = RowSets(slice(None), index, sizes)
        if clusters is not None:
            sizes = np.bincount(clusters)
            several = sizes > 1
            rows = np.flatnonzero(several[clusters])
            number = np.cumsum(several, dtype=np.int32) - 1
            shared = RowSets(rows, number[clusters[rows]], sizes[several])
        return cls(size, folds, shared)

    def __len__(self) -> int:
        return self.size

    @property
    def cluster_count(self) -> int:
        """The number of clusters, counting each independent row as one."""
        return len(self) - len(self.clusters.index) + len(self.clusters)

    @cached_property
    def design_effect(self) -> float:
        """The size of the average row's cluster: the design effect if its rows always agree."""
        return 1 + float(self.clusters.sizes @ (self.clusters.sizes - 1)) / max(1, len(self))

    def cluster_codes(self) -> NDArray[np.intp]:
        """Number each row's cluster, starting with the clusters of several rows."""
        single = np.ones(len(self), bool)
        single[self.clusters.rows] = False
        numbers: NDArray[np.intp] = np.cumsum(single) + (len(self.clusters) - 1)
        numbers[self.clusters.rows] = self.clusters.index
        return numbers
