"""`evalkit.rank`."""

from collections import defaultdict
from dataclasses import replace

from evalkit.analysis.ranking import SameDataSet, rank_systems, score_run
from evalkit.core.errors import UsageError
from evalkit.core.option_parsing import takes_options
from evalkit.core.options import RankOptions
from evalkit.io import score_tables
from evalkit.io.outputs import check_plots
from evalkit.io.predictions.system_names import name_sources, parse_named_sources
from evalkit.io.runs.folder import is_saved_run
from evalkit.io.runs.save_load import load_run
from evalkit.pipeline.from_options import find_metrics
from evalkit.pipeline.registry import Registry
from evalkit.report.report import Report
from evalkit.report.sections.ranking import ranking_sections
from evalkit.tasks import find_task


@takes_options(RankOptions)
def rank(options: RankOptions) -> Report:
    """Say which systems are better over many data sets.

    `tables` is a table of scores as a path or a frame, a saved run, or a list of those. A table has
    a row for each data set and a column for each system, or the columns `dataset`, `system` and
    `score`. Saved runs are scored by `metric`, and no plugin is imported.

    >>> report = rank(pl.DataFrame({"dataset": ["x", "y"], "a": [0.9, 0.8], "b": [0.7, 0.8]}))
    """
    check_plots(options)
    if not (sources := parse_named_sources(options.tables)):
        raise UsageError("Give a table of scores, or several saved runs.")
    tables, runs_by_data, builtins = [], defaultdict(list), Registry(installed=False)
    findings: list[object] = []
    for name, (_, source) in zip(name_sources(sources, "table"), sources, strict=True):
        if is_saved_run(source):
            run = load_run(source, lambda task: find_task(task).target_type).run
            task = find_task(run.target.task)
            metrics = find_metrics(options.metric, task.metrics, builtins)
            if options.positive is not None:
                run = run.with_target(task.set_positive(run.target, options.positive))
            scores, undefined = score_run(run, name, metrics, options.level)
            tables.append(score_tables.ScoreTable.from_scores(name, scores))
            runs_by_data[run.provenance.data_hash or name].append(name)
            findings += undefined
        else:
            tables.append(score_tables.read_score_table(source, name, options.metric))
            findings += tables[-1].findings
    findings += [SameDataSet(runs) for runs in runs_by_data.values() if len(runs) > 1]
    if runs_by_data:
        measure, metric = metrics.primary_name, metrics.primary.name
    else:
        measure = metric = score_tables.find_measure(tables) or options.metric or ""
    lower = options.lower_is_better if "lower_is_better" in options.given else None
    higher = score_tables.is_higher_better(metric, lower, builtins)
    table = score_tables.pivot_scores(tables)
    ranking = rank_systems(*table, higher_is_better=higher, level=options.level)
    ranking = replace(ranking, measure=measure or None, findings=(*findings, *ranking.findings))
    report = Report(ranking, ranking_sections(ranking), options)
    report.write_files()
    return report
