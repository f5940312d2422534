"""The evaluation of a run: every system's scores, the comparisons, and the findings."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeAlias

from evalkit.analysis.comparisons import Comparison, PairTester
from evalkit.analysis.design import Design, SplitLayout
from evalkit.analysis.intervals_and_tests import Measured
from evalkit.analysis.optional_tests import check_significance_test
from evalkit.analysis.out_of_fold import OutOfFold
from evalkit.analysis.required_claims import BASELINE, Claim, Requirement
from evalkit.analysis.scores import ScoredSystem, score_system
from evalkit.analysis.slices import Slice, Slicing, compare_slices, make_slicings, slice_column
from evalkit.core.errors import UsageError
from evalkit.core.options import ReportOptions, TestOptions
from evalkit.core.run import Fold, Run, System
from evalkit.metrics.base import Metric, MetricSet
from evalkit.metrics.measurement import Undefined
from evalkit.stats.results import Estimate

_THREADED_ROWS = range(50_000, 4_000_000)
"""Below this, threads only wait for each other. Above it, each would need too much memory."""

RunCheck: TypeAlias = Callable[[Any], Iterable[object]]
"""Takes an evaluation, and yields the numbers behind each finding that applies to it."""


def check_test_options(
    folds: Sequence[Fold], names: Sequence[str], metric: Metric, options: TestOptions
) -> None:
    """Refuse options that cannot work, before any training. `names` includes the baselines."""
    least, most = metric.bounds
    if options.margin is not None and options.margin >= most - least:
        raise UsageError(
            f"--margin {options.margin:g} covers every possible difference in {metric.name}. "
            "For one point, write 0.01."
        )
    if options.significance is not None:
        check_significance_test(options.significance, SplitLayout.of(folds), metric)
    for text in options.require:
        Claim.parse(text, [*names, BASELINE], options.margin)


@dataclass(frozen=True, eq=False)
class Evaluation:
    """What any task concludes from a run. Each part is computed when it is first asked for.

    A task with more to say, such as classification, adds it in a subclass.
    """

    run: Run
    metrics: MetricSet
    options: ReportOptions = field(default_factory=ReportOptions)
    checks: Sequence[RunCheck] = ()
    jobs: int = 1
    baseline: str | None = None
    """The baseline that gains are measured from. By default it is the first that has a score."""

    def __post_init__(self) -> None:
        check_test_options(self.run.folds, self._names, self.metric, self.options)
        for name in self.options.slice:
            slice_column(self.run.rows, name)

    @property
    def level(self) -> float:
        return self.options.level

    @property
    def metric(self) -> Metric:
        """The primary metric."""
        return self.metrics.primary

    @cached_property
    def design(self) -> Design:
        return Design.of(self.run.rows, self.run.folds)

    @cached_property
    def out_of_fold(self) -> OutOfFold:
        return OutOfFold.of(self.run)

    @property
    def systems(self) -> list[ScoredSystem]:
        """The systems that finished, in the order given."""
        return [each for each in self._scored[: len(self.run.systems)] if each]

    @property
    def baselines(self) -> list[ScoredSystem]:
        return [each for each in self._scored[len(self.run.systems) :] if each]

    def score(self, system: ScoredSystem) -> Measured:
        """Return a system's score by the primary metric."""
        return system.scores[self.metrics.primary_name]

    @cached_property
    def ranked(self) -> list[ScoredSystem]:
        """The systems that finished, best first. Those without a score come last."""

        def loss(system: ScoredSystem) -> float:
            if isinstance(score := self.score(system), Undefined):
                return math.inf
            return -score.value if self.metric.higher_is_better else score.value

        return sorted(self.systems, key=loss)

    @property
    def top_two(self) -> list[System]:
        """The best two systems, in the order given."""
        names = [each.name for each in self.ranked[:2]]
        return [each.system for each in self.systems if each.name in names]

    @cached_property
    def comparisons(self) -> tuple[Comparison, ...]:
        systems = {each.name: each for each in self.systems}

        def check_equivalence(pair: Comparison) -> Comparison:
            a, b = systems[pair.a], systems[pair.b]
            unlike = pair.equivalent and (self.only_guesses(a, b) or self.only_guesses(b, a))
            return replace(pair, equivalent=False) if unlike else pair

        return tuple(map(check_equivalence, self._tester.compare_all(self.systems)))

    def only_guesses(self, system: ScoredSystem, other: ScoredSystem) -> bool:
        """Whether a system is no better than a constant, while the other is.

        The default metric may hide that, as accuracy does with a rare class. One that the user
        chose is taken at its word.
        """
        by_default = self.options.metric is None
        return by_default and not self.beats_constant(system) and self.beats_constant(other)

    def beats_constant(self, system: ScoredSystem) -> bool:
        gain = self.gains.get(system.name)
        return gain is not None and gain.winner == system.name

    @cached_property
    def rivals(self) -> list[Comparison]:
        """The leader's comparisons with the other systems, best rival first."""
        pairs = {frozenset([pair.a, pair.b]): pair for pair in self.comparisons}
        return [pairs[frozenset([self.ranked[0].name, each.name])] for each in self.ranked[1:]]

    @property
    def winner(self) -> str | None:
        """The system that is significantly better than each of the others."""
        beats_all = self.rivals and all(pair.winner == self.ranked[0].name for pair in self.rivals)
        return self.ranked[0].name if beats_all else None

    @cached_property
    def gains(self) -> Mapping[str, Comparison]:
        """Each system against one baseline, outside Holm's family."""
        defined = [self._baseline] if self._baseline else []
        # --significance is for the verdict's pairs, and a lone system's only pair is its gain.
        tester = self._tester if len(self.run.systems) == 1 else self._tester.by_default_test
        return {a.name: tester.compare_alone(a, b) for a in self.systems for b in defined}

    @cached_property
    def requirements(self) -> tuple[Requirement, ...]:
        finished = {each.name: each for each in (*self.baselines, *self.systems)}

        def check(text: str) -> Requirement:
            claim = Claim.parse(text, [*self._names, BASELINE], self.options.margin)
            if BASELINE not in self._names and self._baseline:
                claim = claim.rename(BASELINE, self._baseline.name)
            names = {claim.new, claim.old}
            pair = next((each for each in self.comparisons if {each.a, each.b} == names), None)
            if pair is None and names <= finished.keys():
                pair = self._tester.compare_alone(finished[claim.new], finished[claim.old])
            outcome = Requirement.of(claim, pair, self.metric, self.options.margin or 0)
            if outcome.shown and self.only_guesses(finished[claim.new], finished[claim.old]):
                return replace(outcome, shown=False, only_guesses=True)
            return outcome

        return tuple(map(check, self.options.require))

    @cached_property
    def findings(self) -> tuple[object, ...]:
        """What the run recorded, then what the checks found."""
        return *self.run.findings, *(found for check in self.checks for found in check(self))

    @cached_property
    def slices(self) -> Sequence[Slice]:
        """The scores by text length, and by the values of the slice columns."""
        slicings = list(make_slicings(self.run.rows, self.options.slice))
        return self.compare_slices(slicings, self.metric)

    def compare_slices(self, slicings: Sequence[Slicing], metric: Metric) -> Sequence[Slice]:
        if not self.ranked:
            return ()
        systems, leader = [each.system for each in self.systems], self.ranked[0].name
        return compare_slices(self.design, slicings, systems, leader, metric, self.level)

    @property
    def _baseline(self) -> ScoredSystem | None:
        preferred = sorted(self.baselines, key=lambda each: each.name != self.baseline)
        return next((each for each in preferred if isinstance(self.score(each), Estimate)), None)

    @property
    def _names(self) -> list[str]:
        return [system.name for system in (*self.run.systems, *self.run.baselines)]

    @property
    def _tester(self) -> PairTester:
        seed = self.run.provenance.seed
        return PairTester(self.design, self.metric, self.level, self.options, seed)

    @cached_property
    def _scored(self) -> list[ScoredSystem | None]:
        design = self.design

        def score(system: System) -> ScoredSystem | None:
            return None if system.error else score_system(design, self.metrics, self.level, system)

        threads = self.jobs if len(design.samples[0]) in _THREADED_ROWS else 1
        with ThreadPoolExecutor(threads) as pool:
            return list(pool.map(score, (*self.run.systems, *self.run.baselines)))
