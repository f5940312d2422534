"""Base classes for featurizers, which extract features, and transformers, which modify them."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from evalkit.core.arrays import Codes, Index
from evalkit.core.component import Component, MatrixStep
from evalkit.core.dataset import Inputs
from evalkit.features.matrix import Features
from evalkit.plugin.fit_context import Task

Transform: TypeAlias = Callable[[Features], Features]
"""A fitted step. Its output for a row must not depend on the other rows in the batch."""


@dataclass(frozen=True)
class Traits:
    """What is known about a matrix in advance, so that an invalid pipeline is refused early."""

    sparse: bool = False
    negative: bool = False


@dataclass(frozen=True)
class Featurizer(Component, ABC):
    """Turns the data into a matrix."""

    reads: ClassVar[Literal["text", "tokens", "inputs"]] = "text"
    """What `extract` is given: a Polars series of strings, `Tokens`, or all the `Inputs`."""

    @abstractmethod
    def extract(self, source: Any) -> Features:
        """Return the features of every row.

        It runs once, on training and test rows together, so anything learned belongs in `fit`.
        """

    def fit(self, features: Features, y: Codes, task: Task) -> Transform:
        """Learn from one fold's training rows. By default there is nothing to learn."""
        return _identity

    def gives(self, inputs: Inputs) -> Traits:
        """Describe the features that it will extract. Raise `ValueError` for unsuitable data."""
        return Traits()


@dataclass(frozen=True)
class Counter(Featurizer):
    """A featurizer of integer counts that learns only which columns to keep, from their totals."""

    def keeps(self, totals: NDArray[Any]) -> NDArray[np.bool_]:
        """Return a mask of the columns to keep, given their totals over the training rows."""
        return totals > 0

    def select_columns(self, totals: NDArray[Any]) -> Index:
        """Apply `keeps`. The engine calls this with totals that it gets faster than `fit` does."""
        return np.flatnonzero(self.keeps(totals))

    def fit(self, features: Features, y: Codes, task: Task) -> Transform:
        columns = self.select_columns(features.values.sum(axis=0))
        return lambda rows: rows.columns(columns)

    def gives(self, inputs: Inputs) -> Traits:
        return Traits(sparse=True)


@dataclass(frozen=True)
class Transformer(MatrixStep, ABC):
    """Turns a matrix into another."""

    @abstractmethod
    def fit(self, features: Features, y: Codes, task: Task) -> Transform:
        """Learn from one fold's training rows."""

    def gives(self, before: Traits) -> Traits:
        return before


def _identity(features: Features) -> Features:
    return features
