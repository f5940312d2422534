"""Checks for target leakage: a column that alone predicts the label almost perfectly."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from evalkit.core.arrays import Codes, Floats, Index, is_sparse
from evalkit.core.dataset import Dataset, Inputs

_SCREENED_ROWS = 100
_MAX_ROWS = 50_000
_MAX_RELATIVE_ERROR = 0.08
"""A leaking column leaves at most this share of the errors that guessing would make."""
_MIN_CHANCE_ERRORS = 15
_MIN_COVERAGE = 0.3


@dataclass(frozen=True)
class Leak:
    column: str | int
    """A name, or a position in a matrix."""
    correct: int
    guessed: int


def find_leaks(dataset: Dataset, clusters: Codes | None) -> list[Leak]:
    """Guess each row's label from another row with the same category or the next smaller number.

    A column is tried with and without its missing values, which count as one more value.
    """
    rows = np.random.default_rng(0).permutation(len(dataset))
    rows = rows[dataset.target.labelled[rows]][:_MAX_ROWS]
    labels, cluster = dataset.target.values[rows], rows if clusters is None else clusters[rows]
    # The largest class gets only half of the screened rows, so that a rare class shows.
    largest = labels == np.bincount(labels).argmax()
    halves = [np.flatnonzero(side)[:_SCREENED_ROWS] for side in (largest, ~largest)]
    few = np.sort(np.concatenate(halves))
    leaks = []
    for block in _iter_blocks(dataset.inputs, rows[few]):
        classes = len(np.unique(labels[few])) if block.ordered else 0
        for at in _screen(block.read(rows[few], slice(None)), labels[few], block.ordered, classes):
            values = block.read(rows, slice(at, at + 1))[:, 0]
            found = (
                _count_correct(each, labels, cluster, block.ordered) for each in _readings(values)
            )
            if counts := next(filter(None, found), None):
                leaks.append(Leak(block.names[at], *counts))
    return leaks


@dataclass(frozen=True)
class _Block:
    """Columns of one type."""

    names: Sequence[str | int]
    ordered: bool
    read: Callable[[Index, slice], Floats]
    """Returns some rows of some of the columns as numbers, with NaN for a missing value."""


def _iter_blocks(inputs: Inputs, screened: Index) -> Iterator[_Block]:
    if (x := inputs.matrix) is not None:
        # A column that leaks cannot be zero in nearly all of the screened rows.
        columns = np.flatnonzero((x[screened] != 0).sum(axis=0) >= len(screened) / 10)
        by_column = x[:, columns].tocsc() if is_sparse(x) else None

        def read_matrix(rows: Index, some: slice) -> Floats:
            if by_column is None:
                part = x[np.ix_(rows, columns[some])]
            else:
                part = by_column[:, some][rows].toarray()
            return np.asarray(part, np.float64)

        yield _Block(columns.tolist(), True, read_matrix)
    for kind in (pl.Float64, pl.Enum, pl.String) if inputs.table is not None else ():
        assert inputs.table is not None
        if (part := inputs.table.select(pl.col(kind))).width:
            yield _Block(part.columns, kind == pl.Float64, partial(_read_table, part))


def _read_table(table: pl.DataFrame, rows: Index, some: slice) -> Floats:
    numbers = pl.all().rank("dense") if table.dtypes[0] == pl.String else pl.all().to_physical()
    return table[:, some][rows].select(numbers.cast(pl.Float64)).to_numpy()


def _readings(values: Floats) -> Iterator[Floats]:
    """Yield the values with the missing ones last, then without them, then as present or not."""
    missing = np.isnan(values)
    yield np.where(missing, np.finfo(float).max, values)
    if missing.any():
        yield from (values, missing.astype(np.float64))


def _screen(values: Floats, labels: Codes, ordered: bool, allowance: int) -> list[int]:
    """Return the columns that pass a quick test on few rows. It rules out nearly all others."""
    passed, impurity = np.zeros(values.shape[1], bool), _impurity(labels)
    for reading in _readings(values):
        guessed, later, earlier = _pair_rows(reading, ordered)
        wrong = (guessed & (labels[later] != labels[earlier])).sum(axis=0)
        passed |= wrong <= 3 + 0.3 * impurity * guessed.sum(axis=0) + allowance
    columns: list[int] = np.flatnonzero(passed).tolist()
    return columns


def _count_correct(
    values: Floats, labels: Codes, clusters: Index, ordered: bool
) -> tuple[int, int] | None:
    """Count the correct guesses and all guesses, or return None if the column does not leak."""
    # Related rows would predict each other.
    distinct = pl.DataFrame({"cluster": clusters, "value": values})
    kept = distinct.select(pl.struct(pl.all()).is_first_distinct()).to_series().to_numpy()
    values, labels, clusters = values[kept], labels[kept], clusters[kept]
    guessed, later, earlier = _pair_rows(values, ordered)
    guessed &= clusters[later] != clusters[earlier]
    y_true, y_pred = labels[later[guessed]], labels[earlier[guessed]]
    if len(y_true) < max(1, _MIN_COVERAGE * len(labels)):
        return None
    by_chance = len(y_true) * _impurity(y_true)
    wrong = int(np.count_nonzero(y_true != y_pred))
    if by_chance < _MIN_CHANCE_ERRORS or wrong > _MAX_RELATIVE_ERROR * by_chance:
        return None
    return len(y_true) - wrong, len(y_true)


def _impurity(labels: Codes) -> float:
    """Return the chance that two rows have different labels."""
    return 1 - float(((np.bincount(labels) / len(labels)) ** 2).sum())


def _pair_rows(values: Floats, ordered: bool) -> tuple[Any, Any, Any]:
    """Sort by value, and return whether each row has a guess, the row, and the one before it."""
    order = np.argsort(values, axis=0, stable=True)
    ascending = np.take_along_axis(values, order, axis=0)
    later, earlier = ascending[1:], ascending[:-1]
    return later >= earlier if ordered else later == earlier, order[1:], order[:-1]
