"""Transfer between domains: how much a model loses on a domain that it was not trained on."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from evalkit.analysis.checks.overlap import find_duplicates_in_training
from evalkit.analysis.comparisons import Comparison, decide_winners
from evalkit.analysis.design import Design
from evalkit.analysis.intervals_and_tests import Measured, estimate, estimate_difference
from evalkit.analysis.out_of_fold import OutOfFold
from evalkit.core.run import Run, System
from evalkit.engine.transfer_splits import Domains
from evalkit.metrics.base import MetricSet
from evalkit.metrics.measurement import Undefined


@dataclass(frozen=True)
class TransferCell:
    train: str
    test: str
    score: Measured
    change: Comparison | None = None
    """This score minus that of the model trained on `test`. None for that model itself."""


@dataclass(frozen=True)
class TransferMatrix:
    system: System
    cells: Sequence[TransferCell]
    """Row by row, with a row for each training domain. Empty when the system failed."""
    changes: Sequence[Comparison]
    """The cells' changes, worst first. `a` is the training domain, and `b` the tested one."""


@dataclass(frozen=True)
class DomainsLackClasses:
    domains: Sequence[str]
    rows: int
    """The most test rows whose class one domain's training rows lack."""
    tested: int


@dataclass(frozen=True)
class UnequalDomains:
    largest: tuple[str, int]
    smallest: tuple[str, int]


@dataclass(frozen=True)
class Transfer:
    """The analysis of a run that has the folds of `Domains.folds`."""

    run: Run
    domains: Domains
    metrics: MetricSet
    level: float

    @cached_property
    def design(self) -> Design:
        return Design.of(self.run.rows, self.run.folds[:1])

    @cached_property
    def matrices(self) -> list[TransferMatrix]:
        index = self.domains.index
        designs = [self.design.restrict(index == code) for code in range(len(self.domains))]
        return [self._make_matrix(system, designs) for system in self.run.systems]

    def _make_matrix(self, system: System, designs: Sequence[Design]) -> TransferMatrix:
        names, metric, level = self.domains.names, self.metrics.primary, self.level
        scores, pairs = {}, []
        for train, away in zip(names, system.tested, strict=False):
            for test, home, design in zip(names, system.tested, designs, strict=True):
                scores[train, test] = estimate(design, metric, [away], level)
                if train != test:
                    change = estimate_difference(design, metric, [away], [home], level)
                    pairs.append(Comparison.of(train, test, change))
        changes = {(pair.a, pair.b): pair for pair in decide_winners(pairs, metric, level)}
        cells = [TransferCell(*key, score, changes.get(key)) for key, score in scores.items()]
        sign = 1 if metric.higher_is_better else -1

        def gain(pair: Comparison) -> float:
            gap = pair.difference
            return math.inf if isinstance(gap, Undefined) else sign * gap.value

        return TransferMatrix(system, cells, sorted(changes.values(), key=gain))

    @cached_property
    def findings(self) -> list[object]:
        target, folds, names = self.run.target, self.run.folds, self.domains.names
        findings: list[object] = list(self.run.findings)
        split = replace(folds[0], unused=folds[0].unused[:0])  # Trains on every domain.
        findings += [
            found for found, _ in find_duplicates_in_training(OutOfFold(self.run, [split]))
        ]
        tested = target[folds[0].test].support
        unseen = [int(tested[target[fold.train].support == 0].sum()) for fold in folds]
        if lacking := [name for name, count in zip(names, unseen, strict=True) if count]:
            findings.append(DomainsLackClasses(lacking, max(unseen), len(folds[0].test)))
        sizes = list(zip(names, (fold.train_size for fold in folds), strict=True))
        largest, smallest = (pick(sizes, key=lambda each: each[1]) for pick in (max, min))
        if largest[1] >= 2 * smallest[1]:
            findings.append(UnequalDomains(largest, smallest))
        return findings
