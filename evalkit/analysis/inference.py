"""One rule, chosen by the design, gives any metric its interval and its paired test."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, TypeAlias, TypeVar

import numpy as np

from evalkit import stats
from evalkit.analysis.design import Design
from evalkit.analysis.results import Measured
from evalkit.core.errors import ComponentError
from evalkit.core.run import Predictions
from evalkit.metrics import Metric
from evalkit.metrics.base import Answers
from evalkit.metrics.classification import Accuracy, OfClass
from evalkit.metrics.measurement import Measurement, Spread, Undefined
from evalkit.stats import Difference, Estimate, t_distribution
from evalkit.stats.mcnemar_tango import discordant_variance
from evalkit.stats.proportion_intervals import proportion_limits
from evalkit.stats.roc_auc import logit_limits

T = TypeVar("T")
Measurements: TypeAlias = Sequence[Measurement] | Undefined
"""One for each repeat."""


def estimate(
    design: Design, metric: Metric, tested: Sequence[Predictions], level: float
) -> Measured:
    """A system's score with its interval. `tested` has its predictions for every fold."""
    repeats = range(len(design.samples))
    spreads = all_defined(spread(metric, design.answers(tested, each)) for each in repeats)
    return interval(design, metric, spreads, level)


def difference(
    design: Design, metric: Metric, a: Sequence[Predictions], b: Sequence[Predictions], level: float
) -> Difference | Undefined:
    """a's score minus b's, with the interval and the test that the design calls for."""
    first, second = (
        all_defined(
            measure(metric, design.answers(tested, at)) for at in range(len(design.samples))
        )
        for tested in (a, b)
    )
    return contrast(design, metric, first, second, level)


def measure(metric: Metric, answers: Answers) -> Measurement | Undefined:
    try:
        return metric.lacks(answers.head) or metric.measure(answers)
    except Exception as error:
        reason = f"{type(error).__name__}: {error}"
        raise ComponentError(f"The metric {metric.name} failed with {reason}") from error


def spread(
    metric: Metric, answers: Answers, measured: Measurement | Undefined | None = None
) -> Spread | Undefined:
    """What `interval` needs of one repeat."""
    if isinstance(measured := measured or measure(metric, answers), Undefined):
        return measured
    if isinstance(metric, OfClass):
        return metric.proportions(answers.cells)[answers.sample.positive]
    return measured.spread()


def all_defined(repeats: Iterable[T | Undefined]) -> list[T] | Undefined:
    defined = []
    for each in repeats:
        if isinstance(each, Undefined):
            return each
        defined.append(each)
    return defined


def interval(
    design: Design, metric: Metric, spreads: Sequence[Spread] | Undefined, level: float
) -> Measured:
    if isinstance(spreads, Undefined):
        return spreads
    if metric.interval == "wilson":
        return proportions(design, metric, spreads, level)[0]
    mean = _mean(design, spreads)
    value, variance, df = float(mean.value), _variance(design, mean), _df(design, mean)
    if metric.interval == "logit":
        size = mean.size / design.layout.correction / design.samples[0].crowding
        low, high = logit_limits(value, variance, max(1, size), level, df)
    else:
        reach = t_distribution.critical(level, df) * math.sqrt(variance or _least(design, mean))
        low, high = value - reach, value + reach
    least, most = metric.bounds_for(design.samples[0].classes)
    low, high = min(value, float(max(low, least))), max(value, float(min(high, most)))
    return Estimate(value, low, high, _method(design, metric, mean))


def proportions(
    design: Design, metric: Metric, spreads: Sequence[Spread], level: float
) -> list[Measured]:
    """Wilson's interval at the effective size, for one proportion or one for each class."""
    share, size = _effective(design, spreads)
    # Wilson's interval depends only on z²/size, so a smaller size stands in for the t quantile.
    size = size * (t_distribution.critical(level) / t_distribution.critical(level, design.df)) ** 2
    defined = np.isfinite(share)
    low, high = proportion_limits(np.where(defined, share, 0), np.where(defined, size, 1), level)
    if isinstance(metric, OfClass):
        low, high = metric.from_proportion(low), metric.from_proportion(high)
        share = np.mean([metric.from_proportion(each.value) for each in spreads], axis=0)
    method = "Wilson" if design.textbook else "Wilson at the effective size"
    undefined = Undefined(metric.undefined)
    values = (np.atleast_1d(each).tolist() for each in (share, low, high))
    return [
        undefined if math.isnan(value) else Estimate(value, min(lo, value), max(hi, value), method)
        for value, lo, hi in zip(*values, strict=True)
    ]


def against(design: Design, spreads: Sequence[Spread], value: float) -> float:
    """The p of the score test that matches a proportion's interval."""
    share, size = _effective(design, spreads)
    return t_distribution.two_sided(
        (share - value) * math.sqrt(size / (value * (1 - value))), design.df
    )


