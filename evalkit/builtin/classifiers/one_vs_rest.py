"""The one-vs-rest strategy for multiclass data, and the check of per-class parameters."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from evalkit.core.errors import suggestion
from evalkit.plugin import Floats, Matrix, Task


def one_vs_rest_option() -> Any:
    text = "Fit one binary model per class, against all the other classes."
    return field(default=False, kw_only=True, metadata={"help": text})


def check_class_names(by_class: object, task: Task) -> None:
    """Raise `ValueError` if a mapping names a class that is not in the data."""
    for name in by_class if isinstance(by_class, Mapping) else ():
        if name not in task.classes:
            raise ValueError(f"there is no class {name!r}. {suggestion(name, task.classes)}")


def binary_task(task: Task, label: int) -> Task:
    return replace(task, classes=("", task.classes[label]), positive=1)


@dataclass(frozen=True)
class OneVsRest:
    models: Sequence[Any]
    """One binary model per class. Its score columns are the rest, then that class."""
    probabilities: bool

    def scores(self, x: Matrix) -> Floats:
        pairs = (model.scores(x) for model in self.models)
        margins = np.column_stack([pair[:, 1] - pair[:, 0] for pair in pairs])
        if not self.probabilities:
            return margins
        logs = log_sigmoid(margins)
        logs[np.isneginf(logs).all(axis=1)] = 0  # Every model gives the row probability 0.
        return logs


def log_sigmoid(margins: Floats) -> Floats:
    return -np.logaddexp(0, -margins)
