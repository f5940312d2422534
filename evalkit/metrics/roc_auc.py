"""Ranking metrics: the area under the ROC curve, and average precision.

Each is computed within a fold and averaged, since two models' scores are not on one scale.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from evalkit.core.arrays import Codes, Counts, Floats, distinct_rows
from evalkit.core.run import Predictions
from evalkit.core.target import ClassTarget, Target
from evalkit.metrics.base import ONE_CLASS_FOLDS, Metric
from evalkit.metrics.measurement import Measurement, Undefined
from evalkit.metrics.prediction_set import PredictionSet
from evalkit.metrics.sample import Sample
from evalkit.stats.auc_delong import AucEstimate, RankedScores, argsort_scores

_BLOCK_SIZE = 2**14
"""Thresholds to process at a time, so that the arrays stay in the processor's cache."""


@dataclass(frozen=True)
class _Fold:
    """One model's test rows, which have at least two classes."""

    number: int
    rows: slice
    y_true: Codes
    scores: Floats
    support: Counts


class RankingMetric(Metric):
    """A metric of the positive class's scores, or with more classes a one-vs-rest average."""

    needs = "scores"
    bounds = (0.0, 1.0)
    interval = "logit"
    caveats: ClassVar[tuple[str, ...]] = ("few_rows_to_rank",)
    undefined = "all test rows have the same class"

    def average(self, rankings: list[RankedScores]) -> AucEstimate:
        """Score one class against the rest in each fold, and average."""
        raise NotImplementedError

    def of_constant(self, share: float) -> float:
        """Return the value of equal scores, for a class with this share of the rows."""
        return 0.5

    def score(
        self, truth: Codes, predictions: Predictions, classes: int, positive: int
    ) -> float | None:
        return self.evaluate_folds(ClassTarget(truth, ("",) * classes, positive), [predictions])

    def evaluate_folds(self, y_true: Target, parts: Sequence[Predictions]) -> float | None:
        tested = PredictionSet(Sample.of(len(y_true)), y_true, parts)
        measured = self.why_unscorable(tested.head) or self.measure(tested)
        return measured.value if isinstance(measured, Measurement) else None

    def measure(self, tested: PredictionSet) -> Measurement | Undefined:
        if np.count_nonzero(tested.target.support) < 2:
            return Undefined(RankingMetric.undefined)
        if not (folds := _find_rankable_folds(tested)):
            return Undefined(ONE_CLASS_FOLDS)
        rows, by_fold = np.zeros(len(tested.sample)), np.zeros(len(tested.parts))
        values = []
        for used, area in self.estimates(folds, tested.target):
            values.append(area.value)
            by_fold[[fold.number for fold in used]] += (area.folds - area.value) / max(
                1, len(used) - 1
            )
            start = 0
            for fold in used if len(area.rows) else ():
                rows[fold.rows] += area.rows[start : start + len(fold.y_true)]
                start += len(fold.y_true)
        rows /= len(values)
        size = self.size(np.sum([fold.support for fold in folds], axis=0), tested.target)
        measured = Measurement.from_rows(tested.sample, float(np.mean(values)), size, rows)
        df = max(1, len(folds) - 1) if len(folds) < len(tested.parts) else math.inf
        return replace(measured, folds=by_fold / len(values), df=df)

    def estimates(
        self, folds: list[_Fold], target: Target
    ) -> Iterator[tuple[list[_Fold], AucEstimate]]:
        """Yield each class's estimate, with the folds that it is based on."""
        constant = all(_is_constant(fold.scores) for fold in folds)
        for label in _ranked_classes(np.sum([fold.support for fold in folds], axis=0), target):
            used = [fold for fold in folds if fold.support[label]]
            if constant:
                areas = np.array([self.of_constant(f.support[label] / len(f.y_true)) for f in used])
                yield used, AucEstimate(float(areas.mean()), np.zeros(0), areas)
            else:
                rankings = [
                    RankedScores.of(_scores(f.scores, label), f.y_true == label) for f in used
                ]
                yield used, self.average(rankings)

    def size(self, support: Counts, target: Target) -> float:
        """Return the number of rows that the value is based on: those of a typical class."""
        return 1 / float(np.mean(1 / support[_ranked_classes(support, target)]))


class RocAuc(RankingMetric):
    """The area under the ROC curve; with more than two classes, macro one-vs-rest."""

    title = "ROC AUC"
    method = "DeLong"

    def average(self, rankings: list[RankedScores]) -> AucEstimate:
        return AucEstimate.of(rankings)

    def size(self, support: Counts, target: Target) -> float:
        return min(super().size(support, target), float(support.sum() - support.max()))


class MicroRocAuc(RankingMetric):
    """The area under the ROC curve of all (row, class) pairs: micro one-vs-rest."""

    title = "micro ROC AUC"
    method = "DeLong"
    undefined = "it is for more than two classes: see roc_auc"

    def measure(self, tested: PredictionSet) -> Measurement | Undefined:
        binary = len(tested.target.classes) <= 2
        return Undefined(self.undefined) if binary else super().measure(tested)

    def estimates(
        self, folds: list[_Fold], target: Target
    ) -> Iterator[tuple[list[_Fold], AucEstimate]]:
        parts = [_micro_auc(fold.y_true, fold.scores) for fold in folds]
        areas = np.array([area for area, _ in parts])
        value = float(areas.mean())
        rows = np.concatenate([(part + area - value) / len(part) for area, part in parts])
        rows *= len(rows) / (len(rows) - 1) / len(parts)
        yield folds, AucEstimate(value, rows, areas)

    def size(self, support: Counts, target: Target) -> float:
        return float(support.sum())


