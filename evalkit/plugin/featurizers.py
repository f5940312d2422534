"""Featurizers read the data, side by side; transformers then rework the matrix, in turn."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from evalkit.core.arrays import Codes
from evalkit.core.component import Component, MatrixStep
from evalkit.core.dataset import Inputs
from evalkit.features.matrix import Features
from evalkit.plugin.task import Task

Transform: TypeAlias = Callable[[Features], Features]
"""A fitted step. What it makes of a row must not depend on the rows beside it."""


@dataclass(frozen=True)
class Traits:
    """What is known of a matrix before it is made, so that a doomed pipeline is refused at once."""

    sparse: bool = False
    negative: bool = False


@dataclass(frozen=True)
class Featurizer(Component, ABC):
    """Turns the data into a matrix."""

    reads: ClassVar[Literal["text", "tokens", "inputs"]] = "text"
    """What `extract` is given: a Polars series of strings, `Tokens`, or all the `Inputs`."""

    @abstractmethod
    def extract(self, source: Any) -> Features:
        """A row of features for each row. It runs once, on training and test rows together, so
        whatever is learned from rows belongs in `fit`."""

    def fit(self, features: Features, y: Codes, task: Task) -> Transform:
        """Learn from one fold's training rows. By default there is nothing to learn."""
        return _unchanged

    def gives(self, inputs: Inputs) -> Traits:
        """What its features will be like. It raises `ValueError` for data that it cannot read."""
        return Traits()


@dataclass(frozen=True)
class Counter(Featurizer):
    """Extracts whole-number counts, and learns only which columns to keep, from their totals."""

    def keeps(self, totals: NDArray[Any]) -> NDArray[np.bool_]:
        """Which columns the training rows' totals admit. By default, those that occur."""
        return totals > 0

    def fit(self, features: Features, y: Codes, task: Task) -> Transform:
        columns = np.flatnonzero(self.keeps(features.values.sum(axis=0)))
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


def _unchanged(features: Features) -> Features:
    return features
