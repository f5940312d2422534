"""Finds the rows that are not independent: copies of each other, or members of a group."""

from collections.abc import Iterable

import numpy as np
import polars as pl
from scipy import sparse

from evalkit.core.arrays import Codes, Matrix, is_sparse
from evalkit.core.dataset import Dataset, Inputs
from evalkit.core.run import Rows

_FEW, _CONTINUOUS = 10, 20
"""Between these numbers of values, only a finely measured column is continuous."""


def make_rows(dataset: Dataset) -> Rows:
    """What a run keeps of the data."""
    inputs = dataset.inputs
    duplicates = _repeats(_fingerprints(inputs))
    groups = None if dataset.groups is None else factorize(dataset.groups)
    certain = duplicates is not None and (inputs.text is not None or _has_continuous_column(inputs))
    return Rows(
        dataset.target,
        dataset.source,
        dataset.positions,
        dataset.ids,
        dataset.groups,
        inputs.text if dataset.verbatim is None else dataset.verbatim,
        dataset.columns,
        duplicates,
        _merged(duplicates if certain else None, groups),
    )


def factorize(values: pl.Series) -> Codes:
    """Equal values get the same number, in order of first appearance. Each null gets its own."""
    first = np.arange(len(values), dtype=np.int32)
    # Few values repeat, and sorting their hashes is the quickest way to find which may.
    hashes = values.hash()
    ordered = np.sort(hashes.to_numpy())
    suspects = pl.Series(ordered[1:][ordered[1:] == ordered[:-1]]).implode()
    repeated = (hashes.is_in(suspects) & values.is_not_null()).arg_true()
    frame = pl.DataFrame({"row": repeated, "value": values.gather(repeated)})
    first[repeated.to_numpy()] = frame.select(pl.col("row").min().over("value")).to_series()
    return (np.cumsum(first == np.arange(len(first)), dtype=np.int32) - 1)[first]


def _repeats(values: pl.Series) -> Codes | None:
    numbers = factorize(values)
    return None if numbers.max() + 1 == len(numbers) else numbers


def _fingerprints(inputs: Inputs) -> pl.Series:
    """Equal for equal rows. An empty text is nobody's copy."""
    if inputs.text is not None:
        return pl.select(pl.when(inputs.text != "").then(inputs.text.hash())).to_series()
    if inputs.table is not None:
        return inputs.table.hash_rows()
    x = inputs.matrix
    assert x is not None
    if is_sparse(x):
        return pl.Series(x @ np.random.default_rng(0).uniform(1, 2, x.shape[1]))
    return pl.Series(np.ascontiguousarray(x)).hash()


def _has_continuous_column(inputs: Inputs) -> bool:
    """Identical rows can then only be copies; otherwise they may repeat by chance."""
    if inputs.table is not None:
        free_text = inputs.table.select(pl.col(pl.String)).width > 0
        columns = (each.to_numpy() for each in inputs.table.select(pl.col(pl.Float64)))
        return free_text or any(_is_continuous(column, inputs.rows) for column in columns)
    return any(_is_continuous(column, inputs.rows) for column in _columns(inputs.matrix))


def _columns(x: Matrix) -> Iterable[Matrix]:
    if not is_sparse(x):
        return x.T if x.dtype.itemsize > 1 else ()
    by_column = x.tocsc()
    full = np.flatnonzero(np.diff(by_column.indptr) > _FEW)
    return (by_column.data[slice(*by_column.indptr[each : each + 2])] for each in full)


def _is_continuous(column: Matrix, rows: int) -> bool:
    distinct = np.unique(column[~np.isnan(column)])
    if len(distinct) > _CONTINUOUS:
        return len(distinct) > rows / 10 or bool((distinct % 1).any())
    return len(distinct) > _FEW and not np.allclose(distinct, distinct.round(1))


def _merged(duplicates: Codes | None, groups: Codes | None) -> Codes | None:
    if groups is None:
        return duplicates
    if duplicates is not None:
        from scipy.sparse.csgraph import connected_components

        count = int(groups.max()) + 1
        size = count + int(duplicates.max()) + 1
        links = sparse.coo_array(
            (np.ones(len(groups), bool), (groups, duplicates + count)), (size, size)
        )
        groups = connected_components(links, directed=False)[1][groups]
    return _repeats(pl.Series(groups))
