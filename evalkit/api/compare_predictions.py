"""Compare predictions that were made elsewhere."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from evalkit.analysis.evaluation import check_test_options
from evalkit.api import catalogue
from evalkit.api.conclude import check_names, check_outputs, conclude, out_folder
from evalkit.api.keywords import gathered
from evalkit.api.positive import positive_class
from evalkit.core.options import (
    COMPARE_PREDICTIONS,
    IntervalOptions,
    ReadOptions,
    RunOptions,
    TestOptions,
    pick,
)
from evalkit.core.run import Run
from evalkit.engine import provenance
from evalkit.io.predictions.files import is_path
from evalkit.io.predictions.reading import Submitted
from evalkit.io.predictions.system_names import Named, labelled
from evalkit.pipeline.registry import Registry
from evalkit.report.report import Report


def compare_predictions(truth: Any = None, predictions: Any = None, **options: Any) -> Report:
    """Say which system's predictions are better.

    `truth` is a sequence of labels, a frame or a path, or None if the predictions hold the labels.
    `predictions` is a list of paths, or a dict from each system's name to its labels, frame, path
    or probabilities: rows by classes in scikit-learn's order, or a vector for the positive class.
    The options are those of `evalkit compare --predictions`, with `_` for `-`.

    >>> report = compare_predictions([0, 1, 1, 0], {"a": [0, 1, 1, 1], "b": [0.1, 0.4, 0.8, 0.3]})
    """
    chosen = gathered(options, COMPARE_PREDICTIONS, truth=truth, predictions=predictions)
    sources = labelled(chosen.get("predictions"))
    check_outputs({**chosen, "files": [source for _, source in sources if is_path(source)]})
    registry = catalogue.registry(pick(RunOptions, chosen).plugin)
    metric, metrics = catalogue.metrics(registry, pick(IntervalOptions, chosen).metric)
    run = _run(sources, registry, chosen)
    names = [system.name for system in run.systems]
    check_names(names, chosen)
    floors = [system.name for system in run.baselines]
    check_test_options(run.folds, [*names, *floors], metric, pick(TestOptions, chosen))
    with out_folder(chosen) as folder:
        made = replace(
            run.provenance,
            command=_command(sources, chosen),
            versions=provenance.versions([type(metric).__module__]),
            data_hash=provenance.data_hash(run.rows) if folder else None,
        )
        return conclude(replace(run, provenance=made), metrics, chosen, folder)


def _run(sources: list[Named], registry: Registry, chosen: Mapping[str, Any]) -> Run:
    """What was read of the files is freed on return, before the analysis needs the room."""
    reading, asked = pick(ReadOptions, chosen), pick(IntervalOptions, chosen).positive
    given = Submitted.of(chosen.get("truth"), sources, reading, registry, chosen.get("slice", ()))
    rows = given.rows
    positive = positive_class(rows.classes, rows.labels, asked, rows.source.directives)
    return given.run(positive, pick(RunOptions, chosen).seed, chosen=asked is not None)


def _command(sources: list[Named], chosen: Mapping[str, Any]) -> str | None:
    options = {key: value for key, value in chosen.items() if key != "predictions"}
    named = [options.get(key, "") for key in ("truth", "id", "group")]
    if not all(map(is_path, [*named, *(source for _, source in sources)])):
        return None
    files = [f"{name}={path}" if name else path for name, path in sources]
    return provenance.command("compare --predictions", files, options)
