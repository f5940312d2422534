"""Confidence intervals and paired tests for any metric, by the method that the design calls for."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self, TypeAlias

import numpy as np

from evalkit import stats
from evalkit.analysis.design import Design
from evalkit.core.errors import ComponentError
from evalkit.core.run import Predictions
from evalkit.metrics.base import Metric
from evalkit.metrics.measurement import Measurement, Undefined, Variances
from evalkit.metrics.prediction_set import PredictionSet
from evalkit.stats import t_distribution
from evalkit.stats.auc_delong import logit_limits
from evalkit.stats.mcnemar_tango import discordant_variance
from evalkit.stats.proportion_intervals import proportion_limits
from evalkit.stats.results import Difference, Estimate
from evalkit.stats.t_distribution import critical_value

Measured: TypeAlias = Estimate | Undefined
"""A value with its confidence interval, or the reason that there is none."""


@dataclass(frozen=True)
class Measurements:
    """A metric measured on one system's predictions, with an entry for each repeat."""

    tested: Sequence[PredictionSet]
    values: Sequence[Measurement] | Undefined
    variances: Sequence[Variances] | Undefined

    @classmethod
    def of(cls, metric: Metric, tested: Iterable[PredictionSet]) -> Self:
        sets, values, variances = list(tested), [], []
        for repeat in sets:
            if isinstance(value := measure(metric, repeat), Undefined):
                return cls(sets, value, value)
            values.append(value)
            variances.append(metric.variances(repeat, value))
        return cls(sets, values, variances)


def measure(metric: Metric, tested: PredictionSet) -> Measurement | Undefined:
    try:
        return metric.why_unscorable(tested.head) or metric.measure(tested)
    except Exception as error:
        reason = f"{type(error).__name__}: {error}"
        raise ComponentError(f"The metric {metric.name} failed with {reason}") from error


def estimate(
    design: Design, metric: Metric, predictions: Sequence[Predictions], level: float
) -> Measured:
    """Compute a system's score and its confidence interval, from its predictions in every fold."""
    measured = Measurements.of(metric, design.prediction_sets(predictions))
    return confidence_interval(design, metric, measured.variances, level)


def estimate_difference(
    design: Design, metric: Metric, a: Sequence[Predictions], b: Sequence[Predictions], level: float
) -> Difference | Undefined:
    """Compute a's score minus b's, with its confidence interval and test."""
    first, second = (Measurements.of(metric, design.prediction_sets(each)) for each in (a, b))
    return paired_test(design, metric, first, second, level)


def confidence_interval(
    design: Design, metric: Metric, repeats: Sequence[Variances] | Undefined, level: float
) -> Measured:
    if isinstance(repeats, Undefined):
        return repeats
    if metric.interval == "wilson":
        return wilson_intervals(design, metric, repeats, level)[0]
    mean = _average(design, repeats)
    value, variance, df = float(mean.value), _variance(design, mean), min(design.df, mean.df)
    method = variance_method(design, metric)
    if metric.interval == "logit":
        size = mean.size / design.layout.correction / design.samples[0].design_effect
        low, high = logit_limits(value, variance, max(1, size), level, df)
        method += ", logit"
    else:
        se = math.sqrt(variance or _minimum_variance(design, mean))
        low, high = (value + sign * critical_value(level, df) * se for sign in (-1, 1))
    least, most = metric.bounds_for(design.target)
    low, high = min(value, float(max(low, least))), max(value, float(min(high, most)))
    return Estimate(value, low, high, method)


def mean_and_variance(design: Design, repeats: Sequence[Variances]) -> tuple[float, float, float]:
    """Return the estimate, its variance, which is never 0, and the degrees of freedom."""
    mean = _average(design, repeats)
    variance = _variance(design, mean) or _minimum_variance(design, mean)
    return float(mean.value), variance, min(design.df, mean.df)


def wilson_intervals(
    design: Design, metric: Metric, repeats: Sequence[Variances], level: float
) -> list[Measured]:
    """Compute Wilson's interval at the effective sample size, for one proportion or an array."""
    proportion, size = _effective_size(design, repeats)
    # Wilson's interval depends only on z²/size, so a smaller size stands in for the t quantile.
    size = size * (critical_value(level) / critical_value(level, design.df)) ** 2
    defined = np.isfinite(proportion)
    ends = proportion_limits(np.where(defined, proportion, 0), np.where(defined, size, 1), level)
    mean = np.mean([metric.from_proportion(repeat.value) for repeat in repeats], axis=0)
    method = "Wilson" if design.independent else "Wilson at the effective size"
    undefined = Undefined(metric.undefined)
    columns = (np.atleast_1d(each).tolist() for each in (mean, *map(metric.from_proportion, ends)))
    return [
        undefined if math.isnan(value) else Estimate(value, min(lo, value), max(hi, value), method)
        for value, lo, hi in zip(*columns, strict=True)
    ]


