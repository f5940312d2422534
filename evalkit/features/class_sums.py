"""Feature totals for each class."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from evalkit.core.arrays import Codes, Index, Matrix, is_sparse

_FEW_CLASSES = 8
_DENSE_CELLS = 2**23


@dataclass(frozen=True, eq=False)
class ClassSums:
    rows: NDArray[np.int64]
    """The number of rows in each class."""
    values: Matrix
    """Features by classes. Sparse when there are many of both."""

    @classmethod
    def of(cls, x: Matrix, y: Codes, classes: int) -> Self:
        # Counts stay integers, with room to add up four such sums.
        counts = (
            is_sparse(x) and x.dtype == np.int32 and int(x.data.max(initial=0)) * len(y) < 2**29
        )
        dtype: Any = np.int32 if counts else np.float64
        steps = np.arange(len(y) + 1, dtype=np.int32)
        member = sparse.csr_array((np.ones(len(y), dtype), y, steps), (len(y), classes))
        if not is_sparse(x):
            values = np.ascontiguousarray((member.T @ x).T)
        elif classes <= _FEW_CLASSES:
            values = x.T @ member.toarray()
        else:
            values = (member.T.tocsr() @ x).T.tocsr()
            if x.shape[1] * classes <= _DENSE_CELLS:
                values = values.toarray()
        return cls(np.bincount(y, minlength=classes), values)

    @classmethod
    def of_sizes(cls, rows: NDArray[np.int64]) -> Self:
        """With no features, as for a baseline."""
        return cls(rows, np.empty((0, len(rows))))

    @classmethod
    def stacked(cls, parts: Sequence[Self]) -> Self:
        """The sums of the same rows' features, set side by side."""
        blocks = [part.values for part in parts]
        if any(map(is_sparse, blocks)):
            return cls(parts[0].rows, sparse.vstack(list(map(sparse.csr_array, blocks)), "csr"))
        return parts[0] if len(parts) == 1 else cls(parts[0].rows, np.vstack(blocks))

    def __add__(self, other: Self) -> Self:
        return type(self)(self.rows + other.rows, self.values + other.values)

    def __sub__(self, other: Self) -> Self:
        return type(self)(self.rows - other.rows, self.values - other.values)

    @property
    def by_feature(self) -> NDArray[Any]:
        return _total(self.values, axis=1)

    @property
    def by_class(self) -> NDArray[Any]:
        return _total(self.values, axis=0)

    def only(self, features: Index, classes: Index) -> Self:
        dense = not is_sparse(self.values)
        values = self.values.take(features, axis=0) if dense else self.values[features]
        if len(classes) < len(self.rows):
            values = values[:, classes]
        return type(self)(self.rows[classes], values)

    def against_rest(self, one: int) -> Self:
        """Two classes: all the others together, then this one."""
        own = self.values @ (np.arange(len(self.rows)) == one)
        rows = np.array([self.rows.sum() - self.rows[one], self.rows[one]])
        return type(self)(rows, np.column_stack([self.by_feature - own, own]))


def _total(values: Matrix, axis: int) -> NDArray[Any]:
    if is_sparse(values) or values.shape[1] > _FEW_CLASSES:
        return np.asarray(values.sum(axis=axis))
    # NumPy is slow to reduce a tall, thin array in either direction.
    if axis == 0:
        return np.array([column.sum() for column in values.T])
    return np.asarray(sum(values.T[1:], values.T[0]))
