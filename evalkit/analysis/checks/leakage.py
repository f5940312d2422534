"""Checks for target leakage: a column that alone predicts the label almost perfectly."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from evalkit.core.arrays import Codes
from evalkit.core.dataset import Dataset

_SCREENED_ROWS = 100
_MAX_ROWS = 50_000
_MAX_RELATIVE_ERROR = 0.04
"""A leaking column leaves at most this share of the errors that guessing would make."""
_MIN_CHANCE_ERRORS = 15
_MIN_COVERAGE = 0.3


@dataclass(frozen=True)
class Leak:
    column: str
    correct: int
    guessed: int


def find_leaks(dataset: Dataset, clusters: Codes | None) -> list[Leak]:
    """Guess each row's label from another row with the same category or the next smaller number."""
    if (table := dataset.inputs.table) is None:
        return []
    rows = np.random.default_rng(0).permutation(len(dataset))
    rows = rows[dataset.target.labelled[rows]][:_MAX_ROWS]
    if clusters is not None:  # Duplicates, and members of a group, would predict each other.
        rows = rows[np.sort(np.unique(clusters[rows], return_index=True)[1])]
    labels = dataset.target.values[rows]
    # The largest class gets only half of the screened rows, so that a rare class shows.
    largest = labels == np.bincount(labels).argmax()
    halves = [np.flatnonzero(side)[:_SCREENED_ROWS] for side in (largest, ~largest)]
    few = np.sort(np.concatenate(halves))
    return [
        Leak(name, *counts)
        for name in _screen_columns(table[rows[few]], labels[few])
        if (counts := _count_correct(table[name].gather(rows), labels))
    ]


def _screen_columns(table: pl.DataFrame, labels: Codes) -> Iterator[str]:
    """Yield the columns that pass a quick test on few rows. It rules out nearly all others."""
    for kind in (pl.Float64, pl.Enum):
        if (part := table.select(pl.col(kind))).width:
            values = part.select(pl.all().to_physical().cast(pl.Float64)).to_numpy()
            guessed, y_true, y_pred = _guess_labels(values, labels, ordered=kind == pl.Float64)
            wrong = (guessed & (y_true != y_pred)).sum(axis=0)
            allowed = 3 + 0.15 * guessed.sum(axis=0) + len(np.unique(labels)) * (kind == pl.Float64)
            yield from (part.columns[at] for at in np.flatnonzero(wrong <= allowed))


def _count_correct(column: pl.Series, labels: Codes) -> tuple[int, int] | None:
    """Count the correct guesses and all guesses, or return None if the column does not leak."""
    values = column.to_physical().cast(pl.Float64).to_numpy()
    guessed, y_true, y_pred = _guess_labels(values, labels, ordered=column.dtype == pl.Float64)
    y_true, y_pred = y_true[guessed], y_pred[guessed]
    if len(y_true) < max(1, _MIN_COVERAGE * len(labels)):
        return None
    by_chance = len(y_true) * (1 - ((np.bincount(y_true) / len(y_true)) ** 2).sum())
    wrong = int(np.count_nonzero(y_true != y_pred))
    if by_chance < _MIN_CHANCE_ERRORS or wrong > _MAX_RELATIVE_ERROR * by_chance:
        return None
    return len(y_true) - wrong, len(y_true)


def _guess_labels(values: Any, labels: Codes, *, ordered: bool) -> tuple[Any, Any, Any]:
    """Sort by value, and return whether each row has a guess, its label, and the previous one."""
    order = np.argsort(values, axis=0, stable=True)
    steps = np.diff(np.take_along_axis(values, order, axis=0), axis=0)
    return steps >= 0 if ordered else steps == 0, labels[order[1:]], labels[order[:-1]]
