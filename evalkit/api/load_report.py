"""`evalkit.load_report`."""

import shlex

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
    """Report on the run that `out=` saved in `folder`, by any metric.

    Options that are left out are as they were for the run's first report. Plugins are imported
    only as `plugin` or `metric` asks.
    """
    if options.folder is None:
        raise UsageError("Give the folder of a saved run.")
    check_outputs(options)
    saved = load_run(options.folder, lambda task: find_task(task).target_type)
    run, task = saved.run, find_task(saved.run.target.task)
    defaults = dict(saved.options)
    # What the saved run names must not choose code to import: only the user's own options may.
    registry = Registry(options.plugin, installed=False)
    try:
        first = find_metrics(defaults.get("metric"), task.metrics, registry).primary_name
    except UsageError:
        if options.metric is None:
            raise UsageError(
                f"The run's metric, {defaults['metric']}, is a plugin's. Give its file with "
                f"--plugin FILE; if it is installed, add --metric {shlex.quote(defaults['metric'])}"
                f". For a built-in metric, add one such as --metric {task.metrics[0].name}."
            ) from None
        first = defaults["metric"]
    registry = Registry(options.plugin) if options.metric else registry
    metrics = find_metrics(options.metric or defaults.get("metric"), task.metrics, registry)
    if first not in (metrics.primary_name, options.metric):
        for name in ("margin", "significance"):  # These belong to the first report's metric.
            defaults.pop(name, None)
    options = parse_options(LoadReportOptions, defaults | given_values(options))
    if options.positive is not None:
        run = run.with_target(task.set_positive(run.target, options.positive))
    check_system_names([system.name for system in run.systems], options)
    with claim_folder(options.out) as folder:
        return task.report(run, metrics, options, folder, count_cores())
