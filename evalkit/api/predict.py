"""`evalkit.predict`."""

import logging

import polars as pl

from evalkit.core.errors import ComponentError, UsageError
from evalkit.core.option_parsing import takes_options
from evalkit.core.options import PredictOptions, SplitOptions
from evalkit.core.run import System
from evalkit.engine.experiment import Experiment
from evalkit.engine.passages import predict_passages
from evalkit.io.outputs import check_table_path, write_table
from evalkit.report.frames import probability_columns
from evalkit.tasks import find_task


@takes_options(PredictOptions)
def predict(options: PredictOptions) -> pl.DataFrame:
    """Fit `pipeline` on `data`, tuning it if asked, and predict the rows of `on`.

    The frame has `id`, `prediction` and, from a classifier that gives them, a probability
    `p_<class>` for each class. The other options are those of `evalkit predict`.
    """
    if options.pipeline is None or options.on is None:
        raise UsageError("Give a pipeline, and the rows to predict with --on.")
    check_table_path(options.save_predictions, inputs=[options.data, options.on])
    task, pipelines = find_task(options.task), [options.pipeline]
    experiment = Experiment.prepare(options, task, pipelines, SplitOptions(), unlabelled=options.on)
    if options.passages and experiment.dataset.inputs.mixed:
        raise UsageError("--passages reads only words. Name their column with --text.")
    y_pred = predict_passages(experiment, _fit) if options.passages else _fit(experiment).tested[0]
    rows, start = experiment.rows, experiment.dataset.test_start
    positions = pl.Series(rows.positions[start:])
    ids = positions if rows.ids is None else rows.ids[start:].fill_null(positions.cast(pl.String))
    columns = {"id": ids, "prediction": rows.target.decode(y_pred.labels)}
    table = pl.DataFrame(columns | probability_columns(y_pred, rows.target))
    if options.save_predictions is not None:
        write_table(table, options.save_predictions)
    return table


def _fit(experiment: Experiment) -> System:
    """Fit the one pipeline, and log what a report would have said."""
    run = experiment.run(experiment.split(), keep="scores")
    [system], log = run.systems, logging.getLogger("evalkit")
    if system.error:
        raise ComponentError(system.error)
    for finding in run.findings:
        log.warning(finding.message)
    for name, value in system.fits[0].tuned.items():
        log.warning(f"Tuning chose {name}={value!r}.")
    return system
