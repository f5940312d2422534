"""`evalkit.load_report`."""

import logging
from functools import partial

from evalkit.core.errors import UsageError
from evalkit.core.option_parsing import given_values, parse_options, takes_options
from evalkit.core.options import LoadReportOptions
from evalkit.engine.experiment import count_cores
from evalkit.io.outputs import check_outputs, check_system_names
from evalkit.io.runs.folder import claim_folder
from evalkit.io.runs.save_load import load_run
from evalkit.pipeline.from_options import find_metrics
from evalkit.pipeline.registry import Registry
from evalkit.report.report import Report
from evalkit.tasks import find_task


@takes_options(LoadReportOptions)
def load_report(options: LoadReportOptions) -> Report:
    """Report on the run that `out=` saved in `folder`, by any built-in metric.

    No plugin is imported. Options that are left out are as they were for the run's first report.
    """
    if options.folder is None:
        raise UsageError("Give the folder of a saved run.")
    check_outputs(options)
    saved = load_run(options.folder, lambda task: find_task(task).target_type)
    run, task = saved.run, find_task(saved.run.target.task)
    find = partial(find_metrics, reported=task.metrics, registry=Registry(installed=False))
    metrics, defaults = find(options.metric), dict(saved.options)
    try:
        first = find(defaults.get("metric"))
    except UsageError:
        first = None
    if first and options.metric is None:
        metrics = first
    elif not first or first.primary_name != metrics.primary_name:
        if options.metric is None:
            logging.getLogger("evalkit").warning(
                f"The run's primary metric, {defaults['metric']}, is a plugin's. This report uses "
                f"{metrics.primary_name}."
            )
        # These belong to the first report's metric.
        for name in ("metric", "margin", "significance"):
            defaults.pop(name, None)
    options = parse_options(LoadReportOptions, defaults | given_values(options))
    if options.positive is not None:
        run = run.with_target(task.set_positive(run.target, options.positive))
    check_system_names([system.name for system in run.systems], options)
    with claim_folder(options.out) as folder:
        return task.report(run, metrics, options, folder, count_cores())
