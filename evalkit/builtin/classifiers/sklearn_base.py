"""Base classes for the built-in classifiers that are fitted by a scikit-learn estimator."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from evalkit.builtin.classifiers.one_vs_rest import OneVsRest, binary_task, check_class_names
from evalkit.core import limits
from evalkit.plugin import Classifier, Codes, Floats, Linear, Matrix, Model, Task, dense, is_sparse

_CLASS_WEIGHT_HELP = "balanced gives the classes equal total weight; or give {class: weight, ...}."


@dataclass(frozen=True)
class SklearnClassifier(Classifier):
    """A classifier that scikit-learn fits, with one-vs-rest and single-class data handled here."""

    threads = True

    @abstractmethod
    def make_estimator(self, n_rows: int, task: Task) -> Any:
        """Return an unfitted estimator that suits this number of training rows."""

    def prepare(self) -> None:
        self.make_estimator(1, Task(()))

    def fit_model(self, x: Matrix, y: Codes, task: Task) -> Model:
        """Fit one estimator on two or more classes."""
        estimator = self.make_estimator(len(y), task).fit(x, y)
        return EstimatorModel(estimator, self.probabilities, needs_dense=not is_sparse(x))

    def fit(self, x: Matrix, y: Codes, task: Task) -> Model:
        if len(task.classes) == 1:
            return _SingleClassModel()
        if len(task.classes) == 2 or not getattr(self, "one_vs_rest", False):
            return self.fit_model(x, y, task)
        models = [
            self.fit_model(x, (y == label).astype(np.int32), binary_task(task, label))
            for label in range(len(task.classes))
        ]
        return OneVsRest(models, self.probabilities)


@dataclass(frozen=True)
class LinearClassifier(SklearnClassifier):
    """A classifier whose model is a weight matrix and a bias, with optional class weights."""

    class_weight: Literal["balanced"] | Mapping[str, float] | None = field(
        default=None, kw_only=True, metadata={"help": _CLASS_WEIGHT_HELP}
    )

    def check(self, task: Task) -> None:
        check_class_names(self.class_weight, task)
        weights = self.class_weight.values() if isinstance(self.class_weight, Mapping) else ()
        if any(weight <= 0 for weight in weights):
            raise ValueError("class weights must be positive.")

    def class_prior(self, class_counts: Floats, task: Task) -> Floats:
        weights = self._class_weights(task)
        if weights == "balanced":
            class_counts = np.ones(len(class_counts))
        elif isinstance(weights, dict):
            class_counts = class_counts * list(weights.values())
        return super().class_prior(class_counts, task)

    def _class_weights(self, task: Task) -> str | dict[int, float] | None:
        if not isinstance(self.class_weight, Mapping):
            return self.class_weight
        return {code: self.class_weight.get(name, 1.0) for code, name in enumerate(task.classes)}

    def fit_model(self, x: Matrix, y: Codes, task: Task) -> Model:
        return self._to_linear_model(self.make_estimator(len(y), task).fit(x, y))

    @staticmethod
    def _to_linear_model(fitted: Any) -> Linear:
        """Convert a fitted linear estimator to a model with one column of weights per class."""
        weights, bias = fitted.coef_.T, fitted.intercept_
        if len(bias) == 1:
            weights, bias = np.hstack([-weights / 2, weights / 2]), bias * [-0.5, 0.5]
        return Linear(np.ascontiguousarray(weights, float), bias)


class _SingleClassModel:
    def scores(self, x: Matrix) -> Floats:
        return np.zeros((x.shape[0], 1))


@dataclass(frozen=True)
class EstimatorModel:
    """A model that takes its scores from a fitted scikit-learn estimator."""

    estimator: Any
    probabilities: bool
    needs_dense: bool = False
    """True if the estimator was fitted on a dense matrix."""

    def scores(self, x: Any) -> Floats:
        x = dense(x) if self.needs_dense else x
        if self.probabilities:
            with np.errstate(divide="ignore"):
                return np.asarray(np.log(self.estimator.predict_proba(x), dtype=float))
        values = np.asarray(self.estimator.decision_function(x), float)
        return np.column_stack([-values / 2, values / 2]) if values.ndim == 1 else values


def densify_if_faster(x: Matrix, density: float) -> Matrix:
    """Convert a sparse matrix to dense if it is small and has at least this density."""
    cells = x.shape[0] * x.shape[1]
    worthwhile = is_sparse(x) and x.nnz >= density * cells and cells * 8 < limits.DENSE_BYTES / 8
    return x.toarray() if worthwhile else x
