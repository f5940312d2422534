"""Values given for each class, and models of one class against the rest."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from evalkit.core.errors import suggestion
from evalkit.plugin import Floats, Matrix, Task


def one_vs_rest_option() -> Any:
    text = "Fit a two-class model for each class against all the others."
    return field(default=False, kw_only=True, metadata={"help": text})


def check_classes(given: object, task: Task) -> None:
    """Refuse a mapping that names a class that the data does not have."""
    for name in given if isinstance(given, Mapping) else ():
        if name not in task.classes:
            raise ValueError(f"there is no class {name!r}. {suggestion(name, task.classes)}")


def against_rest(task: Task, one: int) -> Task:
    return replace(task, classes=("", task.classes[one]), positive=1)


@dataclass(frozen=True)
class OneVsRest:
    models: Sequence[Any]
    """For each class, a model that scores the rest, then that class."""
    probabilities: bool

    def scores(self, x: Matrix) -> Floats:
        pairs = (model.scores(x) for model in self.models)
        margins = np.column_stack([pair[:, 1] - pair[:, 0] for pair in pairs])
        if not self.probabilities:
            return margins
        logs = log_sigmoid(margins)
        logs[np.isneginf(logs).all(axis=1)] = 0  # Every model disowns the row.
        return logs


def log_sigmoid(margins: Floats) -> Floats:
    return -np.logaddexp(0, -margins)
