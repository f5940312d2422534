"""Recomputes a metric on resampled rows, for the bootstrap and the permutation test."""

import math
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from evalkit.core import limits
from evalkit.core.arrays import Codes, Counts, Floats, Matrix, encode_pairs
from evalkit.core.run import Predictions
from evalkit.core.target import Target
from evalkit.metrics.confusion_matrix import ClassCounts, ConfusionMatrix
from evalkit.metrics.prediction_set import PredictionSet


class Resampler:
    """Scores resamples of two systems' predictions. The rows of a cluster stay together.

    Clusters that are interchangeable form one kind, so a resample is only a count for each kind.
    This class works for any metric, and treats every cluster as a kind of its own.
    """

    max_rows: ClassVar[float] = limits.RESAMPLED_ROWS

    def __init__(self, metric: Any, a: PredictionSet, b: PredictionSet) -> None:
        self.metric, self.a, self.b = metric, a, b
        self.counts, self.rows, self.kind = self.find_kinds()

    def find_kinds(self) -> tuple[Counts, Counts, Counts]:
        """Group clusters into kinds that score alike, so that a resample is a count for each kind.

        Return the size of each kind, the rows of one example of each, and those rows' kinds.
        """
        sample = self.a.sample
        counts = np.ones(sample.cluster_count, np.int64)
        return counts, np.arange(len(sample)), sample.cluster_codes()

    @property
    def cost(self) -> int:
        """The work of one resample, in arbitrary units."""
        return 1_000 * (len(self.a.parts) if self.metric.needs == "scores" else 1) + len(self.rows)

    @cached_property
    def _both(self) -> tuple[Target, Predictions, Codes]:
        """The rows twice: with a's predictions, and then with b's."""
        twice = np.tile(np.arange(len(self.a.sample)), 2)
        y_pred = Predictions.join([self.a.predictions, self.b.predictions])
        return self.a.target[twice], y_pred, self.a.model[twice]

    def score(self, *counts: Counts | None) -> Floats:
        """Score each resample, given how many of each kind take a's predictions, and b's."""
        size = len(self.a.sample)
        sides = [side for side, each in enumerate(counts) if each is not None]
        rows = np.concatenate([self.rows + side * size for side in sides])
        times = np.hstack([each[:, self.kind] for each in counts if each is not None])
        draws = (np.repeat(rows, each) for each in times)
        values = [self.metric.evaluate_rows(*self._both, at) for at in draws]
        return np.array(values, np.float64)


class ConfusionResampler(Resampler):
    """For `Counting` metrics: rows in the same cells of both confusion matrices are one kind."""

    max_rows = math.inf

    def find_kinds(self) -> tuple[Counts, Counts, Counts]:
        a, b, sample = self.a.confusion, self.b.confusion, self.a.sample
        cluster, rows, shared = sample.cluster_codes(), np.arange(len(sample)), len(sample.clusters)
        single, clustered = rows[cluster >= shared], rows[cluster < shared]
        cells = encode_pairs(a.index, b.index, len(b))[single]
        _, first, counts = np.unique(cells, return_index=True, return_counts=True)
        return (
            np.concatenate([np.ones(shared, np.int64), counts]),
            np.concatenate([clustered, single[first]]),
            np.concatenate([cluster[clustered], shared + np.arange(len(counts))]),
        )

    @property
    def cost(self) -> int:
        return len(self.counts)

    @cached_property
    def _to_class_counts(self) -> list[Matrix]:
        """For each system, the matrix that maps counts of kinds to `ClassCounts`."""
        from scipy.sparse import csr_array

        def build(confusion: ConfusionMatrix) -> Matrix:
            cell, width = confusion.index[self.rows], confusion.width
            y_true, y_pred = confusion.true[cell], confusion.predicted[cell]
            weights = np.concatenate([y_true == y_pred, np.ones(2 * len(cell))])
            at = np.concatenate([y_true, width + y_true, 2 * width + y_pred]), np.tile(self.kind, 3)
            return csr_array((weights, at), shape=(3 * width, len(self.counts)))

        return [build(self.a.confusion), build(self.b.confusion)]

    def score(self, *counts: Counts | None) -> Floats:
        sides = zip(self._to_class_counts, counts, strict=True)
        sums = np.sum([matrix @ each.T for matrix, each in sides if each is not None], axis=0)
        correct, true, predicted = np.split(sums.T, 3, axis=1)
        class_counts = ClassCounts(correct, true, predicted, np.arange(self.a.confusion.width))
        return np.asarray(self.metric.score_counts(class_counts, self.a.target.positive))
