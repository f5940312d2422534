"""The base class of tasks, such as classification."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar

import polars as pl

from evalkit.analysis.checks import overlap
from evalkit.analysis.checks.statistics import check_baseline, check_test
from evalkit.analysis.evaluation import Evaluation, RunCheck
from evalkit.core.errors import UsageError
from evalkit.core.option_parsing import given_values
from evalkit.core.options import ReportOptions
from evalkit.core.run import Run, System
from evalkit.engine.experiment import TrainingTask
from evalkit.io.outputs import write_table
from evalkit.io.runs.folder import RunFolder
from evalkit.io.runs.save_load import SavedRun, save_run
from evalkit.metrics.base import Metric, MetricSet
from evalkit.report.frames import predictions_table
from evalkit.report.report import Report
from evalkit.report.sections import scores
from evalkit.report.sections.base import Section
from evalkit.report.sections.findings import ComparisonFindings
from evalkit.report.sections.method import Method
from evalkit.report.sections.slices import Slices
from evalkit.report.sections.verdict import Verdict

_SAVED_OPTIONS = ("metric", "level", "against", "margin", "significance", "slice")
"""The options that a saved run keeps as the defaults of later reports."""


class TaskType(TrainingTask):
    """Everything that depends on what the target is. The defaults suit any single-output target."""

    evaluation_type: ClassVar[type[Evaluation]] = Evaluation
    checks: ClassVar[Sequence[RunCheck]] = (*overlap.CHECKS, check_baseline, check_test)
    verdict: ClassVar[type[Verdict[Any]]] = Verdict
    sections: ClassVar[Sequence[type[Section[Any]]]] = (
        *(scores.ForestPlots, ComparisonFindings, scores.Systems, scores.Pairs),
        *(scores.TrainingScores, scores.Hyperparameters, scores.AllMetrics, Slices),
    )
    """The sections of a comparison's report between the verdict and the method."""

    def evaluate(
        self, run: Run, metrics: MetricSet, options: ReportOptions, jobs: int = 1
    ) -> Evaluation:
        baseline = self.choose_baseline(run, metrics.primary)
        if baseline and baseline.name not in [each.name for each in run.baselines]:
            run = replace(run, baselines=(*run.baselines, baseline))
        name = baseline.name if baseline else None
        return self.evaluation_type(run, metrics, options, self.checks, jobs, name)

    def choose_baseline(self, run: Run, metric: Metric) -> System | None:
        """Return the baseline that suits the metric, if it need not be the run's first."""
        return None

    def report(
        self,
        run: Run,
        metrics: MetricSet,
        options: ReportOptions,
        folder: RunFolder | None,
        jobs: int,
    ) -> Report:
        """Report on a comparison, and write the files that the options ask for."""
        if folder:  # The run is saved first, so that it survives a failure in the analysis.
            saved = {k: v for k, v in given_values(options).items() if k in _SAVED_OPTIONS}
            save_run(SavedRun(run, saved), folder)
        if options.save_predictions is not None:
            write_table(predictions_table(run), options.save_predictions)
        result = self.evaluate(run, metrics, options, jobs)
        sections = [section(result) for section in (self.verdict, *self.sections)]
        report = Report(result, [*sections, Method.of(result)], options)
        if options.save_errors is not None and (errors := self.errors_table(result)) is not None:
            write_table(errors, options.save_errors)
        report.write_files(folder)
        return report

    def errors_table(self, result: Any) -> pl.DataFrame | None:
        """Return the table for `--save-errors`, or None if no system finished."""
        raise UsageError(f"--save-errors does not apply to {self.target_type.task}.")
