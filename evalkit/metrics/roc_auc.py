"""Ranking metrics: the area under the ROC curve, and average precision."""

from collections.abc import Iterator
from dataclasses import replace
from typing import ClassVar

import numpy as np

from evalkit.core.arrays import Codes, Floats
from evalkit.core.run import Predictions
from evalkit.core.target import ClassTarget, Target
from evalkit.metrics.base import Metric
from evalkit.metrics.measurement import Measurement, Undefined
from evalkit.metrics.prediction_set import PredictionSet
from evalkit.metrics.sample import Sample
from evalkit.stats.auc_delong import AucEstimate, RankedScores, argsort_scores

_BLOCK_SIZE = 2**14
"""Thresholds to process at a time, so that the arrays stay in the processor's cache."""


class RankingMetric(Metric):
    """A metric of the positive class's scores, or with more classes a one-vs-rest average."""

    needs = "scores"
    bounds = (0.0, 1.0)
    interval = "logit"
    caveats: ClassVar[tuple[str, ...]] = ("few_rows_to_rank",)
    undefined = "all test rows have the same class"

    def score(
        self, truth: Codes, predictions: Predictions, classes: int, positive: int
    ) -> float | None:
        target = ClassTarget(truth, ("",) * classes, positive)
        tested = PredictionSet(Sample.of(len(truth)), target, [predictions])
        measured = self.why_unscorable(predictions) or self.measure(tested)
        return measured.value if isinstance(measured, Measurement) else None


class RocAuc(RankingMetric):
    """The area under the ROC curve; with more than two classes, macro one-vs-rest."""

    title = "ROC AUC"
    method = "DeLong"
    caveats = ("auc_pooled", "few_rows_to_rank")

    def measure(self, tested: PredictionSet) -> Measurement | Undefined:
        sample, target = tested.sample, tested.target
        if not (labels := _ranked_classes(target)):
            return Undefined(self.undefined)
        folds = _split_folds(tested)

        def against_rest(label: int) -> AucEstimate:
            rankings = [RankedScores.of(_scores(c, label), y_true == label) for y_true, c in folds]
            return AucEstimate.of(rankings)

        if all(_is_constant(classes) for _, classes in folds):
            area = AucEstimate(0.5, np.zeros(len(sample)), np.full(len(folds), 0.5))
        else:
            area = _mean(map(against_rest, labels))
        size = min(_typical_support(target, labels), len(sample) - int(target.support.max()))
        return _to_measurement(sample, area, size)


class MicroRocAuc(RankingMetric):
    """The area under the ROC curve of all (row, class) pairs: micro one-vs-rest."""

    title = "micro ROC AUC"
    method = "DeLong"
    caveats = ("auc_pooled", "few_rows_to_rank")
    undefined = "it is for more than two classes: see roc_auc"

    def measure(self, tested: PredictionSet) -> Measurement | Undefined:
        sample, target = tested.sample, tested.target
        if len(target.classes) <= 2:
            return Undefined(self.undefined)
        parts = [_micro_auc(y_true, classes) for y_true, classes in _split_folds(tested)]
        areas = np.array([area for area, _ in parts])
        value = float(areas.mean())
        rows = np.concatenate([(part + area - value) / len(part) for area, part in parts])
        rows *= len(sample) / max(1, len(sample) - 1) / len(parts)
        return _to_measurement(sample, AucEstimate(value, rows, areas), len(sample))


class AveragePrecision(RankingMetric):
    """The mean precision at each positive row's score; with more than two classes, macro."""

    method = "jackknife"

    def measure(self, tested: PredictionSet) -> Measurement | Undefined:
        sample, target = tested.sample, tested.target
        if not (labels := _ranked_classes(target)):
            return Undefined(self.undefined)

        def against_rest(label: int) -> AucEstimate:
            scores = tested.by_row(lambda _, part: _scores(_classes(part), label))
            value, rows = _average_precision(RankedScores.of(scores, tested.target.values == label))
            return AucEstimate(value, rows, np.zeros(0))

        area, size = _mean(map(against_rest, labels)), _typical_support(target, labels)
        return Measurement.from_rows(sample, area.value, size, area.rows)


def folds_have_every_class(sample: Sample, target: Target) -> bool:
    """Return whether each fold has every class that occurs in the sample."""
    present, sizes = np.count_nonzero(target.support), sample.folds.sizes
    folds = np.split(target.values, sizes.cumsum())[:-1]
    return all(np.count_nonzero(np.bincount(fold)) == present for fold in folds)


def _ranked_classes(target: Target) -> list[int]:
    present: list[int] = np.flatnonzero(target.support).tolist()
    return [] if len(present) < 2 else [target.positive] if len(target.classes) == 2 else present


def _typical_support(target: Target, labels: list[int]) -> float:
    return 1 / float(np.mean(1 / target.support[labels]))


def _split_folds(tested: PredictionSet) -> list[tuple[Codes, Floats]]:
    """Return each fold's true classes and scores, or the pooled ones if a fold lacks a class."""
    if len(tested.sample.folds) and folds_have_every_class(tested.sample, tested.target):
        return [(y_true, _classes(part)) for y_true, part in tested.by_fold()]
    return [(tested.target.values, _classes(tested.predictions))]


def _classes(predictions: Predictions) -> Floats:
    assert predictions.scores
    assert predictions.scores.classes is not None
    return predictions.scores.classes


def _is_constant(classes: Floats) -> bool:
    """Return whether all rows have the same scores, as a baseline's do."""
    return bool((classes[0] == classes[-1]).all() and (classes == classes[0]).all())


def _scores(classes: Floats, label: int) -> Floats:
    if classes.shape[1] == 2:
        return classes[:, label] - classes[:, 1 - label]
    return _round(classes[:, label])


def _mean(areas: Iterator[AucEstimate]) -> AucEstimate:
    first, count = next(areas), 1
    value, rows, folds = first.value, first.rows, first.folds
    for area in areas:
        value, folds, count = value + area.value, folds + area.folds, count + 1
        rows += area.rows
    rows /= count
    return AucEstimate(value / count, rows, folds / count)


def _round(scores: Floats) -> Floats:
    """Round to 11 digits, so that normalizing rows does not break ties between probabilities."""
    return ((scores.view(np.int64) + 2**15) & -(2**16)).view(np.float64)


def _to_measurement(sample: Sample, area: AucEstimate, size: float) -> Measurement:
    measured = Measurement.from_rows(sample, area.value, size, area.rows)
    if len(area.folds) == 1:
        return replace(measured, pooled=len(sample.folds) > 0)
    return replace(measured, folds=(area.folds - area.value) / (len(area.folds) - 1))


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
