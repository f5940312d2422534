"""Loads the training set, a test set and unlabelled rows into one `Dataset`."""

import shlex
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl

from evalkit.core.arrays import Codes, Matrix
from evalkit.core.dataset import Dataset, Finding, Inputs, Source
from evalkit.core.errors import InputError, UsageError, listing
from evalkit.core.options import ReadOptions
from evalkit.core.target import NO_CLASS, Target
from evalkit.io import alignment, labels, python_objects, sources
from evalkit.io.column_names import find_column
from evalkit.io.column_roles import ColumnRoles, check_groups, find_roles
from evalkit.io.column_types import convert_columns, sample_values
from evalkit.io.python_objects import as_text, filter_rows, strip_text
from evalkit.pipeline.registry import Registry
from evalkit.plugin.readers import Table


def read_table(source: Any, reading: ReadOptions, registry: Registry) -> Table:
    """Read a tabular file or a frame as String columns, without assigning column roles."""
    table = _load_table(source, reading, registry)
    if table.matrix is not None:
        raise InputError(f"{table.name} holds a matrix, but a table with columns is needed here.")
    return replace(table, frame=pl.DataFrame([as_text(column) for column in table.frame]))


def load_dataset(
    data: Any,
    reading: ReadOptions,
    registry: Registry,
    read_target: Callable[[Sequence[Table], str], tuple[Target, Sequence[Finding]]],
    test: Any = None,
    unlabelled: Any = None,
) -> Dataset:
    """Load the rows of `data`, followed by those of `test` and of `unlabelled`.

    `test_start` is the first row that is not from `data`.
    """
    first = _load_table(data, reading, registry)
    # The ids may be only in the test set, or in the rows to predict.
    absent_id = isinstance(reading.id, str) and not find_column(reading.id, first.frame.columns)
    later_id = absent_id and (test is not None or unlabelled is not None)
    roles = find_roles(first, replace(reading, id=None) if later_id else reading)
    parts = [first]
    if test is not None:
        test_set = _load_table(test, reading, registry)
        parts.append(alignment.align_columns(test_set, first, roles, reading))
    target, label_findings = read_target(parts, roles.label)
    keep, findings = target.labelled, []
    for part, has_label in zip(parts, np.split(keep, [len(first)]), strict=False):
        if len(empty := np.flatnonzero(~has_label)):
            findings.append(labels.report_unlabelled(len(empty), part.place(int(empty[0]))))
    findings += label_findings
    if unlabelled is not None:
        source = sources.open_source(unlabelled, reading, registry)
        parts.append(alignment.read_unlabelled(source, first, roles, reading, registry))
        target = target.pad(len(parts[-1]))
        keep = np.r_[keep, np.ones(len(parts[-1]), bool)]

    findings += [finding for part in parts for finding in part.findings]
    rows = KeptRows(parts, keep)
    columns = filter_rows(alignment.concat_frames([part.frame for part in parts]), keep)
    inputs = _build_inputs(rows, columns, roles, reading)
    if inputs.table is not None:
        table, merged = labels.merge_categories(inputs.table)
        inputs, findings = replace(inputs, table=table), findings + merged
    directives = dict(first.directives)
    if target.classes and (positive := directives.get("pos-label")):
        [code] = labels.match_labels([positive], target.classes)
        directives["pos-label"] = positive if code == NO_CLASS else target.classes[code]
    test_name = None if test is None else parts[1].name
    return Dataset(
        inputs,
        target if keep.all() else target[keep],
        Source(first.name, test_name, _describe_roles(first, roles, inputs), directives),
        rows.positions,
        ids=_identify_rows(rows, _find_id_column(parts, roles, reading), reading.id, "id"),
        groups=_identify_rows(rows, roles.group, reading.group, "group"),
        columns=columns,
        verbatim=as_text(columns[roles.text]).fill_null("") if roles.text else None,
        test_start=rows.training if len(parts) > 1 else None,
        findings=tuple(findings),
    )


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


def _load_table(source: Any, reading: ReadOptions, registry: Registry) -> Table:
    table = sources.read_source(sources.open_source(source, reading, registry), reading, registry)
    return alignment.apply_column_names(table, reading.columns)