class AveragePrecision(RankingMetric):
    """The mean precision at each positive row's score; with more than two classes, macro."""

    method = "jackknife"
    rewards_noise = True

    def average(self, rankings: list[RankedScores]) -> AucEstimate:
        values, rows = zip(*map(_average_precision, rankings), strict=True)
        shifts = np.concatenate(rows)
        shifts /= len(values)
        return AucEstimate(float(np.mean(values)), shifts, np.array(values))

    def of_constant(self, share: float) -> float:
        return share


def _find_rankable_folds(tested: PredictionSet) -> list[_Fold]:
    folds, start, width = [], 0, len(tested.target.classes)
    for number, (y_true, part) in enumerate(tested.by_fold()):
        rows, start = slice(start, start + len(y_true)), start + len(y_true)
        if len(y_true) > 1 and (y_true != y_true[0]).any():
            support = np.bincount(y_true, minlength=width)
            folds.append(_Fold(number, rows, y_true, _classes(part), support))
    if not folds and _is_constant(scores := _classes(tested.predictions)):  # It is one model.
        return [_Fold(0, slice(None), tested.target.values, scores, tested.target.support)]
    return folds


def _ranked_classes(support: Counts, target: Target) -> list[int]:
    present: list[int] = np.flatnonzero(support).tolist()
    return [target.positive] if len(target.classes) == 2 else present


def _classes(predictions: Predictions) -> Floats:
    assert predictions.scores
    assert predictions.scores.classes is not None
    return predictions.scores.classes


def _is_constant(classes: Floats) -> bool:
    """Return whether all rows have the same scores, as a baseline's do."""
    return bool((classes[0] == classes[-1]).all() and (distinct_rows(classes) == classes[0]).all())


def _scores(classes: Floats, label: int) -> Floats:
    if classes.shape[1] == 2:
        return classes[:, label] - classes[:, 1 - label]
    return _round(classes[:, label])


def _round(scores: Floats) -> Floats:
    """Round to 11 digits, so that normalizing rows does not break ties between probabilities."""
    return ((scores.view(np.int64) + 2**15) & -(2**16)).view(np.float64)


def _micro_auc(y_true: Codes, classes: Floats) -> tuple[float, Floats]:
    """Compute the micro-averaged area, and each row's influence on it."""
    rows, others = len(y_true), classes.shape[1] - 1
    true = classes[np.arange(rows), y_true]
    steps, step, counts = np.unique(_round(true), return_inverse=True, return_counts=True)
    # Slot 2i is below the i-th step and slot 2i+1 is on it.
    positives = np.zeros(2 * len(steps) + 1)
    positives[1::2] = counts
    above = 1 - (np.cumsum(positives) - positives / 2) / rows
    negatives, as_negative = -positives, -above[2 * step + 1]
    classes = classes[:1] if _is_constant(classes) else classes
    for block in np.array_split(classes, min(others, 1 + classes.size // 2**18), axis=1):
        # Looking the steps up among sorted scores is several times faster than the reverse.
        scores = _round(block).ravel()
        order, _ = argsort_scores(scores)
        ordered = scores.take(order)
        bounds = ordered.searchsorted(steps), ordered.searchsorted(steps, "right")
        sizes = np.diff(np.column_stack(bounds).ravel(), prepend=0, append=len(scores))
        negatives += sizes * (rows // len(block))
        as_negative += np.bincount(order // block.shape[1], np.repeat(above, sizes))
    as_positive = ((np.cumsum(negatives) - negatives / 2) / (rows * others))[2 * step + 1]
    area = float(as_positive.mean())
    return area, as_positive + as_negative / others - 2 * area


def _average_precision(ranking: RankedScores) -> tuple[float, Floats]:
    """Compute average precision, and exactly how far it falls without each row."""
    total, steps = ranking.sizes[1], len(ranking.rows_below) - 1
    table, lower = np.empty((steps, 2)), np.zeros(3)
    for start in range(0, steps, _BLOCK_SIZE):
        block = slice(start, min(start + _BLOCK_SIZE, steps))
        positives = np.diff(ranking.positives_below[start : block.stop + 1])
        found = total - ranking.positives_below[block]
        kept = ranking.rows_below[-1] - ranking.rows_below[block]
        precision, fewer = found / kept, np.maximum(kept - 1, 1)
        # Leaving a row out changes the precision at its own score and at all lower ones.
        summed, without = positives * precision, (found - 1) / fewer
        rise = lower[0] + np.cumsum(summed / fewer)
        fall = lower[1] + np.cumsum(summed - positives * without)
        lower[:] = rise[-1], fall[-1], lower[2] + summed.sum()
        table[block, 0], table[block, 1] = rise / -total, fall + without
    value = min(1.0, float(lower[2] / total))
    table[:, 1] -= value
    table[:, 1] *= 1 / (total - 1) if total > 1 else 0
    return value, table.take(ranking.cells)
