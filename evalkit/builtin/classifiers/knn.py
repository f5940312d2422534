"""The k-nearest neighbours classifier."""

from dataclasses import dataclass
from typing import Any, Literal

from evalkit.builtin.classifiers.one_vs_rest import one_vs_rest_option
from evalkit.builtin.classifiers.sklearn_base import SklearnClassifier, densify_if_faster
from evalkit.plugin import Codes, Matrix, Model, Task, param


@dataclass(frozen=True)
class Knn(SklearnClassifier):
    """k-nearest neighbours: predict by a vote of the closest training rows."""

    probabilities = True

    k: int = param(5, "The number of neighbours.", at_least=1)
    distance: Literal["euclidean", "cosine", "manhattan"] = param("euclidean", "The metric.")
    one_vs_rest: bool = one_vs_rest_option()

    def make_estimator(self, n_rows: int, task: Task) -> Any:
        from sklearn.neighbors import KNeighborsClassifier

        return KNeighborsClassifier(min(self.k, n_rows), metric=self.distance)

    def fit_model(self, x: Matrix, y: Codes, task: Task) -> Model:
        # Scikit-learn's fast search needs training and test rows of the same float type.
        x = densify_if_faster(x.astype(float, copy=False), 0.02)
        return _FloatInputModel(super().fit_model(x, y, task))


@dataclass(frozen=True)
class _FloatInputModel:
    model: Any

    def scores(self, x: Matrix) -> Any:
        return self.model.scores(x.astype(float, copy=False))
