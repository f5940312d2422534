"""Per-class feature sums, the sufficient statistics of classifiers such as naive Bayes."""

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
    """The sums, of shape (n_features, n_classes). The matrix is sparse if both are large."""

    @classmethod
    def of(cls, x: Matrix, y: Codes, classes: int) -> Self:
        # Counts stay integers, with room to add up four such sums.
        is_counts = is_sparse(x) and x.dtype == np.int32
        fits_int32 = is_counts and int(x.data.max(initial=0)) * len(y) < 2**29
        dtype: Any = np.int32 if fits_int32 else np.float64
        offsets = np.arange(len(y) + 1, dtype=np.int32)
        membership = sparse.csr_array((np.ones(len(y), dtype), y, offsets), (len(y), classes))
        if not is_sparse(x):
            values = np.ascontiguousarray((membership.T @ x).T)
        elif classes <= _FEW_CLASSES:
            values = x.T @ membership.toarray()
        else:
            values = (membership.T.tocsr() @ x).T.tocsr()
            if x.shape[1] * classes <= _DENSE_CELLS:
                values = values.toarray()
        return cls(np.bincount(y, minlength=classes), values)

    @classmethod
    def from_class_counts(cls, rows: NDArray[np.int64]) -> Self:
        """Make sums that have class sizes but no features, as a baseline needs."""
        return cls(rows, np.empty((0, len(rows))))

    @classmethod
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        """Concatenate the sums of several blocks of features from the same rows."""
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

    def select(self, features: Index, classes: Index) -> Self:
        dense = not is_sparse(self.values)
        values = self.values.take(features, axis=0) if dense else self.values[features]
        if len(classes) < len(self.rows):
            values = values[:, classes]
        return type(self)(self.rows[classes], values)

    def one_vs_rest(self, label: int) -> Self:
        """Return the sums of a binary problem: all other classes together, then this class."""
        in_class = self.values @ (np.arange(len(self.rows)) == label)
        rows = np.array([self.rows.sum() - self.rows[label], self.rows[label]])
        return type(self)(rows, np.column_stack([self.by_feature - in_class, in_class]))


def _total(values: Matrix, axis: int) -> NDArray[Any]:
    if is_sparse(values) or values.shape[1] > _FEW_CLASSES:
        return np.asarray(values.sum(axis=axis))
    # NumPy is slow to reduce a tall, thin array in either direction.
    if axis == 0:
        return np.array([column.sum() for column in values.T])
    return np.asarray(sum(values.T[1:], values.T[0]))
