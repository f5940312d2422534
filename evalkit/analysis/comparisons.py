"""Pairwise comparisons: differences, p-values adjusted by Holm's method, and winners."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Self

from evalkit import stats
from evalkit.analysis.design import Design
from evalkit.analysis.intervals_and_tests import Measured, paired_test
from evalkit.analysis.optional_tests import PublishedTest, TestResult
from evalkit.analysis.scores import ScoredSystem
from evalkit.core.options import TestOptions
from evalkit.metrics.base import Metric
from evalkit.metrics.measurement import Undefined
from evalkit.stats import t_distribution
from evalkit.stats.results import Difference, Posterior

_POWER = 0.8


@dataclass(frozen=True)
class Comparison:
    """The difference between two scores, and whether it is significant."""

    a: str
    b: str
    difference: Measured
    """a minus b."""
    test: str = "none"
    p: float | None = None
    p_adjusted: float | None = None
    winner: str | None = None
    family: int = 1
    """The number of tests that the p-value is adjusted for."""
    equivalent: bool | None = None
    """With a margin: whether the confidence interval lies inside it."""
    detectable: float | None = None
    """When inconclusive: the minimum detectable difference, at a power of 80%."""
    rows_needed: int | None = None
    """When inconclusive: about how many test rows would detect the observed difference."""
    posterior: Posterior | None = None
    """From the Bayesian test."""

    @classmethod
    def of(cls, a: str, b: str, difference: Difference | Undefined) -> Self:
        if isinstance(difference, Undefined):
            return cls(a, b, difference)
        return cls(a, b, difference.estimate, difference.test, difference.p)

    def other(self, name: str) -> str:
        return self.b if name == self.a else self.a


def decide_winners(
    pairs: Sequence[Comparison], metric: Metric, level: float, untested: int = 0
) -> list[Comparison]:
    """Adjust a family of tests by Holm's method, counting `untested` more, and name the winners.

    A winner needs both a significant adjusted p-value and a confidence interval that excludes 0.
    """
    adjusted = stats.holm([*(pair.p for pair in pairs), *[1.0] * untested])
    family = len(adjusted) - adjusted.count(None)

    def decide(pair: Comparison, p: float | None) -> Comparison:
        if p is None or isinstance(gap := pair.difference, Undefined):
            return pair
        ahead = pair.a if (gap.value > 0) == metric.higher_is_better else pair.b
        significant = p <= 1 - level and not gap.low <= 0 <= gap.high
        return replace(pair, p_adjusted=p, winner=ahead if significant else None, family=family)

    return list(map(decide, pairs, adjusted))


@dataclass(frozen=True)
class PairTester:
    """Compares systems by the primary metric, with the test that the options ask for."""

    design: Design
    metric: Metric
    level: float
    options: TestOptions
    seed: int

    def compare_all(self, systems: Sequence[ScoredSystem]) -> tuple[Comparison, ...]:
        """Compare every pair, as one family of tests."""
        pairs = list(combinations(systems, 2))
        tests = [self._test(a, b, len(pairs)) for a, b in pairs]
        undecided = [
            replace(Comparison.of(a.name, b.name, gap), posterior=posterior)
            for (a, b), (gap, posterior) in zip(pairs, tests, strict=True)
        ]
        decided = decide_winners(undecided, self.metric, self.level)
        return tuple(map(self._add_margin_and_power, decided, (gap for gap, _ in tests)))

    def compare_alone(self, a: ScoredSystem, b: ScoredSystem) -> Comparison:
        """Compare one pair outside the family."""
        return self.compare_all([a, b])[0]

    @property
    def by_default_test(self) -> Self:
        return replace(self, options=TestOptions(margin=self.options.margin))

    def _test(self, a: ScoredSystem, b: ScoredSystem, family: int) -> TestResult:
        for each in (a, b):
            if isinstance(values := each.primary.values, Undefined):
                return Undefined(f"for {each.name}, {values.reason}"), None
        gap = paired_test(self.design, self.metric, a.primary, b.primary, self.level)
        if (name := self.options.significance) is None or isinstance(gap, Undefined):
            return gap, None
        margin = self.options.margin or 0
        test = PublishedTest(name, self.design, self.metric, self.level, margin, self.seed, family)
        return test.run(a, b, gap)

    def _add_margin_and_power(self, pair: Comparison, gap: Difference | Undefined) -> Comparison:
        """Apply the usual power formula, assuming that the standard error falls as 1/√rows."""
        if isinstance(gap, Undefined):
            return pair
        if (margin := self.options.margin) is not None:
            pair = replace(pair, equivalent=-margin < gap.low and gap.high < margin)
        if pair.winner is not None or pair.equivalent:
            return pair
        critical = t_distribution.critical_value(1 - (1 - self.level) / pair.family, gap.df)
        detectable = (critical + t_distribution.quantile(_POWER, gap.df)) * gap.se
        growth = (detectable / gap.value) ** 2 if abs(gap.value) >= 1e-6 * gap.se else 0
        rows = math.ceil(len(self.design.samples[0]) * growth) if growth > 1 else None
        return replace(pair, detectable=detectable, rows_needed=rows)
