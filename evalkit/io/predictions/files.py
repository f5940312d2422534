"""One file, frame or array of predictions or true labels, cut down to what is needed of it."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from evalkit.core.arrays import is_sparse
from evalkit.core.errors import InputError, UsageError
from evalkit.core.options import ReadOptions
from evalkit.io import labels, python_objects, sources, test_sets
from evalkit.io.predictions import cells, columns
from evalkit.io.predictions.columns import PredictionColumns
from evalkit.io.predictions.row_keys import Ids
from evalkit.io.python_objects import trimmed
from evalkit.pipeline.registry import Registry
from evalkit.plugin.readers import File, Table


@dataclass(frozen=True)
class Sheet:
    table: Table
    """Without the ids, and without columns that nothing will read."""
    roles: PredictionColumns
    header: tuple[str, ...]
    """All of the columns that it had."""
    ids: Ids | None = None
    counts: Mapping[str, NDArray[np.int32]] = field(default_factory=dict)
    """Whichever it has of `row`, `repeat` and `fold`, as whole numbers."""
    quoted: bool = False
    """Whether Python gave the true labels as strings, so that 10 sorts before 2."""

    @property
    def name(self) -> str:
        return self.table.name

    def __len__(self) -> int:
        return len(self.table)

    def __getitem__(self, column: str) -> pl.Series:
        return self.table.frame[column]


@dataclass(frozen=True)
class Opener:
    reading: ReadOptions
    registry: Registry
    kept: Sequence[str]
    """Columns to keep under these names, from whichever file has them."""

    def truth(self, source: Any) -> Sheet:
        table = self._table(source, "the truth", "label")
        if table.matrix is not None and not table.label:
            raise InputError(f"{table.name} needs one label per row. If one-hot, pass the argmax.")
        if columns.is_saved(table):
            table = _unguarded(table)
        return self._sheet(source, table, columns.of_truth(table, self.reading))

    def predictions(self, source: Any, name: str, *, truth: bool) -> Sheet:
        table = _unguarded(self._table(source, name, "prediction"))
        if table.matrix is not None:
            if is_path(source) or is_sparse(table.matrix):
                raise InputError(f"{table.name} holds features. Give predictions, one per row.")
            return Sheet(table, PredictionColumns(), ())
        roles = columns.of_predictions(table, self.reading, self.kept, truth)
        return self._sheet(source, table, roles)

    def _table(self, source: Any, name: str, column: str) -> Table:
        if is_path(source):
            return self._file(source)
        if python_objects.is_frame(source):
            table = python_objects.from_frame(_with_index(source))
        else:
            table = _from_values(source, name, column)
        return sources.read(replace(table, name=name, given=None), self.reading, self.registry)

    def _file(self, path: Any) -> Table:
        reading, file = self.reading, sources.fetch(path, self.reading)
        table = sources.read(file, reading, self.registry)
        bare = not (table.named or reading.columns or reading.reader)
        # A label such as `5 stars` is not two columns.
        if bare and isinstance(file, File) and table.frame.width > 1:
            delimited = re.search(r"[\t,;|]", file.head[0])
            if not delimited and all(cells.variety(column) < 1 for column in table.frame):
                table = sources.read(file, replace(reading, reader="lines"), self.registry)
        return table if table.frame.width == 1 else test_sets.with_names(table, reading.columns)

    def _sheet(self, source: Any, table: Table, roles: PredictionColumns) -> Sheet:
        header, frame = tuple(table.frame.columns), table.frame
        if roles.label:
            labels.check_count(frame[roles.label], f"{table.name}: the column {roles.label!r}")
        counted = {"row": roles.row, "repeat": roles.repeat, "fold": roles.fold}
        counts = {role: _counts(table, role, name) for role, name in counted.items() if name}
        needed = {roles.label, roles.text, roles.group, *roles.answers, *roles.probabilities}
        needed |= {columns.chosen(table, name) for name in self.kept}
        # Without ids, any other column may show that two files are in different orders.
        kept = [each for each in frame if each.name in needed or not (roles.id or roles.row)]
        small = pl.DataFrame([c if c.name == roles.text else cells.compact(c) for c in kept])
        ids = _ids(table, roles.id) if roles.id else None
        quoted = bool(roles.label) and _is_quoted(source, roles.label)
        table = replace(table, frame=small, matrix=None)
        return Sheet(table, roles, header, ids, counts, quoted)


def is_path(source: object) -> bool:
    return isinstance(source, str | os.PathLike)


def with_values(sheet: Sheet, reading: ReadOptions) -> Sheet:
    """With the ids and the groups that Python gave as sequences."""
    for role, values in (("id", reading.id), ("group", reading.group)):
        if values is None or isinstance(values, str):
            continue
        column = python_objects.to_series(values, role)
        if len(column) != len(sheet):
            raise UsageError(f"{role} has {len(column):,} values for {len(sheet):,} rows.")
        table = replace(sheet.table, frame=sheet.table.frame.with_columns(column))
        if role == "id":
            sheet = replace(sheet, ids=_ids(table, role), roles=replace(sheet.roles, id=role))
        else:
            sheet = replace(sheet, table=table, roles=replace(sheet.roles, group=role))
    return sheet


def _from_values(values: Any, name: str, column: str) -> Table:
    if hasattr(values, "__array__") and not hasattr(values, "name"):  # Such as a tensor.
        values = np.asarray(values)
    first: Any = values[0] if isinstance(values, list | tuple) and values else None
    if isinstance(first, dict):
        return python_objects.from_arrays(values)
    if getattr(values, "ndim", 1) > 1 or np.ndim(first):
        try:
            values = np.asarray(values)
        except ValueError:
            raise InputError(f"The rows of {name} differ in length.") from None
        if values.ndim == 2 and values.shape[1] > 1 and values.dtype.kind in "biuf":
            return Table(pl.DataFrame(), values)
    return Table(python_objects.to_series(values, name).to_frame(column))


def _with_index(frame: Any) -> Any:
    """A pandas index that has a name is a column."""
    name = getattr(getattr(frame, "index", None), "name", None)
    return frame.reset_index() if name is not None and name not in frame.columns else frame


def _unguarded(table: Table) -> Table:
    if table.lines is None:
        return table
    header = cells.unguarded(pl.Series(table.frame.columns, dtype=pl.String))
    named = dict(zip(header, map(cells.unguarded, table.frame), strict=True))
    return replace(table, frame=pl.DataFrame(named))


def _ids(table: Table, column: str) -> Ids:
    ids = python_objects.as_text(table.frame[column])
    # Trimming copies every id, so the whole column is trimmed only if some part needs it.
    if any((trimmed(part) != part).any() for [part] in ids.to_frame().iter_slices(2**18)):
        ids = trimmed(ids)
    if (empty := (ids == "").fill_null(True)).any():
        raise InputError(
            f"{table.place(empty.arg_max() or 0)}: the row has no id; {empty.sum():,} in all have "
            f"none. Give every row one, or add --ignore {column} to match rows by position."
        )
    # pandas writes whole numbers so once their column has had a gap.
    if ids[0].endswith(".0") and ids.str.contains(r"^-?\d+\.0$").all():
        ids = ids.str.strip_suffix(".0")
    return Ids(ids)


def _counts(table: Table, role: str, column: str) -> NDArray[np.int32]:
    text = trimmed(table.frame[column])
    values = cells.numbers(text)
    whole = ((values % 1 == 0) & values.is_between(0, 2**31 - 1)).fill_null(False)
    if whole.all():
        return values.cast(pl.Int32).to_numpy()
    empty = (text == "").fill_null(True)
    if role != "row" and not empty.any():  # Such as `Fold01`.
        return (text.rank("dense").cast(pl.Int32) - 1).to_numpy()
    at = (~whole if role == "row" else empty).arg_max() or 0
    raise InputError(f"{table.place(at)}: {column} is {text[at] or ''!r}. Give a whole number.")


def _is_quoted(source: Any, label: str | None) -> bool:
    if is_path(source):
        return False
    if python_objects.is_frame(source):
        if hasattr(source, "lazy"):
            source = source.lazy().head(1).collect()
        source = source[label] if label in source.columns else ()
    return isinstance(next(iter(source), None), str)
