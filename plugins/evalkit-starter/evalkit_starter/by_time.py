from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from evalkit.plugin import Population, Split, Splitter, param


@dataclass(frozen=True)
class ByTime(Splitter):
    """Time-ordered splits: test on each period after training on all earlier periods."""

    column: str = param("date", "The time column: numbers, or dates such as 2026-03-31.")
    folds: int = param(5, "The number of periods to test.", at_least=1)

    @property
    def reads(self) -> tuple[str, ...]:
        return (self.column,)

    def split(self, rows: Population, seed: int) -> Iterator[Split]:
        text = rows.columns[self.column]
        numbers = text.cast(pl.Float64, strict=False)
        times = text.str.to_datetime() if numbers.has_nulls() else numbers
        if times.has_nulls():
            raise ValueError(f"{times.null_count()} rows have no {self.column}.")
        period = (times.rank("dense").to_numpy() - 1) * (self.folds + 1) // times.n_unique()
        for each in range(1, self.folds + 1):
            yield Split(np.flatnonzero(period < each), np.flatnonzero(period == each))
