"""Splitters that assign folds by row position, by group or from a column."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import polars as pl

from evalkit.core.errors import listing
from evalkit.plugin import Index, Population, Split, Splitter, param

_FLAG = re.compile(r"(?i)train|test|holdout|val")
_YES, _NO = ["1", "1.0", "true", "yes"], ["0", "0.0", "false", "no"]


def too_few(noun: str, needed: int, found: int) -> ValueError:
    return ValueError(f"it needs {needed} {noun} or more, and there are {found}. Lower --folds.")


def require_rows(rows: Population, needed: int) -> None:
    if len(rows) < needed:
        raise too_few("rows", needed, len(rows))


def _assign_blocks(rows: Population, n_blocks: int) -> Index:
    require_rows(rows, n_blocks)
    return np.repeat(np.arange(n_blocks), np.diff(np.arange(n_blocks + 1) * len(rows) // n_blocks))


@dataclass(frozen=True)
class _Positional(Splitter):
    positional = True

    folds: int = param(10, "The number of folds.", at_least=2)


@dataclass(frozen=True)
class RoundRobin(_Positional):
    """k-fold cross-validation that puts row i in fold i mod k."""

    name = "round-robin"
    partitions = True
    mixes_rows = True

    def split(self, rows: Population, seed: int) -> Iterable[Split]:
        require_rows(rows, self.folds)
        return Split.each(np.arange(len(rows), dtype=np.int32) % self.folds)


@dataclass(frozen=True)
class Contiguous(_Positional):
    """k-fold cross-validation on consecutive blocks: fold f is rows ⌊fn/k⌋ up to ⌊(f+1)n/k⌋."""

    partitions = True

    def split(self, rows: Population, seed: int) -> Iterable[Split]:
        return Split.each(_assign_blocks(rows, self.folds))


@dataclass(frozen=True)
class Progressive(_Positional):
    """Progressive validation: test each block of rows on a model trained on the earlier blocks.

    There is one more block than there are folds, because the first is used only for training.
    """

    shuffle: bool = param(False, "Shuffle the rows first, as for a file sorted by class.")

    def split(self, rows: Population, seed: int) -> Iterable[Split]:
        blocks = _assign_blocks(rows, self.folds + 1)
        if self.shuffle:
            blocks = np.random.default_rng(seed).permutation(blocks)
        for block in range(1, self.folds + 1):
            yield Split(np.flatnonzero(blocks < block), np.flatnonzero(blocks == block))


@dataclass(frozen=True)
class LeaveOneOut(Splitter):
    """Leave-one-out cross-validation; a group, or a row's duplicates, are left out together."""

    name = "leave-one-out"
    partitions = True
    mixes_rows = True

    def split(self, rows: Population, seed: int) -> Iterable[Split]:
        return Split.each(np.arange(len(rows)) if rows.units is None else rows.units)


@dataclass(frozen=True)
class Predefined(Splitter):
    """Read each row's fold from a column. Rows marked train, -1 or nothing are never tested.

    If some rows are marked test, or flagged in a column such as is_test, only those are tested, and
    all the others are used for training.
    """

    column: str = param("fold", "The column of fold names. It is not used as a feature.")

    @property
    def reads(self) -> tuple[str, ...]:
        return (self.column,)

    def split(self, rows: Population, seed: int) -> Iterable[Split]:
        folds = rows.columns[self.column].fill_null("").str.strip_chars().str.to_lowercase()
        names = folds.unique().sort()
        numbers = names.cast(pl.Float64, strict=False)
        test_folds = names.filter(~names.is_in(["", "train", "training"]) & numbers.ne_missing(-1))
        marks = ["test", "testing", "holdout"]
        if set(names) <= {"", *_YES, *_NO} and (flag := _FLAG.search(self.column)):  # `is_test`
            marks = _NO if flag[0].lower() == "train" else _YES
        marked = test_folds.filter(test_folds.is_in(marks))
        test_folds = marked if len(marked) else test_folds
        if test_folds.is_empty() or len(names) == 1:
            raise ValueError(f"{self.column!r} holds only {listing(names)}, which makes no split.")
        order = test_folds.cast(pl.Float64, strict=False).to_numpy().argsort(kind="stable")
        for name in test_folds.gather(order):
            is_test = (folds == name).to_numpy()
            yield Split(np.flatnonzero(~is_test), np.flatnonzero(is_test))


SPLITTERS = (RoundRobin, Contiguous, LeaveOneOut, Predefined, Progressive)
