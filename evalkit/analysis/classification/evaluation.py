"""The evaluation of a classification run."""

from collections.abc import Mapping, Sequence
from functools import cached_property, partial

from evalkit.analysis.classification.confusion import ClassReport, McNemar
from evalkit.analysis.classification.curves import Curves, Roc
from evalkit.analysis.classification.errors import Errors
from evalkit.analysis.classification.thresholds import Threshold, suggest_threshold
from evalkit.analysis.comparisons import Comparison
from evalkit.analysis.evaluation import Evaluation
from evalkit.analysis.scores import ScoredSystem
from evalkit.analysis.slices import Slice, Slicing
from evalkit.core import limits
from evalkit.metrics.classification import Accuracy
from evalkit.stats.results import Estimate

_AREA_TOLERANCE = 0.01


class ClassificationEvaluation(Evaluation):
    """Adds confusion matrices, McNemar's test, misclassified rows, curves and thresholds."""

    def class_report(self, system: ScoredSystem) -> ClassReport:
        return self._class_reports[id(system)]

    @cached_property
    def _class_reports(self) -> Mapping[int, ClassReport]:
        everyone = (*self.systems, *self.baselines)  # A system may have a baseline's name.
        return {id(each): ClassReport(each, self.design, self.level) for each in everyone}

    def beats_constant(self, system: ScoredSystem) -> bool:
        """Finding a rare class shows in balanced accuracy, even where it costs accuracy."""
        return super().beats_constant(system) or self.class_report(system).beats_chance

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
    def roc_curves(self) -> Mapping[str, Curves]:
        """The curves that agree with ROC AUC. Pooling folds whose scores drift can fake skill."""
        target = self.run.target

        def agrees(system: ScoredSystem, curves: Curves) -> bool:
            counts = curves.micro or curves.classes.get(target.classes[target.positive])
            auc = system.scores.get("micro_roc_auc" if curves.micro else "roc_auc")
            if counts is None or not isinstance(auc, Estimate):
                return True
            return auc.low - _AREA_TOLERANCE <= Roc.of(counts).area <= auc.high + _AREA_TOLERANCE

        scored = {each.name: each for each in self.systems}
        return {name: each for name, each in self.curves.items() if agrees(scored[name], each)}

    @cached_property
    def thresholds(self) -> Mapping[str, Threshold]:
        suggest = partial(suggest_threshold, self.out_of_fold, self.metric, self.level)
        return {each.name: found for each in self.ranked if (found := suggest(each.system))}
