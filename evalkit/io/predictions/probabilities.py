"""Validates a system's predicted probabilities and converts them to `Scores`."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from evalkit.core import limits
from evalkit.core.arrays import Codes, Floats, Mask
from evalkit.core.errors import InputError, listing
from evalkit.core.run import Predictions, Scores
from evalkit.io.column_types import Place
from evalkit.io.predictions import parsing

SUM_TOLERANCE = 0.02
"""Enough for a few probabilities that were rounded to two places."""
_ROUNDING = 1e-6
_BATCH_CELLS = 2**21


@dataclass(frozen=True)
class Probabilities:
    columns: Sequence[pl.Series]
    """Each column has a value for every line of the file."""
    codes: Sequence[int]
    """The class code of each column."""
    place: Place
    is_assumed: bool = False
    """Whether the classes follow from a convention, and not from the columns' names."""

    def predictions(self, lines: Codes, y_true: Codes, classes: int) -> Predictions:
        """Return the most probable class and the scores for the given lines."""
        keep = len(lines) * classes * 8 <= limits.SCORE_BYTES
        parsed = [parsing.parse_floats(column).to_numpy() for column in self.columns]
        self._check(parsed, lines, classes)
        codes, size, parts = list(self.codes), max(1, _BATCH_CELLS // classes), []
        if single_column := classes == 2 and len(codes) == 1:
            codes.insert(0, 1 - codes[0])
        for start in range(0, len(lines), size):
            part = slice(start, start + size)
            given = np.clip([column[lines[part]] for column in parsed], 0, 1)
            given = np.r_[1 - given, given] if single_column else given
            logs = np.full((classes, given.shape[1]), -np.inf)
            with np.errstate(divide="ignore"):
                logs[codes] = np.log(given)
            y_pred = np.array(codes, np.int32)[given.argmax(axis=0)]
            scores = Scores.of(logs.T, y_true[part], probabilistic=True, keep=keep)
            parts.append(Predictions(y_pred, scores))
        return Predictions.join(parts)

    def _check(self, parsed: Sequence[Floats], lines: Codes, classes: int) -> None:
        used = np.zeros(len(parsed[0]), bool)
        used[lines] = True
        for column, values in zip(self.columns, parsed, strict=True):
            if len(wrong := np.flatnonzero(used & ~(abs(values - 0.5) <= 0.5 + _ROUNDING))):
                cell = column[int(wrong[0])]
                raise InputError(
                    f"{self.place(wrong[0])}: {column.name} is "
                    f"{'empty' if cell in (None, '') else repr(cell)}, not a probability from 0 "
                    f"to 1{_count_note(len(wrong))}. Give probabilities, not logits or percentages,"
                    " or leave them out."
                )
        total = sum(parsed[1:], parsed[0])
        wrong = np.flatnonzero(used & (abs(total - 1) > SUM_TOLERANCE + _ROUNDING))
        if len(wrong) and (classes > 2 or len(parsed) > 1):
            raise InputError(
                f"{self.place(wrong[0])}: the probabilities sum to {total[wrong[0]]:.4g}, not 1"
                f"{_count_note(len(wrong))}. They are {listing(c.name for c in self.columns)}; "
                f"give one for each of the {classes:,} classes."
            )


def sum_to_one(columns: Sequence[pl.Series]) -> bool:
    """Whether the columns are, on most lines, one system's probabilities."""
    total = sum(parsing.parse_floats(each.head(parsing.SAMPLE_ROWS)).to_numpy() for each in columns)
    return len(columns) > 1 and bool(np.mean(abs(total - 1) <= SUM_TOLERANCE) > 0.9)


def roc_area(scores: Floats, positive: Mask) -> float:
    """Return how often a positive row scores above a negative one. There must be both."""
    ranks, count = pl.Series(scores).rank().to_numpy(), int(positive.sum())
    return float((ranks[positive].mean() - (count + 1) / 2) / (len(scores) - count))


def _count_note(rows: int) -> str:
    return f" (1 of {rows:,} such rows)" if rows > 1 else ""
