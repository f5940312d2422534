"""Aligns the columns of a test set, or of rows to predict, with those of the training set."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from evalkit.core.errors import InputError, UsageError, listing
from evalkit.core.options import ReadOptions
from evalkit.io import column_names, sources
from evalkit.io.column_names import match_name
from evalkit.io.column_roles import ColumnRoles
from evalkit.io.python_objects import add_index_columns, as_text, strip_text
from evalkit.io.vectors import expand_vectors
from evalkit.pipeline.registry import Registry
from evalkit.plugin.readers import File, Table

EXTRA_ID_COLUMN = "(id)"


def apply_column_names(table: Table, columns: Sequence[str]) -> Table:
    """Apply `--columns`, unless the header has those names already or has another width."""
    found = table.frame.columns
    if not columns or table.matrix is not None or table.text:
        return table
    if table.named and (len(found) != len(columns) or all(match_name(c, found) for c in columns)):
        return table
    if len(set(columns)) < len(columns):
        raise UsageError(f"--columns has a name twice: {listing(columns, 20)}.")
    if len(found) != len(columns):
        raise InputError(
            f"{table.place(0)}: the row has {len(found)} fields, but there are {len(columns)}"
            f" columns: {listing(columns, 20)}. Give --columns one name for each field."
        )
    frame = table.frame.rename(dict(zip(found, columns, strict=True)))
    return replace(table, frame=frame, named=True, label=None, given=None)


def align_columns(
    table: Table, first: Table, roles: ColumnRoles, reading: ReadOptions, *, has_labels: bool = True
) -> Table:
    """Match a table's columns to those of `first` by name or, without a header, by position."""
    table = add_index_columns(table)
    if not roles.text or roles.text_is_guess:
        table = expand_vectors(table, reading)
    if table.matrix is not None and first.matrix is None and roles.text is None:
        table = _matrix_to_columns(table, roles)
    if (table.matrix is None) != (first.matrix is None):
        raise InputError(f"Of {first.name} and {table.name}, only one is a matrix. Convert one.")
    if not table.named:
        order = first.frame.columns
        if not has_labels and table.frame.width < len(order):
            order.remove(roles.label)
        only_text = not has_labels and table.frame.width == 1
        table = apply_column_names(table, [roles.text] if only_text and roles.text else order)
        unused = None if has_labels else table.frame.get_column(roles.label, default=None)
        if unused is not None and not _holds_labels(unused, first.frame[roles.label]):
            raise InputError(
                f"{table.name} has no header, and its column {order.index(roles.label) + 1} does "
                f"not hold labels as that of {first.name} does. Add a line that names the columns."
            )
    columns = table.frame.columns
    exact = set(columns)
    matched = {n: n if n in exact else match_name(n, columns) for n in first.frame.columns}
    unmatched = sorted(exact - set(matched.values()))
    label = roles.label, table.label, column_names.LABELS, reading.label
    text = roles.text, table.text, column_names.TEXTS, reading.text
    for name, declared, ranks, option in (label, text):
        if name and not matched[name]:
            candidates = [] if option else column_names.find_conventional(ranks, unmatched)
            matched[name] = declared or next(iter(candidates), None)
    needed = [roles.text] if roles.text else list(roles.features)
    needed = [roles.label, *needed] if has_labels else needed
    if absent := [name for name in needed if not matched[name]]:
        raise InputError(
            f"{table.name} lacks {listing(absent)}, which {first.name} has; its columns are"
            f" {listing(columns, 20)}. Use the same names, or leave features out with --ignore."
        )
    if not has_labels:
        matched[roles.label] = None
    kept = [table.frame[old].alias(new) for new, old in matched.items() if old]
    blank = [] if has_labels else [_null_column(roles.label, len(table))]
    if extra_id := _find_extra_id(unmatched, matched, roles, reading):
        kept.append(table.frame[extra_id].alias(EXTRA_ID_COLUMN))
    return replace(table, frame=pl.DataFrame(kept + blank))


