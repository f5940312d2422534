"""Reads a column of numeric vectors, such as embeddings, as one column for each component."""

import re
from dataclasses import replace

import polars as pl

from evalkit.core.errors import InputError
from evalkit.core.options import ReadOptions
from evalkit.io import column_names
from evalkit.plugin.readers import Table

_COMPONENT = r"([-+]?(\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?|nan|\.\.\.)"
_VECTOR = re.compile(rf"\s*[\[({{]+\s*{_COMPONENT}([,;\s]+{_COMPONENT})+\s*[\])}}]+\s*", re.I)
_INTERVAL = re.compile(r"\(.*\]|\[.*\)")
"""A bin, as pandas and R write it."""


def expand_vectors(table: Table, reading: ReadOptions) -> Table:
    """Replace each column of vectors with `name[0]`, `name[1]`..., unless the rows are texts."""
    names = table.frame.columns
    is_text = column_names.find_conventional([column_names.ONLY_TEXTS], names)
    if reading.text or is_text or table.text:
        return table
    options = (reading.label or table.label, reading.id, reading.group, *reading.ignore)
    taken = {column_names.find_column(name, names) for name in options if isinstance(name, str)}
    taken.update(column_names.find_conventional(column_names.LABELS, names))
    found = {c.name: _split(c, table) for c in table.frame if c.name not in taken and _is_vector(c)}
    if not any(found.values()):
        return table
    columns = [each for column in table.frame for each in found.get(column.name) or [column]]
    return replace(table, frame=pl.DataFrame(columns))


def _is_vector(column: pl.Series) -> bool:
    if isinstance(column.dtype, pl.List | pl.Array):
        return column.dtype.inner.is_numeric()
    cells = column.head(20).to_list() if column.dtype == pl.String else []
    if any(_INTERVAL.fullmatch(cell) for cell in cells if cell):
        return False
    return any(cells) and all(_VECTOR.fullmatch(cell) for cell in cells if cell)


def _split(column: pl.Series, table: Table) -> list[pl.Series]:
    """Return the components, or nothing for lists of whole numbers that vary in length."""
    if column.dtype == pl.String:
        if (row := column.str.contains("...", literal=True).index_of(True)) is not None:
            raise InputError(
                f"{table.place(row)}: the vector in {column.name!r} was shortened with '...' when"
                " it was written. Write it in full, or leave the column out with --ignore."
            )
        column = column.str.extract_all(r"[^\[\](){},;\s]+")
    vectors = column.cast(pl.List(pl.Float64), strict=False)
    lengths = vectors.list.len().replace(0, None)
    if not lengths.count():
        return []
    width = lengths.drop_nulls()[0]
    if (row := (lengths != width).index_of(True)) is not None:
        if (vectors.explode() % 1 == 0).all():
            return []
        raise InputError(
            f"{table.place(row)}: {column.name!r} holds vectors of {width:,} numbers, but here"
            f" {lengths[row]:,}. Give them one length, or leave the column out with --ignore."
        )
    return [
        vectors.list.get(at, null_on_oob=True).alias(f"{column.name}[{at}]") for at in range(width)
    ]
