"""What classifiers that take their solver from scikit-learn have in common."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np

from evalkit.builtin.classifiers.one_vs_rest import OneVsRest, against_rest
from evalkit.core import limits
from evalkit.plugin import Classifier, Codes, Floats, Matrix, Model, Task, dense, is_sparse


@dataclass(frozen=True)
class Solved(Classifier):
    threads = True

    @abstractmethod
    def estimator(self, rows: int, task: Task) -> Any:
        """An unfitted estimator for this many training rows."""

    def prepare(self) -> None:
        self.estimator(1, Task(()))

    def solve(self, x: Matrix, y: Codes, task: Task) -> Model:
        """The native model, of two classes or more."""
        return Wrapped(self.estimator(len(y), task).fit(x, y), self.probabilities, not is_sparse(x))

    def fit(self, x: Matrix, y: Codes, task: Task) -> Model:
        if len(task.classes) == 1:
            return _OnlyClass()
        if len(task.classes) == 2 or not getattr(self, "one_vs_rest", False):
            return self.solve(x, y, task)
        models = [
            self.solve(x, (y == one).astype(np.int32), against_rest(task, one))
            for one in range(len(task.classes))
        ]
        return OneVsRest(models, self.probabilities)


class _OnlyClass:
    def scores(self, x: Matrix) -> Floats:
        return np.zeros((x.shape[0], 1))


@dataclass(frozen=True)
class Wrapped:
    """A fitted estimator's scores."""

    estimator: Any
    probabilities: bool
    takes_dense: bool = False
    """Whether it was fitted on dense rows, and so needs them."""

    def scores(self, x: Any) -> Floats:
        x = dense(x) if self.takes_dense else x
        if self.probabilities:
            with np.errstate(divide="ignore"):
                return np.asarray(np.log(self.estimator.predict_proba(x), dtype=float))
        values = np.asarray(self.estimator.decision_function(x), float)
        return np.column_stack([-values / 2, values / 2]) if values.ndim == 1 else values


def dense_if_faster(x: Matrix, density: float) -> Matrix:
    """A sparse matrix with at least this share of its cells filled is made dense, if small."""
    cells = x.shape[0] * x.shape[1]
    worthwhile = is_sparse(x) and x.nnz >= density * cells and cells * 8 < limits.DENSE_BYTES / 8
    return x.toarray() if worthwhile else x