def contrast(
    design: Design, metric: Metric, a: Measurements, b: Measurements, level: float
) -> Difference | Undefined:
    if isinstance(a, Undefined):
        return a
    if isinstance(b, Undefined):
        return b
    spreads = [(first - second).spread() for first, second in zip(a, b, strict=True)]
    exact = None
    if isinstance(metric, Accuracy):
        counts = [_discordant(first, second) for first, second in zip(a, b, strict=True)]
        spreads = [
            replace(each, value=(won - lost) / n, by_row=discordant_variance(won, lost, n))
            for each, (won, lost, n) in zip(spreads, counts, strict=True)
        ]
        if not design.layout.retrains and len(counts) == 1:
            exact = mcnemar_difference(*counts[0], level)
            spreads = [replace(spreads[0], by_row=0.0)]
    if exact and not design.grouped:
        return exact
    mean = _mean(design, spreads)
    variance = _variance(design, mean) or _least(design, mean)
    test = _test(design, metric)
    result = t_distribution.difference(float(mean.value), variance, _df(design, mean), level, test)
    if exact:  # Groups never make the answer surer than it is without them.
        low, high = min(result.low, exact.low), max(result.high, exact.high)
        p, se = max(result.p, exact.p), max(result.se, exact.se)
        result = replace(result, low=low, high=high, p=p, se=se)
    return clipped(result, metric, design)


def mcnemar_difference(only_a: int, only_b: int, rows: int, level: float) -> Difference:
    tango, test = stats.tango_interval(only_a, only_b, rows, level), stats.mcnemar(only_a, only_b)
    se = (tango.high - tango.low) / (2 * t_distribution.critical(level))
    return Difference(tango.value, tango.low, tango.high, tango.method, test.p, test.method, se)


def clipped(result: Difference, metric: Metric, design: Design) -> Difference:
    least, most = metric.bounds_for(design.samples[0].classes)
    low, high = max(result.low, float(least - most)), min(result.high, float(most - least))
    return replace(result, low=low, high=high)


def _discordant(a: Measurement, b: Measurement) -> tuple[int, int, int]:
    assert a.cells
    assert b.cells
    return *a.cells.discordant(b.cells), len(a.sample)


def _mean(design: Design, spreads: Sequence[Spread]) -> Spread:
    """Repeats reuse the same rows, so variances are averaged over them, not divided by them."""
    table = np.array([(s.value, s.by_row, s.by_fold, s.by_unit, s.size) for s in spreads])
    value, by_row, by_fold, by_unit, size = table.mean(axis=0)
    if design.layout.kind == "holdouts":
        by_fold = table[:, 0].var(axis=0, ddof=1)
        by_fold = by_fold * (by_fold > 1e-28)
    df, pooled = min(each.df for each in spreads), any(each.pooled for each in spreads)
    return Spread(value, by_row, by_fold, by_unit, size, df, pooled)


def _variance(design: Design, mean: Spread) -> float:
    if design.layout.kind == "holdouts" and mean.by_fold:
        return design.layout.correction * float(mean.by_fold)
    return design.layout.correction * float(max(mean.by_row, mean.by_fold, mean.by_unit))


def _least(design: Design, mean: Spread) -> float:
    size = float(mean.size) / design.samples[0].crowding
    return design.layout.correction * t_distribution.least_variance(size)


def _df(design: Design, mean: Spread) -> float:
    return design.df if design.layout.retrains else min(design.df, mean.df)


def _effective(design: Design, spreads: Sequence[Spread]) -> tuple[Any, Any]:
    """A proportion, and the number of independent rows that would pin it down as well."""
    mean, sample = _mean(design, spreads), design.samples[0]
    binomial, variance = mean.value * (1 - mean.value), np.maximum(mean.by_fold, mean.by_unit)
    with np.errstate(divide="ignore", invalid="ignore"):
        size = np.fmin(mean.size, binomial / variance)
    # When nothing shows how alike a unit's rows are, suppose that they always agree.
    blind = (binomial == 0) | (sample.independent == 1)
    size = np.where(blind, np.maximum(1, mean.size / sample.crowding), size)
    return mean.value, size / design.layout.correction


def _method(design: Design, metric: Metric, mean: Spread) -> str:
    method = _test(design, metric) + (", logit" if metric.interval == "logit" else "")
    return method + (", pooled because a fold lacks a class" if mean.pooled else "")


def _test(design: Design, metric: Metric) -> str:
    if design.layout.kind == "folds":
        return "corrected fold jackknife"
    if design.layout.kind == "holdouts":
        return "corrected t"
    return "group jackknife" if design.grouped else metric.method


def described(design: Design, metric: Metric) -> str:
    """The rule, in a phrase."""
    test, layout = _test(design, metric), design.layout
    if layout.retrains:
        whole = ", never below the group jackknife" if design.grouped and layout.folds > 1 else ""
        return f"{test}{whole} (Nadeau–Bengio correction, t on {design.df:,.0f} df)"
    if design.grouped:
        test = f"{test} over {design.samples[0].independent:,} groups"
    elif design.textbook and isinstance(metric, Accuracy):
        test = "Wilson, mid-p McNemar and Tango"
    elif metric.interval == "wilson":
        test = f"Wilson and the {test}"
    return f"{test} on {'one test set' if layout.kind == 'one' else 'the pooled test rows'}"