def proportion_test(design: Design, repeats: Sequence[Variances], null: float) -> float:
    """Return the p-value of the score test that matches a proportion's Wilson interval."""
    proportion, size = _effective_size(design, repeats)
    statistic = (proportion - null) * math.sqrt(size / (null * (1 - null)))
    return t_distribution.two_sided(statistic, design.df)


def paired_test(
    design: Design, metric: Metric, a: Measurements, b: Measurements, level: float
) -> Difference | Undefined:
    if isinstance(a.values, Undefined):
        return a.values
    if isinstance(b.values, Undefined):
        return b.values
    repeats = [(x - y).variances() for x, y in zip(a.values, b.values, strict=True)]
    exact = None
    if metric.is_accuracy:
        counts = [discordant_counts(x, y) for x, y in zip(a.tested, b.tested, strict=True)]
        repeats = [
            replace(repeat, value=(won - lost) / n, by_row=discordant_variance(won, lost, n))
            for repeat, (won, lost, n) in zip(repeats, counts, strict=True)
        ]
        if not design.layout.compares_algorithms and len(counts) == 1:
            exact = mcnemar_difference(*counts[0], level)
            repeats = [replace(repeats[0], by_row=0.0)]
    if exact and not design.clustered:
        return exact
    method = variance_method(design, metric)
    result = t_distribution.difference(*mean_and_variance(design, repeats), level, method)
    if exact:  # Clusters never make the result more certain than it is without them.
        low, high = min(result.low, exact.low), max(result.high, exact.high)
        p, se = max(result.p, exact.p), max(result.se, exact.se)
        result = replace(result, low=low, high=high, p=p, se=se)
    return clip_to_bounds(result, metric, design)


def discordant_counts(a: PredictionSet, b: PredictionSet) -> tuple[int, int, int]:
    """Count the rows that only a got right, those that only b got right, and all rows."""
    return *a.confusion.discordant(b.confusion), len(a.sample)


def mcnemar_difference(only_a: int, only_b: int, rows: int, level: float) -> Difference:
    tango, test = stats.tango_interval(only_a, only_b, rows, level), stats.mcnemar(only_a, only_b)
    se = (tango.high - tango.low) / (2 * t_distribution.critical_value(level))
    return Difference(tango.value, tango.low, tango.high, tango.method, test.p, test.method, se)


def clip_to_bounds(result: Difference, metric: Metric, design: Design) -> Difference:
    least, most = metric.bounds_for(design.target)
    low, high = max(result.low, float(least - most)), min(result.high, float(most - least))
    return replace(result, low=low, high=high)


def variance_method(design: Design, metric: Metric) -> str:
    """Name the method that gives this metric's variance under this design."""
    if design.layout.compares_algorithms:
        return "corrected fold jackknife" if design.layout.kind == "folds" else "corrected t"
    return "group jackknife" if design.clustered else metric.method


def _average(design: Design, repeats: Sequence[Variances]) -> Variances:
    """Average over repeats. They reuse the same rows, so no variance is divided by their number."""
    table = np.array([(r.value, r.by_row, r.by_fold, r.by_cluster, r.size) for r in repeats])
    value, by_row, by_fold, by_cluster, size = table.mean(axis=0)
    if design.layout.kind == "holdouts":
        by_fold = table[:, 0].var(axis=0, ddof=1)
        by_fold = by_fold * (by_fold > 1e-28)
    return Variances(value, by_row, by_fold, by_cluster, size, min(r.df for r in repeats))


def _variance(design: Design, mean: Variances) -> float:
    if design.layout.kind == "holdouts" and mean.by_fold:
        return design.layout.correction * float(mean.by_fold)
    return design.layout.correction * float(max(mean.by_row, mean.by_fold, mean.by_cluster))


def _minimum_variance(design: Design, mean: Variances) -> float:
    size = float(mean.size) / design.samples[0].design_effect
    return design.layout.correction * t_distribution.minimum_variance(size)


def _effective_size(design: Design, repeats: Sequence[Variances]) -> tuple[Any, Any]:
    """Return a proportion, and the number of independent rows that would estimate it as well."""
    mean, sample = _average(design, repeats), design.samples[0]
    binomial, variance = mean.value * (1 - mean.value), np.maximum(mean.by_fold, mean.by_cluster)
    with np.errstate(divide="ignore", invalid="ignore"):
        size = np.fmin(mean.size, binomial / variance)
    # When nothing shows how alike a cluster's rows are, assume that they always agree.
    unknown = (binomial == 0) | (sample.cluster_count == 1)
    size = np.where(unknown, np.maximum(1, mean.size / sample.design_effect), size)
    return mean.value, size / design.layout.correction
