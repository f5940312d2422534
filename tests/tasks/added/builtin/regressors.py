"""The metric and the models of the regression task."""

from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np

from evalkit.plugin import Classifier, Loss, dense, hookimpl


class Mae(Loss):
    """The mean absolute error."""

    for_task = "regression"

    def losses(self, truth, predictions, classes, positive):
        return np.abs(predictions.labels - truth)


@dataclass(frozen=True)
class Mean(Classifier):
    """Predicts the training mean."""

    for_task = "regression"
    reads_features = False

    def fit(self, x, y, task):
        return SimpleNamespace(predict=lambda rows: np.full(rows.shape[0], y.mean()))


@dataclass(frozen=True)
class LeastSquares(Classifier):
    """Ordinary least squares on the first columns."""

    for_task = "regression"

    columns: int

    def design(self, x):
        return np.c_[np.ones(x.shape[0]), dense(x)[:, : self.columns]]

    def fit(self, x, y, task):
        weights = np.linalg.lstsq(self.design(x), y)[0]
        return SimpleNamespace(predict=lambda rows: self.design(rows) @ weights)


@hookimpl
def evalkit_classifiers():
    return [Mean, LeastSquares]


@hookimpl
def evalkit_metrics():
    return [Mae]
