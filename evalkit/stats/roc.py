"""The area under the ROC curve, with DeLong, DeLong and Clarke-Pearson's (1988) variance."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from evalkit.errors import InputError
from evalkit.stats import checks, proportions, student
from evalkit.stats.checks import Floats
from evalkit.stats.jackknife import Shifts
from evalkit.stats.results import Difference, Estimate

Flags = NDArray[np.bool_]


@dataclass(frozen=True)
class Ranking:
    """Negative and positive rows, counted at each distinct score from the lowest up."""

    negatives: Floats
    positives: Floats
    cells: NDArray[np.intp]
    """For each row, twice the position of its score, plus 1 for a positive row."""

    @classmethod
    def of(cls, scores: Floats, positive: Flags) -> Self:
        changes = scores[1:] != scores[:-1]
        if 2 * np.count_nonzero(changes) < len(scores):  # A baseline: sort runs, not rows.
            starts = np.flatnonzero(np.concatenate([[True], changes]))
            levels = np.unique(scores[starts], return_inverse=True)[1]
            cells = counted = np.repeat(2 * levels, np.diff(starts, append=len(scores))) + positive
        else:
            order = np.argsort(scores)
            rising = scores[order]
            counted = np.zeros(len(scores), np.intp)
            np.cumsum(rising[1:] != rising[:-1], out=counted[1:])
            counted *= 2
            counted += positive[order]
            cells = np.empty_like(counted)
            cells[order] = counted
        counts = np.bincount(counted, minlength=(int(counted.max()) | 1) + 1)
        return cls(counts[::2].astype(np.float64), counts[1::2].astype(np.float64), cells)

    def by_row(self, of_negatives: Floats, of_positives: Floats) -> Floats:
        """Gives each row the value for its score and its side."""
        table = np.empty(2 * len(self.positives))
        table[::2], table[1::2] = of_negatives, of_positives
        return table[self.cells]

    def placements(self) -> tuple[float, Floats, Floats]:
        """The area; and at each score, the share of the other side that a negative row, and a
        positive one, is rightly ordered against. Ties count half."""
        under, reached = np.cumsum(self.negatives), np.cumsum(self.positives)
        beaten = under - self.negatives / 2
        area = float(np.einsum("i,i", self.positives, beaten) / (under[-1] * reached[-1]))
        return area, 1 - (reached - self.positives / 2) / reached[-1], beaten / under[-1]


@dataclass(frozen=True)
class Area:
    value: float
    rows: Floats
    """Each row's shift, scaled so that their jackknife variance is DeLong's."""
    folds: Floats
    """Each fold's own area."""

    @classmethod
    def of(cls, rankings: list[Ranking]) -> Self:
        """The mean of the folds' areas. Every fold needs both negative and positive rows."""
        placed = [ranking.placements() for ranking in rankings]
        areas = np.array([area for area, _, _ in placed])
        sizes = np.array([(each.negatives.sum(), each.positives.sum()) for each in rankings])
        totals, value = sizes.sum(axis=0), float(areas.mean())
        scales = np.sqrt(totals / np.maximum(totals - 1, 1) * totals.sum() / (totals.sum() - 1))
        rows = []
        for ranking, (area, *sides), size in zip(rankings, placed, sizes, strict=True):
            for side, placements in enumerate(sides):
                # A fold's distance from the mean is charged once, to the rarer side.
                placements -= value if side == totals.argmin() else area
                placements *= scales[side] / (size[side] * len(areas))
            rows.append(ranking.by_row(*sides))
        return cls(value, np.concatenate(rows), areas)


@dataclass(frozen=True)
class DeLong:
    a: Estimate
    b: Estimate
    difference: Difference
    variance_a: float
    variance_b: float
    covariance: float


def delong(truth: ArrayLike, a: ArrayLike, b: ArrayLike, *, level: float = 0.95) -> DeLong:
    """Two systems' areas under the ROC curve on the same rows, and the paired test.

    `truth` is 1 for a positive row and 0 for a negative one; a and b are scores.
    """
    labels, level = checks.floats(truth, "truth"), checks.fraction(level, "level")
    scores = checks.floats(a, "a"), checks.floats(b, "b")
    if set(np.unique(labels)) != {0, 1}:
        raise InputError("truth must hold both 0 and 1, and nothing else.")
    if len(lengths := {len(labels), *map(len, scores)}) > 1:
        raise InputError(f"truth, a and b must be equally long, not {sorted(lengths)}.")
    first, second = (Area.of([Ranking.of(each, labels == 1)]) for each in scores)
    va, vb, vd = (
        float(Shifts.of(rows).variance)
        for rows in (first.rows, second.rows, checks.denoised(first.rows - second.rows, 1e-3))
    )
    rarer = int(min(labels.sum(), len(labels) - labels.sum()))
    gap, variance = first.value - second.value, vd or student.least_variance(rarer)
    return DeLong(
        Estimate(first.value, *logit_limits(first.value, va, rarer, level), "DeLong, logit"),
        Estimate(second.value, *logit_limits(second.value, vb, rarer, level), "DeLong, logit"),
        student.difference(gap, variance, math.inf, level, "DeLong"),
        va,
        vb,
        (va + vb - vd) / 2,
    )


def logit_limits(
    value: float, variance: float, size: float, level: float, df: float = math.inf
) -> tuple[float, float]:
    """An interval on the log-odds scale. Without a variance, Wilson's for `size` rows."""
    from scipy.special import expit, logit

    t = student.critical(level, df)
    if variance <= 0 or not 0 < value < 1:
        low, high = proportions.limits(value, size * (student.critical(level) / t) ** 2, level)
        return float(low), float(high)
    reach = t * math.sqrt(variance) / (value * (1 - value))
    return float(expit(logit(value) - reach)), float(expit(logit(value) + reach))
