"""Support vector machines."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from evalkit.builtin.classifiers.linear import STRENGTH, Hyperplanes
from evalkit.builtin.classifiers.one_vs_rest import one_vs_rest_option
from evalkit.builtin.classifiers.sklearn_base import Solved, Wrapped, dense_if_faster
from evalkit.core import limits
from evalkit.plugin import Codes, Floats, Matrix, Model, Task, is_sparse, mapped, param


@dataclass(frozen=True)
class Svm(Hyperplanes):
    """A support vector machine. It gives scores, not probabilities.

    With more than two classes, the linear kernel sets each against the rest, and rbf each against
    each other.
    """

    C: float = param(1.0, STRENGTH, above=0)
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
        if self.kernel == "linear":
            return super().solve(x, y, task)
        x = dense_if_faster(x, 0.05)
        if len(y) ** 2 * 8 > limits.DENSE_BYTES / 2 or x.shape[1] < 16:
            return Solved.solve(self, x, y, task)
        x = x.astype(float, copy=False)
        variance = mapped(x, np.square).mean() - x.mean() ** 2 if is_sparse(x) else x.var()
        gamma = self.gamma or (1 / (x.shape[1] * variance) if variance else 1.0)
        estimator = self.estimator(len(y), task).set_params(kernel="precomputed")
        model = _Kernel(Wrapped(estimator, probabilities=False), x, gamma)
        estimator.fit(model.kernel(x), y)
        return model


@dataclass(frozen=True, eq=False)
class _Kernel:
    """An rbf machine whose kernel is one matrix product: far quicker than LIBSVM's row by row."""

    machine: Wrapped
    rows: Matrix
    gamma: float

    def kernel(self, x: Matrix) -> Matrix:
        from sklearn.metrics.pairwise import rbf_kernel

        return rbf_kernel(x, self.rows, self.gamma)

    def scores(self, x: Matrix) -> Floats:
        chunks = (x[start : start + 2048] for start in range(0, x.shape[0], 2048))
        return np.vstack([self.machine.scores(self.kernel(chunk)) for chunk in chunks])
