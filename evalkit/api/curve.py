"""`evalkit.curve`."""

from functools import partial

from evalkit.analysis.learning_curves import LearningCurves
from evalkit.core.option_parsing import takes_options
from evalkit.core.options import CurveOptions, ReportOptions
from evalkit.engine.experiment import Experiment
from evalkit.engine.subsampling import make_nested_folds, parse_sizes
from evalkit.engine.training_fold import Keep
from evalkit.io.outputs import check_plots
from evalkit.report.report import Report
from evalkit.report.sections.learning_curves import learning_curve_sections
from evalkit.tasks import find_task


@takes_options(CurveOptions)
def curve(options: CurveOptions) -> Report:
    """Compute learning curves, on nested, stratified subsets of each split's training rows.

    `data` and `pipelines` are as for `compare`, and the options are those of `evalkit curve`.

    >>> report = curve("example:tickets", ["nb"], sizes=[0.25, 0.5, 1], folds=5)
    """
    check_plots(options)
    task, sizes = find_task(options.task), parse_sizes(options.sizes)
    experiment = Experiment.prepare(options, task, options.pipelines, options)
    splits, metrics = experiment.split(), experiment.metrics.only_primary()
    folds = make_nested_folds(splits, experiment.rows, sizes, options.seed)
    keep: Keep | None = "labels" if metrics.primary.needs == "labels" else None
    run = experiment.run(folds, train_scores=True, keep=keep)
    run = experiment.add_provenance(run, "curve", options.pipelines)
    evaluate = partial(task.evaluate, metrics=metrics, options=ReportOptions(level=options.level))
    result = LearningCurves.of(run, len(folds) // len(splits), evaluate)
    report = Report(result, learning_curve_sections(result, task.verdict(result.largest)), options)
    report.write_files()
    return report
