"""Error analysis: the misclassified rows, with the likeliest label errors first."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from evalkit.analysis.out_of_fold import OutOfFold, Positions
from evalkit.core.arrays import Codes, Floats, Mask
from evalkit.core.run import System


@dataclass(frozen=True)
class Errors:
    """Every array has an entry for each test row that any of the systems got wrong.

    The rows that most systems got wrong come first, and among them those with the widest margin.
    """

    systems: Sequence[System]
    """Best first."""
    top_two: Sequence[System]
    """The best two in the order given: the second fixes and breaks rows of the first."""
    positive: int | None
    """None with more than two classes."""
    rows: NDArray[np.intp]
    folds: Codes
    y_true: Codes
    y_pred: Codes
    """Systems by rows."""
    margin: Floats | None
    """The top score minus the true class's, from the best system that is wrong and gives scores."""
    confidence: Floats | None
    """That system's probability for its prediction. Both are NaN where a row has none."""

    @classmethod
    def of(cls, tested: OutOfFold, systems: Sequence[System], top_two: Sequence[System]) -> Self:
        y_pred = np.array([tested.y_pred(system) for system in systems])
        wrong = (y_pred != tested.y_true).sum(axis=0)
        positions = np.flatnonzero(wrong)
        margin, confidence = _margins(tested, systems, positions)
        keys = [tested.rows[positions], *([] if margin is None else [-margin]), -wrong[positions]]
        order = np.lexsort(keys)
        positions = positions[order]
        return cls(
            systems,
            top_two,
            tested.run.target.positive if len(tested.run.target.classes) == 2 else None,
            tested.rows[positions],
            tested.fold[positions],
            tested.y_true[positions],
            y_pred[:, positions],
            *(None if each is None else each[order] for each in (margin, confidence)),
        )

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def by_all(self) -> Mask:
        return np.asarray((self.y_pred != self.y_true).all(axis=0))

    @cached_property
    def kinds(self) -> pl.Series:
        names = [each.name for each in self.systems]
        correct = self.y_pred == self.y_true
        old, new = (correct[names.index(self.top_two[at].name)] for at in (0, -1))
        two = self.by_all & (self.positive is not None)
        kinds = {
            "false negative": two & (self.y_true == self.positive),
            "false positive": two & (self.y_pred[0] == self.positive),
            "wrong": self.by_all,
            "fixed": new > old,
            "broken": new < old,
            "wrong for some": np.ones(len(self), bool),
        }
        return pl.Series(list(kinds)).gather(np.argmax(list(kinds.values()), axis=0))

    def count(self, kind: str) -> int:
        return int((self.kinds == kind).sum())


def _margins(
    tested: OutOfFold, systems: Sequence[System], positions: NDArray[np.intp]
) -> list[Floats | None]:
    """Return the rows' margins and confidences, or None for either if no row has one."""
    margin, confidence = np.full((2, len(positions)), np.nan)
    # A class that training lacked has no score, so its margin would say nothing about the label.
    learnable = ~np.isin(positions, unseen_class_rows(tested))
    for system in reversed(systems):
        predictions = tested.predictions(system)[positions]
        if scores := predictions.scores:
            wrong = (predictions.labels != tested.y_true[positions]) & learnable
            margin[wrong] = scores.top[wrong] - scores.true[wrong]
            confidence[wrong] = np.exp(scores.top[wrong]) if scores.probabilistic else np.nan
    return [None if np.isnan(each).all() else each for each in (margin, confidence)]


def unseen_class_rows(tested: OutOfFold) -> Positions:
    """Find the test rows whose class is not among their fold's training rows."""
    target = tested.run.target
    small_enough = target.support <= len(target) - min(fold.train_size for fold in tested.folds)
    if not tested.knows_training_rows or not small_enough.any():
        return np.empty(0, np.intp)
    positions, counts = tested.count_in_training(target.values, small_enough)
    return positions[np.flatnonzero(counts == 0)]
