"""Metrics of the confusion matrix: one formula gives their value, jackknives and bootstrap."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from evalkit.core.arrays import Codes, Floats
from evalkit.core.run import Predictions
from evalkit.metrics.base import Metric, zero_undefined
from evalkit.metrics.confusion_matrix import ClassCounts, Removal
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
    chooses_threshold = True
    resampler = ConfusionResampler

    def terms(self, counts: ClassCounts, positive: int) -> Sequence[Floats]:
        """Arrays computed entry by entry from the counts."""
        raise NotImplementedError

    def combine(self, *sums: Any) -> Any:
        """By default the first sum over the second. Dividing by zero makes it undefined."""
        return sums[0] / sums[1]

    def steps(self, counts: ClassCounts, positive: int) -> Floats:
        """How far one more error would move the metric, for each place where one could fall."""
        return np.array([1 / (self.size(counts, positive) + 1)])

    def size(self, counts: ClassCounts, positive: int) -> float:
        """The number of rows that the value rests on."""
        return float(counts.true.sum())

    def score_counts(self, counts: ClassCounts, positive: int) -> Any:
        """The value for counts whose last axis runs over the classes; NaN where undefined."""
        return self._combined([term.sum(axis=-1) for term in self.terms(counts, positive)])

    def _combined(self, sums: Sequence[Any]) -> Any:
        with np.errstate(divide="ignore", invalid="ignore"):
            return self.combine(*sums)

    def score(
        self, truth: Codes, predictions: Predictions, classes: int, positive: int
    ) -> float | None:
        value = float(
            self.score_counts(ClassCounts.of(truth, predictions.labels, classes), positive)
        )
        return value if np.isfinite(value) else None

    def measure(self, tested: PredictionSet) -> Measurement | Undefined:
        confusion, positive = tested.confusion, tested.target.positive
        counts = confusion.class_counts
        terms = self.terms(counts, positive)
        if not np.isfinite(value := float(self.score_counts(counts, positive))):
            return Undefined(self.undefined)

        def shifts(removal: Removal) -> Floats:
            if not removal.parts:
                return np.zeros(0)
            left = self.terms(counts.without(removal.taken), positive)
            label, part = removal.taken.label, removal.part
            sums = [
                before.sum() + np.bincount(part, after - before[label], removal.parts)
                for before, after in zip(terms, left, strict=True)
            ]
            return zero_undefined(value - self._combined(sums))

        return Measurement(
            tested.sample,
            value,
            self.size(counts, positive),
            shifts(confusion.by_row),
            shifts(confusion.by_fold),
            shifts(confusion.by_cluster),
            confusion=confusion,
            pad=2 * float((self.steps(counts, positive) ** 2).sum()),
        )


def ratio(numerator: Floats, denominator: Floats) -> Floats:
    """Of counts; 0 for 0 out of 0."""
    return numerator / np.maximum(denominator, 1)
