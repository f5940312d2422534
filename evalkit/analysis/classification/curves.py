"""A system's curves: ROC, precision–recall, calibration and coverage, at each threshold."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from evalkit.core.arrays import Codes, Counts, Floats, Mask
from evalkit.core.run import Predictions, Scores
from evalkit.core.target import Target

POINTS = 200


@dataclass(frozen=True)
class ThresholdCounts:
    """How many positive and negative rows score at least each threshold, from the highest down.

    Subsampling drops thresholds and never rows, so each point lies exactly on the full curve.
    """

    thresholds: Floats
    positives: Counts
    negatives: Counts

    @classmethod
    def of(cls, scores: Floats, positive: Mask, points: int = POINTS) -> Self:
        sides = np.sort(scores[positive]), np.sort(scores[~positive])
        rising = np.union1d(*(_subsample(side, points, len(scores)) for side in sides))
        counts = (len(side) - side.searchsorted(rising)[::-1] for side in sides)
        return cls(rising[::-1], *counts)

    @property
    def recall(self) -> Floats:
        recall: Floats = self.positives / self.positives[-1]
        return recall

    @property
    def false_positive_rate(self) -> Floats:
        rate: Floats = self.negatives / self.negatives[-1]
        return rate

    @property
    def precision(self) -> Floats:
        return self.positives / (self.positives + self.negatives)

    @property
    def f1(self) -> Floats:
        f1: Floats = 2 * self.positives / (self.positives + self.negatives + self.positives[-1])
        return f1

    @property
    def coverage(self) -> Floats:
        taken = self.positives + self.negatives
        coverage: Floats = taken / taken[-1]
        return coverage


def _subsample(rising: Floats, points: int, rows: int) -> Floats:
    """Pick thresholds evenly by rank, and more densely at the ends, where curves bend most."""
    if rows <= points or not len(rising):
        return rising
    last = len(rising) - 1
    ends = np.geomspace(1, last + 1, points // 10) - 1
    ranks = np.concatenate([np.linspace(0, last, 3 * points // 10), ends, last - ends])
    return rising[ranks.round().astype(np.intp)]


def decision_scores(scores: Scores, label: int) -> Floats:
    """Score a class against the rest: by log-odds, or without probabilities by decision value."""
    assert scores.classes is not None
    own = scores.classes[:, label]
    if scores.classes.shape[1] == 2:
        return _round_off(own - scores.classes[:, 1 - label])
    return log_odds(own) if scores.probabilistic else own


def log_odds(log_probability: Floats) -> Floats:
    with np.errstate(divide="ignore"):
        return _round_off(log_probability - np.log(np.abs(np.expm1(log_probability))))


def to_probability(log_odds: Floats | float) -> Any:
    return np.exp(-np.logaddexp(0, -log_odds))


def confidence(scores: Scores) -> Floats:
    """Score each row's top class, on the scale of `decision_scores`."""
    if scores.classes is not None and scores.classes.shape[1] == 2:
        return np.abs(decision_scores(scores, 1))
    return log_odds(scores.top) if scores.probabilistic else scores.top


def _round_off(values: Floats) -> Floats:
    """Round, so that floating-point errors do not break ties."""
    return values.round(10)


_BINS = 10
_FEW_CLASSES = 12
_FEW_POINTS = 50


@dataclass(frozen=True)
class Roc:
    false_positive_rate: Floats
    recall: Floats

    @classmethod
    def of(cls, counts: ThresholdCounts) -> Self:
        return cls(np.append(0.0, counts.false_positive_rate), np.append(0.0, counts.recall))

    @property
    def area(self) -> float:
        return float(np.trapezoid(self.recall, self.false_positive_rate))


@dataclass(frozen=True)
class Calibration:
    """A reliability diagram: an entry for each of ten probability bins that holds any rows."""

    predicted: Floats
    observed: Floats
    rows: Counts

    @classmethod
    def of(cls, probability: Floats, happened: Mask) -> Self:
        bins = np.linspace(0, 1, _BINS + 1)[1:-1].searchsorted(probability)
        rows = np.bincount(bins)
        used = rows > 0
        predicted = np.bincount(bins, probability)[used] / rows[used]
        observed = np.bincount(bins, happened)[used] / rows[used]
        return cls(predicted, observed, rows[used])

    @property
    def error(self) -> float:
        """The expected calibration error."""
        return float(np.average(np.abs(self.predicted - self.observed), weights=self.rows))


@dataclass(frozen=True)
class Curves:
    """One system's curves, on the first repeat's rows with all folds pooled."""

    probabilistic: bool
    coverage: ThresholdCounts
    """The counts by the confidence of each prediction, with correct ones as the positives."""
    calibration: Calibration | None
    """Of the positive class's probability; with more than two classes, of the top class's."""
    classes: Mapping[str, ThresholdCounts]
    """Each class against the rest, if the test rows have both."""
    micro: ThresholdCounts | None = None
    macro: Roc | None = None

    @classmethod
    def of(cls, target: Target, predictions: Predictions) -> Self | None:
        if (scores := predictions.scores) is None:
            return None
        y_true, names, positive = target.values, target.classes, target.positive
        correct = predictions.labels == y_true
        coverage, calibration = ThresholdCounts.of(confidence(scores), correct), None
        if scores.probabilistic and len(names) == 2:
            of_true_class = np.exp(scores.true)
            actual = y_true == positive
            calibration = Calibration.of(np.where(actual, of_true_class, 1 - of_true_class), actual)
        elif scores.probabilistic:
            calibration = Calibration.of(np.exp(scores.top), correct)
        present = np.unique(y_true).tolist()
        if scores.classes is None or len(present) < 2:
            return cls(scores.probabilistic, coverage, calibration, {})

        points = POINTS if len(present) <= _FEW_CLASSES else _FEW_POINTS
        classes = {
            names[label]: ThresholdCounts.of(
                decision_scores(scores, label),
                y_true == label,
                POINTS if label == positive else points,
            )
            for label in present
        }
        if len(names) == 2:
            return cls(scores.probabilistic, coverage, calibration, classes)
        averages = _micro(scores, y_true), _macro(classes)
        return cls(scores.probabilistic, coverage, calibration, classes, *averages)


def _micro(scores: Scores, y_true: Codes) -> ThresholdCounts:
    assert scores.classes is not None
    values = log_odds(scores.classes) if scores.probabilistic else scores.classes
    is_true_class = y_true[:, None] == np.arange(values.shape[1])
    return ThresholdCounts.of(values.ravel(), is_true_class.ravel())


def _macro(classes: Mapping[str, ThresholdCounts]) -> Roc:
    """Average the classes' true positive rates, at each false positive rate."""
    rates = np.linspace(0, 1, POINTS // 2 + 1) ** 2
    each = map(Roc.of, classes.values())
    found = [np.interp(rates, roc.false_positive_rate, roc.recall) for roc in each]
    return Roc(np.append(0.0, rates), np.append(0.0, np.mean(found, axis=0)))
