"""The target: what the systems have to predict for each row."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from evalkit.core.arrays import Codes, Counts, Mask

NO_CLASS = -1
"""The code of a row that has no label, and of a prediction that is not one of the classes."""


@dataclass(frozen=True)
class Target(ABC):
    """The true values of some rows. Each task has a subclass, which says what they mean."""

    task: ClassVar[str]
    """The name of the task."""
    missing: ClassVar[float] = np.nan
    """The value of a row that has no label."""

    values: NDArray[Any]
    """An entry for each row. Predictions take the same form."""
    classes: tuple[str, ...] = ()
    """The class names, sorted as text. Empty for a task without classes."""
    positive: int = NO_CLASS
    """The position in `classes` of the class that precision, recall and F1 are about."""

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: Any) -> Self:
        return replace(self, values=self.values[rows])

    def pad(self, rows: int) -> Self:
        """Append this many rows that have no label."""
        padding = np.full((rows, *self.values.shape[1:]), self.missing, self.values.dtype)
        return replace(self, values=np.concatenate([self.values, padding]))

    @property
    def labelled(self) -> Mask:
        return np.asarray(~np.isnan(self.values))

    @cached_property
    def support(self) -> Counts:
        """The number of rows of each class."""
        return np.zeros(0, np.int64)

    @property
    @abstractmethod
    def strata(self) -> Codes:
        """A code for each row. Stratified splits spread each code evenly over the folds."""

    def decode(self, values: NDArray[Any]) -> pl.Series:
        """Convert true or predicted values to the form in which the user wrote them."""
        return pl.Series(values)


class ClassTarget(Target):
    """One class for each row, as its position in `classes`."""

    task = "classification"
    missing = NO_CLASS

    @property
    def labelled(self) -> Mask:
        return np.asarray(self.values != NO_CLASS)

    @cached_property
    def support(self) -> Counts:
        return np.bincount(self.values, minlength=len(self.classes))

    @property
    def strata(self) -> Codes:
        return self.values

    def decode(self, values: NDArray[Any]) -> pl.Series:
        return pl.Series([*self.classes, None], dtype=pl.String).gather(values)  # NO_CLASS is last.
