"""A run's arrays as tables, and back."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl

from evalkit.core.dataset import Source
from evalkit.core.run import Fold, Predictions, Rows, Scores

_ARRAYS = ("labels", "positions", "copies", "units")
_SERIES = ("ids", "groups", "text")
_SCORES = ("true", "top", "squares", "classes")
_COLUMN = "column:"


def _frame(source: object, names: Sequence[str]) -> pl.DataFrame:
    values = {name: getattr(source, name) for name in names}
    present = {name: value for name, value in values.items() if value is not None}
    return pl.DataFrame([pl.Series(name, value) for name, value in present.items()])


def _array(frame: pl.DataFrame, name: str) -> Any:
    return frame[name].to_numpy() if name in frame else None


def rows_frame(rows: Rows) -> pl.DataFrame:
    named = [column.alias(_COLUMN + column.name) for column in rows.columns]
    return _frame(rows, _ARRAYS + _SERIES).hstack(named)


def rows_from(frame: pl.DataFrame, classes: Sequence[str], source: Source) -> Rows:
    named = [c.alias(c.name.removeprefix(_COLUMN)) for c in frame if c.name.startswith(_COLUMN)]
    fields: dict[str, Any] = {name: _array(frame, name) for name in _ARRAYS}
    fields |= {name: frame.get_column(name, default=None) for name in _SERIES}
    return Rows(classes=tuple(classes), source=source, columns=pl.DataFrame(named), **fields)


def folds_frame(folds: Sequence[Fold]) -> pl.DataFrame:
    """A line for each fold. Its training rows are those that are neither tested nor unused."""
    sides = {side: [pl.Series(getattr(f, side)) for f in folds] for side in ("test", "unused")}
    rows = pl.List(pl.Int32)
    schema = pl.Schema({"repeat": pl.Int32(), "test": rows, "unused": rows})
    return pl.DataFrame({"repeat": [fold.repeat for fold in folds], **sides}, schema)


def folds_from(frame: pl.DataFrame, rows: int) -> tuple[Fold, ...]:
    lines = zip(frame["test"], frame["unused"], frame["repeat"], strict=True)
    return tuple(
        Fold(test.to_numpy(), unused.to_numpy(), rows, repeat) for test, unused, repeat in lines
    )


def predictions_frame(parts: Sequence[Predictions]) -> pl.DataFrame:
    """The parts' rows, one after the other."""
    whole = Predictions.join(parts)
    predicted = pl.DataFrame({"predicted": whole.labels})
    return predicted.hstack(_frame(whole.scores, _SCORES)) if whole.scores else predicted


def predictions_from(frame: pl.DataFrame, sizes: Sequence[int]) -> tuple[Predictions, ...]:
    if sum(sizes) != len(frame):
        raise ValueError(f"it has {len(frame):,} predictions for {sum(sizes):,} rows")
    scores = Scores("squares" in frame, *(_array(frame, name) for name in _SCORES))
    whole = Predictions(_array(frame, "predicted"), scores if "true" in frame else None)
    return tuple(whole[start:end] for start, end in pairwise(np.cumsum([0, *sizes])))
