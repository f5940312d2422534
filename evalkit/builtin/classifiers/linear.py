"""What linear models have in common."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from evalkit.builtin.classifiers.one_vs_rest import check_classes
from evalkit.builtin.classifiers.sklearn_base import Solved
from evalkit.plugin import Codes, Floats, Linear, Matrix, Model, Task

_WEIGHTS = "balanced makes the classes count equally; or give {class: weight, ...}."
STRENGTH = "How closely to fit the training rows: the inverse of the L2 penalty."


@dataclass(frozen=True)
class Hyperplanes(Solved):
    class_weight: Literal["balanced"] | Mapping[str, float] | None = field(
        default=None, kw_only=True, metadata={"help": _WEIGHTS}
    )

    def check(self, task: Task) -> None:
        check_classes(self.class_weight, task)
        if (
            isinstance(self.class_weight, Mapping)
            and min(self.class_weight.values(), default=1) <= 0
        ):
            raise ValueError("class weights must be positive.")

    def class_prior(self, rows: Floats, task: Task) -> Floats:
        weights = self._weights(task)
        if weights == "balanced":
            rows = np.ones(len(rows))
        elif isinstance(weights, dict):
            rows = rows * list(weights.values())
        return super().class_prior(rows, task)

    def _weights(self, task: Task) -> str | dict[int, float] | None:
        if not isinstance(self.class_weight, Mapping):
            return self.class_weight
        return {code: self.class_weight.get(name, 1.0) for code, name in enumerate(task.classes)}

    def solve(self, x: Matrix, y: Codes, task: Task) -> Model:
        return planes_of(self.estimator(len(y), task).fit(x, y))


def planes_of(fitted: Any) -> Linear:
    weights, bias = fitted.coef_.T, fitted.intercept_
    if len(bias) == 1:
        weights, bias = np.hstack([-weights / 2, weights / 2]), bias * [-0.5, 0.5]
    return Linear(np.ascontiguousarray(weights, float), bias)
