"""Counts on either side of a moving threshold, from which all score curves follow."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from evalkit.core.arrays import Counts, Floats, Mask
from evalkit.core.run import Scores

POINTS = 200


@dataclass(frozen=True)
class Sweep:
    """How many positive and negative rows score at least each threshold, from the highest down.

    Thinning drops thresholds and never rows, so each point lies exactly on the full curve.
    """

    thresholds: Floats
    positives: Counts
    negatives: Counts

    @classmethod
    def of(cls, scores: Floats, positive: Mask, points: int = POINTS) -> Self:
        sides = np.sort(scores[positive]), np.sort(scores[~positive])
        rising = np.unique(np.concatenate([_spread(side, points, len(scores)) for side in sides]))
        counts = (len(side) - side.searchsorted(rising)[::-1] for side in sides)
        return cls(rising[::-1], *counts)

    @property
    def recall(self) -> Floats:
        recall: Floats = self.positives / self.positives[-1]
        return recall

    @property
    def false_positive_rate(self) -> Floats:
        rate: Floats = self.negatives / self.negatives[-1]
        return rate

    @property
    def precision(self) -> Floats:
        return self.positives / (self.positives + self.negatives)

    @property
    def f1(self) -> Floats:
        f1: Floats = 2 * self.positives / (self.positives + self.negatives + self.positives[-1])
        return f1

    @property
    def coverage(self) -> Floats:
        taken = self.positives + self.negatives
        coverage: Floats = taken / taken[-1]
        return coverage


def _spread(rising: Floats, points: int, rows: int) -> Floats:
    """Evenly by rank, and more densely at the ends, where curves bend most."""
    if rows <= points or not len(rising):
        return rising
    last = len(rising) - 1
    ends = np.geomspace(1, last + 1, points // 10) - 1
    ranks = np.concatenate([np.linspace(0, last, 3 * points // 10), ends, last - ends])
    return rising[ranks.round().astype(np.intp)]


def evidence(scores: Scores, label: int) -> Floats:
    """For a class against the rest: its log-odds, or without probabilities its decision value."""
    assert scores.classes is not None
    own = scores.classes[:, label]
    if scores.classes.shape[1] == 2:
        return _tidy(own - scores.classes[:, 1 - label])
    return log_odds(own) if scores.probabilistic else own


def log_odds(log_probability: Floats) -> Floats:
    with np.errstate(divide="ignore"):
        return _tidy(log_probability - np.log(np.abs(np.expm1(log_probability))))


def probability(log_odds: Floats | float) -> Any:
    return np.exp(-np.logaddexp(0, -log_odds))


def confidence(scores: Scores) -> Floats:
    """How strongly each row's top class is backed, on the scale of `evidence`."""
    if scores.classes is not None and scores.classes.shape[1] == 2:
        return np.abs(evidence(scores, 1))
    return log_odds(scores.top) if scores.probabilistic else scores.top


def _tidy(values: Floats) -> Floats:
    """Rounding errors must not part equal scores."""
    return values.round(10)
