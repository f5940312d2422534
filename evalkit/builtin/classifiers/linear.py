"""Linear models and support vector machines."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from evalkit.builtin.classifiers.classes import check_classes, log_sigmoid, one_vs_rest_option
from evalkit.builtin.classifiers.solved import Solved, dense_if_faster
from evalkit.plugin import Codes, Floats, Linear, Matrix, Model, Task, param

_WEIGHTS = "balanced makes the classes count equally; or give {class: weight, ...}."
_STRENGTH = "How closely to fit the training rows: the inverse of the L2 penalty."


@dataclass(frozen=True)
class _Linear(Solved):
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
        fitted = self.estimator(len(y), task).fit(x, y)
        weights, bias = fitted.coef_.T, fitted.intercept_
        if len(bias) == 1:
            weights, bias = weights * [-0.5, 0.5], bias * [-0.5, 0.5]
        return Linear(np.ascontiguousarray(weights, float), bias)


@dataclass(frozen=True)
class Logistic(_Linear):
    """Logistic regression with an L2 penalty; multinomial for more than two classes."""

    probabilities = True

    C: float = param(1.0, _STRENGTH, above=0)
    one_vs_rest: bool = one_vs_rest_option()

    def estimator(self, rows: int, task: Task) -> Any:
        from sklearn.linear_model import LogisticRegression

        # The tolerance is on the mean loss's gradient, in which a rare feature counts 1 / rows.
        # A small problem goes all the way to the optimum, as that costs next to nothing.
        tolerance = 1e-8 if rows * len(task.classes) < 10_000 else min(1e-4, 0.1 / rows)
        return LogisticRegression(
            C=self.C, solver="newton-cg", tol=tolerance, class_weight=self._weights(task)
        )


@dataclass(frozen=True)
class _Averaged(_Linear):
    def _descent(self, passes: int, task: Task, **settings: Any) -> Any:
        from sklearn.linear_model import SGDClassifier

        return SGDClassifier(
            penalty=None,
            learning_rate="constant",
            average=True,
            max_iter=passes,
            tol=None,
            class_weight=self._weights(task),
            random_state=task.seed,
            **settings,
        )


@dataclass(frozen=True)
class Perceptron(_Averaged):
    """The averaged perceptron; one class against the rest for more than two."""

    passes: int = param(10, "Passes over the shuffled training rows.", at_least=1)

    def estimator(self, rows: int, task: Task) -> Any:
        return self._descent(self.passes, task, loss="perceptron", eta0=1)


@dataclass(frozen=True, eq=False)
class _EachAgainstRest(Linear):
    def scores(self, x: Matrix) -> Floats:
        return log_sigmoid(super().scores(x))


@dataclass(frozen=True)
class Sgd(_Averaged):
    """Logistic regression by averaged gradient steps: the quick linear model for many rows."""

    probabilities = True

    step: float = param(0.1, "The step size.", above=0)
    passes: int | None = param(
        None, "By default from 2 to 20, the fewer the more rows.", at_least=1
    )

    def estimator(self, rows: int, task: Task) -> Any:
        passes = self.passes or min(max(math.ceil(300_000 / rows), 2), 20)
        return self._descent(passes, task, loss="log_loss", eta0=self.step)

    def solve(self, x: Matrix, y: Codes, task: Task) -> Model:
        model = super().solve(x, y, task)
        assert isinstance(model, Linear)
        return _EachAgainstRest(model.weights, model.bias) if len(task.classes) > 2 else model


@dataclass(frozen=True)
class Svm(_Linear):
    """A support vector machine. It gives scores, not probabilities.

    With more than two classes, the linear kernel sets each against the rest, and rbf each against
    each other.
    """

    C: float = param(1.0, _STRENGTH, above=0)
    kernel: Literal["linear", "rbf"] = param("linear", "rbf takes time quadratic in the rows.")
    gamma: float | None = param(None, "For rbf; by default 1 / (features × variance).", above=0)
    one_vs_rest: bool = one_vs_rest_option()

    @property
    def threads(self) -> bool:  # type: ignore[override]
        return self.kernel == "rbf"  # LIBLINEAR has one random generator for the whole process.

    def estimator(self, rows: int, task: Task) -> Any:
        from sklearn.svm import SVC, LinearSVC

        weights = self._weights(task)
        if self.kernel == "rbf":
            return SVC(C=self.C, gamma=self.gamma or "scale", class_weight=weights)
        if self.gamma is not None:
            raise ValueError("gamma is only for kernel=rbf.")
        return LinearSVC(C=self.C, class_weight=weights, random_state=task.seed)

    def solve(self, x: Matrix, y: Codes, task: Task) -> Model:
        if self.kernel == "rbf":
            return Solved.solve(self, dense_if_faster(x, 0.2), y, task)
        return super().solve(x, y, task)
