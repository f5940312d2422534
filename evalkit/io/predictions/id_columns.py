"""Finds the columns that identify a prediction file's rows, its items and their samples."""

from collections.abc import Sequence

import polars as pl

from evalkit.io import column_names, column_types
from evalkit.io.column_names import find_conventional, is_id
from evalkit.io.predictions import names, parsing
from evalkit.plugin.readers import Table

_FEW_ROWS = 20
_ITEMS = ("item", "qid")


def find_id(table: Table, free: Sequence[str]) -> str | None:
    """Find the column that is called the id, or that has a different value on most lines."""
    if found := find_conventional((*names.TOOL_IDS, {"id"}), free):
        return found[0]
    if table.frame.width < 2 or not free:
        return None
    # `class_id` is not a row id.
    variety = {name: parsing.distinct_ratio(table.frame[name]) for name in free if is_id(name)}
    best = max(variety, key=lambda name: (not is_index(table, name), variety[name]), default=None)
    if best and variety[best] > 0.5:
        return best
    first = table.frame[free[0]]
    if first.name != table.frame.columns[0] or find_conventional(names.PREDICTIONS, free[:1]):
        return None
    likely = len(first) > _FEW_ROWS or not table.named or is_index(table, first.name)
    words = column_types.mean_words(column_types.sample_values(first)) if likely else 0
    unique = likely and words < 3 and parsing.distinct_ratio(first) == 1
    fractional = unique and parsing.is_fractional(first.head(parsing.SAMPLE_ROWS))
    return first.name if unique and not fractional else None


def find_items(table: Table, free: Sequence[str], label: str | None) -> str | None:
    """Find a column such as `question_id`, whose values repeat and each have one true label."""
    counts = {}
    for name in free:
        is_named = names.is_item(name) and (label or is_id(name) or name.casefold() in _ITEMS)
        may_be = label and (is_id(name) or name.casefold() in ("sample", "index"))
        if (is_named or may_be) and not table.frame[name].dtype.is_nested():
            counts[name] = table.frame[name].n_unique()
    for name in sorted(counts, key=lambda name: -counts[name]):
        if not 1 < counts[name] < len(table) or table.frame[name].has_nulls():
            continue
        if label is None or table.frame[label].n_unique() < counts[name] == count_distinct(
            table, name, label
        ):
            return name
    return None


def numbers_samples(table: Table, row_id: str | None, name: str) -> bool:
    """Whether a column's values repeat, and one of them comes with every id."""
    column = table.frame[name]
    if column.dtype.is_nested() or (values := column.n_unique()) == 1 or values > len(table) / 2:
        return False
    if row_id is None:
        return column.unique_counts().n_unique() == 1
    ids = table.frame.group_by(name).agg(pl.nth(table.frame.get_column_index(row_id)).n_unique())
    return ids[row_id].max() == table.frame[row_id].n_unique() < len(table)


def count_distinct(table: Table, *columns: str) -> int:
    return table.frame[list(columns)].n_unique()


def is_index(table: Table, name: str) -> bool:
    """Whether a column is an index that pandas wrote."""
    key, first = column_names.normalize_name(name), column_names.default_name(0)
    return table.named and (key in ("index", first) or key.startswith("unnamed:"))
