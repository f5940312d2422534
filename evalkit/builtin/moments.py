"""Column means and variances, without making a sparse matrix dense."""

import numpy as np

from evalkit.plugin import Codes, Floats, Matrix, is_sparse, require_room


def moments(x: Matrix) -> tuple[Floats, Floats]:
    """Each column's mean and variance, in two passes so that large means cost no precision."""
    rows, width = x.shape
    if not is_sparse(x):
        return x.mean(axis=0, dtype=float), x.var(axis=0, dtype=float)
    mean = np.bincount(x.indices, x.data, width) / rows
    zeros = rows - np.bincount(x.indices, minlength=width)
    squares = np.bincount(x.indices, (x.data - mean[x.indices]) ** 2, width)
    return mean, (squares + zeros * mean**2) / rows


def class_moments(x: Matrix, y: Codes, classes: int) -> tuple[Floats, Floats]:
    """Means and variances, classes by features."""
    require_room(classes, x.shape[1])
    means, variances = zip(*(moments(x[y == each]) for each in range(classes)), strict=True)
    return np.array(means), np.array(variances)
