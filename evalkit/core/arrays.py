"""Type aliases for arrays, and small functions on matrices and on integer codes."""

from dataclasses import dataclass
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

Codes: TypeAlias = NDArray[np.int32]
"""Integer codes: positions in a list of classes, rows or groups."""

Counts: TypeAlias = NDArray[np.int64]
Floats: TypeAlias = NDArray[np.float64]
Index: TypeAlias = NDArray[np.integer[Any]]
Mask: TypeAlias = NDArray[np.bool_]

Matrix: TypeAlias = Any
"""Rows by features: a two-dimensional NumPy array, or a SciPy `csr_array` in canonical form."""


def is_sparse(x: Matrix) -> bool:
    return hasattr(x, "tocsr")


def to_canonical_csr(x: Matrix) -> Matrix:
    """Convert a sparse matrix to a `csr_array` with sorted, distinct indices."""
    from scipy.sparse import csr_array

    matrix = x if isinstance(x, csr_array) else csr_array(x)
    if not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
    return matrix


def with_int32_indices(x: Matrix) -> Matrix:
    """Convert a `csr_array` to 32-bit indices if they fit, as scikit-learn's solvers require."""
    if x.indices.dtype == np.int32 or max(x.nnz, *x.shape) >= 2**31:
        return x
    return type(x)((x.data, x.indices.astype(np.int32), x.indptr.astype(np.int32)), x.shape)


def distinct_rows(values: Floats) -> Floats:
    """Return the one row that a broadcast array repeats, or any other array as it is."""
    return values[:1] if values.strides[0] == 0 else values


def encode_pairs(major: NDArray[Any], minor: NDArray[Any], minors: int) -> Counts:
    """Encode each pair of codes as one integer, which `divmod` by `minors` decodes."""
    numbers: Counts = np.multiply(major, minors, dtype=np.int64)
    numbers += minor
    return numbers


@dataclass(frozen=True)
class ValueCounts:
    """The sorted distinct values of an array of non-negative integers, and their counts."""

    values: NDArray[Any]
    counts: Counts
    index: NDArray[Any]
    """Each number's position in `values`."""

    @classmethod
    def of(cls, numbers: NDArray[Any], below: int) -> Self:
        if below > 4 * len(numbers):
            values, index, counts = np.unique(numbers, return_inverse=True, return_counts=True)
            return cls(values, counts, index)
        counts = np.bincount(numbers, minlength=below)
        values = np.flatnonzero(counts)
        return cls(values, counts[values], (np.cumsum(counts > 0, dtype=np.int32) - 1)[numbers])


def count_values(numbers: Counts, below: int) -> tuple[Counts, Counts]:
    """Return the values and counts of `ValueCounts`, without the cost of its index."""
    if below > 4 * len(numbers):
        return np.unique(numbers, return_counts=True)
    counts = np.bincount(numbers, minlength=below)
    values = np.flatnonzero(counts)
    return values, counts[values]


def to_json_value(value: Any) -> Any:
    """Convert NumPy's values, and anything else that `json` cannot write."""
    return value.tolist() if hasattr(value, "tolist") else str(value)
