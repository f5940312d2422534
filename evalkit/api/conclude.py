"""From a run to its report, and to whatever files were asked for."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from evalkit import analysis, store
from evalkit.api.keywords import cores
from evalkit.errors import UsageError
from evalkit.metrics import Metric
from evalkit.options import Judging, Saving, Scoring, Showing, pick
from evalkit.parameters import parameters
from evalkit.report import Report
from evalkit.report.export import RESERVED, check_destination, predictions_table, write_table
from evalkit.run import Run
from evalkit.store.atomic import replacing

_REMEMBERED = {*parameters(Scoring), *parameters(Judging)} - {"require", "positive"}


def check_outputs(options: Mapping[str, Any]) -> None:
    """Refuse, before any work, to write where that would fail or do harm."""
    saving = pick(Saving, options)
    if saving.out is not None:
        store.Folder.checked(saving.out)
    check_destination(saving.save_predictions, options)


def check_names(names: Sequence[str], options: Mapping[str, Any]) -> None:
    if "save_predictions" in options:
        for name in set(names) & set(RESERVED):
            raise UsageError(f"Saved predictions have a column {name!r}; rename that system.")


@contextmanager
def out_folder(options: Mapping[str, Any]) -> Iterator[store.Folder | None]:
    if "out" not in options:
        yield None
        return
    with store.Folder.checked(options["out"]).claimed() as folder:
        yield folder


def conclude(
    run: Run, metrics: Sequence[Metric], options: Mapping[str, Any], folder: store.Folder | None
) -> Report:
    if folder:
        remembered = {key: value for key, value in options.items() if key in _REMEMBERED}
        store.save(store.Saved(run, remembered), folder)
    if "save_predictions" in options:
        write_table(predictions_table(run), options["save_predictions"])
    scoring, judging = pick(Scoring, options), pick(Judging, options)
    evaluation = analysis.evaluate(run, metrics, scoring, judging, cores(options))
    report = Report(evaluation, pick(Showing, options))
    if folder:
        with replacing(folder.path / "report.json") as draft:
            draft.write_text(report.render("json"), "utf-8")
    return report
