"""A matrix with names for its columns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from evalkit.core import limits
from evalkit.core.arrays import Index, Matrix, is_sparse
from evalkit.core.errors import LimitError

Names: TypeAlias = Callable[[Index], list[str]]
"""Gives the names of these columns. Millions of n-grams are only spelled out when asked for."""


def numbered(columns: Index) -> list[str]:
    return [f"x{column}" for column in columns]


def listed(names: Sequence[str]) -> Names:
    return lambda columns: [names[column] for column in columns.tolist()]


@dataclass(frozen=True, eq=False)
class Features:
    values: Matrix
    names: Names = numbered

    @property
    def width(self) -> int:
        return int(self.values.shape[1])

    def with_values(self, values: Matrix) -> Self:
        """The same columns, holding other values."""
        return replace(self, values=values)

    def rows(self, rows: Index | slice) -> Self:
        by_position = self.values.iloc if hasattr(self.values, "iloc") else self.values
        return self.with_values(by_position[rows])

    def columns(self, columns: Index) -> "Features":
        """Only these columns, given in ascending order."""
        if len(columns) == self.width:
            return self
        x = self.values
        kept = _sparse_columns(x, columns) if is_sparse(x) else x.take(columns, axis=1)
        return Features(kept, subset(self.names, columns))

    @staticmethod
    def side_by_side(parts: Sequence["Features"]) -> "Features":
        if len(parts) == 1:
            return parts[0]
        blocks = [part.values for part in parts]
        values: Matrix
        if any(map(is_sparse, blocks)):
            values = sparse.hstack(list(map(_as_sparse, blocks)), format="csr")
        else:
            values = np.hstack(blocks)
        return Features(values, joined([p.names for p in parts], [p.width for p in parts]))


def _as_sparse(x: Matrix) -> Matrix:
    """Several times faster than SciPy's conversion, which goes through coordinates."""
    if is_sparse(x) or not 0 < x.size < 2**31:
        return sparse.csr_array(x)
    rows, width = x.shape
    columns, offsets = np.arange(width, dtype=np.int32), np.arange(rows + 1, dtype=np.int32) * width
    result = sparse.csr_array((x.flatten(), np.tile(columns, rows), offsets), x.shape)
    result.eliminate_zeros()
    return result


def _sparse_columns(x: Matrix, columns: Index) -> Matrix:
    """Twice as fast as SciPy's indexing, which allows for repeats and any order."""
    renumbered = np.full(x.shape[1], -1, x.indices.dtype)
    renumbered[columns] = np.arange(len(columns), dtype=x.indices.dtype)
    data, indices, offsets = x.data, renumbered[x.indices], x.indptr
    if indices.min(initial=0) < 0:
        kept = indices >= 0
        dropped = np.searchsorted(np.flatnonzero(~kept), offsets).astype(offsets.dtype)
        data, indices, offsets = data[kept], indices[kept], offsets - dropped
    return _like(x, data, indices, offsets, len(columns))


def _like(x: Matrix, data: NDArray[Any], indices: Index, offsets: Index, width: int) -> Matrix:
    """Its entries are in x's order, which spares SciPy a pass to find that out."""
    result = type(x)((data, indices, offsets), (x.shape[0], width))
    if x.has_canonical_format:
        result.has_canonical_format = True
    return result


def subset(names: Names, columns: Index) -> Names:
    return lambda chosen: names(columns[chosen])


def joined(names: Sequence[Names], widths: Sequence[int]) -> Names:
    return partial(_joined_names, names, np.cumsum([0, *widths]))


def _joined_names(names: Sequence[Names], starts: Index, columns: Index) -> list[str]:
    result = np.empty(len(columns), object)
    for part, start, end in zip(names, starts, starts[1:], strict=False):
        inside = (start <= columns) & (columns < end)
        result[inside] = part(columns[inside] - start)
    return list(result)


def dense(x: Matrix) -> Matrix:
    """As a NumPy array, unless that would pass the memory limit."""
    if not is_sparse(x):
        return x
    require_room(*x.shape)
    return x.toarray()


def require_room(rows: int, columns: int) -> None:
    size = rows * columns * 8
    if size > limits.DENSE_BYTES:
        raise LimitError(
            f"a dense {rows:,} × {columns:,} matrix would take {size / limits.GIB:,.1f} GiB, past "
            f"the limit of {limits.DENSE_BYTES / limits.GIB:g} GiB. Keep fewer features, with "
            "min_count or select(k=...)."
        )


def stored(x: Matrix) -> NDArray[Any]:
    """The values that a matrix holds: for a sparse one, all but its zeros."""
    return x.data if is_sparse(x) else x  # type: ignore[no-any-return]


def mapped(x: Matrix, function: Callable[[NDArray[Any]], NDArray[Any]]) -> Matrix:
    """A function that takes 0 to 0, applied to each value. A sparse result shares x's indices."""
    if is_sparse(x):
        return _like(x, function(x.data), x.indices, x.indptr, x.shape[1])
    return function(x)


def read_only(x: Matrix) -> Matrix:
    """The same values, which cannot be changed through it."""

    def locked(values: NDArray[Any]) -> NDArray[Any]:
        view = values.view()
        view.flags.writeable = False
        return view

    return mapped(x, locked)


def presence(x: Matrix) -> Matrix:
    """1 where a value is positive, else 0."""
    return mapped(x, lambda values: (values > 0).astype(np.int32))
