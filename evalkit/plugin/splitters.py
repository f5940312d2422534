"""Splitters choose the training and test rows."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import ClassVar, Self

import numpy as np
import polars as pl

from evalkit.core.arrays import Codes, Index
from evalkit.core.component import Component


@dataclass(frozen=True, eq=False)
class Split:
    train: Index
    test: Index
    repeat: int = 0

    @classmethod
    def each(cls, folds: Index, repeat: int = 0) -> Iterable[Self]:
        """Test each fold, numbered from 0, on a model of all the other rows."""
        for fold in range(int(folds.max()) + 1):
            tested = folds == fold
            yield cls(np.flatnonzero(~tested), np.flatnonzero(tested), repeat)


@dataclass(frozen=True, eq=False)
class Population:
    """The rows to split."""

    labels: Codes
    groups: Codes | None = None
    """The user's groups, numbered from 0. No split may cut one."""
    units: Codes | None = None
    """The groups, merged wherever rows are copies of each other, numbered from 0."""
    columns: pl.DataFrame = field(default_factory=pl.DataFrame)
    """Those that the splitter `reads`, as text."""

    def __len__(self) -> int:
        return len(self.labels)


@dataclass(frozen=True)
class Splitter(Component, ABC):
    """Divides rows into training and test rows, any number of times."""

    partitions: ClassVar[bool] = False
    """Whether each repeat tests every row exactly once."""
    positional: ClassVar[bool] = False
    """Whether a row's place in the file decides its fold, so that groups cannot be kept whole."""

    @abstractmethod
    def split(self, rows: Population, seed: int) -> Iterable[Split]:
        """Splits whose two sides are disjoint and not empty, in order of repeat."""

    @property
    def reads(self) -> tuple[str, ...]:
        """The columns that it needs. They are left out of the features."""
        return ()

    def __call__(self, labels: Iterable[object], seed: int = 0) -> list[Split]:
        """The splits of independent rows with these labels."""
        codes = np.unique(np.array(list(map(str, labels))), return_inverse=True)[1]
        return list(self.split(Population(codes.astype(np.int32)), seed))
