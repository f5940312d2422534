"""Decides each pair of systems."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations

from evalkit import stats
from evalkit.analysis import inference
from evalkit.analysis.design import Design
from evalkit.analysis.performance import Scored
from evalkit.analysis.results import Comparison, McNemar
from evalkit.analysis.significance_tests import Published
from evalkit.core.options import TestOptions
from evalkit.metrics import Metric
from evalkit.metrics.classification import Accuracy
from evalkit.metrics.measurement import Undefined
from evalkit.report.sections.verdict import Sentences
from evalkit.stats import Difference, Estimate, Posterior, t_distribution

_POWER = 0.8


def winner_of(
    names: tuple[str, str], gap: Estimate, adjusted: float, metric: Metric, level: float
) -> str | None:
    """It takes both the adjusted p and an interval that excludes 0."""
    shown = adjusted <= 1 - level and not gap.low <= 0 <= gap.high
    return names[(gap.value > 0) != metric.higher_is_better] if shown else None


@dataclass(frozen=True)
class Judge:
    design: Design
    metric: Metric
    level: float
    judging: TestOptions
    seed: int

    @property
    def sentences(self) -> Sentences:
        return Sentences(self.design, self.metric, self.level, self.judging.margin)

    def all_pairs(self, systems: Sequence[Scored]) -> tuple[Comparison, ...]:
        """One family for Holm's method."""
        pairs = list(combinations(systems, 2))
        tests = [self._test(a, b, len(pairs)) for a, b in pairs]
        raw = [gap.p if isinstance(gap, Difference) else None for gap, _ in tests]
        family = len(raw) - raw.count(None)
        return tuple(
            self._decide(a, b, gap, posterior, adjusted, family)
            for (a, b), (gap, posterior), adjusted in zip(
                pairs, tests, stats.holm(raw), strict=True
            )
        )

    def gain(self, system: Scored, baseline: Scored) -> Comparison:
        """Outside the family, and always by the design's own test."""
        plain = replace(self, judging=replace(self.judging, significance=None))
        return plain.all_pairs([system, baseline])[0]

    def _test(
        self, a: Scored, b: Scored, family: int
    ) -> tuple[Difference | Undefined, Posterior | None]:
        for each in (a, b):
            if isinstance(each.decisive, Undefined):
                return Undefined(f"for {each.system.name}, {each.decisive.reason}"), None
        gap = inference.contrast(self.design, self.metric, a.decisive, b.decisive, self.level)
        if (name := self.judging.significance) is None or isinstance(gap, Undefined):
            return gap, None
        margin = self.judging.margin or 0
        published = Published(name, self.design, self.metric, self.level, margin, self.seed, family)
        return published.test(a, b, gap)

    def _decide(
        self,
        a: Scored,
        b: Scored,
        gap: Difference | Undefined,
        posterior: Posterior | None,
        adjusted: float | None,
        family: int,
    ) -> Comparison:
        counts, names = a.cells.discordant(b.cells), (a.system.name, b.system.name)
        mcnemar = McNemar(*counts, stats.mcnemar(*counts).p, stats.mcnemar(*counts, "exact").p)
        if isinstance(gap, Undefined):
            pair = Comparison(*names, gap, "none", None, None, None, mcnemar, "")
            return replace(pair, sentence=self.sentences.pair(pair, family))
        assert adjusted is not None
        winner = winner_of(names, gap.estimate, adjusted, self.metric, self.level)
        margin = self.judging.margin
        equivalent = None if margin is None else -margin < gap.low and gap.high < margin
        pair = Comparison(*names, gap.estimate, gap.test, gap.p, adjusted, winner, mcnemar, "")
        pair = replace(pair, equivalent=equivalent, posterior=posterior)
        if winner is None and not equivalent:
            pair = self._with_reach(pair, gap, family)
        textbook = isinstance(self.metric, Accuracy) and self.judging.significance is None
        notes = self.sentences.notes(pair, mcnemar_applies=textbook)
        return replace(pair, sentence=self.sentences.pair(pair, family), notes=notes)

    def _with_reach(self, pair: Comparison, gap: Difference, family: int) -> Comparison:
        """The usual power formula, supposing that the standard error falls as 1/√rows."""
        critical = t_distribution.critical(1 - (1 - self.level) / family, gap.df)
        detectable = (critical + t_distribution.quantile(_POWER, gap.df)) * gap.se
        if abs(gap.value) < 1e-6 * gap.se:
            return replace(pair, detectable=detectable)
        growth = (detectable / gap.value) ** 2
        rows = math.ceil(len(self.design.samples[0]) * growth) if growth > 1 else None
        return replace(pair, detectable=detectable, rows_needed=rows)
