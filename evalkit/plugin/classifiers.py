"""Classifiers, and the models that fitting them gives."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Protocol, TypeAlias

import numpy as np

from evalkit.core.arrays import Codes, Floats, Index, Matrix, is_sparse
from evalkit.core.component import MatrixStep
from evalkit.features.class_sums import ClassSums
from evalkit.features.matrix import dense
from evalkit.plugin.task import Task


class Predictor(Protocol):
    def predict(self, x: Matrix) -> Any:
        """Each row's class, as a position in `task.classes`."""


class Scorer(Protocol):
    def scores(self, x: Matrix) -> Any:
        """Rows by classes. Without `predict`, the highest wins, and the first among equals."""


Model: TypeAlias = Predictor | Scorer
"""For the report, it may also have a dict `chosen`, and a method `strongest` like `Linear`'s."""


@dataclass(frozen=True)
class Classifier(MatrixStep, ABC):
    """Learns a model from a matrix and its labels."""

    probabilities: ClassVar[bool] = False
    """Whether its models' scores are log-probabilities, give or take a constant for each row."""
    sparse: ClassVar[bool] = True
    """Whether it takes sparse matrices. If not, they are made dense within the memory limit."""
    reads_features: ClassVar[bool] = True
    """False for a baseline, whose `x` is then a column of row numbers."""

    @abstractmethod
    def fit(self, x: Matrix, y: Codes, task: Task) -> Model:
        """A new model of these training rows, which it must leave unchanged."""

    def check(self, task: Task) -> None:
        """Raise `ValueError` if it cannot work on this data. It is called before any training."""

    def class_prior(self, rows: Floats, task: Task) -> Floats:
        """The class probabilities that it starts from, given the number of rows in each class."""
        return rows / rows.sum()  # type: ignore[no-any-return]


@dataclass(frozen=True)
class Additive(Classifier):
    """A classifier whose training is a sum over rows.

    A fold's sums are then the totals minus those of the rows it leaves out: k folds cost one pass.
    """

    fixed_features: ClassVar[bool] = False
    """True if it looks only at features named in advance. It is then also shown those that no
    training row has."""

    @staticmethod
    def summand(x: Matrix) -> Matrix:
        """What each row adds to its class's sums: a matrix like x, whole numbers if x's are."""
        return x

    @abstractmethod
    def from_sums(self, sums: ClassSums, task: Task) -> Model:
        """The model that these sums imply."""

    def fit(self, x: Matrix, y: Codes, task: Task) -> Model:
        return self.from_sums(ClassSums.of(self.summand(x), y, len(task.classes)), task)


@dataclass(frozen=True, eq=False)
class Linear:
    """The model whose scores are `x @ weights + bias`."""

    weights: Matrix
    """Features by classes."""
    bias: Floats
    chosen: Mapping[str, Any] | None = None

    def scores(self, x: Matrix) -> Floats:
        product = x @ self.weights
        # With each class contiguous, NumPy adds and reduces many times faster over few classes.
        scores = np.asfortranarray(product.toarray() if is_sparse(product) else product, float)
        scores += self.bias
        return scores

    def strongest(self, count: int) -> list[tuple[Index, Floats]]:
        """For each class, the features that most favour it over the others, and by how much."""
        classes = len(self.bias)
        total = self.weights @ np.ones(classes)
        by_class = self.weights.T.tocsr() if is_sparse(self.weights) else self.weights.T
        result: list[tuple[Index, Floats]] = []
        for one in range(classes):
            own = dense(by_class[one : one + 1])[0]
            margins = own - (total - own) / max(classes - 1, 1)
            cut = np.partition(margins, -count)[-count] if count < len(margins) else -np.inf
            top = np.flatnonzero(margins >= cut)
            top = top[np.argsort(-margins[top], kind="stable")[:count]]
            result.append((top, margins[top]))
        return result
