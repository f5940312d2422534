"""Parses and compacts the columns of a prediction file."""

import numpy as np
import polars as pl

from evalkit.io.python_objects import as_text, strip_text

SAMPLE_ROWS = 10_000


def parse_floats(column: pl.Series) -> pl.Series:
    """Parse numbers, with null for other cells. Probabilities have no thousands separator."""
    if column.dtype.is_numeric():
        return column.cast(pl.Float64).fill_nan(None)
    text = strip_text(column)
    parsed = text.cast(pl.Float64, strict=False)
    if parsed.null_count() > text.null_count():
        parsed = text.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    return parsed.fill_nan(None)


def is_numeric(column: pl.Series) -> bool:
    """Whether most non-empty cells are numbers."""
    return parse_floats(top := column.head(SAMPLE_ROWS)).count() > top.count() / 2


def is_fractional(column: pl.Series) -> bool:
    """Whether the cells are numbers, and not all integers."""
    return is_numeric(column) and bool(np.any(parse_floats(column).drop_nulls().to_numpy() % 1))


def is_share(column: pl.Series) -> bool:
    """Whether the first cells are numbers from 0 to 1."""
    top = column.head(SAMPLE_ROWS)
    return (
        not top.dtype.is_nested() and is_numeric(top) and parse_floats(top).is_between(0, 1).all()
    )


def is_vector(column: pl.Series) -> bool:
    """Whether the cells are lists, or their text as in `[0.2, 0.8]`."""
    return column.dtype.is_nested() or str(column[0]).startswith("[")


def parse_vectors(column: pl.Series) -> pl.Series:
    """Convert a column for which `is_vector` holds to lists of numbers."""
    if isinstance(column.dtype, pl.Struct) and "values" in column.struct.fields:  # Spark's vectors.
        column = column.struct.field("values")
    if not (isinstance(column.dtype, pl.List | pl.Array) and column.dtype.inner.is_numeric()):
        column = as_text(column).str.extract_all(r"[^\[\],\s]+")
    return column.cast(pl.List(pl.Float64), strict=False)


def distinct_ratio(column: pl.Series) -> float:
    """Return the fraction of distinct values among the first rows."""
    return strip_text(top := column.head(SAMPLE_ROWS)).n_unique() / len(top)


def compact(column: pl.Series) -> pl.Series:
    """Store repetitive strings as an `Enum`, which takes one byte per row instead of sixteen."""
    return to_enum(column) if column.dtype == pl.String and distinct_ratio(column) < 0.5 else column


def to_enum(column: pl.Series) -> pl.Series:
    """Convert a column to an `Enum` of its values as strings."""
    if isinstance(column.dtype, pl.Enum):
        return column
    text = as_text(column)
    distinct = text.to_frame().lazy().unique().drop_nulls().collect(engine="streaming")
    return text.cast(pl.Enum(distinct.to_series()))


def unescape_formulas(column: pl.Series) -> pl.Series:
    """Remove the apostrophe that stops a spreadsheet from running a cell as a formula."""
    if column.dtype != pl.String or not column.str.starts_with("'").any():
        return column
    return column.str.replace(r"^'('*[=+\-@\t\r])", "$1")
