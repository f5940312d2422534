"""Validates what components return, so that an error names the component that caused it."""

import numpy as np

from evalkit.core.arrays import (
    Codes,
    Floats,
    distinct_rows,
    is_sparse,
    to_canonical_csr,
    with_int32_indices,
)
from evalkit.plugin import Features, stored


def validate_features(features: object, rows: int, *, missing: bool = False) -> Features:
    """Validate features and convert them to canonical form. `missing` allows NaN."""
    if not isinstance(features, Features):
        raise ValueError(f"it returned a {type(features).__name__}, not Features.")
    x = features.values
    x = with_int32_indices(to_canonical_csr(x)) if is_sparse(x) else np.asarray(x)
    if x.ndim != 2 or x.shape[0] != rows or x.dtype.kind not in "biuf":
        raise ValueError(
            f"it returned {x.dtype} features of shape {x.shape}, not {rows:,} rows of numbers."
        )
    if not missing and x.dtype.kind == "f" and not np.isfinite(stored(x)).all():
        raise ValueError("it returned features that are NaN or infinite.")
    return features if x is features.values else features.with_values(x)


def validate_scores(scores: object, rows: int, classes: int, probabilistic: bool) -> Floats:
    values = np.asarray(scores, float)
    if values.shape != (rows, classes):
        raise ValueError(
            f"it returned scores of shape {values.shape} for {rows:,} rows and {classes:,} classes."
        )
    if not np.isfinite(distinct := distinct_rows(values)).all():
        if np.isnan(distinct).any():
            raise ValueError("it returned NaN scores. To impute missing features, add columns.")
        if probabilistic and not np.isfinite(distinct.max(axis=1)).all():
            raise ValueError("a row's log-probabilities contain +inf, or are all -inf.")
    sample = values[:100]
    if probabilistic and sample.min() >= 0 and np.allclose(sample.sum(axis=1), 1):
        raise ValueError("its scores are probabilities, but must be their logarithms.")
    return values


def validate_labels(labels: object, rows: int, classes: int) -> Codes:
    values = np.asarray(labels)
    if values.shape != (rows,):
        raise ValueError(f"it returned predictions of shape {values.shape} for {rows:,} rows.")
    known = np.isin(values, np.arange(classes)) if values.dtype.kind in "biuf" else False
    if not np.all(known):
        raise ValueError(
            f"it predicted {values[np.argmin(known)].item()!r}, where a prediction is a position "
            f"in task.classes, from 0 to {classes - 1}."
        )
    return values.astype(np.int32)
