"""A sparse confusion matrix, and the counts that a jackknife removes from it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from evalkit.core.arrays import Codes, Counts, Floats, ValueCounts, count_values, encode_pairs
from evalkit.core.target import Target
from evalkit.metrics.sample import RowSets, Sample


@dataclass(frozen=True)
class ClassCounts:
    """Counts for each class. Predictions that are not a class count as one more, the last."""

    correct: Floats
    true: Floats
    predicted: Floats
    label: NDArray[Any]
    """The class that each entry is about."""

    @classmethod
    def of(cls, y_true: Codes, y_pred: Codes, classes: int) -> Self:
        def count(codes: Codes) -> Floats:
            return np.bincount(codes, minlength=classes + 1).astype(np.float64)

        correct, predicted = count(y_true[y_true == y_pred]), count(y_pred % (classes + 1))
        return cls(correct, count(y_true), predicted, np.arange(classes + 1))

    @classmethod
    def from_cells(cls, true: Counts, predicted: Counts, rows: Counts, label: Counts) -> Self:
        """Sum cells of a confusion matrix. `true` and `predicted` are positions in `label`."""
        terms = (true, rows * (true == predicted)), (true, rows), (predicted, rows)
        sums = [np.asarray(np.bincount(at, n, len(label)), np.float64) for at, n in terms]
        return cls(sums[0], sums[1], sums[2], label)

    def without(self, taken: Self) -> Self:
        """Subtract each entry of `taken` from the counts of its class."""
        at = taken.label
        correct, true = self.correct[at] - taken.correct, self.true[at] - taken.true
        return type(self)(correct, true, self.predicted[at] - taken.predicted, at)


@dataclass(frozen=True)
class LeftOutCounts:
    """The class counts of each set of rows that a jackknife leaves out, stored sparsely."""

    parts: int
    part: Counts
    taken: ClassCounts

    @classmethod
    def of(
        cls, parts: int, part: Counts, true: Counts, y_pred: Counts, rows: Counts, width: int
    ) -> Self:
        """Build it from entries of a part, a true class, a predicted class and a count."""
        both = np.concatenate([encode_pairs(part, true, width), encode_pairs(part, y_pred, width)])
        entries = ValueCounts.of(both, parts * width)
        of_true, of_pred = entries.index[: len(part)], entries.index[len(part) :]
        owner, label = np.divmod(entries.values, width)
        return cls(parts, owner, ClassCounts.from_cells(of_true, of_pred, rows, label))


class ConfusionMatrix:
    """One system's confusion matrix. Only non-zero cells are stored, so many classes are cheap."""

    def __init__(self, sample: Sample, target: Target, y_pred: Codes) -> None:
        self.sample, self.width = sample, len(target.classes) + 1
        # NO_CLASS is -1: shifted up for counting, and wrapped round to the last class after it.
        cells = ValueCounts.of(encode_pairs(target.values, y_pred + 1, self.width), self.width**2)
        self.index, self.counts = cells.index, cells.counts
        self.true, self.predicted = cells.values // self.width, (cells.values - 1) % self.width

    def __len__(self) -> int:
        return len(self.counts)

    @cached_property
    def correct(self) -> NDArray[np.bool_]:
        """Whether each row's prediction is correct."""
        return np.asarray((self.true == self.predicted)[self.index])

    def discordant(self, other: Self) -> tuple[int, int]:
        """Count the rows that only this system got right, and those that only the other did."""
        a, b = self.correct, other.correct
        return int(np.count_nonzero(a > b)), int(np.count_nonzero(b > a))

    @cached_property
    def class_counts(self) -> ClassCounts:
        return ClassCounts.from_cells(self.true, self.predicted, self.counts, np.arange(self.width))

    @cached_property
    def shared(self) -> Counts:
        """The number of rows in each cell that are in a cluster with other rows."""
        return np.bincount(self.index[self.sample.clusters.rows], minlength=len(self))

    @cached_property
    def by_row(self) -> LeftOutCounts:
        """The removal of one row from each cell."""
        cells, ones = np.arange(len(self)), np.ones(len(self), np.int64)
        return LeftOutCounts.of(len(self), cells, self.true, self.predicted, ones, self.width)

    @cached_property
    def by_fold(self) -> LeftOutCounts:
        return self._remove(self.sample.folds)

    @cached_property
    def by_cluster(self) -> LeftOutCounts:
        return self._remove(self.sample.clusters)

    def _remove(self, parts: RowSets) -> LeftOutCounts:
        numbers = encode_pairs(parts.index, self.index[parts.rows], len(self))
        entries, rows = count_values(numbers, len(parts) * len(self))
        part, cell = np.divmod(entries, len(self))
        return LeftOutCounts.of(
            len(parts), part, self.true[cell], self.predicted[cell], rows, self.width
        )
