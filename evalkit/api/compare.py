"""`evalkit.compare`."""

from evalkit.analysis.evaluation import check_test_options
from evalkit.core.option_parsing import takes_options
from evalkit.core.options import CompareOptions
from evalkit.engine.experiment import Experiment, count_cores
from evalkit.io.outputs import check_outputs, check_system_names
from evalkit.io.runs.folder import claim_folder
from evalkit.report.report import Report
from evalkit.tasks import find_task


@takes_options(CompareOptions)
def compare(options: CompareOptions) -> Report:
    """Evaluate the pipelines on the same splits, and say which is better.

    `data` is a path, a pandas or Polars frame, or `(X, y)` with an array, a sparse matrix or a
    list of texts. `pipelines` is a list, or a dict from names to pipelines. Each is pipeline text,
    a scikit-learn-compatible estimator, or a list of steps. Without any, three that suit the data
    are compared. The options are those of `evalkit compare`, with `_` for `-`.

    >>> report = compare("example:tickets", ["nb", "tfidf+logistic"], folds=5)
    """
    check_outputs(options, inputs=[options.data, options.test])
    task = find_task(options.task)
    experiment = Experiment.prepare(options, task, options.pipelines, options, slices=options.slice)
    folds, names = experiment.split(), [grid.name for grid in experiment.grids]
    check_system_names(names, options)
    names += [grid.name for grid in experiment.baselines]
    check_test_options(folds, names, experiment.metrics.primary, options)
    with claim_folder(options.out) as folder:
        checkpoints = folder.work if folder else None
        run = experiment.run(
            folds, baselines=True, train_scores=options.train_scores, checkpoints=checkpoints
        )
        run = experiment.add_provenance(run, "compare", options.pipelines)
        return task.report(run, experiment.metrics, options, folder, count_cores(options.jobs))
