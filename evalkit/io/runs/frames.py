"""Converts a run's arrays to data frames and back."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl

from evalkit.core.dataset import Source
from evalkit.core.run import Fold, Predictions, Rows, Scores
from evalkit.core.target import Target

_ARRAYS = {"positions": "positions", "copies": "duplicates", "units": "clusters"}
"""The stored name of each array of `Rows`."""
_SERIES = ("ids", "groups", "text")
_SCORES = ("true", "top", "squares", "classes")
_COLUMN = "column:"


def _to_frame(columns: Mapping[str, Any]) -> pl.DataFrame:
    return pl.DataFrame([pl.Series(k, v) for k, v in columns.items() if v is not None])


def _get_array(frame: pl.DataFrame, name: str) -> Any:
    return frame[name].to_numpy() if name in frame else None


def rows_to_frame(rows: Rows) -> pl.DataFrame:
    columns = {"labels": rows.target.values} | {k: getattr(rows, v) for k, v in _ARRAYS.items()}
    columns |= {name: getattr(rows, name) for name in _SERIES}
    return _to_frame(columns | {_COLUMN + column.name: column for column in rows.columns})


def rows_from_frame(frame: pl.DataFrame, target: Target, source: Source) -> Rows:
    named = [c.alias(c.name.removeprefix(_COLUMN)) for c in frame if c.name.startswith(_COLUMN)]
    values: dict[str, Any] = {name: _get_array(frame, column) for column, name in _ARRAYS.items()}
    values |= {name: frame.get_column(name, default=None) for name in _SERIES}
    return Rows(target, source, columns=pl.DataFrame(named), **values)


def folds_to_frame(folds: Sequence[Fold]) -> pl.DataFrame:
    """Store one fold per row. Its training rows are those that are neither tested nor unused."""
    sides = {side: [pl.Series(getattr(f, side)) for f in folds] for side in ("test", "unused")}
    rows = pl.List(pl.Int32)
    schema = pl.Schema({"repeat": pl.Int32(), "test": rows, "unused": rows})
    frame = pl.DataFrame({"repeat": [fold.repeat for fold in folds], **sides}, schema)
    return frame.with_columns(rows=folds[0].rows)


def folds_from_frame(frame: pl.DataFrame, rows: int) -> tuple[Fold, ...]:
    rows = frame["rows"][0] if "rows" in frame else rows
    lines = zip(frame["test"], frame["unused"], frame["repeat"], strict=True)
    return tuple(Fold(test.to_numpy(), unused.to_numpy(), rows, r) for test, unused, r in lines)


def predictions_to_frame(parts: Sequence[Predictions]) -> pl.DataFrame:
    """Concatenate predictions into one frame."""
    whole = Predictions.join(parts)
    scores = {name: getattr(whole.scores, name) for name in _SCORES} if whole.scores else {}
    return _to_frame({"predicted": whole.labels, **scores})


def predictions_from_frame(frame: pl.DataFrame, sizes: Sequence[int]) -> tuple[Predictions, ...]:
    if sum(sizes) != len(frame):
        raise ValueError(f"it has {len(frame):,} predictions for {sum(sizes):,} rows")
    scores = Scores("squares" in frame, *(_get_array(frame, name) for name in _SCORES))
    whole = Predictions(_get_array(frame, "predicted"), scores if "true" in frame else None)
    return tuple(whole[start:end] for start, end in pairwise(np.cumsum([0, *sizes])))
