"""Builds the features that pipelines read, from the tables of a data set."""

import shlex
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import polars as pl

from evalkit.core.arrays import Codes, Matrix
from evalkit.core.dataset import Inputs
from evalkit.core.errors import InputError, listing
from evalkit.core.options import ReadOptions
from evalkit.io import python_objects
from evalkit.io.column_names import find_column
from evalkit.io.column_roles import ColumnRoles
from evalkit.io.column_types import convert_columns, sample_values
from evalkit.io.missing_values import mask_features
from evalkit.io.python_objects import filter_rows, strip_text
from evalkit.plugin.readers import Table


class KeptRows:
    """The rows of several concatenated tables that remain after filtering."""

    def __init__(self, parts: Sequence[Table], keep: Any) -> None:
        self.parts, self.keep = parts, keep
        each = [np.arange(len(part), dtype=np.int32) for part in parts]
        self.positions: Codes = filter_rows(np.concatenate(each), keep)
        self.training = int(keep[: len(parts[0])].sum())

    def place(self, row: int) -> str:
        ends = np.cumsum([len(part) for part in self.parts])
        part = int(np.searchsorted(ends, np.flatnonzero(self.keep)[row], side="right"))
        return self.parts[part].place(int(self.positions[row]))


def build_inputs(
    rows: KeptRows, columns: pl.DataFrame, roles: ColumnRoles, reading: ReadOptions
) -> Inputs:
    parts, count = rows.parts, len(rows.positions)
    if parts[0].matrix is not None:
        matrix = mask_features(filter_rows(_stack_matrices(parts), rows.keep), reading.missing)
        same = all(part.given is part.matrix for part in parts)
        given = matrix if same else mask_features(_stack_given(rows), reading.missing)
        return Inputs(count, matrix=matrix, given=given)
    table, unreadable = None, None
    try:
        table = _convert_features(rows, columns, roles, reading)
    except InputError as error:
        if not roles.text:
            raise
        unreadable = str(error)
    text = strip_text(columns[roles.text]).fill_null("") if roles.text else None
    if text is not None and not text.str.len_bytes().max():
        raise InputError(
            f"{parts[0].name}: the text column {roles.text!r} is empty in every row. Name another"
            " with --text, or leave it out with --ignore."
        )
    if text is None and table is None:
        raise InputError(
            f"{parts[0].name} has no features: beside the label it has"
            f" {listing(columns.drop(roles.label).columns) or 'nothing'}, and ids, empty"
            " columns and ignored ones are left out. If a column is the text, name it with --text."
        )
    given, in_full = _select_given(rows, roles, reading, table, unreadable)
    varies = table is not None and (any(c[: rows.training].n_unique() > 1 for c in table))
    mixed = roles.text_is_guess and (varies or unreadable is not None)
    converted = set(() if table is None else table.columns)
    skipped = tuple(
        n for n in roles.features if n not in converted and _holds_values(columns[n], rows, reading)
    )
    return Inputs(count, text, table, None, given, mixed, skipped, unreadable, in_full)


def _select_given(
    rows: KeptRows,
    roles: ColumnRoles,
    reading: ReadOptions,
    table: pl.DataFrame | None,
    unreadable: str | None,
) -> tuple[Any, Any]:
    """Return the user's object with only the features and, if `X` has other columns, with those."""
    first = rows.parts[0]

    def select(columns: Sequence[str] | None) -> Any:
        return mask_features(_stack_given(rows, columns), reading.missing)

    read = roles.features if unreadable else () if table is None else table.columns
    used = {roles.text, *read}
    features = [name for name in first.frame.columns if name in used]
    if not python_objects.is_frame(first.given):
        names = first.frame.drop(roles.label, *python_objects.index_names(first)).columns
    elif roles.label in (names := list(map(str, first.given.columns))):
        return (None if roles.text else select(features)), None
    if features == names:
        return select(None), None
    options = [n for n in (*reading.ignore, reading.id, reading.group) if isinstance(n, str)]
    left_out = {find_column(option, names) for option in options}
    kept = [name for name in names if name not in left_out]
    return select(features), select(None if kept == names else kept)


def _holds_values(column: pl.Series, rows: KeptRows, reading: ReadOptions) -> bool:
    """Whether every file has the column, and its training rows are not all missing."""
    if not all(column.name in part.frame for part in rows.parts):
        return False
    train = column[: rows.training]
    return train.dtype.is_nested() or bool(set(sample_values(train)) - set(reading.missing))


def _convert_features(
    rows: KeptRows, columns: pl.DataFrame, roles: ColumnRoles, reading: ReadOptions
) -> pl.DataFrame | None:
    first, *others = rows.parts
    # Beside a text, the other files need not have the other columns.
    needed = [] if roles.text_is_guess else [part.frame for part in others]
    common = set(common_columns(columns, *needed))
    names = [name for name in roles.features if name in common]
    if not names:
        return None
    table = convert_columns(columns[names], reading, rows.place, rows.training)
    for part in others:
        if absent := sorted(set(common_columns(table, columns)) - set(part.frame.columns)):
            raise InputError(
                f"{part.name} lacks {listing(absent)}, which {first.name} has. Leave them out with"
                f" --ignore, or add --text {shlex.quote(str(roles.text))} to read only the text."
            )
    return table if table.width else None


def common_columns(frame: pl.DataFrame, *others: pl.DataFrame) -> list[str]:
    """Return the columns of a frame that all the others have too."""
    common = set(frame.columns).intersection(*(other.columns for other in others))
    return [name for name in frame.columns if name in common]


def _stack_given(rows: KeptRows, columns: Sequence[str] | None = None) -> Any:
    parts = [part.given for part in rows.parts]
    if all(map(python_objects.is_frame, parts)) and (columns or len(parts) > 1):
        with suppress(KeyError):
            wanted = columns or list(map(str, parts[0].columns))
            selected = [python_objects.select_columns(part, wanted) for part in parts]
            return filter_rows(python_objects.stack_rows(selected), rows.keep)
        return None
    given = filter_rows(python_objects.stack_rows(parts), rows.keep)
    if columns and isinstance(given, list | tuple) and isinstance(given[0], dict):
        return [{name: row[name] for name in columns if name in row} for row in given]
    return None if columns else given


def _stack_matrices(parts: Sequence[Table]) -> Matrix:
    matrices: list[Any] = [part.matrix for part in parts]
    if all(part.indexed for part in parts):
        # Indices start at 1, unless the training file uses 0. Those it lacks are unseen features.
        width = matrices[0].shape[1]
        base = int(width > 1 and bool(matrices[0].indices.all()))
        for matrix in matrices[1:]:
            matrix.resize(matrix.shape[0], width)
        matrices = [matrix[:, base:] for matrix in matrices]
    for part, matrix in zip(parts, matrices, strict=True):
        if matrix.shape[1] != matrices[0].shape[1]:
            raise InputError(
                f"The training rows have {matrices[0].shape[1]:,} features, but those of"
                f" {part.name} have {matrix.shape[1]:,}. Make both in the same way."
            )
    return python_objects.stack_rows(matrices)
