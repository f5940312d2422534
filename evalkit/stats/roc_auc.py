"""The area under the ROC curve, with DeLong, DeLong and Clarke-Pearson's (1988) variance."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from evalkit.core.arrays import Floats, Mask
from evalkit.core.errors import InputError
from evalkit.stats import proportion_intervals, t_distribution, validation
from evalkit.stats.jackknife import Shifts
from evalkit.stats.results import Difference, Estimate


@dataclass(frozen=True)
class RankedScores:
    """Rows in steps of rising score. A step is one score, or a run of untied negative rows."""

    rows_below: Floats
    """For each step, then for a last one above all rows."""
    positives_below: Floats
    cells: NDArray[np.intp]
    """For each row: twice its step, plus 1 if it is positive."""

    @classmethod
    def of(cls, scores: Floats, positive: Mask) -> Self:
        changes = scores[1:] != scores[:-1]
        if 8 * np.count_nonzero(changes) < len(scores):
            return cls._of_runs(scores, positive, np.flatnonzero(changes) + 1)
        order, edges = sorted_rows(scores)
        positive = positive.take(order)
        plain = edges[:-1] & edges[1:] & ~positive
        edges[1:-1] &= ~(plain[:-1] & plain[1:])
        below = np.flatnonzero(edges)
        found = np.zeros(len(edges), np.int32)
        np.cumsum(positive, out=found[1:])
        steps = np.cumsum(edges[:-1], dtype=np.int32)
        cells = np.empty_like(order)
        cells[order] = 2 * steps - 2 + positive
        return cls(below.astype(np.float64), found.take(below).astype(np.float64), cells)

    @classmethod
    def _of_runs(cls, scores: Floats, positive: Mask, changes: NDArray[np.intp]) -> Self:
        """Sorts the runs of equal scores rather than the rows."""
        starts = np.concatenate([[0], changes])
        distinct, steps = np.unique(scores[starts], return_inverse=True)
        cells = np.repeat(2 * steps + 2, np.diff(starts, append=len(scores)))
        cells += positive
        counts = np.bincount(cells, minlength=2 * len(distinct) + 2).reshape(-1, 2)
        below = np.cumsum(counts, axis=0, dtype=np.float64)
        cells -= 2
        return cls(below.sum(axis=1), below[:, 1], cells)

    @property
    def sizes(self) -> tuple[float, float]:
        """The numbers of negative and of positive rows."""
        return self.rows_below[-1] - self.positives_below[-1], self.positives_below[-1]

    def placements(self) -> tuple[float, Floats]:
        """The area; and for a negative and a positive row at each step, the share of the other
        side that it is rightly ordered against. Ties count half."""
        (negatives, positives), found = self.sizes, self.positives_below
        passed = self.rows_below - found
        table = np.empty((len(found) - 1, 2))
        table[:, 0] = 1 - (found[1:] + found[:-1]) / (2 * positives)
        table[:, 1] = beaten = (passed[1:] + passed[:-1]) / 2
        table[:, 1] /= negatives
        return float(
            np.einsum("i,i", found[1:] - found[:-1], beaten) / (negatives * positives)
        ), table


def sorted_rows(scores: Floats) -> tuple[NDArray[np.intp], Mask]:
    """The rows by rising score, and whether each gap between them, or end, parts two scores."""
    if len(scores) < 20_000:
        order = np.argsort(scores)
    else:
        # Sorting is three times faster than argsort, so the row's number rides in the lowest bits.
        low, bits = (1 << len(scores).bit_length()) - 1, scores.view(np.intp)
        order = bits >> 63  # With a negative's other bits flipped, floats sort as integers.
        order &= 2**63 - 1
        order ^= bits
        order &= ~low
        order |= np.arange(len(scores), dtype=np.int32)
        order.sort()
        order &= low
    rising = scores.take(order)
    if (rising[1:] < rising[:-1]).any():  # Scores that differ only in those bits.
        again = np.argsort(rising, kind="stable")
        order, rising = order.take(again), rising.take(again)
    edges = np.ones(len(scores) + 1, bool)
    np.not_equal(rising[1:], rising[:-1], out=edges[1:-1])
    return order, edges


@dataclass(frozen=True)
class Area:
    value: float
    rows: Floats
    """Each row's shift, scaled so that their jackknife variance is DeLong's."""
    folds: Floats
    """Each fold's own area."""

    @classmethod
    def of(cls, rankings: list[RankedScores]) -> Self:
        """The mean of the folds' areas. Every fold needs both negative and positive rows."""
        placed = [ranking.placements() for ranking in rankings]
        areas = np.array([area for area, _ in placed])
        totals, value = np.sum([each.sizes for each in rankings], axis=0), float(areas.mean())
        scales = np.sqrt(totals / np.maximum(totals - 1, 1) * totals.sum() / (totals.sum() - 1))
        rows, start, rarer = np.empty(int(totals.sum())), 0, totals.argmin()
        for ranking, (area, table) in zip(rankings, placed, strict=True):
            for side, size in enumerate(ranking.sizes):
                # A fold's distance from the mean is charged once, to the rarer side.
                table[:, side] -= value if side == rarer else area
                table[:, side] *= scales[side] / (size * len(areas))
            table.take(ranking.cells, out=rows[start : start + len(ranking.cells)], mode="clip")
            start += len(ranking.cells)
        return cls(value, rows, areas)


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
    labels, level = validation.floats(truth, "truth"), validation.fraction(level, "level")
    scores = validation.floats(a, "a"), validation.floats(b, "b")
    if set(np.unique(labels)) != {0, 1}:
        raise InputError("truth must hold both 0 and 1, and nothing else.")
    if len(lengths := {len(labels), *map(len, scores)}) > 1:
        raise InputError(f"truth, a and b must be equally long, not {sorted(lengths)}.")
    first, second = (Area.of([RankedScores.of(each, labels == 1)]) for each in scores)
    va, vb, vd = (
        float(Shifts.of(rows).variance)
        for rows in (first.rows, second.rows, validation.denoised(first.rows - second.rows, 1e-3))
    )
    rarer = int(min(labels.sum(), len(labels) - labels.sum()))
    gap, variance = first.value - second.value, vd or t_distribution.least_variance(rarer)
    return DeLong(
        Estimate(first.value, *logit_limits(first.value, va, rarer, level), "DeLong, logit"),
        Estimate(second.value, *logit_limits(second.value, vb, rarer, level), "DeLong, logit"),
        t_distribution.difference(gap, variance, math.inf, level, "DeLong"),
        va,
        vb,
        (va + vb - vd) / 2,
    )


def logit_limits(
    value: float, variance: float, size: float, level: float, df: float = math.inf
) -> tuple[float, float]:
    """An interval on the log-odds scale. Without a variance, Wilson's for `size` rows."""
    from scipy.special import expit, logit

    t = t_distribution.critical(level, df)
    if variance <= 0 or not 0 < value < 1:
        low, high = proportion_intervals.proportion_limits(
            value, size * (t_distribution.critical(level) / t) ** 2, level
        )
        return float(low), float(high)
    reach = t * math.sqrt(variance) / (value * (1 - value))
    return float(expit(logit(value) - reach)), float(expit(logit(value) + reach))
