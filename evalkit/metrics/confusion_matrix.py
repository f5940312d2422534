"""A confusion matrix as its occupied cells, and what leaving rows out takes from it."""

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
    """Counts for each class. Answers that are not a class count as one more, the last."""

    correct: Floats
    true: Floats
    predicted: Floats
    label: NDArray[Any]
    """The class that each entry is about."""

    @classmethod
    def of(cls, truth: Codes, labels: Codes, classes: int) -> Self:
        def counted(codes: Codes) -> Floats:
            return np.bincount(codes, minlength=classes + 1).astype(np.float64)

        y_pred = counted(labels % (classes + 1))
        return cls(counted(truth[truth == labels]), counted(truth), y_pred, np.arange(classes + 1))

    def without(self, taken: Self) -> Self:
        """For each entry of `taken`, what is left of its class."""
        return type(self)(
            self.correct[taken.label] - taken.correct,
            self.true[taken.label] - taken.true,
            self.predicted[taken.label] - taken.predicted,
            taken.label,
        )


@dataclass(frozen=True)
class Removal:
    """What each of several sets of rows holds, listed only for the classes that it touches."""

    parts: int
    part: Counts
    taken: ClassCounts

    @classmethod
    def of(
        cls, parts: int, part: Counts, true: Counts, y_pred: Counts, rows: Counts, width: int
    ) -> Self:
        """From entries that each say: this part has so many rows of this class, answered so."""
        both = np.concatenate([encode_pairs(part, true, width), encode_pairs(part, y_pred, width)])
        entries = ValueCounts.of(both, parts * width)
        of_true, of_said = entries.index[: len(part)], entries.index[len(part) :]
        size, (owner, label) = len(entries.values), np.divmod(entries.values, width)

        def summed(index: Counts, weights: Counts) -> Floats:
            return np.bincount(index, weights, size).astype(np.float64, copy=False)

        correct = summed(of_true, rows * (true == y_pred))
        taken = ClassCounts(correct, summed(of_true, rows), summed(of_said, rows), label)
        return cls(parts, owner, taken)


class ConfusionMatrix:
    """One system's answers on a sample. Nothing here grows with the square of the classes."""

    def __init__(self, sample: Sample, target: Target, labels: Codes) -> None:
        self.sample, self.width = sample, len(target.classes) + 1
        # NO_CLASS is -1: shifted up for the tally, and wrapped round to the last class after it.
        tally = ValueCounts.of(encode_pairs(target.values, labels + 1, self.width), self.width**2)
        self.index, self.counts = tally.index, tally.counts
        self.true, self.predicted = tally.values // self.width, (tally.values - 1) % self.width

    def __len__(self) -> int:
        return len(self.counts)

    @cached_property
    def correct(self) -> NDArray[np.bool_]:
        """For each row, whether its answer is."""
        return np.asarray((self.true == self.predicted)[self.index])

    def discordant(self, other: Self) -> tuple[int, int]:
        """How many rows only this system got right, and how many only the other did."""
        mine, theirs = self.correct, other.correct
        return int(np.count_nonzero(mine > theirs)), int(np.count_nonzero(theirs > mine))

    @cached_property
    def class_counts(self) -> ClassCounts:
        def summed(codes: Counts, weights: Counts) -> Floats:
            return np.bincount(codes, weights, self.width).astype(np.float64)

        correct = summed(self.true, self.counts * (self.true == self.predicted))
        true, y_pred = summed(self.true, self.counts), summed(self.predicted, self.counts)
        return ClassCounts(correct, true, y_pred, np.arange(self.width))

    @cached_property
    def shared(self) -> Counts:
        """How many of each cell's rows share a unit with another row."""
        return np.bincount(self.index[self.sample.clusters.rows], minlength=len(self))

    @cached_property
    def by_row(self) -> Removal:
        """One row of each cell."""
        each = np.arange(len(self))
        return Removal.of(
            len(self), each, self.true, self.predicted, np.ones_like(each), self.width
        )

    @cached_property
    def by_fold(self) -> Removal:
        return self._by(self.sample.folds)

    @cached_property
    def by_cluster(self) -> Removal:
        return self._by(self.sample.clusters)

    def _by(self, parts: RowSets) -> Removal:
        numbers = encode_pairs(parts.index, self.index[parts.rows], len(self))
        entries, rows = count_values(numbers, len(parts) * len(self))
        part, cell = np.divmod(entries, len(self))
        return Removal.of(len(parts), part, self.true[cell], self.predicted[cell], rows, self.width)
