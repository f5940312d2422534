"""A small regression task, which shows that a task needs no change outside its own module."""

from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np
import polars as pl

from evalkit.core.target import Target
from evalkit.plugin import Classifier, Loss, dense
from evalkit.tasks.base import TaskType


class NumericTarget(Target):
    task = "regression"

    @property
    def strata(self):
        return np.zeros(len(self), np.int32)


class Mae(Loss):
    """The mean absolute error."""

    def losses(self, truth, predictions, classes, positive):
        return np.abs(predictions.labels - truth)


@dataclass(frozen=True)
class Mean(Classifier):
    """Predicts the training mean."""

    reads_features = False

    def fit(self, x, y, task):
        return SimpleNamespace(predict=lambda rows: np.full(rows.shape[0], y.mean()))


@dataclass(frozen=True)
class LeastSquares(Classifier):
    """Ordinary least squares on the first columns."""

    columns: int

    def design(self, x):
        return np.c_[np.ones(x.shape[0]), dense(x)[:, : self.columns]]

    def fit(self, x, y, task):
        weights = np.linalg.lstsq(self.design(x), y)[0]
        return SimpleNamespace(predict=lambda rows: self.design(rows) @ weights)


class Regression(TaskType):
    name = NumericTarget.task
    target_type = NumericTarget
    metrics = (Mae,)
    baselines = (Mean(),)

    def read_target(self, tables, column):
        values = pl.concat(table.frame[column].cast(pl.Float64) for table in tables)
        return NumericTarget(values.to_numpy()), ()

    def default_pipelines(self, inputs, metric):
        return [LeastSquares(1)]


TASK = Regression()
