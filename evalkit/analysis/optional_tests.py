"""The published significance tests that `--significance` selects."""

import math
from dataclasses import dataclass, replace
from typing import TypeAlias, assert_never

import numpy as np

from evalkit import stats
from evalkit.analysis.design import Design, SplitLayout
from evalkit.analysis.intervals_and_tests import (
    clip_to_bounds,
    discordant_counts,
    mcnemar_difference,
)
from evalkit.analysis.scores import ScoredSystem
from evalkit.core.arrays import Counts, Floats
from evalkit.core.errors import LimitError, UsageError
from evalkit.core.options import SignificanceTest
from evalkit.metrics.base import Metric
from evalkit.metrics.measurement import Undefined
from evalkit.stats import bootstrap
from evalkit.stats.results import Difference, Posterior

TestResult: TypeAlias = tuple[Difference | Undefined, Posterior | None]
ROW_TESTS = ("mcnemar", "bootstrap", "permutation")
"""These use only the first repeat's pooled rows."""
_RESAMPLING_BUDGET = 12_000_000
"""The cost of one resample times their number. Past it, there are fewer resamples."""


def check_significance_test(name: str, layout: SplitLayout, metric: Metric) -> None:
    """Refuse a test that does not suit the splits or the metric."""
    problem = None
    if name == "mcnemar" and not metric.is_accuracy:
        problem = f"compares accuracies, not {metric.name}. Use bootstrap"
    elif name in ("corrected-t", "bayes") and not layout.compares_algorithms:
        problem = "needs cross-validation or several random holdouts. Split that way, use bootstrap"
    elif name.startswith("5x2cv") and (
        layout.kind != "folds" or [len(repeat) for repeat in layout.repeats] != [2] * 5
    ):
        problem = "needs five repeats of two folds. Give --folds 2 --repeats 5"
    elif name == "permutation" and metric.needs == "scores":
        problem = f"cannot test {metric.name}: systems' scores have different scales. Use bootstrap"
    if problem:
        raise UsageError(f"--significance {name} {problem}, or leave --significance out.")
    rows, limit = round(layout.test_size * layout.folds), metric.resampler.max_rows
    if name in ROW_TESTS and rows > limit:
        raise LimitError(
            f"--significance {name} recomputes {metric.name} for every resample, and the limit "
            f"for that is {limit:,} test rows, not {rows:,}. Leave it out."
        )


@dataclass(frozen=True)
class PublishedTest:
    name: SignificanceTest
    design: Design
    metric: Metric
    level: float
    margin: float
    seed: int
    family: int
    """The number of pairs that Holm's method adjusts for."""

    def run(self, a: ScoredSystem, b: ScoredSystem, default: Difference) -> TestResult:
        """Test a minus b. `default` is the result of the design's own test."""
        if self.name == "mcnemar":
            counts = discordant_counts(a.primary.tested[0], b.primary.tested[0])
            return mcnemar_difference(*counts, self.level), None
        if self.name == "bootstrap" or self.name == "permutation":
            return self._resample(a, b, default), None
        first, second = self._fold_scores(a), self._fold_scores(b)
        if not np.isfinite(first - second).all():
            return Undefined(f"{self.name} needs a score for every fold, and one has none"), None
        posterior, ratio = None, self.design.layout.test_over_train
        match self.name:
            case "5x2cv-t" | "5x2cv-f":
                test = stats.five_by_two_t if self.name == "5x2cv-t" else stats.five_by_two_f
                result = test((first - second).reshape(5, 2), level=self.level)
            case "corrected-t":
                result = stats.corrected_t(first, second, ratio, level=self.level)
            case "bayes":
                posterior = stats.bayesian_t(first, second, ratio, self.margin)
                result = stats.corrected_t(first, second, ratio, level=self.level)
                result = replace(result, method="credible interval", test="Bayesian correlated t")
            case _:
                assert_never(self.name)
        return clip_to_bounds(result, self.metric, self.design), posterior

    def _fold_scores(self, scored: ScoredSystem) -> Floats:
        y_true = (self.design.target[fold.test] for fold in self.design.folds)
        return np.array(list(map(self.metric.evaluate, y_true, scored.system.tested)), np.float64)

    def _resample(self, a: ScoredSystem, b: ScoredSystem, default: Difference) -> Difference:
        # Both orders draw the same resamples, so that swapping the systems mirrors the result.
        if a.name > b.name:
            return -self._resample(b, a, -default)
        resampler = self.metric.resampler(self.metric, a.primary.tested[0], b.primary.tested[0])
        score, counts, rng = resampler.score, resampler.counts, np.random.default_rng(self.seed)
        # Enough resamples that an adjusted p-value can get well under the level.
        least = min(99_999, max(999, math.ceil(10 * self.family / (1 - self.level))))
        resamples = max(least, min(bootstrap.RESAMPLES, _RESAMPLING_BUDGET // resampler.cost))
        width = len(self.design.target.classes)

        def after_drawing(drawn: Counts) -> Floats:
            return score(drawn, None) - score(None, drawn)

        def after_swapping(swapped: Counts) -> Floats:
            return score(counts - swapped, swapped) - score(swapped, counts - swapped)

        result = bootstrap.bootstrap(counts, after_drawing, self.level, resamples, rng, width)
        if self.name == "permutation":
            result = bootstrap.permutation(result, counts, after_swapping, resamples, rng, width)
            default = replace(default, p=result.p, test=result.test)
        # If every resample agrees, that says nothing about the uncertainty.
        return result if result.high - result.low > 1e-12 else default
