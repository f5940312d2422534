"""An evaluation with its findings and what explains it, each part made when first asked for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from evalkit.analysis import slicing
from evalkit.analysis.checks.classes import Checks
from evalkit.analysis.classification.curves import Curves
from evalkit.analysis.classification.errors import Mistakes
from evalkit.analysis.classification.thresholds import Threshold, suggested
from evalkit.analysis.design import Design
from evalkit.analysis.out_of_fold import Pool
from evalkit.analysis.results import Evaluated, Evaluation
from evalkit.analysis.slices import Slice, Slicer
from evalkit.core.run import System
from evalkit.metrics import Metric
from evalkit.metrics.classification import Accuracy
from evalkit.stats import Estimate


@dataclass(frozen=True, kw_only=True)
class Diagnosis(Evaluation):
    decisive: Metric
    """The metric that the verdict is about."""
    sliced: tuple[str, ...] = ()
    """The columns to slice by."""

    @cached_property
    def pool(self) -> Pool:
        return Pool(self.run, self.run.folds[: self.folds])

    @cached_property
    def ranked(self) -> list[Evaluated]:
        """The systems that finished, best first."""

        def badness(each: Evaluated) -> float:
            assert each.performance is not None
            value = each.performance.metrics[self.metric]
            sign = -1 if self.higher_is_better else 1
            return sign * value.value if isinstance(value, Estimate) else float("inf")

        return sorted((each for each in self.systems if each.performance), key=badness)

    @cached_property
    def leaders(self) -> list[System]:
        """The best two systems, in the order given."""
        names = [each.system.name for each in self.ranked[:2]]
        return [each.system for each in self.systems if each.system.name in names]

    @cached_property
    def by_slice(self) -> tuple[Slice, ...]:
        if not self.ranked:
            return ()
        return self._slicer.slices(slicing.divisions(self.run.rows, self.sliced), self.decisive)

    @cached_property
    def by_class(self) -> tuple[Slice, ...]:
        """In recall, which is accuracy on a class's own rows. It needs two systems."""
        if len(self.ranked) < 2:
            return ()
        return self._slicer.slices([slicing.by_class(self.run.rows)], Accuracy())

    @cached_property
    def mistakes(self) -> Mistakes | None:
        systems = [each.system for each in self.ranked]
        return Mistakes.of(self.pool, systems, self.leaders) if systems else None

    @cached_property
    def curves(self) -> Mapping[str, Curves]:
        """Of the systems that give scores, best first."""
        pool, task = self.pool, (self.run.rows.classes, self.run.positive)
        return {
            each.system.name: curves
            for each in self.ranked
            if (curves := Curves.of(pool.truth, pool.predictions(each.system), *task))
        }

    @cached_property
    def thresholds(self) -> Mapping[str, Threshold]:
        return {
            each.system.name: found
            for each in self.ranked
            if (found := suggested(self.pool, each.system, self.decisive, self.level))
        }

    @cached_property
    def _slicer(self) -> Slicer:
        finished = [each.system for each in self.systems if each.performance]
        return Slicer(Design.of(self.run), self.pool, finished, self.ranked[0].system, self.level)


def diagnose(evaluation: Evaluation, metric: Metric, sliced: Sequence[str] = ()) -> Diagnosis:
    slicing.check_columns(evaluation.run.rows, sliced)
    bare = Diagnosis(**vars(evaluation), decisive=metric, sliced=tuple(sliced))
    own, known = Checks(bare.pool, metric, bare.ranked), evaluation.run.findings
    caveats = [finding for finding in evaluation.findings if finding not in known]
    return replace(bare, findings=(*known, *own, *caveats))
