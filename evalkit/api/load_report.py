"""Report on a saved run."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import Any

from evalkit.api.conclude import check_names, check_outputs, conclude, out_folder
from evalkit.api.keywords import gathered
from evalkit.api.positive import positive_class
from evalkit.core.errors import UsageError, suggestion
from evalkit.core.options import REPORT, IntervalOptions, pick
from evalkit.io.runs.saved import load_run
from evalkit.metrics import BUILT_IN, Metric
from evalkit.report.report import Report


def load_report(run: str | Path, **options: Any) -> Report:
    """The report of a run that `out=` saved, by any built-in metric. No plugin is imported.

    Options that are left out are as they were for the run's first report.
    """
    given = gathered(options, REPORT)
    check_outputs(given)
    saved = load_run(run)
    metrics = {cls.name: cls() for cls in BUILT_IN}
    chosen = {**_usable(dict(saved.options), given, metrics), **given}
    scoring, opened = pick(IntervalOptions, chosen), saved.run
    if scoring.positive is not None:
        rows = opened.rows
        opened = replace(
            opened, positive=positive_class(rows.classes, rows.labels, scoring.positive, {})
        )
    names = [system.name for system in opened.systems]
    check_names(names, chosen)
    built_in_metric(scoring.metric)
    with out_folder(chosen) as folder:
        return conclude(opened, list(metrics.values()), chosen, folder)


def built_in_metric(name: str) -> Metric:
    known = {cls.name: cls for cls in BUILT_IN}
    if name.replace("-", "_") not in known:
        raise UsageError(f"There is no built-in metric {name!r}. {suggestion(name, known)}")
    return known[name.replace("-", "_")]()


def _usable(
    first: dict[str, Any], given: dict[str, Any], metrics: dict[str, Metric]
) -> dict[str, Any]:
    """The first report's options, less those that belong to a metric that is no longer the one."""
    metric = first.get("metric", IntervalOptions.metric).replace("-", "_")
    if "metric" not in given and metric not in metrics:
        logging.getLogger("evalkit").warning(
            f"The run was judged by {metric}, a plugin's metric. This report is by accuracy."
        )
    elif given.get("metric", metric).replace("-", "_") == metric:
        return first
    return {key: first[key] for key in first.keys() - {"metric", "margin", "significance"}}
