"""Column means and variances of dense and sparse matrices."""

import numpy as np

from evalkit.plugin import Floats, Matrix, is_sparse


def moments(x: Matrix) -> tuple[Floats, Floats]:
    """Return each column's mean and variance, in two passes for numerical stability."""
    n_rows, n_features = x.shape
    if not is_sparse(x):
        return x.mean(axis=0, dtype=float), x.var(axis=0, dtype=float)
    mean = np.bincount(x.indices, x.data, n_features) / n_rows
    zeros = n_rows - np.bincount(x.indices, minlength=n_features)
    squares = np.bincount(x.indices, (x.data - mean[x.indices]) ** 2, n_features)
    return mean, (squares + zeros * mean**2) / n_rows
