"""`evalkit.rank`."""

from collections import defaultdict
from dataclasses import replace

from evalkit.analysis.ranking import DirectionAssumed, SameDataSet, rank_systems, score_run
from evalkit.core.errors import UsageError, listing
from evalkit.core.option_parsing import takes_options
from evalkit.core.options import RankOptions
from evalkit.io.column_names import normalize_name
from evalkit.io.outputs import check_plots
from evalkit.io.predictions.system_names import name_sources, parse_named_sources
from evalkit.io.runs.folder import is_saved_run
from evalkit.io.runs.save_load import SavedRun, load_run
from evalkit.io.scores import direction
from evalkit.io.scores import tables as score_tables
from evalkit.metrics.base import MetricSet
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
    `score`. Saved runs are scored by `metric` or else by their own, and no plugin is imported.

    >>> report = rank(pl.DataFrame({"dataset": ["x", "y"], "a": [0.9, 0.8], "b": [0.7, 0.8]}))
    """
    check_plots(options)
    if not (sources := parse_named_sources(options.tables)):
        raise UsageError("Give a table of scores, or several saved runs.")
    higher, names = direction.requested_direction(options), name_sources(sources, "table")
    tables, runs_by_data, builtins = [], defaultdict(list), Registry(installed=False)
    findings: list[object] = []
    used: dict[str, MetricSet] = {}
    for name, (_, source) in zip(names, sources, strict=True):
        if is_saved_run(source):
            saved = load_run(source, lambda task: find_task(task).target_type)
            run, metrics = saved.run, _find_run_metrics(saved, name, options, builtins)
            if len(used := used | {metrics.primary_name: metrics}) > 1:
                raise UsageError(
                    f"The runs were judged by {listing(used)}. Pick one with --metric."
                )
            if options.positive is not None:
                task = find_task(run.target.task)
                run = run.with_target(task.set_positive(run.target, options.positive))
            scores, undefined = score_run(run, name, metrics, options.level)
            tables.append(score_tables.ScoreTable.from_scores(name, scores, metrics.primary_name))
            runs_by_data[run.provenance.data_hash or name].append(name)
            findings += undefined
        else:
            tables.append(score_tables.read_score_table(source, name, options.metric))
            findings += tables[-1].findings
    if options.positive is not None and not used:
        raise UsageError(
            "--positive applies to saved runs, not to a table of scores. Leave it out."
        )
    findings += [SameDataSet(runs) for runs in runs_by_data.values() if len(runs) > 1]
    measure = score_tables.find_measure(tables) or options.metric
    values, data_sets, systems = score_tables.pivot_scores(tables)
    if used:
        known = metrics.primary.higher_is_better
        _refuse_reversal(metrics.primary_name, higher, known=known)
        higher = known
    elif higher is not None:
        # A loss may have been negated, but an accuracy is never an error.
        if measure and direction.direction_of(measure) and _is_builtin(measure, builtins):
            _refuse_reversal(measure, higher, known=True)
    elif measure and not direction.is_generic(measure):
        higher = direction.infer_direction(measure, None if options.metric else values)
    else:
        higher = direction.infer_unnamed_direction(names, systems)
        findings += [DirectionAssumed()] if higher else []
    if higher and not used and not options.higher_is_better:
        score_tables.check_one_scale(values, systems)
    ranking = rank_systems(values, data_sets, systems, higher_is_better=higher, level=options.level)
    ranking = replace(ranking, measure=measure, findings=(*findings, *ranking.findings))
    report = Report(ranking, ranking_sections(ranking), options)
    report.write_files()
    return report


def _find_run_metrics(
    saved: SavedRun, name: str, options: RankOptions, builtins: Registry
) -> MetricSet:
    """Find the metric that was asked for, or else the one by which the run was judged."""
    metric = options.metric or saved.options.get("metric")
    try:
        return find_metrics(metric, find_task(saved.run.target.task).metrics, builtins)
    except UsageError:
        if options.metric:
            raise
        raise UsageError(
            f"{name} was judged by {metric}, and rank imports no plugin. Name a built-in metric "
            "with --metric, or give a table of the runs' scores."
        ) from None


def _is_builtin(measure: str, builtins: Registry) -> bool:
    return normalize_name(measure) in (entry.name for entry in builtins.builtins("metric"))


def _refuse_reversal(metric: str, requested: bool | None, *, known: bool) -> None:
    if requested not in (None, known):
        better, other = ("Higher", "lower") if known else ("Lower", "higher")
        raise UsageError(f"{better} {metric} is better. Leave out --{other}-is-better.")
