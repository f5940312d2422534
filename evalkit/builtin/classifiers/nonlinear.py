"""Neighbours and trees."""

from dataclasses import dataclass
from typing import Any, Literal

from evalkit.builtin.classifiers.one_vs_rest import one_vs_rest_option
from evalkit.builtin.classifiers.sklearn_base import Solved, dense_if_faster
from evalkit.plugin import Codes, Matrix, Model, Task, param


@dataclass(frozen=True)
class _Voting(Solved):
    probabilities = True

    one_vs_rest: bool = one_vs_rest_option()

    def solve(self, x: Matrix, y: Codes, task: Task) -> Model:
        return super().solve(dense_if_faster(x, 0.02), y, task)


@dataclass(frozen=True)
class Knn(_Voting):
    """The vote of the nearest training rows."""

    k: int = param(5, "How many rows vote.", at_least=1)
    distance: Literal["euclidean", "cosine", "manhattan"] = param("euclidean", "What near means.")

    def estimator(self, rows: int, task: Task) -> Any:
        from sklearn.neighbors import KNeighborsClassifier

        return KNeighborsClassifier(min(self.k, rows), metric=self.distance)

    def solve(self, x: Matrix, y: Codes, task: Task) -> Model:
        # Scikit-learn's quick search is for floats, of one type in both sets of rows.
        return _OnFloats(super().solve(x.astype(float, copy=False), y, task))


@dataclass(frozen=True)
class _OnFloats:
    model: Any

    def scores(self, x: Matrix) -> Any:
        return self.model.scores(x.astype(float, copy=False))


@dataclass(frozen=True)
class _Trees(_Voting):
    max_depth: int | None = param(None, "The most questions on a path.", at_least=1)
    min_leaf: int = param(1, "The fewest training rows in a leaf.", at_least=1)

    def _settings(self, task: Task) -> dict[str, Any]:
        return {
            "max_depth": self.max_depth,
            "min_samples_leaf": self.min_leaf,
            "random_state": task.seed,
        }


@dataclass(frozen=True)
class Tree(_Trees):
    """A decision tree (CART, Gini impurity)."""

    def estimator(self, rows: int, task: Task) -> Any:
        from sklearn.tree import DecisionTreeClassifier

        return DecisionTreeClassifier(**self._settings(task))


@dataclass(frozen=True)
class _Many:
    trees: int = param(100, "How many trees vote.", at_least=1)


@dataclass(frozen=True)
class Forest(_Trees, _Many):
    """A random forest."""

    def estimator(self, rows: int, task: Task) -> Any:
        from sklearn.ensemble import RandomForestClassifier

        return RandomForestClassifier(self.trees, **self._settings(task))