def _build_inputs(
    rows: KeptRows, columns: pl.DataFrame, roles: ColumnRoles, reading: ReadOptions
) -> Inputs:
    parts, count = rows.parts, len(rows.positions)
    if parts[0].matrix is not None:
        matrix = filter_rows(_stack_matrices(parts), rows.keep)
        same = all(part.given is part.matrix for part in parts)
        return Inputs(count, matrix=matrix, given=matrix if same else _stack_given(rows))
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
    if not python_objects.is_frame(parts[0].given) or roles.label not in parts[0].given.columns:
        named = [n for n in (*reading.ignore, reading.id, reading.group) if isinstance(n, str)]
        features = parts[0].frame.drop(roles.label).columns
        left_out = {find_column(name, features) for name in named}
        kept = [name for name in features if name not in left_out] if named else None
        given = _stack_given(rows, kept)
    elif text is None and table is not None:
        given = _stack_given(rows, _common_columns(table, columns))
    else:
        given = None
    varies = table is not None and (any(c[: rows.training].n_unique() > 1 for c in table))
    mixed = roles.text_is_guess and (varies or unreadable is not None)
    converted = set(() if table is None else table.columns)
    skipped = tuple(
        n for n in roles.features if n not in converted and _holds_values(columns[n], rows, reading)
    )
    return Inputs(count, text, table, None, given, mixed, skipped, unreadable)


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
    common = set(_common_columns(columns, *needed))
    names = [name for name in roles.features if name in common]
    if not names:
        return None
    table = convert_columns(columns[names], reading, rows.place, rows.training)
    for part in others:
        if absent := sorted(set(_common_columns(table, columns)) - set(part.frame.columns)):
            raise InputError(
                f"{part.name} lacks {listing(absent)}, which {first.name} has. Leave them out with"
                f" --ignore, or add --text {shlex.quote(str(roles.text))} to read only the text."
            )
    return table if table.width else None


def _common_columns(frame: pl.DataFrame, *others: pl.DataFrame) -> list[str]:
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
    return None if columns else filter_rows(python_objects.stack_rows(parts), rows.keep)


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


def _find_id_column(parts: Sequence[Table], roles: ColumnRoles, reading: ReadOptions) -> str | None:
    """Find the id column, which may be only in the test set or in the rows to predict."""
    if any(alignment.EXTRA_ID_COLUMN in part.frame for part in parts):
        return alignment.EXTRA_ID_COLUMN
    if isinstance(reading.id, str) and not roles.id:
        raise InputError(f"Neither file has a column {reading.id!r} for --id.")
    return roles.id


def _identify_rows(rows: KeptRows, column: str | None, option: Any, role: str) -> pl.Series | None:
    """Read ids or groups from a column or a sequence. A table that has none gets row numbers."""
    sizes = [len(part) for part in rows.parts]
    if column:
        found = [part.frame.get_column(column, default=None) for part in rows.parts]
    elif option is None:
        return None
    else:
        values, ends = python_objects.to_series(option, role), np.cumsum(sizes)
        if len(values) not in ends:
            raise UsageError(f"{role} has {len(values):,} values for {sizes[0]:,} rows.")
        spans = pairwise([0, *ends])
        found = [values[start:end] if end <= len(values) else None for start, end in spans]
    pieces = []
    for part, each in zip(rows.parts, found, strict=True):
        prefix = f"{part.name}:" if role == "group" else ""
        column_values = strip_text(pl.int_range(len(part), eager=True) if each is None else each)
        pieces.append(prefix + column_values if each is None else column_values)
    named: pl.Series = filter_rows(pl.concat(pieces).fill_null("").alias(column or role), rows.keep)
    if role == "group":
        check_groups(named, rows.place)
    return named


def _describe_roles(table: Table, roles: ColumnRoles, inputs: Inputs) -> dict[str, tuple[str, ...]]:
    single = {"label": roles.label, "text": roles.text, "id": roles.id, "group": roles.group}
    found: dict[str, tuple[str, ...]] = {role: (name,) for role, name in single.items() if name}
    schema = {} if inputs.table is None else inputs.table.schema
    kinds = {"numeric": pl.Float64, "categorical": pl.Enum, "free text": pl.String}
    read = [] if inputs.table is None else _common_columns(inputs.table, table.frame)
    for role, kind in kinds.items():
        found[role] = tuple(name for name in read if schema[name] == kind)
    used = {name for some in found.values() for name in some}
    found["ignored"] = tuple(name for name in table.frame.columns if name not in used)
    return {role: some for role, some in found.items() if some}
