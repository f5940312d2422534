"""Compare systems over many data sets."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from evalkit.analysis.design import Design
from evalkit.analysis.inference import estimate
from evalkit.analysis.ranking import rank_systems
from evalkit.api import catalogue
from evalkit.api.conclude import check_outputs, published
from evalkit.api.keywords import gathered
from evalkit.api.load_report import built_in_metric
from evalkit.api.positive import positive_class
from evalkit.core.errors import InputError, UsageError, listing
from evalkit.core.finding import Finding
from evalkit.core.options import RANK, IntervalOptions, ReadOptions, pick
from evalkit.core.run import Run
from evalkit.io.column_names import key
from evalkit.io.datasets import read_table
from evalkit.io.predictions import system_names
from evalkit.io.predictions.files import is_path
from evalkit.io.python_objects import is_frame
from evalkit.io.runs.folder import MANIFEST
from evalkit.io.runs.saved import load_run
from evalkit.io.score_tables import Scoreboard, grid
from evalkit.metrics import BUILT_IN
from evalkit.metrics.measurement import Undefined
from evalkit.report.report import Report

_LOSS = re.compile(r"(^|_)(errors?|loss)(_|$)")


def rank(files: Any = None, **options: Any) -> Report:
    """Say which systems are better over many data sets.

    `files` is a table of scores as a path or a frame, a saved run, or a list of those. A table has
    a line for each data set and a column for each system, or the columns `dataset`, `system` and
    `score`. Saved runs are scored by `metric=`, and no plugin is imported.

    >>> report = rank(pl.DataFrame({"dataset": ["x", "y"], "a": [0.9, 0.8], "b": [0.7, 0.8]}))
    """
    chosen = gathered(options, RANK, files=files)
    check_outputs(chosen)
    scoring, sources = pick(IntervalOptions, chosen), system_names.labelled(chosen.get("files"))
    if not sources:
        raise UsageError("Give a table of scores, or several saved runs.")
    boards, by_data = [], defaultdict(list)
    for name, (_, source) in zip(system_names.file_names(sources, "table"), sources, strict=True):
        if is_path(source) and (Path(source).is_dir() or Path(source).name == MANIFEST):
            run = load_run(source).run
            boards.append(_of_run(run, name, scoring))
            by_data[run.provenance.data_hash or name].append(name)
        else:
            table = read_table(_tabular(source), ReadOptions(), catalogue.registry())
            boards.append(Scoreboard.of_table(table, name, chosen.get("metric")))

    measure = scoring.metric if by_data else _measure(boards, chosen)
    higher = _higher_is_better(measure, chosen.get("lower_is_better"))
    ranking = rank_systems(*grid(boards), higher_is_better=higher, level=scoring.level)
    findings = (*(f for board in boards for f in board.findings), *_same_data(by_data))
    method = f"by {measure}; " * bool(measure) + ranking.method
    ranking = replace(ranking, method=method, findings=findings + ranking.findings)
    return published(ranking, chosen)


def _tabular(source: Any) -> Any:
    """A pandas index names the lines."""
    if not (is_path(source) or is_frame(source)):
        raise UsageError(f"Give the scores as a path or a frame, not a {type(source).__name__}.")
    return source.reset_index() if hasattr(source, "reset_index") else source


def _of_run(run: Run, name: str, scoring: IntervalOptions) -> Scoreboard:
    metric, design, rows = built_in_metric(scoring.metric), Design.of(run), run.rows
    if scoring.positive is not None:
        design = design.about(positive_class(rows.classes, rows.labels, scoring.positive, {}))
    scores: dict[str, float | None] = {}
    reasons = {}
    for system in run.systems:
        if system.error:
            measured: Any = Undefined("it failed")
        else:
            measured = estimate(design, metric, system.tested, scoring.level)
        if isinstance(measured, Undefined):
            reasons[system.name] = (
                f"In {name}, {system.name} has no {metric.name}: {measured.reason}."
            )
        scores[system.name] = None if system.name in reasons else measured.value
    if len(reasons) == len(scores):
        raise InputError(f"{next(iter(reasons.values()))} Use another --metric, or leave it out.")
    findings = tuple(Finding("score_undefined", reason) for reason in reasons.values())
    return replace(Scoreboard.of_one(name, scores), findings=findings)


def _measure(boards: list[Scoreboard], chosen: Mapping[str, Any]) -> str | None:
    named = {key(board.measure) for board in boards if board.measure} - {"score", "value", "result"}
    if len(named) > 1:
        raise InputError(f"The tables hold {listing(sorted(named))}. Give them all one measure.")
    return next(iter(named), chosen.get("metric"))


def _higher_is_better(measure: str | None, lower: bool | None) -> bool:
    known = {metric.name: metric.higher_is_better for metric in BUILT_IN}
    if (name := key(measure or "")) not in known:
        return not (_LOSS.search(name) if lower is None else lower)
    if lower and known[name]:
        raise UsageError(f"Higher {name} is better. Leave out --lower-is-better.")
    return known[name]


def _same_data(by_data: Mapping[str, list[str]]) -> Iterator[Finding]:
    for runs in by_data.values():
        if len(runs) > 1:
            yield Finding(
                "same_data_set",
                f"The runs {listing(runs)} seem to be on the same data. The tests take them as "
                f"{len(runs):,} independent data sets, so their p may be too small.",
            )
