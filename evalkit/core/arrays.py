"""Type aliases for arrays, and what every package needs to know about sparse matrices."""

from typing import Any, TypeAlias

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
