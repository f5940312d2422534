"""Decision trees and random forests."""

from dataclasses import dataclass
from typing import Any

from evalkit.builtin.classifiers.one_vs_rest import one_vs_rest_option
from evalkit.builtin.classifiers.sklearn_base import SklearnClassifier, densify_if_faster
from evalkit.plugin import Codes, Matrix, Model, Task, param


@dataclass(frozen=True)
class _TreeClassifier(SklearnClassifier):
    probabilities = True

    max_depth: int | None = param(None, "The maximum depth of a tree.", at_least=1)
    min_leaf: int = param(1, "The minimum number of training rows in a leaf.", at_least=1)
    one_vs_rest: bool = one_vs_rest_option()

    def fit_model(self, x: Matrix, y: Codes, task: Task) -> Model:
        return super().fit_model(densify_if_faster(x, 0.02), y, task)

    def _size_limits(self) -> dict[str, Any]:
        return {"max_depth": self.max_depth, "min_samples_leaf": self.min_leaf}


@dataclass(frozen=True)
class Tree(_TreeClassifier):
    """A decision tree (CART, Gini impurity)."""

    def make_estimator(self, n_rows: int, task: Task) -> Any:
        from sklearn.tree import DecisionTreeClassifier

        return DecisionTreeClassifier(random_state=task.seed, **self._size_limits())


@dataclass(frozen=True)
class _ForestSize:  # A base of its own, so that `trees` is the first positional parameter.
    trees: int = param(100, "The number of trees.", at_least=1)


@dataclass(frozen=True)
class Forest(_TreeClassifier, _ForestSize):
    """A random forest."""

    def make_estimator(self, n_rows: int, task: Task) -> Any:
        from sklearn.ensemble import RandomForestClassifier

        return RandomForestClassifier(self.trees, random_state=task.seed, **self._size_limits())
