"""What classification adds to the verdict and the scores: McNemar's test and Wilson's interval."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict

from evalkit.analysis.classification.evaluation import ClassificationEvaluation
from evalkit.analysis.comparisons import Comparison
from evalkit.analysis.scores import ScoredSystem
from evalkit.metrics.classification import Recall
from evalkit.report import numbers
from evalkit.report.blocks import Block, ReportScope, TableBlock
from evalkit.report.sections.base import EvaluationSection, JsonDict
from evalkit.report.sections.scores import Pairs, Systems, TrainingScores
from evalkit.report.sections.slices import SliceFamily, Slices, slice_data
from evalkit.report.sections.verdict import Verdict

_COUNTS = ("correct", "tested", "fold_correct")
_OF_POSITIVE = {"Precision": "precision", "Recall": "recall", "F1": "f1"}


class ClassVerdict(Verdict[ClassificationEvaluation]):
    def pair_data(self, pair: Comparison) -> JsonDict:
        return super().pair_data(pair) | {"mcnemar": asdict(self.result.mcnemar(pair))}

    def task_note(self, pair: Comparison) -> str | None:
        """Explain why McNemar's test, which the report also shows, comes to another conclusion."""
        result, design, alpha = self.result, self.result.design, 1 - self.result.level
        is_side_gain = pair is result.gains.get(pair.a) and len(result.run.systems) > 1
        default_test = is_side_gain or result.options.significance is None
        if not result.metric.is_accuracy or not default_test or pair.p is None:
            return None
        if ((p := result.mcnemar(pair).p) <= alpha) == (pair.p <= alpha):
            return None
        if pair.p <= alpha or not (design.layout.compares_algorithms or design.clustered):
            reason = "uses only the first repeat"
        elif not design.layout.compares_algorithms:
            reason = "treats related rows as independent"
        else:
            reason = "ignores variation from training and so names false winners"
            if "repeats=1" in (result.run.provenance.splitter or "") and len(design.samples) == 1:
                reason += "; --repeats 3 regains much of the power"
        return f"McNemar's test gives {numbers.p_equals(p)}, but it {reason}."


class ClassSystems(Systems[ClassificationEvaluation]):
    @property
    def _macro(self) -> bool:
        return len(self.result.run.target.classes) > 2 and not self.result.metric.of_positive_class

    def further_metrics(self) -> Mapping[str, str]:
        return {k: f"macro_{name}" if self._macro else name for k, name in _OF_POSITIVE.items()}

    def further_note(self, scope: ReportScope) -> str:
        result, target = self.result, self.result.run.target
        which = "macro averages" if self._macro else f"for {target.classes[target.positive]!r}"
        note = f"Precision, recall and F1 are {which}."
        if _shows_wilson(result) or result.options.against or scope.details:
            return note
        is_accuracy = result.metrics.primary_name == "accuracy"
        show = numbers.interval if is_accuracy else numbers.score_with_interval
        wilson = {self.names.short(s.name): result.class_report(s).wilson for s in result.ranked}
        intervals = (f"{name} {show(interval)}" for name, interval in wilson.items())
        return f"{note} Uncorrected Wilson intervals for accuracy: {'; '.join(intervals)}."


class ClassPairs(Pairs[ClassificationEvaluation]):
    further_note = "Discordant pairs: the rows that only the first, and only the second, got right."

    def further_columns(self, pair: Comparison) -> Mapping[str, str]:
        test = self.result.mcnemar(pair)
        return {"Discordant": f"{test.only_a:,} : {test.only_b:,}", "McNemar p": numbers.p(test.p)}


class ClassTrainingScores(TrainingScores[ClassificationEvaluation]):
    def further_metrics(self) -> Sequence[str]:
        prefix = "macro_" if len(self.result.run.target.classes) > 2 else ""
        return [*(prefix + name for name in _OF_POSITIVE.values()), "brier"]


class WilsonIntervals(EvaluationSection[ClassificationEvaluation]):
    """The counts of correct rows, with Wilson's interval and the binomial test."""

    def system_blocks(self, scope: ReportScope) -> Iterator[Block]:
        result, against, same = self.result, self.result.options.against, _shows_wilson(self.result)
        if not against and (same or not scope.details):
            return
        headers, rows = ["System", "Correct", "Wilson interval"], []
        if against:
            headers += [f"Binomial p against {against:g}", *([] if same else ["p for this design"])]
        for system in result.ranked:
            report = result.class_report(system)
            row = [f"{report.correct:,} of {report.tested:,}", numbers.interval(report.wilson)]
            if test := against and report.binomial_test(against):
                row += [numbers.p(test.p), numbers.p(test.p_design)]
            rows.append([self.names.short(system.name), *row][: len(headers)])
        pooled = "the first repeat's rows" if len(result.design.samples) > 1 else "the rows"
        title = f"Uncorrected accuracy, which treats {pooled} as independent tests of one model"
        yield TableBlock(title, headers, rows, plain=same)

    def data(self, details: bool) -> JsonDict:
        def counts(system: ScoredSystem) -> JsonDict:
            report = self.result.class_report(system)
            data = {key: getattr(report, key) for key in _COUNTS}
            data["wilson"] = {"low": report.wilson.low, "high": report.wilson.high}
            if against := self.result.options.against:
                data["binomial"] = asdict(report.binomial_test(against))
            if system.train_scores:
                data["train"] = dict(zip(_COUNTS, report.training_counts, strict=False))
            return data

        return self.for_each_system(counts, failed=dict.fromkeys([*_COUNTS, "wilson"]))


def _shows_wilson(result: ClassificationEvaluation) -> bool:
    """Whether the main table's confidence intervals already read the same as Wilson's."""
    wilson = numbers.interval(result.class_report(leader := result.ranked[0]).wilson)
    is_accuracy = result.metrics.primary_name == "accuracy"
    return is_accuracy and numbers.interval(result.score(leader)) == wilson


class ClassSlices(Slices[ClassificationEvaluation]):
    """Adds the differences in each class's recall."""

    def families(self, scope: ReportScope) -> list[SliceFamily]:
        if not scope.details:
            return super().families(scope)
        return [SliceFamily("class", self.result.class_slices, Recall()), *super().families(scope)]

    def data(self, details: bool) -> JsonDict:
        wanted = self.includes_costly_json(details)
        by_class = list(map(slice_data, self.result.class_slices)) if wanted else None
        return super().data(details) | {"class_gaps": by_class}
