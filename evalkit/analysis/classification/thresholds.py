"""Suggests a decision threshold, and scores it only on rows that had no part in choosing it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from evalkit.analysis.classification.curves import ThresholdCounts, decision_scores
from evalkit.analysis.intervals_and_tests import Measured, estimate, estimate_difference
from evalkit.analysis.out_of_fold import OutOfFold
from evalkit.core.arrays import Floats, Mask
from evalkit.core.run import Predictions, System
from evalkit.metrics.base import Metric
from evalkit.metrics.classification import F1
from evalkit.metrics.confusion_matrix import ClassCounts
from evalkit.metrics.measurement import Undefined

_PARTS = 5
_CANDIDATES = 1_000


@dataclass(frozen=True)
class Threshold:
    metric: Metric
    score: float
    """The log-odds, or decision value, from which to predict positive. All rows chose it."""
    held_out: Measured
    """The metric when each fifth of the rows gets the threshold that the other four chose."""
    gain: Measured
    """That, minus the metric of the system's own predictions."""


def suggest_threshold(
    tested: OutOfFold, metric: Metric, level: float, system: System
) -> Threshold | None:
    """Optimize the primary metric, or F1 where that metric cannot choose a threshold."""
    rows, positive = tested.run.rows, tested.run.target.positive
    scores = tested.predictions(system).scores
    if len(rows.target.classes) != 2 or scores is None or scores.classes is None:
        return None
    values, actual = decision_scores(scores, positive), tested.y_true == positive
    if min(actual.sum(), (~actual).sum()) < _PARTS:
        return None
    metric = metric if metric.chooses_threshold else F1()
    clusters = tested.rows if rows.clusters is None else rows.clusters[tested.rows]
    random = np.random.default_rng(tested.run.provenance.seed)
    part = (random.permutation(len(rows)) % _PARTS)[clusters]

    def choose(using: Mask | slice) -> float:
        return _best_threshold(values[using], actual[using], metric, positive)

    thresholds = np.array([choose(part != each) for each in range(_PARTS)])
    y_pred = np.where(values >= thresholds[part], positive, 1 - positive).astype(np.int32)
    tuned = list(map(Predictions, tested.split_by_fold(y_pred)))
    original = list(map(Predictions, tested.split_by_fold(tested.y_pred(system))))
    gain = estimate_difference(tested.design, metric, tuned, original, level)
    held_out = estimate(tested.design, metric, tuned, level)
    gain_estimate = gain if isinstance(gain, Undefined) else gain.estimate
    return Threshold(metric, choose(slice(None)), held_out, gain_estimate)


def _best_threshold(values: Floats, actual: Mask, metric: Metric, positive: int) -> float:
    """Pick midway to the next lower score. Of equally good ones, pick the nearest to even odds."""
    if not len(values):
        return 0.0
    counts = ThresholdCounts.of(values, actual, _CANDIDATES)
    tp, fp = counts.positives, counts.negatives

    def by_class(of_positive: Any, of_negative: Any) -> Floats:
        table = np.zeros((len(tp), 3))
        table[:, positive], table[:, 1 - positive] = of_positive, of_negative
        return table

    correct, true = by_class(tp, fp[-1] - fp), by_class(tp[-1], fp[-1])
    predicted = by_class(tp + fp, len(values) - tp - fp)
    scores = metric.score_counts(ClassCounts(correct, true, predicted, np.arange(3)), positive)
    utility = np.nan_to_num(scores if metric.higher_is_better else -scores, nan=-np.inf)
    threshold = float(counts.thresholds[np.lexsort((np.abs(counts.thresholds), -utility))[0]])
    lower = float(values.max(where=values < threshold, initial=-np.inf))
    if threshold == np.inf:  # A probability of 1, as from a tree.
        return max(0.0, lower + 1)
    return threshold if lower == -np.inf else (threshold + lower) / 2
