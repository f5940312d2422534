"""A system's probabilities: matched to the classes by label, checked, and made into `Scores`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from evalkit.core import limits
from evalkit.core.arrays import Codes, Floats
from evalkit.core.errors import InputError, listing
from evalkit.core.run import Predictions, Scores
from evalkit.io.labels import NUMBER
from evalkit.io.predictions import cells

SUM_TOLERANCE = 0.02
"""Enough for a few probabilities that were rounded to two places."""
_ROUNDING = 1e-6
_AT_ONCE = 2**21


def python_order(classes: Sequence[str], *, quoted: bool) -> list[int]:
    """As scikit-learn sorts labels: numbers by value, unless they are given as strings."""
    order = list(range(len(classes)))
    if quoted or not all(map(NUMBER.fullmatch, classes)):
        return order
    return sorted(order, key=lambda code: float(classes[code]))


@dataclass(frozen=True)
class Probabilities:
    columns: Sequence[pl.Series]
    """With a cell for each line of the sheet."""
    codes: Sequence[int]
    """The class that each column is about."""
    place: Callable[[int], str]

    def predictions(self, lines: Codes, truth: Codes, classes: int) -> Predictions:
        """The likeliest class and the scores, on these lines, whose true classes are given."""
        keep = len(lines) * classes * 8 <= limits.SCORE_BYTES
        parsed = [cells.numbers(column).to_numpy() for column in self.columns]
        self._check(parsed, lines, classes)
        codes, size, parts = list(self.codes), max(1, _AT_ONCE // classes), []
        if lone := classes == 2 and len(codes) == 1:
            codes.insert(0, 1 - codes[0])
        for start in range(0, len(lines), size):
            part = slice(start, start + size)
            given = np.clip([column[lines[part]] for column in parsed], 0, 1)
            given = np.r_[1 - given, given] if lone else given
            logs = np.full((classes, given.shape[1]), -np.inf)
            with np.errstate(divide="ignore"):
                logs[codes] = np.log(given)
            likeliest = np.array(codes, np.int32)[given.argmax(axis=0)]
            scores = Scores.of(logs.T, truth[part], probabilistic=True, keep=keep)
            parts.append(Predictions(likeliest, scores))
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
                    f"to 1{_others(len(wrong))}. Give probabilities, not logits or percentages, or "
                    "leave them out."
                )
        total = sum(parsed[1:], parsed[0])
        wrong = np.flatnonzero(used & (abs(total - 1) > SUM_TOLERANCE + _ROUNDING))
        if len(wrong) and (classes > 2 or len(parsed) > 1):
            raise InputError(
                f"{self.place(wrong[0])}: the probabilities sum to {total[wrong[0]]:.4g}, not 1"
                f"{_others(len(wrong))}. They are {listing(each.name for each in self.columns)}; "
                f"give one for each of the {classes:,} classes."
            )


def _others(rows: int) -> str:
    return f" (1 of {rows:,} such rows)" if rows > 1 else ""
