"""The evaluation of a classification run."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from evalkit import stats
from evalkit.analysis.classification.confusion import ClassReport, McNemar
from evalkit.analysis.classification.curves import Curves
from evalkit.analysis.classification.errors import Errors
from evalkit.analysis.classification.thresholds import Threshold, suggest_threshold
from evalkit.analysis.comparisons import Comparison
from evalkit.analysis.evaluation import Evaluation
from evalkit.analysis.scores import ScoredSystem
from evalkit.analysis.slices import Slice, Slicing
from evalkit.core import limits
from evalkit.metrics.base import Metric
from evalkit.metrics.classification import Accuracy


class ClassificationEvaluation(Evaluation):
    """Adds confusion matrices, McNemar's test, misclassified rows, curves and thresholds."""

    def class_report(self, system: ScoredSystem) -> ClassReport:
        return self._class_reports[id(system)]

    @cached_property
    def _class_reports(self) -> Mapping[int, ClassReport]:
        everyone = (*self.systems, *self.baselines)  # A system may have a baseline's name.
        return {id(each): ClassReport(each, self.design, self.level) for each in everyone}

    def mcnemar(self, pair: Comparison) -> McNemar:
        """Compute McNemar's test for two systems, or for a system's gain over a baseline."""
        systems = {each.name: each for each in self.systems}
        baselines = {each.name: each for each in self.baselines}
        b = baselines[pair.b] if pair is self.gains.get(pair.a) else (baselines | systems)[pair.b]
        a = (baselines | systems)[pair.a]
        return McNemar.of(self.class_report(a).confusion, self.class_report(b).confusion)

    @cached_property
    def class_slices(self) -> Sequence[Slice]:
        """The differences in recall, which is the accuracy on a class's own rows."""
        if len(self.ranked) < 2:
            return ()
        target = self.run.target
        slicing = Slicing.by_value("class", target.classes, target.values, limits.COMPARED_CLASSES)
        return self.compare_slices([slicing], Accuracy())

    def compare_slices(self, slicings: Sequence[Slicing], metric: Metric) -> Sequence[Slice]:
        """Also test whether the leader is less accurate on each slice than on the other rows."""
        if not (slices := super().compare_slices(slicings, metric)):
            return ()
        correct, hits = self.class_report(self.ranked[0]).confusion.correct, []
        for slicing in slicings:
            index = slicing.index[self.out_of_fold.rows]
            hits += np.bincount(index, correct)[np.bincount(index) > 0].tolist()
        totals = int(correct.sum()), len(correct)
        correction = max(1, self.design.layout.correction)
        p_values = stats.holm(
            _fisher_test((count, each.rows), totals, correction * each.design_effect)
            for each, count in zip(slices, hits, strict=True)
        )
        alpha = 1 - self.level
        below_average = np.divide(hits, [each.rows for each in slices]) < correct.mean()
        return [
            replace(each, p_adjusted=p, weak=p is not None and p <= alpha and below)
            for each, p, below in zip(slices, p_values, below_average.tolist(), strict=True)
        ]

    @cached_property
    def errors(self) -> Errors | None:
        systems = [each.system for each in self.ranked]
        return Errors.of(self.out_of_fold, systems, self.top_two) if systems else None

    @cached_property
    def curves(self) -> Mapping[str, Curves]:
        """The curves of the systems that give scores, best first."""
        rows = self.out_of_fold
        y_true = self.run.target[rows.rows]
        found = {s.name: Curves.of(y_true, rows.predictions(s.system)) for s in self.ranked}
        return {name: curves for name, curves in found.items() if curves}

    @cached_property
    def thresholds(self) -> Mapping[str, Threshold]:
        suggest = partial(suggest_threshold, self.out_of_fold, self.metric, self.level)
        return {each.name: found for each in self.ranked if (found := suggest(each.system))}


def _fisher_test(part: tuple[float, int], whole: tuple[float, int], effect: float) -> float | None:
    """Test a part's (correct, tested) counts against the rest's, at the effective sample size."""
    from scipy.stats import hypergeom

    if part[1] == whole[1]:
        return None
    table = np.array([part, np.subtract(whole, part)]) / effect
    (correct, tested), (all_correct, rows) = table.cumsum(axis=0).round().astype(int)
    if not 0 < tested < rows:
        return 1.0
    shape = (rows, all_correct, tested)
    tails = hypergeom.cdf(correct, *shape), hypergeom.sf(correct - 1, *shape)
    return min(1.0, 2 * float(min(tails)))
