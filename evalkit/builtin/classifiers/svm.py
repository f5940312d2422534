"""Support vector machines."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from evalkit.builtin.classifiers.one_vs_rest import one_vs_rest_option
from evalkit.builtin.classifiers.sklearn_base import (
    EstimatorModel,
    LinearClassifier,
    SklearnClassifier,
    densify_if_faster,
)
from evalkit.core import limits
from evalkit.plugin import Codes, Floats, Matrix, Model, Task, is_sparse, mapped, param


@dataclass(frozen=True)
class Svm(LinearClassifier):
    """A support vector machine. It gives decision scores, not probabilities.

    With more than two classes, the linear kernel uses one-vs-rest and rbf uses one-vs-one.
    """

    C: float = param(1.0, "The inverse of the L2 regularization strength.", above=0)
    kernel: Literal["linear", "rbf"] = param("linear", "rbf takes time quadratic in the row count.")
    gamma: float | None = param(None, "For rbf; by default 1 / (features × variance).", above=0)
    one_vs_rest: bool = one_vs_rest_option()

    @property
    def threads(self) -> bool:  # type: ignore[override]
        return self.kernel == "rbf"  # LIBLINEAR has one random generator for the whole process.

    def make_estimator(self, n_rows: int, task: Task) -> Any:
        from sklearn.svm import SVC, LinearSVC

        weights = self._class_weights(task)
        if self.kernel == "rbf":
            return SVC(C=self.C, gamma=self.gamma or "scale", class_weight=weights)
        if self.gamma is not None:
            raise ValueError("gamma is only for kernel=rbf.")
        return LinearSVC(C=self.C, class_weight=weights, random_state=task.seed)

    def fit_model(self, x: Matrix, y: Codes, task: Task) -> Model:
        if self.kernel == "linear":
            return super().fit_model(x, y, task)
        x = densify_if_faster(x, 0.05)
        if len(y) ** 2 * 8 > limits.DENSE_BYTES / 2 or x.shape[1] < 16:
            return SklearnClassifier.fit_model(self, x, y, task)
        x = x.astype(float, copy=False)
        variance = mapped(x, np.square).mean() - x.mean() ** 2 if is_sparse(x) else x.var()
        gamma = self.gamma or (1 / (x.shape[1] * variance) if variance else 1.0)
        estimator = self.make_estimator(len(y), task).set_params(kernel="precomputed")
        model = _PrecomputedRbfModel(EstimatorModel(estimator, probabilities=False), x, gamma)
        estimator.fit(model.kernel(x), y)
        return model


@dataclass(frozen=True, eq=False)
class _PrecomputedRbfModel:
    """An RBF SVM that computes its kernel as one matrix product, far faster than LIBSVM does."""

    model: EstimatorModel
    x_train: Matrix
    gamma: float

    def kernel(self, x: Matrix) -> Matrix:
        from sklearn.metrics.pairwise import rbf_kernel

        return rbf_kernel(x, self.x_train, self.gamma)

    def scores(self, x: Matrix) -> Floats:
        chunks = (x[start : start + 2048] for start in range(0, x.shape[0], 2048))
        return np.vstack([self.model.scores(self.kernel(chunk)) for chunk in chunks])
