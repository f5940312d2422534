"""Finds the rows whose inputs are the same, and tells copies from rows that are equal by chance."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from evalkit.core.arrays import Codes, Mask, Matrix, is_sparse
from evalkit.core.dataset import Inputs
from evalkit.core.factorize import factorize, factorize_if_repeated
from evalkit.io.clusters.duplicate_texts import hash_texts, is_missing

_FEW, _CONTINUOUS = 10, 20
"""A column with between this many distinct values is continuous only if it has fine decimals."""
_NEARLY_ALL = 0.97
_MANY_VALUES = 20
"""Rows that agree on this many values, none of them zero or missing, do not do so by chance."""


@dataclass(frozen=True)
class Duplicates:
    codes: Codes | None
    """Rows with the same input share a number. None when all rows differ."""
    certain: bool = True
    """False if they may all be equal by chance."""


def find_duplicates(inputs: Inputs, missing: Collection[str]) -> Duplicates:
    """Compare the rows on their text and on every column.

    Where a text or a continuous value can tell copies apart, rows without one are no duplicates.
    """
    texts, table = _text_columns(inputs), inputs.table
    if table is not None:
        keys = [*(_encode_texts(text, missing) for text in texts), *_other_columns(table)]
        hashes = pl.DataFrame({str(at): key for at, key in enumerate(keys)}).hash_rows()
    elif texts:
        return Duplicates(factorize_if_repeated(hash_texts(texts[0], missing)))
    elif inputs.matrix is not None:
        hashes = _hash_matrix(inputs.matrix)
    else:  # Imported predictions may come without any input.
        return Duplicates(None)
    if (codes := factorize_if_repeated(hashes)) is None:
        return Duplicates(None)
    specific = _find_specific_cells(table) if table is not None else _find_specific(inputs.matrix)
    for text in texts:
        specific |= ~is_missing(text, missing).to_numpy()
    if not specific.any():
        return Duplicates(codes, certain=False)
    return Duplicates(factorize_if_repeated(hashes.scatter(np.flatnonzero(~specific), None)))


def find_partial_duplicates(inputs: Inputs, missing: Collection[str]) -> Iterator[Codes | None]:
    """Yield the rows that share a text, and those that differ only in a serial number or a time.

    A model can memorize such rows as well.
    """
    if (table := inputs.table) is None:
        return
    for text in _text_columns(inputs):
        yield factorize_if_repeated(hash_texts(text, missing))
    numbers = table.select(pl.col(pl.Float64))
    counts = numbers.select(pl.all().approx_n_unique())
    serial = [count.name for count in counts if count[0] > _NEARLY_ALL * len(table)]
    if serial and numbers.width - len(serial) > 1:
        rest = pl.DataFrame(
            [c for c in _other_columns(table) if c.name.split(" (")[0] not in serial]
        )
        if factorize_if_repeated(hashes := rest.hash_rows()) is not None:
            vague = np.flatnonzero(~_find_specific_cells(rest, needed=2))
            yield factorize_if_repeated(hashes.scatter(vague, None))


def _text_columns(inputs: Inputs) -> list[pl.Series]:
    """Return the text, and any columns of free text."""
    free = [] if inputs.table is None else inputs.table.select(pl.col(pl.String)).get_columns()
    return free if inputs.text is None else [inputs.text, *free]


def _other_columns(table: pl.DataFrame) -> list[pl.Series]:
    return [column for column in table if column.dtype != pl.String]


def _encode_texts(text: pl.Series, missing: Collection[str]) -> Codes:
    """Number the distinct texts, with -1 for all missing ones."""
    return np.where(is_missing(text, missing), np.int32(-1), factorize(hash_texts(text, missing)))


def _hash_matrix(x: Matrix) -> pl.Series:
    if is_sparse(x):
        return pl.Series(x @ np.random.default_rng(0).uniform(1, 2, x.shape[1]))
    return pl.Series(np.ascontiguousarray(x)).hash()


def _find_specific_cells(table: pl.DataFrame, needed: int = 1) -> Mask:
    """Mark the rows that another is unlikely to equal by chance: `needed` values are continuous."""
    values, continuous = np.zeros((2, len(table)), np.int32)
    for column in _other_columns(table):
        if column.dtype == pl.Float64:
            numbers = column.to_numpy()
            values += (present := np.abs(numbers) > 0)
            continuous += present & _is_continuous(numbers, len(table))
        else:
            values += column.is_not_null().to_numpy()
    return np.asarray((continuous >= needed) | (values >= _MANY_VALUES))


def _find_specific(x: Matrix) -> Mask:
    """Mark the rows of a matrix that another is unlikely to equal by chance."""
    specific = np.asarray((abs(x) > 0).sum(axis=1) >= _MANY_VALUES)
    for rows, values in _iter_columns(x) if not specific.all() else ():
        if _is_continuous(values, x.shape[0]):
            specific[rows] |= np.abs(values) > 0
    return specific


def _iter_columns(x: Matrix) -> Iterable[tuple[Codes | slice, Matrix]]:
    """Yield the rows and the values of the columns that could be continuous."""
    if not is_sparse(x):
        return ((slice(None), column) for column in (x.T if x.dtype.itemsize > 1 else ()))
    by_column = x.tocsc()
    full = np.flatnonzero(np.diff(by_column.indptr) > _FEW)
    spans = (slice(*by_column.indptr[each : each + 2]) for each in full)
    return ((by_column.indices[span], by_column.data[span]) for span in spans)


def _is_continuous(column: Matrix, rows: int) -> bool:
    distinct = np.unique(column[~np.isnan(column)])
    if len(distinct) > _CONTINUOUS:
        return len(distinct) > rows / 10 or bool((distinct % 1).any())
    return len(distinct) > _FEW and not np.allclose(distinct, distinct.round(1))
