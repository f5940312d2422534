"""Finds the columns that identify a prediction file's rows, its items and their samples."""

from collections.abc import Sequence

import polars as pl

from evalkit.io import column_names, column_types
from evalkit.io.column_names import find_conventional, is_id
from evalkit.io.predictions import names, parsing
from evalkit.io.python_objects import strip_text
from evalkit.plugin.readers import Table

_FEW_ROWS = 20
_FEW_ITEMS = 10
_KEYS = ("sample", "index", "key", "name", "file", "filename", "file_name", "path", "image", "url")
_OUTPUT_WORDS = names.PREDICTION_WORDS | names.SCORE_WORDS | {"answer", "response", "output"}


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
        column, is_item = table.frame[name], names.is_item(name)
        is_key = is_id(name) or name.casefold() in ("item", "qid")
        is_first = name == table.frame.columns[0] and not names.split_words(name) & _OUTPUT_WORDS
        may_be = is_key or is_first or name.casefold() in _KEYS
        if not ((is_item or may_be) if label else (is_item and is_key)) or column.dtype.is_nested():
            continue
        # Without a name that says so, it takes many items and many repeats.
        count = column.n_unique()
        is_likely = 1 < count < len(table) if is_item else _FEW_ITEMS <= count <= len(table) / 1.5
        if is_likely and not column.has_nulls():
            counts[name] = count
    for name in sorted(counts, key=lambda name: -counts[name]):
        if label is None:
            return name
        if count_distinct(table, label) < counts[name] == count_distinct(table, name, label):
            return name
    return None


def numbers_samples(table: Table, row_id: str | None, label: str | None, name: str) -> bool:
    """Whether a column's values each come with the same items, as far as the file shows."""
    column = table.frame[name]
    if column.dtype.is_nested() or not 1 < column.n_unique() <= len(table) / 2:
        return False
    if row_id and (ids := count_distinct(table, row_id)) < len(table):
        pairs = table.frame[[row_id, name]].unique()
        if names.is_training_run(name):  # Each run may have drawn its own test set.
            return len(pairs) > ids
        return pairs[name].unique_counts().max() == ids
    return parsing.is_numeric(column) and has_copies(table, row_id, label, name)


def has_copies(table: Table, row_id: str | None, label: str | None, name: str) -> bool:
    """Whether each value of a column comes with the same rows, although no id repeats."""
    column = table.frame[name]
    if not 1 < (values := column.n_unique()) <= len(table) / 2:
        return False
    if not label:
        return not row_id and column.unique_counts().n_unique() == 1
    cells = pl.DataFrame({"label": table.frame[label], "copy": column}).group_by(pl.all()).len()
    return len(cells) == values * len(cells.select("label", "len").unique())


def may_name_rows(column: pl.Series) -> bool:
    """Whether a column, such as one of file names, is varied text that no system wrote."""
    is_text = column.dtype == pl.String and not parsing.is_numeric(column)
    return is_text and not names.is_remark(column.name) and parsing.distinct_ratio(column) > 0.5


def find_group(table: Table, free: Sequence[str], row_id: str | None) -> str | None:
    """Find a column called `group`, unless it has so few values that they are categories."""
    for name in filter(names.is_group, free):
        if not _FEW_ITEMS <= count_distinct(table, name) < len(table):
            continue
        if not row_id or count_distinct(table, row_id, name) == count_distinct(table, row_id):
            return name
    return None


def find_split(table: Table, free: Sequence[str]) -> str | None:
    """Find a column that sets training or validation rows apart, or that may do so by number."""
    for name in filter(names.is_split, free):
        column = table.frame[name]
        if column.dtype.is_nested() or not 1 < column.n_unique() <= _FEW_ROWS:
            continue
        parts = {names.split_part(name, each or "") for each in strip_text(column.unique())}
        is_numbered = "split" in names.split_words(name) and parsing.is_numeric(column)
        is_unclear = names.may_flag_validation(name) or (is_numbered and not names.is_fold(name))
        if parts & {"train", "validation"} or is_unclear:
            return name
    return None


def count_distinct(table: Table, *columns: str) -> int:
    return table.frame[list(columns)].n_unique()


def is_index(table: Table, name: str) -> bool:
    """Whether a column is an index that pandas wrote."""
    key, first = column_names.normalize_name(name), column_names.default_name(0)
    return table.named and (key in ("index", first) or key.startswith("unnamed:"))
