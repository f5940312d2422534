"""A system's confusion matrix, per-class scores, Wilson interval and binomial test."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from evalkit import stats
from evalkit.analysis.design import Design
from evalkit.analysis.intervals_and_tests import (
    Measured,
    Measurements,
    confidence_interval,
    proportion_test,
    wilson_intervals,
)
from evalkit.analysis.scores import ScoredSystem
from evalkit.core.arrays import Counts, Index
from evalkit.metrics.classification import (
    F1,
    Accuracy,
    BalancedAccuracy,
    ClassMetric,
    Precision,
    Recall,
)
from evalkit.metrics.confusion_matrix import ConfusionMatrix
from evalkit.metrics.measurement import Undefined
from evalkit.stats.results import Estimate


@dataclass(frozen=True)
class ClassScores:
    precision: Measured
    recall: Measured
    f1: Measured
    support: int


@dataclass(frozen=True)
class BinomialTest:
    """A test of accuracy against a stated value."""

    against: float
    p: float
    """Of the exact binomial test, on the pooled rows."""
    p_design: float
    """Of the test that the design calls for."""


@dataclass(frozen=True)
class McNemar:
    """The discordant pairs of two systems, and McNemar's test of them."""

    only_a: int
    only_b: int
    p: float
    """The mid-p value."""
    p_exact: float

    @classmethod
    def of(cls, a: ConfusionMatrix, b: ConfusionMatrix) -> Self:
        counts = a.discordant(b)
        return cls(*counts, stats.mcnemar(*counts).p, stats.mcnemar(*counts, "exact").p)


@dataclass(frozen=True, eq=False)
class ClassReport:
    """One system's results by class. Counts and uncorrected statistics are of the first repeat."""

    scored: ScoredSystem
    design: Design
    level: float

    @property
    def confusion(self) -> ConfusionMatrix:
        return self.scored.primary.tested[0].confusion

    @property
    def correct(self) -> int:
        return int(self.confusion.class_counts.correct.sum())

    @property
    def tested(self) -> int:
        return len(self.confusion.sample)

    @property
    def fold_correct(self) -> list[int]:
        sizes = [len(self.design.folds[at].test) for at in self.design.layout.repeats[0]]
        folds = np.split(self.confusion.correct, np.cumsum(sizes)[:-1])
        return [int(np.count_nonzero(fold)) for fold in folds]

    @property
    def training_counts(self) -> tuple[int, int]:
        """How many training rows the first repeat's fits got right, and of how many."""
        fits = zip(self.design.folds, self.scored.system.trained, strict=False)
        correct = [self.design.target.values[fold.train] == fit.labels for fold, fit in fits]
        return sum(int(each.sum()) for each in correct), sum(map(len, correct))

    @cached_property
    def cells(self) -> Counts:
        """The occupied cells, in order: a row for each, of true class, predicted class and count.

        Predictions that are not a class are wrong, and in no cell.
        """
        matrix = self.confusion
        cells = np.column_stack([matrix.true, matrix.predicted, matrix.counts]).astype(np.int64)
        return np.asarray(cells[matrix.predicted < len(self.design.target.classes)])

    @property
    def invalid(self) -> int:
        """The number of predictions that are not a class."""
        return self.tested - int(self.cells[:, 2].sum())

    @property
    def commonest_errors(self) -> Counts:
        """The cells off the diagonal, largest first."""
        errors = self.cells[self.cells[:, 0] != self.cells[:, 1]]
        return np.asarray(errors[np.argsort(-errors[:, 2], stable=True)])

    def matrix(self, classes: Index | None = None) -> Counts:
        """Return the dense confusion matrix, true by predicted, of these classes or of all."""
        count = len(self.design.target.classes)
        classes = np.arange(count) if classes is None else classes
        position = np.full(count, -1)
        position[classes] = np.arange(len(classes))
        counts = np.zeros((len(classes) + 1,) * 2, np.int64)  # The last takes all other classes.
        counts[position[self.cells[:, 0]], position[self.cells[:, 1]]] = self.cells[:, 2]
        return counts[:-1, :-1]

    @cached_property
    def classes(self) -> Mapping[str, ClassScores]:
        def intervals(metric: ClassMetric) -> list[Measured]:
            repeats = [metric.proportions(each.confusion) for each in self.scored.primary.tested]
            return wilson_intervals(self.design, metric, repeats, self.level)

        support = self.confusion.class_counts.true.astype(int).tolist()
        precision, recall, f1 = map(intervals, (Precision(), Recall(), F1()))
        scores = map(ClassScores, precision, recall, f1, support)
        return dict(zip(self.design.target.classes, scores, strict=False))

    @property
    def wilson(self) -> Estimate:
        """Accuracy with Wilson's interval, taking the rows as independent tests of one model."""
        return stats.proportion_interval(self.correct, self.tested, level=self.level)

    @cached_property
    def beats_chance(self) -> bool:
        """Whether its balanced accuracy is shown to be above that of a constant answer."""
        metric, classes = BalancedAccuracy(), np.count_nonzero(self.design.test_targets[0].support)
        repeats = Measurements.of(metric, self.scored.primary.tested).variances
        score = confidence_interval(self.design, metric, repeats, self.level)
        return isinstance(score, Estimate) and score.low > 1 / int(classes)

    def binomial_test(self, against: float) -> BinomialTest:
        exact = stats.binomial_test(self.correct, self.tested, against).p
        repeats = Measurements.of(Accuracy(), self.scored.primary.tested).variances
        if self.design.independent or isinstance(repeats, Undefined):
            return BinomialTest(against, exact, exact)
        p = proportion_test(self.design, repeats, against)
        p = p if self.design.layout.compares_algorithms else max(p, exact)
        return BinomialTest(against, exact, p)
