"""Linear models that learn from one row at a time."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from evalkit.builtin.classifiers.linear import Hyperplanes
from evalkit.builtin.classifiers.one_vs_rest import log_sigmoid
from evalkit.plugin import Codes, Floats, Linear, Matrix, Model, Task, mapped, param

_MANY_ROWS = 100_000


@dataclass(frozen=True)
class _Averaged(Hyperplanes):
    def solve(self, x: Matrix, y: Codes, task: Task) -> Model:
        if len(y) >= _MANY_ROWS:
            # Rows that are shuffled once, in single precision, stream through the cache.
            order = np.random.default_rng(task.seed).permutation(len(y))
            x, y = mapped(x[order], lambda values: values.astype(np.float32)), y[order]
        return super().solve(x, y, task)

    def _descent(self, rows: int, passes: int, task: Task, **settings: Any) -> Any:
        from sklearn.linear_model import SGDClassifier

        return SGDClassifier(
            penalty=None,
            learning_rate="constant",
            average=True,
            max_iter=passes,
            tol=None,
            shuffle=rows < _MANY_ROWS,
            class_weight=self._weights(task),
            random_state=task.seed,
            **settings,
        )


@dataclass(frozen=True)
class Perceptron(_Averaged):
    """The averaged perceptron; one class against the rest for more than two."""

    passes: int = param(10, "Passes over the shuffled training rows.", at_least=1)

    def estimator(self, rows: int, task: Task) -> Any:
        return self._descent(rows, self.passes, task, loss="perceptron", eta0=1)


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
        return self._descent(rows, passes, task, loss="log_loss", eta0=self.step)

    def solve(self, x: Matrix, y: Codes, task: Task) -> Model:
        model = super().solve(x, y, task)
        assert isinstance(model, Linear)
        return _EachAgainstRest(model.weights, model.bias) if len(task.classes) > 2 else model
