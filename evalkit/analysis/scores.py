"""One system's scores by every metric, on the test rows and on the training rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from evalkit.analysis.design import Design, SplitLayout
from evalkit.analysis.intervals_and_tests import (
    Measured,
    Measurements,
    confidence_interval,
    estimate,
    measure,
)
from evalkit.core.run import Fold, Predictions, System
from evalkit.metrics.base import Metric, MetricSet
from evalkit.metrics.measurement import Undefined
from evalkit.metrics.prediction_set import PredictionSet
from evalkit.metrics.sample import Sample
from evalkit.stats.results import Estimate


@dataclass(frozen=True)
class ScoredSystem:
    """A system that finished, with its scores."""

    system: System
    scores: Mapping[str, Measured]
    """By the metric's name."""
    primary: Measurements
    """The primary metric's jackknife, which paired tests need."""
    train_scores: Mapping[str, Measured]
    """Empty unless the training rows were predicted."""

    @property
    def name(self) -> str:
        return self.system.name


def score_system(design: Design, metrics: MetricSet, level: float, system: System) -> ScoredSystem:
    tested, scores = list(design.prediction_sets(system.tested)), {}
    primary = Measurements.of(metrics.primary, tested)
    for name, metric in metrics.by_name.items():
        measured = primary if metric is metrics.primary else Measurements.of(metric, tested)
        scores[name] = confidence_interval(design, metric, measured.variances, level)
    for repeat in tested:
        repeat.release()
    train = training_scores(design, metrics, system.trained, level) if system.trained else {}
    return ScoredSystem(system, scores, primary, train)


def training_scores(
    design: Design, metrics: MetricSet, trained: Sequence[Predictions], level: float
) -> dict[str, Measured]:
    """Score the first repeat's fits on their own training rows, pooled as the test rows are.

    The folds share most of those rows, so the confidence interval is as wide as that of one fit.
    """
    rows = [fold.train for fold in design.folds[: len(trained)]]
    sample = Sample.of(sum(map(len, rows)), np.array(list(map(len, rows))))
    pooled = PredictionSet(sample, design.target[np.concatenate(rows)], trained)
    first = [Fold(rows[0], rows[0][:0], len(design.target))]
    one_fit = replace(design, layout=SplitLayout.of(first), folds=first)

    def score(metric: Metric) -> Measured:
        if isinstance(overall := measure(metric, pooled), Undefined):
            return overall
        if isinstance(single := estimate(one_fit, metric, trained[:1], level), Undefined):
            return single
        value = overall.value
        ends = np.array([single.low, single.high]) + (value - single.value)
        low, high = ends.clip(*metric.bounds_for(design.target)).tolist()
        return Estimate(value, min(low, value), max(high, value), single.method)

    return {name: score(metric) for name, metric in metrics.by_name.items()}
