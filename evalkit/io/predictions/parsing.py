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
