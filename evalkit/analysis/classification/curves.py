"""A system's curves: ROC, precision–recall, calibration, thresholds and abstention."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from evalkit.analysis.classification.sweep import POINTS, Sweep, confidence, evidence, log_odds
from evalkit.core.arrays import Codes, Counts, Floats, Mask
from evalkit.core.run import Predictions, Scores

_BINS = 10
_FEW_CLASSES = 12
_FEW_POINTS = 50


@dataclass(frozen=True)
class Roc:
    false_positive_rate: Floats
    true_positive_rate: Floats

    @classmethod
    def of(cls, sweep: Sweep) -> Self:
        return cls(np.append(0.0, sweep.false_positive_rate), np.append(0.0, sweep.recall))


@dataclass(frozen=True)
class Calibration:
    """For each tenth of the probability scale that holds any rows."""

    predicted: Floats
    observed: Floats
    rows: Counts

    @classmethod
    def of(cls, probability: Floats, happened: Mask) -> Self:
        bins = np.linspace(0, 1, _BINS + 1)[1:-1].searchsorted(probability)
        rows = np.bincount(bins)
        used = rows > 0
        predicted, observed = (
            np.bincount(bins, each)[used] / rows[used] for each in (probability, happened)
        )
        return cls(predicted, observed, rows[used])

    @property
    def error(self) -> float:
        """The expected calibration error."""
        return float(np.average(np.abs(self.predicted - self.observed), weights=self.rows))


@dataclass(frozen=True)
class Curves:
    """Of the first repeat's rows, with all folds together."""

    probabilistic: bool
    coverage: Sweep
    """Of the confidence in each answer; right answers count as positive."""
    calibration: Calibration | None
    """Of the positive class's probability; with more than two classes, of the top class's."""
    classes: Mapping[str, Sweep]
    """Each class against the rest, if tested rows fall on both sides."""
    micro: Sweep | None = None
    macro: Roc | None = None

    @classmethod
    def of(
        cls, truth: Codes, predictions: Predictions, names: tuple[str, ...], positive: int
    ) -> Self | None:
        if (scores := predictions.scores) is None:
            return None
        right = predictions.labels == truth
        coverage, calibration = Sweep.of(confidence(scores), right), None
        if scores.probabilistic and len(names) == 2:
            own = np.exp(scores.true)
            actual = truth == positive
            calibration = Calibration.of(np.where(actual, own, 1 - own), actual)
        elif scores.probabilistic:
            calibration = Calibration.of(np.exp(scores.top), right)
        present = np.unique(truth).tolist()
        if scores.classes is None or len(present) < 2:
            return cls(scores.probabilistic, coverage, calibration, {})

        points = POINTS if len(present) <= _FEW_CLASSES else _FEW_POINTS
        classes = {
            names[label]: Sweep.of(
                evidence(scores, label), truth == label, POINTS if label == positive else points
            )
            for label in present
        }
        if len(names) == 2:
            return cls(scores.probabilistic, coverage, calibration, classes)
        averages = _micro(scores, truth), _macro(classes)
        return cls(scores.probabilistic, coverage, calibration, classes, *averages)


def _micro(scores: Scores, truth: Codes) -> Sweep:
    assert scores.classes is not None
    values = log_odds(scores.classes) if scores.probabilistic else scores.classes
    return Sweep.of(values.ravel(), (truth[:, None] == np.arange(values.shape[1])).ravel())


def _macro(classes: Mapping[str, Sweep]) -> Roc:
    """The mean of the classes' true positive rates, at each false positive rate."""
    rates = np.linspace(0, 1, POINTS // 2 + 1) ** 2
    each = map(Roc.of, classes.values())
    found = [np.interp(rates, roc.false_positive_rate, roc.true_positive_rate) for roc in each]
    return Roc(np.append(0.0, rates), np.append(0.0, np.mean(found, axis=0)))
