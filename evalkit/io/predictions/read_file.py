"""Reads one file, frame or array of predictions or true labels, keeping only what is needed."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from evalkit.core.arrays import Index, is_sparse
from evalkit.core.errors import InputError, UsageError
from evalkit.core.options import ComparePredictionsOptions
from evalkit.io import python_objects
from evalkit.io.alignment import apply_column_names
from evalkit.io.clusters.entities import is_entity
from evalkit.io.labels import check_class_count
from evalkit.io.predictions import columns, id_columns, layouts, names, parsing
from evalkit.io.predictions.columns import PredictionColumns
from evalkit.io.predictions.probabilities import sum_to_one
from evalkit.io.predictions.row_keys import RowIds
from evalkit.io.python_objects import as_text, strip_text
from evalkit.io.sources import open_source, read_source
from evalkit.pipeline.registry import Registry
from evalkit.plugin.readers import File, Table

_NUMBERED = ("row", "cluster", "repeat", "fold", "train_size")


@dataclass(frozen=True)
class PredictionFile:
    """A table of predictions or of true labels, with the roles of its columns."""

    table: Table
    """The data, without the ids and without unused columns."""
    roles: PredictionColumns
    header: tuple[str, ...]
    """The names of all of the original columns."""
    ids: RowIds | None = None
    numbering: Mapping[str, NDArray[np.int32]] = field(default_factory=dict)
    """The columns that number the rows, clusters and splits, as integers by role."""
    string_labels: bool = False
    """Whether Python gave the true labels as strings, so that 10 sorts before 2."""
    slices: tuple[str, ...] = ()
    """The columns that `--slice` names."""

    @property
    def name(self) -> str:
        return self.table.name

    def __len__(self) -> int:
        return len(self.table)

    def __getitem__(self, column: str) -> pl.Series:
        return self.table.frame[column]

    def take(self, lines: Index) -> Self:
        """Select, repeat or reorder the lines."""
        ids = RowIds(self.ids.text().gather(lines)) if self.ids else None
        numbering = {role: numbers[lines] for role, numbers in self.numbering.items()}
        table = layouts.take_lines(self.table, lines)
        return replace(self, table=table, ids=ids, numbering=numbering)


@dataclass(frozen=True)
class PredictionFileReader:
    reading: ComparePredictionsOptions
    registry: Registry

    def read_true_labels(self, source: Any) -> PredictionFile:
        table = self._read_table(source, "the truth", "label")
        if table.matrix is not None and not table.label:
            raise InputError(f"{table.name} needs one label per row. If one-hot, pass the argmax.")
        if columns.is_saved_predictions(table):
            table = _unescape_table(table)
        return self._reduce(source, table, columns.find_label_roles(table, self.reading))

    def read_predictions(self, source: Any, name: str) -> dict[str | None, PredictionFile]:
        """Read a source as one file under None or, in long form, as one for each system."""
        table = _unescape_table(self._read_table(source, name, "prediction"))
        if table.matrix is not None:
            if is_path(source) or is_sparse(table.matrix):
                raise InputError(f"{table.name} holds features. Give predictions, one per row.")
            return {None: PredictionFile(table, PredictionColumns(), ())}
        layouts.refuse_logs(table)
        roles = columns.find_prediction_roles(table, self.reading)
        files: dict[str | None, PredictionFile] = {}
        for system, part in layouts.split_by_system(table, roles).items():
            own = columns.find_prediction_roles(part, self.reading)
            layouts.check_copies(part, own)
            files[system] = replace(
                self._reduce(source, part, own), header=tuple(table.frame.columns)
            )
        if not files:
            layouts.check_copies(table, roles)
        return files or {None: self._reduce(source, table, roles)}

    def _read_table(self, source: Any, name: str, column: str) -> Table:
        if is_path(source):
            return self._read_file(source)
        if python_objects.is_frame(source):
            table = python_objects.from_frame(_reset_named_index(source))
        else:
            table = _values_to_table(source, name, column)
        return read_source(replace(table, name=name, given=None), self.reading, self.registry)

    def _read_file(self, path: Any) -> Table:
        reading, file = self.reading, open_source(path, self.reading, self.registry)
        table = read_source(file, reading, self.registry)
        headerless = not (table.named or reading.columns or reading.reader)
        if headerless and (numbered := layouts.read_numbered_header(table)):
            return numbered
        # A label such as `5 stars` is not two columns.
        if headerless and isinstance(file, File) and table.frame.width > 1:
            delimited = re.search(r"[\t,;|]", file.head[0])
            repeats = all(parsing.distinct_ratio(column) < 1 for column in table.frame)
            if not delimited and repeats and not sum_to_one(table.frame.get_columns()):
                table = read_source(file, replace(reading, reader="lines"), self.registry)
        return table if table.frame.width == 1 else apply_column_names(table, reading.columns)

    def _reduce(self, source: Any, table: Table, roles: PredictionColumns) -> PredictionFile:
        header, frame = tuple(table.frame.columns), table.frame
        if roles.label:
            check_class_count(frame[roles.label], f"{table.name}: the column {roles.label!r}")
        numbered = {role: getattr(roles, role) for role in _NUMBERED}
        numbering = {role: _parse_integers(table, role, n) for role, n in numbered.items() if n}
        slices = tuple(filter(None, (columns.resolve_column(table, n) for n in self.reading.slice)))
        needed = {roles.label, roles.text, roles.group, roles.sample, roles.train_folds, *slices}
        needed |= {roles.split}
        needed |= {*roles.predicted, *roles.probabilities, None if roles.row else roles.fold}
        needed |= {name for name in roles.others if is_entity(name) or names.is_fold(name)}
        if roles.predicted:  # Some of the others may turn out to be their probabilities.
            needed |= {n for n in roles.others if names.is_score(n) or parsing.is_share(frame[n])}
        # Other columns may show that rows were mismatched. Beside true ids, only names can.
        is_keyed = roles.row or (roles.id and not id_columns.is_index(table, roles.id))
        needed |= {n for n in roles.others if not is_keyed or id_columns.may_name_rows(frame[n])}
        kept = [each for each in frame if each.name in needed or not (roles.id or roles.row)]
        ignored = {columns.resolve_column(table, name) for name in self.reading.ignore}
        kept = [c for c in kept if not (c.name in ignored and id_columns.is_index(table, c.name))]
        if markers := [each.strip() for each in self.reading.missing]:
            kept = [
                each.set(strip_text(each).is_in(markers).fill_null(False), None)
                for each in map(as_text, kept)
            ]
        frame = pl.DataFrame([c if c.name == roles.text else parsing.compact(c) for c in kept])
        ids = _read_ids(table, roles.id) if roles.id else None
        string_labels = bool(roles.label) and _has_string_labels(source, roles.label)
        table = replace(table, frame=frame, matrix=None)
        return PredictionFile(table, roles, header, ids, numbering, string_labels, slices)


def is_path(source: object) -> bool:
    return isinstance(source, str | os.PathLike)


def use_fold_column(truth: PredictionFile) -> PredictionFile:
    """Take the folds from the true labels, if they have a column such as `kfold`."""
    if not (name := next(filter(names.is_fold, truth.roles.others), None)):
        return truth
    others = tuple(each for each in truth.roles.others if each != name)
    numbering = {**truth.numbering, "fold": _parse_integers(truth.table, "fold", name)}
    return replace(truth, roles=replace(truth.roles, fold=name, others=others), numbering=numbering)


def add_column(file: PredictionFile, role: Literal["id", "group"], values: Any) -> PredictionFile:
    """Add the ids or the groups that were passed from Python as a sequence."""
    column = python_objects.to_series(values, role)
    if len(column) != len(file):
        raise UsageError(f"{role} has {len(column):,} values for {len(file):,} rows.")
    table = replace(file.table, frame=file.table.frame.with_columns(column))
    if role == "id":
        return replace(file, ids=_read_ids(table, role), roles=replace(file.roles, id=role))
    return replace(file, table=table, roles=replace(file.roles, group=role))


def _values_to_table(values: Any, name: str, column: str) -> Table:
    if hasattr(values, "__array__") and not hasattr(values, "name"):  # Such as a tensor.
        values = np.asarray(values)
    first: Any = values[0] if isinstance(values, list | tuple) and values else None
    if (
        isinstance(first, list)
        and first
        and isinstance(first[0], dict)
        and {*first[0]} == {"label", "score"}
    ):
        # A Hugging Face pipeline lists the best classes, or all of them, for each row.
        is_best = len(first) == 1
        rows = [r[0] if is_best else {f"p_{c['label']}": c["score"] for c in r} for r in values]
        return python_objects.from_arrays(rows)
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


def _reset_named_index(frame: Any) -> Any:
    """Turn a named pandas index into a column."""
    name = getattr(getattr(frame, "index", None), "name", None)
    return frame.reset_index() if name is not None and name not in frame.columns else frame


def _unescape_table(table: Table) -> Table:
    if table.lines is None:
        return table
    header = parsing.unescape_formulas(pl.Series(table.frame.columns, dtype=pl.String))
    named = dict(zip(header, map(parsing.unescape_formulas, table.frame), strict=True))
    return replace(table, frame=pl.DataFrame(named))


def _read_ids(table: Table, column: str) -> RowIds:
    ids = python_objects.as_text(table.frame[column])
    # Trimming copies every id, so the whole column is trimmed only if some part needs it.
    if any((strip_text(part) != part).any() for [part] in ids.to_frame().iter_slices(2**18)):
        ids = strip_text(ids)
    if (empty := (ids == "").fill_null(True)).any():
        raise InputError(
            f"{table.place(empty.arg_max() or 0)}: the row has no id; {empty.sum():,} in all have "
            "none. Give every row one."
        )
    # pandas writes integers as floats once their column has had a missing value.
    if ids[0].endswith(".0") and ids.str.contains(r"^-?\d+\.0$").all():
        ids = ids.str.strip_suffix(".0")
    return RowIds(ids)


def _parse_integers(table: Table, role: str, column: str) -> NDArray[np.int32]:
    text = strip_text(table.frame[column])
    values = parsing.parse_floats(text)
    whole = ((values % 1 == 0) & values.is_between(0, 2**31 - 1)).fill_null(False)
    if whole.all():
        return values.cast(pl.Int32).to_numpy()
    empty = (text == "").fill_null(True)
    is_named = role in ("repeat", "fold", "cluster")
    if is_named and not empty.any():  # Such as `Fold01`, and caret's `Fold1.Rep2`.
        text = text.str.replace(r"^Fold\d+\.", "") if role == "repeat" else text
        return (text.rank("dense").cast(pl.Int32) - 1).to_numpy()
    at = (empty if is_named else ~whole).arg_max() or 0
    raise InputError(f"{table.place(at)}: {column} is {text[at] or ''!r}. Give a whole number.")


def _has_string_labels(source: Any, label: str | None) -> bool:
    if is_path(source):
        return False
    if python_objects.is_frame(source):
        if hasattr(source, "lazy"):
            source = source.lazy().head(1).collect()
        source = source[label] if label in source.columns else ()
    return isinstance(next(iter(source), None), str)
