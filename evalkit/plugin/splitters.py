"""The base class for splitters, which choose the training and test rows."""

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
        """Yield one split per fold, given each row's fold number (from 0)."""
        for fold in range(int(folds.max()) + 1):
            is_test = folds == fold
            yield cls(np.flatnonzero(~is_test), np.flatnonzero(is_test), repeat)


@dataclass(frozen=True, eq=False)
class Population:
    """The rows to split."""

    labels: Codes
    groups: Codes | None = None
    """The groups, numbered from 0. One that the user gave must stay on one side of every split."""
    units: Codes | None = None
    """Cluster ids, from 0: the groups, or without any the duplicates."""
    columns: pl.DataFrame = field(default_factory=pl.DataFrame)
    """The columns named in the splitter's `reads`, as text."""

    def __len__(self) -> int:
        return len(self.labels)


@dataclass(frozen=True)
class Splitter(Component, ABC):
    """Divides rows into training and test rows, any number of times."""

    partitions: ClassVar[bool] = False
    """Whether each repeat tests every row exactly once."""
    positional: ClassVar[bool] = False
    """Whether a row's position decides its fold, so that groups cannot be kept together."""
    mixes_rows: ClassVar[bool] = False
    """Whether its test rows are a random sample, so that tuning may use stratified folds."""

    @abstractmethod
    def split(self, rows: Population, seed: int) -> Iterable[Split]:
        """Yield splits in order of repeat. Their two sides must be disjoint and not empty."""

    @property
    def reads(self) -> tuple[str, ...]:
        """The columns that it needs. They are left out of the features."""
        return ()

    def __call__(self, labels: Iterable[object], seed: int = 0) -> list[Split]:
        """Split independent rows that have these labels."""
        codes = np.unique(np.array(list(map(str, labels))), return_inverse=True)[1]
        return list(self.split(Population(codes.astype(np.int32)), seed))
