"""Converts data frames, arrays and lists to tables, without modifying them."""

import sys
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from evalkit.core.arrays import is_sparse, to_canonical_csr
from evalkit.core.errors import InputError, listing
from evalkit.io.row_index import RowIndex
from evalkit.plugin.readers import Table


def _is_type(value: object, module: str, *classes: str) -> bool:
    """Check a value's type without importing the module. If it is not loaded, this is false."""
    found = sys.modules.get(module)
    return bool(found) and isinstance(value, tuple(getattr(found, name) for name in classes))


def is_frame(value: object) -> bool:
    return isinstance(value, pl.DataFrame | pl.LazyFrame) or _is_type(value, "pandas", "DataFrame")


def to_series(values: Any, name: str = "") -> pl.Series:
    """Convert a sequence with one value per row to a Series. Mixed types become strings."""
    if is_frame(values) and values.shape[1] == 1:
        values = values[values.columns[0]]
    if isinstance(values, pl.Series):
        return values.alias(name)
    if _is_type(values, "pandas", "Series", "Index", "Categorical"):
        if values.dtype == "category":
            return as_text(to_series(np.asarray(values), name)).cast(pl.Categorical)
        native = isinstance(values.dtype, np.dtype) and values.dtype != object
        values = values.to_numpy() if native else values.to_numpy(object, na_value=None)
    if is_frame(values) or is_sparse(values) or getattr(values, "ndim", 1) != 1:
        if values.shape[1:] != (1,) or is_sparse(values):
            raise InputError(
                f"{name} has the shape {values.shape}, but needs one value per row. Several labels"
                " on a row cannot be evaluated; for one-hot rows, pass their argmax."
            )
        values = np.asarray(values).ravel()
    if isinstance(values, np.ndarray) and values.dtype.kind in "Mm":
        return pl.Series(name, values.astype(f"{values.dtype.kind}8[us]"))  # Polars lacks seconds.
    if isinstance(values, np.ndarray) and values.dtype.kind in "biuf":
        return pl.Series(name, values.astype(values.dtype.newbyteorder("="), copy=False))
    if isinstance(values, str | bytes | dict | set) or not hasattr(values, "__iter__"):
        raise InputError(f"{name} must have a value per row, not be a {type(values).__name__}.")
    items = values.tolist() if isinstance(values, np.ndarray) else list(values)
    kinds = set(map(type, items)) - {type(None)}
    if kinds == {np.ndarray} and all(item is None or item.ndim == 1 for item in items):
        return pl.Series(name, [i if i is None else i.tolist() for i in items], strict=False)
    if kinds in ({str}, {bool}, {int}, {float}, {int, float}, {list}):
        return pl.Series(name, items, strict=False)
    return pl.Series(name, [_format_value(item) for item in items], pl.String)


def _format_value(value: Any) -> str | None:
    if value is None or _is_type(value, "pandas.api.typing", "NAType", "NaTType"):
        return None
    if isinstance(value, float | np.floating):
        return None if np.isnan(value) else str(value).removesuffix(".0")
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def as_text(column: pl.Series) -> pl.Series:
    """Convert a column to strings: 1.0 becomes `1`, true becomes `True`, and NaN is missing."""
    if column.dtype.is_float():
        return (column.fill_nan(None) + 0.0).cast(pl.String).str.strip_suffix(".0")
    if column.dtype == pl.Boolean:
        return column.cast(pl.String).str.to_titlecase()
    if column.dtype.is_nested() or column.dtype in (pl.Object, pl.Binary, pl.Duration):
        return pl.Series(column.name, [_format_value(item) for item in column.to_list()], pl.String)
    return column.cast(pl.String)


def strip_text(column: pl.Series) -> pl.Series:
    """Convert a column to trimmed strings. Trimming copies them, so it is done only if needed."""
    text, cell = as_text(column).to_frame().lazy(), pl.first()
    padded = (cell.str.strip_chars().str.len_bytes() != cell.str.len_bytes()).any()
    if text.select(padded).collect().item():
        text = text.select(cell.str.strip_chars())
    return text.collect().to_series()


def from_frame(frame: Any) -> Table:
    if isinstance(frame, pl.DataFrame | pl.LazyFrame):
        frame = frame.collect() if isinstance(frame, pl.LazyFrame) else frame
        return Table(frame, given=frame)
    if duplicates := [name for name, n in Counter(map(str, frame.columns)).items() if n > 1]:
        raise InputError(
            f"The data frame has {listing(duplicates)} more than once. Rename the duplicates."
        )
    return Table(pl.DataFrame([to_series(v, str(name)) for name, v in frame.items()]), given=frame)