def _find_extra_id(
    unmatched: list[str], matched: dict[str, str | None], roles: ColumnRoles, reading: ReadOptions
) -> str | None:
    """Find the id column, if it is one that the training set lacks."""
    if roles.id and matched[roles.id]:
        return None
    if isinstance(reading.id, str):
        return column_names.find_column(reading.id, unmatched)
    ids = [name for name in unmatched if column_names.is_id(name)]
    found = match_name("id", ids) or next(iter(ids), None)
    return found if reading.id is None else None


def _null_column(name: str, rows: int) -> pl.Series:
    return pl.Series(name, [None]).new_from_index(0, rows)


def _matrix_to_columns(table: Table, roles: ColumnRoles) -> Table:
    """Name an array's columns after the training set's features, in order."""
    matrix = table.matrix
    if matrix is None or matrix.shape[1] != len(roles.features) or hasattr(matrix, "toarray"):
        return table
    frame = pl.DataFrame(matrix, list(roles.features), orient="row")
    return replace(table, frame=pl.DataFrame([*frame, *table.frame]), matrix=None)


def read_unlabelled(
    source: Table | File, first: Table, roles: ColumnRoles, reading: ReadOptions, registry: Registry
) -> Table:
    """Read the rows to predict. For text, a file that is not clearly a table has one per line."""
    align = partial(align_columns, first=first, roles=roles, reading=reading, has_labels=False)
    if isinstance(source, Table):
        return align(sources.read_source(source, reading, registry))
    source = replace(source, keep_empty_rows=True)
    if source.suffix not in ("", ".txt", ".text") or not roles.text:
        return align(
            _drop_final_blank_lines(sources.read_source(source, reading, registry), source)
        )
    header_line = 0
    with suppress(InputError):
        table = sources.read_source(source, reading, registry)
        if _is_table(table, first, roles):
            if table.frame.width > 1 or source.head[0] != table.frame.columns[0]:
                return align(table)
            header_line = source.lines()["number"][0]
    source.check_lines()
    texts = pl.read_lines(source.utf8.rstrip(), name="text")[header_line:]
    lines = np.arange(len(texts)) + header_line + 1
    table = Table(texts, text="text", lines=lines, name=source.name)
    return align(sources.read_source(table, reading, registry))


def _drop_final_blank_lines(table: Table, file: File) -> Table:
    """In a file of one column a blank line is an empty row, unless nothing follows it."""
    if table.frame.width > 1 or table.lines is None or not file.head or table.matrix is not None:
        return table
    rows = int(np.count_nonzero(table.lines <= file.utf8.rstrip().count(b"\n") + 1))
    return replace(table, frame=table.frame[:rows], lines=table.lines[:rows])


def _is_table(table: Table, first: Table, roles: ColumnRoles) -> bool:
    """Whether a file has a header, or has labels or placeholders where the training set does."""
    if not table.text and (table.named or table.frame.width != first.frame.width):
        return bool(table.named and match_name(roles.text or "", table.frame.columns))
    at = table.label or table.frame.columns[first.frame.columns.index(roles.label)]
    return _holds_labels(table.frame[at], first.frame[roles.label])


def _holds_labels(column: pl.Series, labels: pl.Series) -> bool:
    """Whether a column holds mostly known labels, or only placeholders."""
    found = strip_text(column).fill_null("")
    known = found.is_in(strip_text(labels).unique().implode())
    return known.sum() > len(found) / 2 or found.str.contains(r"^(\W*|-?\d+|NA)$").all()


def concat_frames(frames: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """Concatenate frames. A column whose types differ becomes text, or stays categorical."""
    if len(frames) == 1:
        return frames[0]
    columns = []
    for name, kind in frames[0].schema.items():
        found = [(frame.get_column(name, default=None), frame.height) for frame in frames]
        pieces = [_null_column(name, rows) if piece is None else piece for piece, rows in found]
        kinds = {piece.dtype for piece in pieces} - {pl.Null()}
        if len(kinds) <= 1 or all(each.is_numeric() for each in kinds):
            common = next(iter(kinds), kind) if len(kinds) <= 1 else pl.Float64
            columns.append(pl.concat([p if p.dtype == common else p.cast(common) for p in pieces]))
        else:
            text = pl.concat([as_text(piece) for piece in pieces])
            declared = isinstance(kind, pl.Enum | pl.Categorical)
            columns.append(text.cast(pl.Categorical) if declared else text)
    return pl.DataFrame(columns)
