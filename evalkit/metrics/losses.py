"""Metrics that are the mean of a loss for each row."""

import math
from dataclasses import replace

import numpy as np

from evalkit.core.arrays import Codes, Floats
from evalkit.core.run import Predictions
from evalkit.core.target import Target
from evalkit.metrics.base import Metric
from evalkit.metrics.measurement import Measurement, Undefined
from evalkit.metrics.prediction_set import PredictionSet

_EPSILON = float(np.finfo(np.float64).eps)


class Loss(Metric):
    """The mean of `losses`."""

    higher_is_better = False
    bounds = (0.0, math.inf)
    method = "t on the rows' losses"

    def losses(self, truth: Codes, predictions: Predictions, classes: int, positive: int) -> Floats:
        """Return the loss of each row."""
        raise NotImplementedError

    def score(
        self, truth: Codes, predictions: Predictions, classes: int, positive: int
    ) -> float | None:
        if self.why_unscorable(predictions):
            return None
        return float(np.mean(self.losses(truth, predictions, classes, positive)))

    def measure(self, tested: PredictionSet) -> Measurement | Undefined:
        sample = tested.sample
        classes, positive = len(tested.target.classes), tested.target.positive
        losses = tested.by_row(lambda y_true, part: self.losses(y_true, part, classes, positive))
        if not math.isfinite(value := float(np.mean(losses))):
            return Undefined(self.undefined)
        df = max(1, len(sample) - 1)
        losses -= value
        losses /= df
        return replace(Measurement.from_rows(sample, value, len(sample), losses), df=df)


class LogLoss(Loss):
    """Minus the natural log of the true class's probability, taken as at least 2.2e-16."""

    needs = "probabilities"

    def losses(self, truth: Codes, predictions: Predictions, classes: int, positive: int) -> Floats:
        assert predictions.scores
        return np.clip(-predictions.scores.true, _EPSILON, -math.log(_EPSILON))


class Brier(Loss):
    """The squared error of the probability for two classes; summed over the classes for more."""

    title = "Brier score"
    needs = "probabilities"

    def bounds_for(self, target: Target) -> tuple[float, float]:
        return 0, 1 if len(target.classes) == 2 else 2

    def losses(self, truth: Codes, predictions: Predictions, classes: int, positive: int) -> Floats:
        scores = predictions.scores
        assert scores
        true: Floats = np.exp(scores.true)
        if classes == 2:
            return (1 - true) ** 2
        assert scores.squares is not None
        total: Floats = np.maximum(0, scores.squares - 2 * true + 1)
        return total
