"""Finds a column that alone tells the label: usually it was derived from it, or came later."""

import shlex
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import polars as pl

from evalkit.core.arrays import Codes
from evalkit.core.dataset import NO_CLASS, Dataset
from evalkit.core.errors import listing
from evalkit.core.finding import Finding
from evalkit.pipeline.given import Given
from evalkit.pipeline.planning import PipelineGrid

_SCREENED = 100
_ROWS = 50_000
_LEFT_OF_CHANCE = 0.04
"""A give-away leaves at most this share of the errors that guessing would make."""
_LEAST_ERRORS = 15
_LEAST_COVERED = 0.3


def giveaways(
    dataset: Dataset, units: Codes | None, plans: Sequence[PipelineGrid]
) -> tuple[Finding, ...]:
    """Each row is given the label of another with the same category, or the next smaller number."""
    table = dataset.inputs.table
    if table is None or not any(reads_columns(plan, dataset) for plan in plans):
        return ()
    rows = np.random.default_rng(0).permutation(len(dataset))
    rows = rows[dataset.labels[rows] != NO_CLASS][:_ROWS]
    if units is not None:  # Copies, and members of a group, would vouch for each other.
        rows = rows[np.sort(np.unique(units[rows], return_index=True)[1])]
    labels = dataset.labels[rows]
    # The largest class gets only half of the screened rows, so that a rare class shows.
    largest = labels == np.bincount(labels).argmax()
    few = np.sort(
        np.concatenate([np.flatnonzero(each)[:_SCREENED] for each in (largest, ~largest)])
    )
    found = [
        (name, *counts)
        for name in _suspects(table[rows[few]], labels[few])
        if (counts := _told(table[name].gather(rows), labels))
    ]
    if not found:
        return ()
    name, right, guessed = max(found, key=lambda each: each[1])
    others = [each[0] for each in found if each[0] != name]
    also = f" So {'do' if others[1:] else 'does'} {listing(others)}." if others else ""
    message = (
        f"The column {name!r} gives the label away: it alone gets {right:,} of {guessed:,} rows "
        f"right, by looking up other rows.{also} If it is not known when predicting, the scores "
        f"are too high: add --ignore {shlex.quote(','.join([name, *others[:5]]))}."
    )
    return (Finding("column_gives_label_away", message),)


def reads_columns(plan: PipelineGrid, dataset: Dataset) -> bool:
    given_columns = dataset.inputs.text is None or hasattr(dataset.inputs.given, "columns")
    return any(
        given_columns if isinstance(each.featurizer, Given) else each.featurizer.reads == "inputs"
        for each in plan.extractions
    )


def _suspects(table: pl.DataFrame, labels: Codes) -> Iterator[str]:
    """A quick look at few rows rules out nearly every column of a wide table."""
    for kind in (pl.Float64, pl.Enum):
        if (part := table.select(pl.col(kind))).width:
            values = part.select(pl.all().to_physical().cast(pl.Float64)).to_numpy()
            guessed, true, said = _guesses(values, labels, ordered=kind == pl.Float64)
            wrong = (guessed & (true != said)).sum(axis=0)
            allowed = 3 + 0.15 * guessed.sum(axis=0) + len(np.unique(labels)) * (kind == pl.Float64)
            yield from (part.columns[at] for at in np.flatnonzero(wrong <= allowed))


def _told(column: pl.Series, labels: Codes) -> tuple[int, int] | None:
    """How many rows it gets right, of how many that it has a guess for, if that gives it away."""
    values = column.to_physical().cast(pl.Float64).to_numpy()
    guessed, true, said = _guesses(values, labels, ordered=column.dtype == pl.Float64)
    true, said = true[guessed], said[guessed]
    if len(true) < max(1, _LEAST_COVERED * len(labels)):
        return None
    by_chance = len(true) * (1 - ((np.bincount(true) / len(true)) ** 2).sum())
    wrong = int(np.count_nonzero(true != said))
    if by_chance < _LEAST_ERRORS or wrong > _LEFT_OF_CHANCE * by_chance:
        return None
    return len(true) - wrong, len(true)


def _guesses(values: Any, labels: Codes, *, ordered: bool) -> tuple[Any, Any, Any]:
    """In order of value: whether a row has a guess, its label, and that of the row before."""
    order = np.argsort(values, axis=0, stable=True)
    steps = np.diff(np.take_along_axis(values, order, axis=0), axis=0)
    return steps >= 0 if ordered else steps == 0, labels[order[1:]], labels[order[:-1]]
