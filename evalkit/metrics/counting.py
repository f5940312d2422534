"""Metrics of the confusion matrix: one formula gives their value, jackknives and bootstrap."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from evalkit.core.arrays import Codes, Floats
from evalkit.core.run import Predictions
from evalkit.metrics.base import Metric, zero_undefined
from evalkit.metrics.confusion_matrix import ClassCounts, LeftOutCounts
from evalkit.metrics.measurement import Measurement, Undefined
from evalkit.metrics.prediction_set import PredictionSet
from evalkit.metrics.resampling import ConfusionResampler


class Counting(Metric):
    """A metric that is `combine(*sums)`, each sum being of one of `terms` over the classes.

    Leaving rows out changes only the terms of their classes, so no cost grows with the classes.
    """

    bounds = (0.0, 1.0)
    percent = True
    method = "padded jackknife"
    resampler = ConfusionResampler

    def terms(self, counts: ClassCounts, positive: int) -> Sequence[Floats]:
        """Return the arrays to sum over the classes, each computed elementwise from the counts."""
        raise NotImplementedError

    def combine(self, *sums: Any) -> Any:
        """Compute the value, by default the first sum over the second. NaN means undefined."""
        return sums[0] / sums[1]

    def steps(self, counts: ClassCounts, positive: int) -> Floats:
        """Return how far one more error would move the metric, for each kind of error."""
        return np.array([1 / (self.size(counts, positive) + 1)])

    def size(self, counts: ClassCounts, positive: int) -> float:
        """Return the number of rows that the value is based on."""
        return float(counts.true.sum())

    def score_counts(self, counts: ClassCounts, positive: int) -> Any:
        """Score counts whose last axis runs over the classes. NaN means undefined."""
        return self._combine_quietly([term.sum(axis=-1) for term in self.terms(counts, positive)])

    def _combine_quietly(self, sums: Sequence[Any]) -> Any:
        with np.errstate(divide="ignore", invalid="ignore"):
            return self.combine(*sums)

    def score(
        self, truth: Codes, predictions: Predictions, classes: int, positive: int
    ) -> float | None:
        counts = ClassCounts.of(truth, predictions.labels, classes)
        value = float(self.score_counts(counts, positive))
        return value if np.isfinite(value) else None

    def measure(self, tested: PredictionSet) -> Measurement | Undefined:
        confusion, positive = tested.confusion, tested.target.positive
        counts = confusion.class_counts
        terms = self.terms(counts, positive)
        if not np.isfinite(value := float(self.score_counts(counts, positive))):
            return Undefined(self.undefined)

        def shifts(removal: LeftOutCounts) -> Floats:
            if not removal.parts:
                return np.zeros(0)
            left = self.terms(counts.without(removal.taken), positive)
            label, part = removal.taken.label, removal.part
            sums = [
                before.sum() + np.bincount(part, after - before[label], removal.parts)
                for before, after in zip(terms, left, strict=True)
            ]
            return zero_undefined(value - self._combine_quietly(sums))

        rows, folds = shifts(confusion.by_row), shifts(confusion.by_fold)
        clusters, size = shifts(confusion.by_cluster), self.size(counts, positive)
        pad = 2 * float((self.steps(counts, positive) ** 2).sum())
        return Measurement(tested.sample, value, size, rows, folds, clusters, confusion, pad=pad)


def ratio(numerator: Floats, denominator: Floats) -> Floats:
    """Divide counts, with 0 for 0 out of 0."""
    return numerator / np.maximum(denominator, 1)
