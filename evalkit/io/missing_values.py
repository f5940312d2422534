"""Applies `--missing` to labels, matrices and the user's own objects, always in a copy."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from evalkit.core.arrays import is_sparse
from evalkit.core.errors import UsageError
from evalkit.io.python_objects import is_frame, strip_text, to_series
from evalkit.plugin.readers import Table


def mask_labels(tables: Sequence[Table], label: str, markers: Sequence[str]) -> list[Table]:
    """Empty the labels that are markers, unless a marker is one of only two classes."""
    if not markers:
        return list(tables)
    masked = [_mask_column(table.frame[label], markers) for table in tables]
    if len(set(strip_text(masked[0].unique()).drop_nulls()) - {""}) < 2:
        return list(tables)
    pairs = zip(tables, masked, strict=True)
    return [replace(table, frame=table.frame.with_columns(column)) for table, column in pairs]


def mask_features(features: Any, markers: Sequence[str]) -> Any:
    """Return a matrix, a frame or rows with the markers missing, in the same type of container."""
    if features is None or not markers:
        return features
    if isinstance(features, pl.DataFrame):
        return pl.DataFrame([_mask_column(column, markers) for column in features])
    if is_frame(features):
        marked = [_is_marker(to_series(column), markers) for _, column in features.items()]
        return features.mask(np.column_stack(marked))
    if is_sparse(features):
        if (_numbers(markers) == 0).any():
            raise UsageError("0 cannot be --missing in a sparse matrix. Pass a dense one.")
        matrix = features.tocsr(copy=True)
        matrix.data = mask_features(matrix.data, markers)
        return matrix
    if isinstance(next(iter(features)), dict):
        return mask_features(pl.from_dicts(features, infer_schema_length=None), markers).to_dicts()
    if isinstance(next(iter(features)), str):
        return features
    array = np.asarray(features)
    numeric = array.dtype.kind in "biuf"
    if not (found := _is_marker(to_series(array.ravel()), markers).to_numpy()).any():
        return features
    return np.where(found.reshape(array.shape), np.nan, array if numeric else array.astype(object))


def _mask_column(column: pl.Series, markers: Sequence[str]) -> pl.Series:
    kept = pl.when(~_is_marker(column, markers)).then(column)
    return pl.select(kept.alias(column.name)).to_series()


def _is_marker(column: pl.Series, markers: Sequence[str]) -> pl.Series:
    if column.dtype.is_numeric():
        kind = pl.Float32 if column.dtype == pl.Float32 else pl.Float64
        return column.cast(kind).is_in(_numbers(markers).cast(kind).implode()).fill_null(False)
    text = strip_text(column)
    as_number = _is_marker(text.cast(pl.Float64, strict=False), markers)
    return text.is_in([marker.strip() for marker in markers]).fill_null(False) | as_number


def _numbers(markers: Sequence[str]) -> pl.Series:
    return pl.Series(markers).str.strip_chars().cast(pl.Float64, strict=False).drop_nulls()
