"""The built-in metrics that need only predicted labels."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from evalkit.core.arrays import Floats
from evalkit.metrics.base import zero_undefined
from evalkit.metrics.confusion_matrix import ClassCounts, ConfusionMatrix, LeftOutCounts
from evalkit.metrics.counting import Counting, ratio
from evalkit.metrics.measurement import Measurement, Variances
from evalkit.metrics.prediction_set import PredictionSet
from evalkit.stats.jackknife import JackknifeSums


class Accuracy(Counting):
    """The share of rows that are classified correctly."""

    interval = "wilson"
    is_accuracy = True
    caveats = ("imbalanced_classes",)

    def terms(self, counts: ClassCounts, positive: int) -> Sequence[Floats]:
        return counts.correct, counts.true


class MicroF1(Accuracy):
    """F1 of all classes' counts together, which with one label per row equals accuracy."""

    title = "micro-F1"


class ClassMetric(Counting):
    """A proportion for one class: its true positives over a `denominator`."""

    interval = "wilson"
    of_positive_class = True

    def denominator(self, counts: ClassCounts) -> Floats:
        raise NotImplementedError

    def terms(self, counts: ClassCounts, positive: int) -> Sequence[Floats]:
        chosen = counts.label == positive
        return counts.correct * chosen, self.denominator(counts) * chosen

    def combine(self, *sums: Any) -> Any:
        return self.from_proportion(sums[0] / sums[1])

    def size(self, counts: ClassCounts, positive: int) -> float:
        return float(self.denominator(counts)[positive])

    def variances(self, tested: PredictionSet, measurement: Measurement) -> Variances:
        return self.proportions(tested.confusion)[tested.target.positive]

    def proportions(self, confusion: ConfusionMatrix) -> Variances:
        """Compute every class's proportion and its variances; NaN where the denominator is 0."""

        def share(counts: ClassCounts) -> Floats:
            with np.errstate(invalid="ignore"):
                return counts.correct / self.denominator(counts)

        counts, sample = confusion.class_counts, confusion.sample
        value, size = share(counts), self.denominator(counts)

        def shifts(removal: LeftOutCounts, parts: int, weights: Any = 1) -> JackknifeSums:
            label = removal.taken.label
            shift = zero_undefined(value[label] - share(counts.without(removal.taken)))
            sums = (np.bincount(label, weights * s, confusion.width) for s in (shift, shift**2))
            return JackknifeSums(parts, *sums)

        clusters = shifts(confusion.by_cluster, len(sample.clusters))
        if clusters.parts:
            unclustered = confusion.counts - confusion.shared
            weights = unclustered[confusion.by_row.part]
            clusters += shifts(confusion.by_row, int(unclustered.sum()), weights)
        by_fold = shifts(confusion.by_fold, len(sample.folds)).variance
        by_row = ratio(value * (1 - value), size)
        return Variances(value, by_row, by_fold, clusters.conservative_variance, size)


class _OneSided(ClassMetric):
    one_sided = True
    caveats = ("class_metric_of_these_models",)


class Precision(_OneSided):
    """The share of predicted positives that are truly positive."""

    undefined = "no row was predicted as this class"

    def denominator(self, counts: ClassCounts) -> Floats:
        return counts.predicted


class Recall(_OneSided):
    """The share of positive rows that are predicted as positive."""

    undefined = "no test row has this class"

    def denominator(self, counts: ClassCounts) -> Floats:
        return counts.true


class F1(ClassMetric):
    """The harmonic mean of the positive class's precision and recall."""

    title = "F1"
    undefined = "no test row has this class, or was predicted as it"

    def denominator(self, counts: ClassCounts) -> Floats:
        return counts.true + counts.predicted - counts.correct

    def from_proportion(self, proportion: Any) -> Any:
        return 2 * proportion / (1 + proportion)

    def steps(self, counts: ClassCounts, positive: int) -> Floats:
        return np.array([1 / (counts.true[positive] + counts.predicted[positive] + 1)])


class Averaged(Counting):
    """A weighted mean of a ratio of counts, over the classes that occur in the test rows."""

    def fraction(self, counts: ClassCounts) -> tuple[Floats, Floats]:
        raise NotImplementedError

    def weights(self, counts: ClassCounts) -> Floats:
        return np.sign(counts.true)

    def terms(self, counts: ClassCounts, positive: int) -> Sequence[Floats]:
        weights = self.weights(counts)
        return weights * ratio(*self.fraction(counts)), weights

    def steps(self, counts: ClassCounts, positive: int) -> Floats:
        weights = self.weights(counts)
        steps: Floats = weights / weights.sum() / (self.fraction(counts)[1] + 1)
        return steps


class MacroPrecision(Averaged):
    """The mean of the classes' precisions. A class that is never predicted counts as 0."""

    def fraction(self, counts: ClassCounts) -> tuple[Floats, Floats]:
        return counts.correct, counts.predicted


class MacroRecall(Averaged):
    """The mean of the classes' recalls."""

    def fraction(self, counts: ClassCounts) -> tuple[Floats, Floats]:
        return counts.correct, counts.true


class BalancedAccuracy(MacroRecall):
    """Accuracy if all classes were equally common, which equals macro recall."""


class MacroF1(Averaged):
    """The mean of the classes' F1."""

    title = "macro-F1"
    caveats = ("narrow_f1_win",)

    def fraction(self, counts: ClassCounts) -> tuple[Floats, Floats]:
        return 2 * counts.correct, counts.true + counts.predicted


class WeightedF1(MacroF1):
    """The mean of the classes' F1, each weighted by its number of rows."""

    title = "weighted F1"

    def weights(self, counts: ClassCounts) -> Floats:
        return counts.true


class Kappa(Counting):
    """Cohen's kappa: agreement between true and predicted classes, corrected for chance."""

    bounds = (-1.0, 1.0)
    percent = False
    undefined = "all true and predicted labels are the same class"

    def terms(self, counts: ClassCounts, positive: int) -> Sequence[Floats]:
        return counts.correct, counts.true, counts.true * counts.predicted

    def combine(self, *sums: Any) -> Any:
        correct, rows, chance = sums
        return (correct * rows - chance) / (rows**2 - chance)

    def size(self, counts: ClassCounts, positive: int) -> float:
        """Return the number of errors that random guessing would make."""
        rows = counts.true.sum()
        return float(rows - (counts.true * counts.predicted).sum() / rows)


class Mcc(Kappa):
    """Matthews' correlation between true and predicted classes (Gorodkin, 2004)."""

    title = "MCC"
    undefined = "all true labels, or all predicted labels, are the same class"

    def terms(self, counts: ClassCounts, positive: int) -> Sequence[Floats]:
        return *super().terms(counts, positive), counts.true**2, counts.predicted**2

    def combine(self, *sums: Any) -> Any:
        correct, rows, chance, true, predicted = sums
        return (correct * rows - chance) / np.sqrt((rows**2 - true) * (rows**2 - predicted))
