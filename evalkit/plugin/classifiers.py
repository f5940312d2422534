"""Base classes for classifiers, and the interface of fitted models."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Protocol, TypeAlias

import numpy as np

from evalkit.core.arrays import Codes, Floats, Index, Matrix, is_sparse
from evalkit.core.component import MatrixStep
from evalkit.core.target import ClassTarget
from evalkit.features.class_sums import ClassSums
from evalkit.features.matrix import dense
from evalkit.plugin.fit_context import Task


class Predictor(Protocol):
    def predict(self, x: Matrix) -> Any:
        """Predict each row's class, as an index into `task.classes`."""


class Scorer(Protocol):
    def scores(self, x: Matrix) -> Any:
        """Return scores of shape (n_rows, n_classes). Without `predict`, their argmax is used."""


Model: TypeAlias = Predictor | Scorer
"""For the report, it may also have a dict `chosen`, and a method `strongest` like `Linear`'s."""


@dataclass(frozen=True)
class Classifier(MatrixStep, ABC):
    """Learns a model from a matrix and its labels."""

    for_task: ClassVar[str] = ClassTarget.task
    probabilities: ClassVar[bool] = False
    """Whether its models' scores are log-probabilities, up to a constant for each row."""
    sparse: ClassVar[bool] = True
    """Whether it takes sparse matrices. If not, they are made dense within the memory limit."""
    reads_features: ClassVar[bool] = True
    """False for a baseline, whose `x` is then a column of row numbers."""

    @abstractmethod
    def fit(self, x: Matrix, y: Codes, task: Task) -> Model:
        """Fit and return a new model, without modifying `x` or `y`."""

    def check(self, task: Task) -> None:
        """Raise `ValueError` if it cannot work on this data. It is called before any training."""

    def class_prior(self, class_counts: Floats, task: Task) -> Floats:
        """Return the prior class probabilities, given the number of rows in each class."""
        return np.asarray(class_counts / class_counts.sum())


@dataclass(frozen=True)
class Additive(Classifier):
    """A classifier that is trained from per-class sums of the features.

    A fold's sums are the totals minus those of its held-out rows, so k-fold cross-validation takes
    one pass over the data.
    """

    fixed_features: ClassVar[bool] = False
    """True if it uses only features named in advance, which it gets even if unseen in training."""

    @staticmethod
    def summand(x: Matrix) -> Matrix:
        """Return the values to sum: a matrix with the shape of x, of integers if x has integers."""
        return x

    @abstractmethod
    def from_sums(self, sums: ClassSums, task: Task) -> Model:
        """Build the model from the per-class sums."""

    def fit(self, x: Matrix, y: Codes, task: Task) -> Model:
        return self.from_sums(ClassSums.of(self.summand(x), y, len(task.classes)), task)


@dataclass(frozen=True, eq=False)
class Linear:
    """A linear model, whose scores are `x @ weights + bias`."""

    weights: Matrix
    """The coefficients, of shape (n_features, n_classes)."""
    bias: Floats
    chosen: Mapping[str, Any] | None = None

    def scores(self, x: Matrix) -> Floats:
        product = x @ self.weights
        # With each class contiguous, NumPy adds and reduces many times faster over few classes.
        scores = np.asfortranarray(product.toarray() if is_sparse(product) else product, float)
        scores += self.bias
        return scores

    def strongest(self, count: int) -> list[tuple[Index, Floats]]:
        """Return each class's top features, and their weights less the other classes' mean."""
        classes = len(self.bias)
        total = self.weights @ np.ones(classes)
        by_class = self.weights.T.tocsr() if is_sparse(self.weights) else self.weights.T
        result: list[tuple[Index, Floats]] = []
        for label in range(classes):
            weights = dense(by_class[label : label + 1])[0]
            margins = weights - (total - weights) / max(classes - 1, 1)
            threshold = np.partition(margins, -count)[-count] if count < len(margins) else -np.inf
            top = np.flatnonzero(margins >= threshold)
            top = top[np.argsort(-margins[top], kind="stable")[:count]]
            result.append((top, margins[top]))
        return result
