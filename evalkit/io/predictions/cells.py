"""The cells of a prediction file, as numbers and as they were before they were written."""

import numpy as np
import polars as pl

from evalkit.io.python_objects import as_text, trimmed

SAMPLE = 10_000


def numbers(column: pl.Series) -> pl.Series:
    """Null where a cell is not a number. No probability has a thousands separator."""
    if column.dtype.is_numeric():
        return column.cast(pl.Float64).fill_nan(None)
    text = trimmed(column)
    parsed = text.cast(pl.Float64, strict=False)
    if parsed.null_count() > text.null_count():
        parsed = text.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    return parsed.fill_nan(None)


def is_numeric(column: pl.Series) -> bool:
    """Whether most filled cells are numbers."""
    return numbers(top := column.head(SAMPLE)).count() > top.count() / 2


def is_fractional(column: pl.Series) -> bool:
    """Whether the cells are numbers, and not all whole."""
    return is_numeric(column) and bool(np.any(numbers(column).drop_nulls().to_numpy() % 1))


def variety(column: pl.Series) -> float:
    """1 if all of the first cells differ."""
    return trimmed(top := column.head(SAMPLE)).n_unique() / len(top)


def compact(column: pl.Series) -> pl.Series:
    """A few recurring strings take a byte a row, not sixteen."""
    return enumerated(column) if column.dtype == pl.String and variety(column) < 0.5 else column


def enumerated(column: pl.Series) -> pl.Series:
    """The cells' text as an `Enum`."""
    if isinstance(column.dtype, pl.Enum):
        return column
    text = as_text(column)
    distinct = text.to_frame().lazy().unique().drop_nulls().collect(engine="streaming")
    return text.cast(pl.Enum(distinct.to_series()))


def unguarded(column: pl.Series) -> pl.Series:
    """Without the apostrophe that keeps a spreadsheet from running a cell as a formula."""
    if column.dtype != pl.String or not column.str.starts_with("'").any():
        return column
    return column.str.replace(r"^'('*[=+\-@\t\r])", "$1")
