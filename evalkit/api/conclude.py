"""From a run to its report, and to whatever files were asked for."""

import logging
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from evalkit.analysis.classification.evaluation import diagnose
from evalkit.analysis.evaluation import evaluate
from evalkit.api.keywords import cores
from evalkit.core.errors import UsageError
from evalkit.core.options import (
    DisplayOptions,
    IntervalOptions,
    SaveOptions,
    SliceOptions,
    TestOptions,
    pick,
)
from evalkit.core.parameters import parameters
from evalkit.core.run import Run
from evalkit.engine import provenance
from evalkit.io.atomic_write import replacing
from evalkit.io.runs.folder import Folder
from evalkit.io.runs.saved import Saved, save_run
from evalkit.metrics import Metric
from evalkit.report import export
from evalkit.report.report import Report, Result

_REMEMBERED = {*parameters(IntervalOptions), *parameters(TestOptions), "slice"} - {
    "require",
    "positive",
}

_FILE_SUFFIXES = (".html", ".json", ".md", ".tex", ".txt", ".pdf", ".csv")


def check_outputs(options: Mapping[str, Any]) -> None:
    """Refuse, before any work, to write where that would fail or do harm."""
    saving, showing = pick(SaveOptions, options), pick(DisplayOptions, options)
    if saving.out is not None:
        out = Path(saving.out)
        if out.suffix.lower() in _FILE_SUFFIXES and not out.is_dir():
            raise UsageError(
                f"--out names a folder for the whole run, and {out} looks like a file. For the "
                "report alone, choose a --format and redirect it with >."
            )
        Folder.checked(saving.out)
    tables = [each for each in (saving.save_predictions, saving.save_errors) if each is not None]
    for table in tables:
        export.check_destination(table, options)
    if len({Path(table).resolve() for table in tables}) < len(tables):
        raise UsageError("--save-predictions and --save-errors need different files.")
    if showing.plots is not None:
        folder = Path(showing.plots).absolute()
        nearest = next(each for each in (folder, *folder.parents) if os.path.lexists(each))
        if not nearest.is_dir() or not os.access(nearest, os.W_OK):
            raise UsageError(
                f"Cannot write plots in {showing.plots}: give a folder you may write to."
            )
    elif "plot_format" in options:
        raise UsageError("--plot-format goes with --plots DIR.")


def check_names(names: Sequence[str], options: Mapping[str, Any]) -> None:
    tables = (("predictions", export.RESERVED), ("errors", export.RESERVED_IN_ERRORS))
    for table, reserved in tables:
        for name in set(names) & set(reserved) if f"save_{table}" in options else ():
            raise UsageError(f"Saved {table} have a column {name!r}; rename that system.")


@contextmanager
def out_folder(options: Mapping[str, Any]) -> Iterator[Folder | None]:
    if "out" not in options:
        yield None
        return
    with Folder.checked(options["out"]).claimed() as folder:
        yield folder


def stamped(run: Run, name: str, options: Mapping[str, Any], modules: list[str]) -> Run:
    """With the command that makes it again, and the versions in use."""
    rest = dict(options)
    data, pipelines = rest.pop("data"), rest.pop("pipelines", [])
    if isinstance(pipelines, Mapping):
        pipelines = [f"{k}={v}" if isinstance(v, str) else v for k, v in pipelines.items()]
    listed = pipelines if isinstance(pipelines, list | tuple) else [pipelines]
    command, versions = (
        provenance.command(name, [data, *listed], rest),
        provenance.versions(modules),
    )
    return replace(run, provenance=replace(run.provenance, command=command, versions=versions))


def conclude(
    run: Run, metrics: Sequence[Metric], options: Mapping[str, Any], folder: Folder | None
) -> Report:
    if folder:
        remembered = {key: value for key, value in options.items() if key in _REMEMBERED}
        save_run(Saved(run, remembered), folder)
    if "save_predictions" in options:
        export.write_table(export.predictions_table(run), options["save_predictions"])
    scoring, judging = pick(IntervalOptions, options), pick(TestOptions, options)
    evaluation = evaluate(run, metrics, scoring, judging, cores(options))
    metric = next(each for each in metrics if each.name == evaluation.metric)
    result = diagnose(evaluation, metric, pick(SliceOptions, options).slice)
    if "save_errors" in options and result.mistakes is not None:
        export.write_table(export.errors_table(run, result.mistakes), options["save_errors"])
    report = published(result, options)
    if folder:
        for format in ("json", "html"):
            with replacing(folder.path / f"report.{format}") as draft:
                draft.write_text(report.render(format), "utf-8", "backslashreplace")
        if run.rows.text is not None or run.rows.columns.width:
            logging.getLogger("evalkit").warning(
                f"The run in {folder.path} quotes rows of the data: share it as you would the data."
            )
    return report


def published(result: Result, options: Mapping[str, Any]) -> Report:
    """The report of any result, with its plots written if they were asked for."""
    showing = pick(DisplayOptions, options)
    report = Report(result, showing)
    if showing.plots is not None:
        Path(showing.plots).mkdir(parents=True, exist_ok=True)
        for name, content in report.plots(showing.plot_format).items():
            with replacing(Path(showing.plots, name)) as draft:
                draft.write_bytes(content)
    return report
