"""The perceptron and logistic regression, trained by stochastic gradient descent."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from evalkit.builtin.classifiers.one_vs_rest import log_sigmoid
from evalkit.builtin.classifiers.sklearn_base import LinearClassifier
from evalkit.plugin import Codes, Floats, Linear, Matrix, Model, Task, mapped, param

_MANY_ROWS = 100_000


@dataclass(frozen=True)
class _AveragedSgd(LinearClassifier):
    def fit_model(self, x: Matrix, y: Codes, task: Task) -> Model:
        if len(y) >= _MANY_ROWS:
            # Shuffling once, in single precision, lets every pass read memory in order.
            order = np.random.default_rng(task.seed).permutation(len(y))
            x, y = mapped(x[order], lambda values: values.astype(np.float32)), y[order]
        return super().fit_model(x, y, task)

    def _make_sgd(self, n_rows: int, passes: int, task: Task, **options: Any) -> Any:
        from sklearn.linear_model import SGDClassifier

        return SGDClassifier(
            penalty=None,
            learning_rate="constant",
            average=True,
            max_iter=passes,
            tol=None,
            shuffle=n_rows < _MANY_ROWS,
            class_weight=self._class_weights(task),
            random_state=task.seed,
            **options,
        )


@dataclass(frozen=True)
class Perceptron(_AveragedSgd):
    """The averaged perceptron; one-vs-rest for more than two classes."""

    passes: int = param(10, "The number of passes over the training rows (epochs).", at_least=1)

    def make_estimator(self, n_rows: int, task: Task) -> Any:
        return self._make_sgd(n_rows, self.passes, task, loss="perceptron", eta0=1)


@dataclass(frozen=True, eq=False)
class _OneVsRestLogistic(Linear):
    def scores(self, x: Matrix) -> Floats:
        return log_sigmoid(super().scores(x))


@dataclass(frozen=True)
class Sgd(_AveragedSgd):
    """Logistic regression by averaged stochastic gradient descent, which is fast on large data."""

    probabilities = True

    step: float = param(0.1, "The learning rate.", above=0)
    passes: int | None = param(None, "Epochs; by default 2 to 20, fewer for more rows.", at_least=1)

    def make_estimator(self, n_rows: int, task: Task) -> Any:
        passes = self.passes or min(max(math.ceil(300_000 / n_rows), 2), 20)
        return self._make_sgd(n_rows, passes, task, loss="log_loss", eta0=self.step)

    def fit_model(self, x: Matrix, y: Codes, task: Task) -> Model:
        model = super().fit_model(x, y, task)
        assert isinstance(model, Linear)
        return _OneVsRestLogistic(model.weights, model.bias) if len(task.classes) > 2 else model
