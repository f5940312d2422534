"""Splitters that go by the rows' positions, or by a column."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import polars as pl

from evalkit.core.errors import listing
from evalkit.plugin import Index, Population, Split, Splitter, param


def require_rows(rows: Population, needed: int) -> None:
    if len(rows) < needed:
        raise ValueError(
            f"it needs {needed} rows or more, and there are {len(rows)}. Lower --folds."
        )


def _blocks(rows: Population, count: int) -> Index:
    require_rows(rows, count)
    return np.repeat(np.arange(count), np.diff(np.arange(count + 1) * len(rows) // count))


@dataclass(frozen=True)
class _Positional(Splitter):
    positional = True

    folds: int = param(10, "The number of folds.", at_least=2)


@dataclass(frozen=True)
class RoundRobin(_Positional):
    """Deal the rows in turn: row i is in fold i mod k."""

    name = "round-robin"
    partitions = True

    def split(self, rows: Population, seed: int) -> Iterable[Split]:
        require_rows(rows, self.folds)
        return Split.each(np.arange(len(rows), dtype=np.int32) % self.folds)


@dataclass(frozen=True)
class Contiguous(_Positional):
    """Cut the file into k blocks: fold f is rows ⌊fn/k⌋ up to ⌊(f+1)n/k⌋."""

    partitions = True

    def split(self, rows: Population, seed: int) -> Iterable[Split]:
        return Split.each(_blocks(rows, self.folds))


@dataclass(frozen=True)
class Progressive(_Positional):
    """In file order, test each block and then learn from it.

    There is one more block than there are folds: the first, which is only learned from.
    """

    shuffle: bool = param(False, "Take the rows in a random order, as for a file sorted by class.")

    def split(self, rows: Population, seed: int) -> Iterable[Split]:
        blocks = _blocks(rows, self.folds + 1)
        if self.shuffle:
            blocks = np.random.default_rng(seed).permutation(blocks)
        for block in range(1, self.folds + 1):
            yield Split(np.flatnonzero(blocks < block), np.flatnonzero(blocks == block))


@dataclass(frozen=True)
class LeaveOneOut(Splitter):
    """Test each row on a model of all the others; with --group, each group."""

    name = "leave-one-out"
    partitions = True

    def split(self, rows: Population, seed: int) -> Iterable[Split]:
        return Split.each(np.arange(len(rows)) if rows.groups is None else rows.groups)


@dataclass(frozen=True)
class Predefined(Splitter):
    """Take each row's fold from a column. Rows marked train, -1 or nothing are never tested.

    Where some rows are marked test, only those are tested, and all the others train.
    """

    column: str = param("fold", "The column, which is then not a feature.")

    @property
    def reads(self) -> tuple[str, ...]:
        return (self.column,)

    def split(self, rows: Population, seed: int) -> Iterable[Split]:
        marks = rows.columns[self.column].fill_null("").str.strip_chars().str.to_lowercase()
        names = marks.unique().sort()
        numbers = names.cast(pl.Float64, strict=False)
        tested = names.filter(~names.is_in(["", "train", "training"]) & numbers.ne_missing(-1))
        tested = pl.Series(["test"]) if "test" in tested else tested
        if tested.is_empty() or len(names) == 1:
            raise ValueError(f"{self.column!r} holds only {listing(names)}, which makes no split.")
        order = tested.cast(pl.Float64, strict=False).to_numpy().argsort(kind="stable")
        for name in tested.gather(order):
            chosen = (marks == name).to_numpy()
            yield Split(np.flatnonzero(~chosen), np.flatnonzero(chosen))
