"""Finds the rows that are not independent: duplicates, and members of the same group."""

from collections.abc import Iterable

import numpy as np
import polars as pl
from scipy import sparse

from evalkit.core.arrays import Codes, Matrix, is_sparse
from evalkit.core.dataset import Dataset, Inputs
from evalkit.core.run import Rows

_FEW, _CONTINUOUS = 10, 20
"""A column with between this many distinct values is continuous only if it has fine decimals."""


def make_rows(dataset: Dataset) -> Rows:
    """Select what a run keeps of a data set, and find its duplicates and clusters."""
    inputs = dataset.inputs
    duplicates = factorize_if_repeated(_hash_rows(inputs))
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
        _find_clusters(duplicates if certain else None, groups),
    )


def factorize(values: pl.Series) -> Codes:
    """Encode values as integers, in order of first appearance. Each null gets its own code."""
    first = np.arange(len(values), dtype=np.int32)
    # Few values repeat, and sorting their hashes is the quickest way to find the candidates.
    hashes = values.hash()
    ordered = np.sort(hashes.to_numpy())
    collisions = pl.Series(ordered[1:][ordered[1:] == ordered[:-1]]).implode()
    repeated = (hashes.is_in(collisions) & values.is_not_null()).arg_true()
    frame = pl.DataFrame({"row": repeated, "value": values.gather(repeated)})
    first[repeated.to_numpy()] = frame.select(pl.col("row").min().over("value")).to_series()
    return (np.cumsum(first == np.arange(len(first)), dtype=np.int32) - 1)[first]


def factorize_if_repeated(values: pl.Series) -> Codes | None:
    numbers = factorize(values)
    return None if numbers.max() + 1 == len(numbers) else numbers


def _hash_rows(inputs: Inputs) -> pl.Series:
    """Hash each row's input. An empty text gets null, so that it is never a duplicate."""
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
    """Return whether identical rows must be duplicates, and cannot be equal by chance."""
    if inputs.table is not None:
        free_text = inputs.table.select(pl.col(pl.String)).width > 0
        columns = (each.to_numpy() for each in inputs.table.select(pl.col(pl.Float64)))
        return free_text or any(_is_continuous(column, inputs.rows) for column in columns)
    return any(_is_continuous(column, inputs.rows) for column in _iter_columns(inputs.matrix))


def _iter_columns(x: Matrix) -> Iterable[Matrix]:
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


def _find_clusters(duplicates: Codes | None, groups: Codes | None) -> Codes | None:
    """Join duplicates and groups into clusters, the connected components of both relations."""
    if groups is None:
        return duplicates
    if duplicates is not None:
        from scipy.sparse.csgraph import connected_components

        count = int(groups.max()) + 1
        size = count + int(duplicates.max()) + 1
        edges = groups, duplicates + count
        links = sparse.coo_array((np.ones(len(groups), bool), edges), (size, size))
        groups = connected_components(links, directed=False)[1][groups]
    return factorize_if_repeated(pl.Series(groups))
