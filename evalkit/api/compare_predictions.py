"""`evalkit.compare_predictions`."""

from dataclasses import replace

from evalkit.analysis.evaluation import check_test_options
from evalkit.core.errors import UsageError
from evalkit.core.option_parsing import takes_options
from evalkit.core.options import ComparePredictionsOptions
from evalkit.core.run import Fold
from evalkit.core.target import ClassTarget
from evalkit.engine.experiment import add_baselines, count_cores
from evalkit.engine.provenance import add_provenance, hash_data
from evalkit.io.outputs import check_outputs, check_system_names
from evalkit.io.predictions.build_run import read_predictions
from evalkit.io.predictions.read_file import is_path
from evalkit.io.predictions.system_names import parse_named_sources
from evalkit.io.runs.folder import claim_folder
from evalkit.pipeline.from_options import find_metrics
from evalkit.pipeline.registry import Registry
from evalkit.report.report import Report
from evalkit.tasks import find_task


@takes_options(ComparePredictionsOptions)
def compare_predictions(options: ComparePredictionsOptions) -> Report:
    """Say which system's predictions are better.

    `truth` is a sequence of labels, a frame or a path, or None if the predictions hold the labels.
    `predictions` is a list of paths, or a dict from each system's name to its labels, frame, path
    or probabilities: rows by classes in scikit-learn's order, or a vector for the positive class.
    The options are those of `evalkit compare --predictions`, with `_` for `-`.

    >>> report = compare_predictions([0, 1, 1, 0], {"a": [0, 1, 1, 1], "b": [0.1, 0.4, 0.8, 0.3]})
    """
    sources = parse_named_sources(options.predictions)
    check_outputs(options, inputs=[options.truth, *(source for _, source in sources)])
    task, registry = find_task(options.task), Registry(options.plugin)
    if task.target_type is not ClassTarget:
        raise UsageError(f"Predictions can be imported only for {ClassTarget.task}.")
    metrics = find_metrics(options.metric, task.metrics, registry)
    run = read_predictions(options, sources, registry)
    # The baselines can learn only from rows that are in the files.
    known = tuple(Fold(f.test, f.unused[:0], len(run.rows), f.repeat) for f in run.folds)
    run = replace(add_baselines(replace(run, folds=known), task, metrics, options), folds=run.folds)
    check_system_names([system.name for system in run.systems], options)
    names = [system.name for system in (*run.systems, *run.baselines)]
    check_test_options(run.folds, names, metrics.primary, options)
    files = [f"{name}={source}" if name and is_path(source) else source for name, source in sources]
    run = add_provenance(run, "compare --predictions", files, options, [metrics.primary])
    with claim_folder(options.out) as folder:
        if folder:
            run = replace(run, provenance=replace(run.provenance, data_hash=hash_data(run.rows)))
        return task.report(run, metrics, options, folder, count_cores(options.jobs))
