"""Type aliases for arrays, and what every package needs to know about sparse matrices."""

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


def with_int32_indices(x: Matrix) -> Matrix:
    """A `csr_array` with 32-bit indices where they fit, as scikit-learn's solvers demand."""
    if x.indices.dtype == np.int32 or max(x.nnz, *x.shape) >= 2**31:
        return x
    return type(x)((x.data, x.indices.astype(np.int32), x.indptr.astype(np.int32)), x.shape)


@dataclass(frozen=True)
class ValueCounts:
    """The distinct values among whole numbers, ascending, with how often each occurs."""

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


def encode_pairs(major: NDArray[Any], minor: NDArray[Any], minors: int) -> Counts:
    """One number for each pair, which `divmod` by `minors` takes apart."""
    numbers: Counts = np.multiply(major, minors, dtype=np.int64)
    numbers += minor
    return numbers


def count_values(numbers: Counts, below: int) -> tuple[Counts, Counts]:
    """A tally's values and counts alone."""
    if below > 4 * len(numbers):
        return np.unique(numbers, return_counts=True)
    counts = np.bincount(numbers, minlength=below)
    values = np.flatnonzero(counts)
    return values, counts[values]


def distinct_rows(values: Floats) -> Floats:
    """Return the one row that a broadcast array repeats, or any other array as it is."""
    return values[:1] if values.strides[0] == 0 else values
