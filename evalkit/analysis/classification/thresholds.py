"""Suggests a decision threshold, and scores it only on rows that had no part in choosing it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from evalkit.analysis.classification.curves import ThresholdCounts, decision_scores
from evalkit.analysis.intervals_and_tests import Measured, estimate, estimate_difference
from evalkit.analysis.out_of_fold import OutOfFold
from evalkit.core.arrays import Codes, Floats, Index
from evalkit.core.run import Predictions, System
from evalkit.core.target import Target
from evalkit.metrics.base import Metric
from evalkit.metrics.confusion_matrix import ClassCounts
from evalkit.metrics.measurement import Undefined

_PARTS = 5
_CANDIDATES, _SLOW_CANDIDATES = 1_000, 100


@dataclass(frozen=True)
class Threshold:
    score: float
    """The log-odds, or decision value, from which to predict positive. All rows chose it."""
    held_out: Measured
    """The metric when each fifth of the rows gets the threshold that other fifths chose."""
    gain: Measured
    """That, minus the metric of the system's own predictions."""


def suggest_threshold(
    tested: OutOfFold, metric: Metric, level: float, system: System
) -> Threshold | None:
    """Optimize the metric, unless no threshold changes it or only an extreme one is best."""
    target, scores = tested.run.target, tested.predictions(system).scores
    if len(target.classes) != 2 or scores is None or scores.classes is None:
        return None
    y_true, positive = target[tested.rows], target.positive
    if metric.needs != "labels" or metric.one_sided or y_true.support.min() < _PARTS:
        return None
    values, (part, in_order) = decision_scores(scores, positive), _assign_parts(tested)
    y_pred = tested.y_pred(system).copy()
    for each in range(_PARTS):
        if (others := part < each if in_order else part != each).any():
            threshold = _best_threshold(values[others], y_true[others], metric)
            y_pred[part == each] = _apply(threshold, values[part == each], positive)
    tuned = list(map(Predictions, tested.split_by_fold(y_pred)))
    original = list(map(Predictions, tested.split_by_fold(tested.y_pred(system))))
    gain = estimate_difference(tested.design, metric, tuned, original, level)
    held_out = estimate(tested.design, metric, tuned, level)
    gain_estimate = gain if isinstance(gain, Undefined) else gain.estimate
    return Threshold(_best_threshold(values, y_true, metric), held_out, gain_estimate)


def _assign_parts(tested: OutOfFold) -> tuple[Index, bool]:
    """Divide the rows as the splits do, and say whether a part may only learn from earlier ones."""
    if len(tested.folds) > 1:
        return tested.fold * _PARTS // len(tested.folds), tested.design.layout.kind == "pooled"
    rows, random = tested.run.rows, np.random.default_rng(tested.run.provenance.seed)
    clusters = tested.rows if rows.clusters is None else rows.clusters[tested.rows]
    return (random.permutation(len(rows)) % _PARTS)[clusters], False


def _apply(threshold: float, values: Floats, positive: int) -> Codes:
    return np.where(values >= threshold, np.int32(positive), np.int32(1 - positive))


def _best_threshold(values: Floats, y_true: Target, metric: Metric) -> float:
    """Pick midway to the next lower score. Of equally good ones, pick the nearest to even odds."""
    thresholds, scores = _score_thresholds(values, y_true, metric)
    utility = np.nan_to_num(scores if metric.higher_is_better else -scores, nan=-np.inf)
    threshold = float(thresholds[np.lexsort((np.abs(thresholds), -utility))[0]])
    lower = float(values.max(where=values < threshold, initial=-np.inf))
    if threshold == np.inf:  # A probability of 1, as from a tree.
        return max(0.0, lower + 1)
    return threshold if lower == -np.inf else (threshold + lower) / 2


def _score_thresholds(values: Floats, y_true: Target, metric: Metric) -> tuple[Floats, Floats]:
    """Score candidates from their confusion matrices, or if the metric cannot, one at a time."""
    positive = y_true.positive
    counts = ThresholdCounts.of(values, y_true.values == positive, _CANDIDATES)
    tp, fp, thresholds = counts.positives, counts.negatives, counts.thresholds

    def by_class(of_positive: Any, of_negative: Any) -> Floats:
        table = np.zeros((len(tp), 3))
        table[:, positive], table[:, 1 - positive] = of_positive, of_negative
        return table

    correct, true = by_class(tp, fp[-1] - fp), by_class(tp[-1], fp[-1])
    predicted = by_class(tp + fp, len(values) - tp - fp)
    scores = metric.score_counts(ClassCounts(correct, true, predicted, np.arange(3)), positive)
    if scores is None:
        thresholds = thresholds[:: 1 + len(thresholds) // _SLOW_CANDIDATES]
        y_preds = (Predictions(_apply(each, values, positive)) for each in thresholds)
        scores = [metric.evaluate(y_true, y_pred) for y_pred in y_preds]
    return thresholds, np.array(scores, np.float64)