def from_arrays(features: Any, labels: Any = None) -> Table:
    """Build a table from `X` and, unless it is None, `y`."""
    table = _features_to_table(features)
    if labels is None:
        return table
    name = "label"
    while name in table.frame.columns:
        name += "_"
    column = to_series(_order_labels(labels, features), "y").alias(name)
    if len(column) != len(table):
        raise InputError(f"X has {len(table):,} rows, but y has {len(column):,}.")
    return replace(table, frame=pl.DataFrame([*table.frame, column]), label=name)


def _order_labels(labels: Any, features: Any) -> Any:
    """Put a pandas `y` in the order of a pandas `X`."""
    index, reference = RowIndex.of(labels, "y"), RowIndex.of(features, "X")
    if not index or not reference or (order := index.order_like(reference)) is None:
        return labels
    if reference.is_fresh:  # As it is when X was transformed after both were shuffled.
        raise index.conflict(reference, "the same values in another order")
    return labels.iloc[order]


def index_names(table: Table) -> list[str]:
    """Return the names in a pandas index that are not also those of the frame's columns."""
    index, columns = RowIndex.of(table.given, ""), getattr(table.given, "columns", ())
    names = index.values.names if index else ()
    return [name for name in names if isinstance(name, str) and name not in columns]


def add_index_columns(table: Table) -> Table:
    """Add each named level of a pandas index as a column."""
    names = [name for name in index_names(table) if name not in table.frame]
    levels = [to_series(table.given.index.get_level_values(name), name) for name in names]
    return replace(table, frame=pl.DataFrame([*table.frame, *levels])) if levels else table


def _features_to_table(given: Any) -> Table:
    if is_frame(given):
        return from_frame(given)
    if is_sparse(given):
        return Table(pl.DataFrame(), to_canonical_csr(given), given=given)
    if isinstance(given, list | tuple) and given and isinstance(given[0], dict):
        return Table(pl.from_dicts(given, strict=False, infer_schema_length=None), given=given)
    if getattr(given, "ndim", 1) == 1 and not _is_nested(given):
        column = to_series(given, "X")
        if column.dtype.is_numeric():
            return Table(pl.DataFrame(), column.to_numpy()[:, None], given=given)
        return Table(as_text(column).to_frame("text"), text="text", given=given)
    try:
        array = np.asarray(given if hasattr(given, "ndim") and given.ndim > 1 else list(given))
    except (TypeError, ValueError):
        raise InputError("X must have rows that are all of the same length.") from None
    array = array.reshape(len(array), array[:1].size)
    if array.dtype.kind in "biuf":
        return Table(pl.DataFrame(), array, given=given)
    columns = [to_series(values, f"x{i}") for i, values in enumerate(array.T)]
    return Table(pl.DataFrame(columns), given=given)


def _is_nested(values: Any) -> bool:
    first = next(iter(values), None) if hasattr(values, "__len__") else None
    return isinstance(first, list | tuple | np.ndarray | pl.Series)


def stack_rows(parts: Sequence[Any]) -> Any:
    """Concatenate parts in the first one's container type. Return None if they are incompatible."""
    first = parts[0]
    if len(parts) == 1:
        return first
    if any(part is None for part in parts):
        return None
    if any(map(is_sparse, parts)):
        from scipy import sparse

        return sparse.vstack([sparse.csr_array(part) for part in parts], format="csr")
    if all(_is_type(part, "pandas", "DataFrame", "Series") for part in parts):
        return sys.modules["pandas"].concat(parts)
    if all(isinstance(part, pl.DataFrame) for part in parts):
        return pl.concat(parts, how="vertical_relaxed")
    if any(map(is_frame, parts)):
        return None
    if isinstance(first, np.ndarray):
        return np.concatenate(parts)
    return [row for part in parts for row in part]


def filter_rows(rows: Any, keep: Any) -> Any:
    """Return the rows where the mask is true, in the same type of container."""
    if rows is None or keep.all():
        return rows
    if isinstance(rows, pl.DataFrame | pl.Series):
        return rows.filter(keep)
    if isinstance(rows, list | tuple):
        return [row for row, kept in zip(rows, keep, strict=True) if kept]
    return (rows.tocsr() if is_sparse(rows) else rows)[keep]


def select_columns(frame: Any, columns: Sequence[str]) -> Any:
    """Select columns by name from the user's frame, whose column names need not be strings."""
    original = {str(name): name for name in frame.columns}
    return frame[[original[name] for name in columns]]
