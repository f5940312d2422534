"""A feature matrix with column names, and functions for both dense and sparse matrices."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from evalkit.core import limits
from evalkit.core.arrays import Floats, Index, Matrix, is_sparse
from evalkit.core.errors import LimitError
from evalkit.features.tokens import NO_FEATURE, drop_missing

Names: TypeAlias = Callable[[Index], list[str]]
"""Maps column indices to names, so that millions of n-gram names are built only on demand."""


def default_names(columns: Index) -> list[str]:
    return [f"x{column}" for column in columns]


def listed(names: Sequence[str]) -> Names:
    return lambda columns: [names[column] for column in columns.tolist()]


@dataclass(frozen=True, eq=False)
class Features:
    values: Matrix
    names: Names = default_names

    @property
    def width(self) -> int:
        return int(self.values.shape[1])

    def with_values(self, values: Matrix) -> Self:
        """Return features with the same column names and other values."""
        return replace(self, values=values)

    def rows(self, rows: Index | slice) -> Self:
        by_position = self.values.iloc if hasattr(self.values, "iloc") else self.values
        return self.with_values(by_position[rows])

    def columns(self, columns: Index) -> "Features":
        """Select these columns, which must be in ascending order."""
        if len(columns) == self.width:
            return self
        x = self.values
        kept = _take_sparse_columns(x, columns) if is_sparse(x) else x.take(columns, axis=1)
        return Features(kept, _subset_names(self.names, columns))

    @staticmethod
    def hstack(parts: Sequence["Features"]) -> "Features":
        if len(parts) == 1:
            return parts[0]
        blocks = [part.values for part in parts]
        names = concatenate_names([part.names for part in parts], [part.width for part in parts])
        if any(map(is_sparse, blocks)):
            return Features(sparse.hstack(list(map(_as_sparse, blocks)), format="csr"), names)
        return Features(np.hstack(blocks), names)


def _as_sparse(x: Matrix) -> Matrix:
    """Convert to CSR, several times faster than SciPy, which goes through COO format."""
    if is_sparse(x) or not 0 < x.size < 2**31:
        return sparse.csr_array(x)
    rows, width = x.shape
    columns, offsets = np.arange(width, dtype=np.int32), np.arange(rows + 1, dtype=np.int32) * width
    result = sparse.csr_array((x.flatten(), np.tile(columns, rows), offsets), x.shape)
    result.eliminate_zeros()
    return result


def _take_sparse_columns(x: Matrix, columns: Index) -> Matrix:
    """Select ascending columns, twice as fast as SciPy, which allows repeats and any order."""
    renumbered = np.full(x.shape[1], NO_FEATURE, x.indices.dtype)
    renumbered[columns] = np.arange(len(columns), dtype=x.indices.dtype)
    data, indices, offsets = x.data, renumbered[x.indices], x.indptr
    if indices.min(initial=0) == NO_FEATURE:
        kept, offsets = drop_missing(indices, offsets)
        data, indices = data[kept], indices[kept]
    return _csr_like(x, data, indices, offsets, len(columns))


def _csr_like(x: Matrix, data: NDArray[Any], indices: Index, offsets: Index, width: int) -> Matrix:
    """Build a matrix whose entries are in x's order, so SciPy need not check that order again."""
    result = type(x)((data, indices, offsets), (x.shape[0], width))
    if x.has_canonical_format:
        result.has_canonical_format = True
    return result


def _subset_names(names: Names, columns: Index) -> Names:
    return lambda selected: names(columns[selected])


def concatenate_names(names: Sequence[Names], widths: Sequence[int]) -> Names:
    return partial(_look_up_names, names, np.cumsum([0, *widths]))


def _look_up_names(names: Sequence[Names], starts: Index, columns: Index) -> list[str]:
    result = np.empty(len(columns), object)
    for part, start, end in zip(names, starts, starts[1:], strict=False):
        inside = (start <= columns) & (columns < end)
        result[inside] = part(columns[inside] - start)
    return list(result)


def dense(x: Matrix) -> Matrix:
    """Convert to a NumPy array. Raise `LimitError` if it would exceed the memory limit."""
    if not is_sparse(x):
        return x
    check_dense_size(*x.shape)
    return x.toarray()


def check_dense_size(rows: int, columns: int) -> None:
    size = rows * columns * 8
    if size > limits.DENSE_BYTES:
        raise LimitError(
            f"a dense {rows:,} × {columns:,} matrix would take {size / limits.GIB:,.1f} GiB, past "
            f"the limit of {limits.DENSE_BYTES / limits.GIB:g} GiB. Keep fewer features, with "
            "min_count or select(k=...)."
        )


def stored(x: Matrix) -> NDArray[Any]:
    """Return the stored values, which for a sparse matrix leave out the implicit zeros."""
    return x.data if is_sparse(x) else x  # type: ignore[no-any-return]


def mapped(x: Matrix, function: Callable[[NDArray[Any]], NDArray[Any]]) -> Matrix:
    """Apply an elementwise function that maps 0 to 0. A sparse result shares x's indices."""
    if is_sparse(x):
        return _csr_like(x, function(x.data), x.indices, x.indptr, x.shape[1])
    return function(x)


def read_only(x: Matrix) -> Matrix:
    """Return a view of the matrix whose values cannot be modified."""

    def lock(values: NDArray[Any]) -> NDArray[Any]:
        view = values.view()
        view.flags.writeable = False
        return view

    return mapped(x, lock)


def presence(x: Matrix) -> Matrix:
    """Binarize a matrix: 1 where a value is positive, and 0 elsewhere."""
    return mapped(x, lambda values: (values > 0).astype(np.int32))


def moments(x: Matrix) -> tuple[Floats, Floats]:
    """Return each column's mean and variance, in two passes for numerical stability."""
    n_rows, n_features = x.shape
    if not is_sparse(x):
        return x.mean(axis=0, dtype=float), x.var(axis=0, dtype=float)
    mean = np.bincount(x.indices, x.data, n_features) / n_rows
    zeros = n_rows - np.bincount(x.indices, minlength=n_features)
    squares = np.bincount(x.indices, (x.data - mean[x.indices]) ** 2, n_features)
    return mean, (squares + zeros * mean**2) / n_rows
