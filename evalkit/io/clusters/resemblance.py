"""Measures how far the rows with one id resemble one another in their numeric features."""

import numpy as np
import polars as pl

from evalkit.core.arrays import Codes, Floats, Index, is_sparse
from evalkit.core.dataset import Inputs

_SAMPLED_ROWS, _MOST_FEATURES, _MIN_Z = 2000, 500, 6


def measure_resemblance(inputs: Inputs, rows: Index, codes: Codes, name: str) -> float:
    """Return how often a row's nearest neighbour has its code, from 0 for chance to 1.

    Only `rows` count, and the column `name` is no feature.
    """
    rng = np.random.default_rng(0)
    # Whole groups are sampled, up to a size that leaves room for ten.
    rows = rng.permutation(rows)
    rank = rng.permutation(int(codes.max()) + 1)[codes[rows]]
    order = np.argsort(rank, kind="stable")
    within = np.arange(len(rows)) - np.searchsorted(rank[order], rank[order])
    sample = rng.permutation(rows[order[within < _SAMPLED_ROWS // 10][:_SAMPLED_ROWS]])
    if not (features := _standardize(_numeric_features(inputs, sample, name))).size:
        return 0.0
    distances = (features**2).sum(axis=1) - 2 * features @ features.T
    np.fill_diagonal(distances, np.inf)
    keys = codes[sample]
    observed = np.mean(keys[distances.argmin(axis=1)] == keys)
    chance = np.mean(np.bincount(keys)[keys] - 1) / (len(keys) - 1)
    if observed - chance <= _MIN_Z * np.sqrt(max(chance, 1 / len(keys)) / len(keys)):
        return 0.0
    return float((observed - chance) / (1 - chance))


def _numeric_features(inputs: Inputs, rows: Index, name: str) -> Floats:
    if inputs.table is not None:
        numeric = inputs.table[rows].select(pl.selectors.numeric()).drop(name, strict=False)
        return np.asarray(numeric[:, :_MOST_FEATURES].to_numpy(), float)
    if inputs.matrix is not None and not is_sparse(inputs.matrix):
        return np.asarray(inputs.matrix[rows, :_MOST_FEATURES], float)
    return np.empty((0, 0))


def _standardize(features: Floats) -> Floats:
    """Scale the columns that vary, and put missing values at the mean."""
    known = np.ma.masked_invalid(features)
    if not known.size:
        return features
    varying = known[:, known.std(axis=0).filled(0) > 0]
    return np.asarray(((varying - varying.mean(axis=0)) / varying.std(axis=0)).filled(0))
