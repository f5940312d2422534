"""The area under the ROC curve, with DeLong, DeLong and Clarke-Pearson's (1988) variance."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from evalkit.core.arrays import Floats, Mask
from evalkit.core.errors import InputError
from evalkit.stats import proportion_intervals, t_distribution, validation
from evalkit.stats.jackknife import JackknifeSums
from evalkit.stats.results import Difference, Estimate


@dataclass(frozen=True)
class RankedScores:
    """Rows sorted by score and binned into steps: one score, or a run of untied negative rows."""

    rows_below: Floats
    """The number of rows below each step, followed by the total."""
    positives_below: Floats
    cells: NDArray[np.intp]
    """For each row: twice its step, plus 1 if it is positive."""

    @classmethod
    def of(cls, scores: Floats, positive: Mask) -> Self:
        changes = scores[1:] != scores[:-1]
        if 8 * np.count_nonzero(changes) < len(scores):
            return cls._from_runs(scores, positive, np.flatnonzero(changes) + 1)
        order, edges = argsort_scores(scores)
        positive = positive.take(order)
        untied_negative = edges[:-1] & edges[1:] & ~positive
        edges[1:-1] &= ~(untied_negative[:-1] & untied_negative[1:])
        below = np.flatnonzero(edges)
        n_pos = np.zeros(len(edges), np.int32)
        np.cumsum(positive, out=n_pos[1:])
        steps = np.cumsum(edges[:-1], dtype=np.int32)
        cells = np.empty_like(order)
        cells[order] = 2 * steps - 2 + positive
        return cls(below.astype(np.float64), n_pos.take(below).astype(np.float64), cells)

    @classmethod
    def _from_runs(cls, scores: Floats, positive: Mask, changes: NDArray[np.intp]) -> Self:
        """Sort the runs of equal scores instead of the rows, which is faster if runs are long."""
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
        """Return the AUC, and DeLong's placement values for a negative and a positive per step.

        A placement value is the fraction of the other class that a row is correctly ranked against.
        Ties count half.
        """
        (negatives, positives), n_pos = self.sizes, self.positives_below
        n_neg = self.rows_below - n_pos
        table = np.empty((len(n_pos) - 1, 2))
        table[:, 0] = 1 - (n_pos[1:] + n_pos[:-1]) / (2 * positives)
        table[:, 1] = outranked = (n_neg[1:] + n_neg[:-1]) / 2
        table[:, 1] /= negatives
        area = np.einsum("i,i", n_pos[1:] - n_pos[:-1], outranked) / (negatives * positives)
        return float(area), table


def argsort_scores(scores: Floats) -> tuple[NDArray[np.intp], Mask]:
    """Return the argsort of the scores, and a mask of the boundaries between distinct scores."""
    if len(scores) < 20_000:
        order = np.argsort(scores)
    else:
        # Sorting is three times faster than argsort, so the row index is packed in the low bits.
        low, bits = (1 << len(scores).bit_length()) - 1, scores.view(np.intp)
        order = bits >> 63  # With a negative's other bits flipped, floats sort as integers.
        order &= 2**63 - 1
        order ^= bits
        order &= ~low
        order |= np.arange(len(scores), dtype=np.int32)
        order.sort()
        order &= low
    ascending = scores.take(order)
    if (ascending[1:] < ascending[:-1]).any():  # Scores that differ only in those bits.
        reorder = np.argsort(ascending, kind="stable")
        order, ascending = order.take(reorder), ascending.take(reorder)
    edges = np.ones(len(scores) + 1, bool)
    np.not_equal(ascending[1:], ascending[:-1], out=edges[1:-1])
    return order, edges


@dataclass(frozen=True)
class AucEstimate:
    value: float
    rows: Floats
    """Each row's influence on the AUC, scaled so that their jackknife variance is DeLong's."""
    folds: Floats
    """The AUC of each fold."""

    @classmethod
    def of(cls, rankings: list[RankedScores]) -> Self:
        """Average the folds' AUCs. Every fold needs both negative and positive rows."""
        placements = [ranked.placements() for ranked in rankings]
        areas = np.array([area for area, _ in placements])
        totals, value = np.sum([ranked.sizes for ranked in rankings], axis=0), float(areas.mean())
        scales = np.sqrt(totals / np.maximum(totals - 1, 1) * totals.sum() / (totals.sum() - 1))
        rows, start, minority = np.empty(int(totals.sum())), 0, totals.argmin()
        for ranked, (area, table) in zip(rankings, placements, strict=True):
            for side, size in enumerate(ranked.sizes):
                # A fold's deviation from the mean is counted once, in the minority class.
                table[:, side] -= value if side == minority else area
                table[:, side] *= scales[side] / (size * len(areas))
            table.take(ranked.cells, out=rows[start : start + len(ranked.cells)], mode="clip")
            start += len(ranked.cells)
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
    """Compare two systems' ROC AUCs on the same rows, with DeLong's paired test.

    `truth` is 1 for a positive row and 0 for a negative one; a and b are scores.
    """
    y_true, level = validation.floats(truth, "truth"), validation.fraction(level, "level")
    scores = validation.floats(a, "a"), validation.floats(b, "b")
    if set(np.unique(y_true)) != {0, 1}:
        raise InputError("truth must hold both 0 and 1, and nothing else.")
    if len(lengths := {len(y_true), *map(len, scores)}) > 1:
        raise InputError(f"truth, a and b must be equally long, not {sorted(lengths)}.")
    first, second = (AucEstimate.of([RankedScores.of(y_score, y_true == 1)]) for y_score in scores)
    shifts = first.rows, second.rows, validation.round_noise(first.rows - second.rows, 1e-3)
    var_a, var_b, var_diff = (float(JackknifeSums.of(rows).variance) for rows in shifts)
    minority = int(min(y_true.sum(), len(y_true) - y_true.sum()))
    diff = first.value - second.value
    variance = var_diff or t_distribution.minimum_variance(minority)
    auc_a, auc_b = (
        Estimate(auc, *logit_limits(auc, var, minority, level), "DeLong, logit")
        for auc, var in ((first.value, var_a), (second.value, var_b))
    )
    difference = t_distribution.difference(diff, variance, math.inf, level, "DeLong")
    return DeLong(auc_a, auc_b, difference, var_a, var_b, (var_a + var_b - var_diff) / 2)


def logit_limits(
    value: float, variance: float, size: float, level: float, df: float = math.inf
) -> tuple[float, float]:
    """Return confidence limits from the logit scale, or Wilson's if the variance is zero."""
    from scipy.special import expit, logit

    t = t_distribution.critical_value(level, df)
    if variance <= 0 or not 0 < value < 1:
        effective_size = size * (t_distribution.critical_value(level) / t) ** 2
        low, high = proportion_intervals.proportion_limits(value, effective_size, level)
        return float(low), float(high)
    margin = t * math.sqrt(variance) / (value * (1 - value))
    return float(expit(logit(value) - margin)), float(expit(logit(value) + margin))
