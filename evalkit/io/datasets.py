"""Loads the training set, a test set and unlabelled rows into one `Dataset`."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl

from evalkit.core.dataset import Dataset, Finding, Inputs, Source
from evalkit.core.errors import InputError, UsageError
from evalkit.core.options import ReadOptions
from evalkit.core.target import NO_CLASS, Target
from evalkit.io import alignment, categories, labels, python_objects, sources
from evalkit.io.column_names import find_column
from evalkit.io.column_roles import ColumnRoles, check_groups, find_roles
from evalkit.io.inputs import KeptRows, build_inputs, common_columns
from evalkit.io.missing_values import mask_labels
from evalkit.io.python_objects import as_text, filter_rows, strip_text
from evalkit.io.row_index import RowIndex
from evalkit.io.vectors import expand_vectors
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
    first = python_objects.add_index_columns(_load_table(data, reading, registry))
    first = expand_vectors(first, reading)
    # The ids may be only in the test set, or in the rows to predict.
    absent_id = isinstance(reading.id, str) and not find_column(reading.id, first.frame.columns)
    later_id = absent_id and (test is not None or unlabelled is not None)
    roles = find_roles(first, replace(reading, id=None) if later_id else reading)
    parts = [first]
    if test is not None:
        test_set = _load_table(test, reading, registry)
        parts.append(alignment.align_columns(test_set, first, roles, reading))
    parts = mask_labels(parts, roles.label, reading.missing)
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

    parts[1:] = [categories.match_categories(part, first, roles.features) for part in parts[1:]]
    findings += [finding for part in parts for finding in part.findings]
    rows = KeptRows(parts, keep)
    columns = filter_rows(alignment.concat_frames([part.frame for part in parts]), keep)
    inputs = build_inputs(rows, columns, roles, reading)
    if inputs.table is not None:
        table, merged = labels.merge_categories(inputs.table)
        inputs, findings = (
            replace(inputs, table=table),
            findings + merged + _report_unseen(rows, table),
        )
    directives = dict(first.directives)
    if target.classes and (positive := directives.get("pos-label")):
        [code] = labels.match_labels([positive], target.classes)
        directives["pos-label"] = positive if code == NO_CLASS else target.classes[code]
    test_name = None if test is None else parts[1].name
    ids, groups = (_order_like(getattr(reading, role), role, data) for role in ("id", "group"))
    return Dataset(
        inputs,
        target if keep.all() else target[keep],
        Source(first.name, test_name, _describe_roles(first, roles, inputs), directives),
        rows.positions,
        ids=_identify_rows(rows, _find_id_column(parts, roles, reading), ids, "id"),
        groups=_identify_rows(rows, roles.group, groups, "group"),
        columns=columns,
        verbatim=as_text(columns[roles.text]).fill_null("") if roles.text else None,
        test_start=rows.training if len(parts) > 1 else None,
        findings=tuple(findings),
    )


def _load_table(source: Any, reading: ReadOptions, registry: Registry) -> Table:
    table = sources.read_source(sources.open_source(source, reading, registry), reading, registry)
    return alignment.apply_column_names(table, reading.columns)


def _report_unseen(rows: KeptRows, table: pl.DataFrame) -> list[Finding]:
    """Check the categories of each file after the first. A new month of a date is no surprise."""
    findings: list[Finding] = []
    ends = [int(rows.keep[:end].sum()) for end in np.cumsum([len(part) for part in rows.parts])]
    for part, (start, end) in zip(rows.parts[1:], pairwise(ends), strict=True):
        other = table[start:end].select(common_columns(table, part.frame))
        findings += categories.report_unseen(table[: rows.training], other, part.name)
    return findings


def _order_like(values: Any, role: str, data: Any) -> Any:
    """Put a pandas Series of ids or groups in the order of the rows that it describes."""
    indexes = (
        RowIndex.of(each, "the data") for each in (data[:2] if isinstance(data, tuple) else [data])
    )
    index, reference = RowIndex.of(values, role), next(filter(None, indexes), None)
    order = index.order_like(reference) if index and reference else None
    return values if order is None else values.iloc[order]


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
    read = [] if inputs.table is None else common_columns(inputs.table, table.frame)
    for role, kind in kinds.items():
        found[role] = tuple(name for name in read if schema[name] == kind)
    used = {name for some in found.values() for name in some}
    found["ignored"] = tuple(name for name in table.frame.columns if name not in used)
    return {role: some for role, some in found.items() if some}
