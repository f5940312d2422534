"""A small regression task, which shows that a task needs only new modules."""

import numpy as np
import polars as pl
from evalkit.builtin.regressors import Mae

from evalkit.core.target import Target
from evalkit.tasks.base import TaskType


class NumericTarget(Target):
    task = "regression"

    @property
    def strata(self):
        return np.zeros(len(self), np.int32)


class Regression(TaskType):
    target_type = NumericTarget
    metrics = (Mae,)
    baselines = ("mean",)

    def read_target(self, tables, column, given):
        values = pl.concat(table.frame[column].cast(pl.Float64) for table in tables)
        return NumericTarget(values.to_numpy()), ()

    def default_pipelines(self, inputs, metric):
        return ["least_squares(1)"]


TASK = Regression()
