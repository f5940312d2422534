"""Builds a `Run`, with its folds, from files of predictions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from evalkit.core.dataset import Finding
from evalkit.core.errors import UsageError
from evalkit.core.option_parsing import flag
from evalkit.core.options import ComparePredictionsOptions
from evalkit.core.run import Fold, Predictions, Provenance, Run, System
from evalkit.io.labels import find_positive_class
from evalkit.io.predictions import held_out, indexes, samples, true_labels
from evalkit.io.predictions.class_numbers import match_class_numbers
from evalkit.io.predictions.class_order import check_classes
from evalkit.io.predictions.folds import read_folds, report_untested_rows
from evalkit.io.predictions.joining import JoinedFile, join_files
from evalkit.io.predictions.read_file import (
    PredictionFile,
    PredictionFileReader,
    add_column,
    is_path,
    use_fold_column,
)
from evalkit.io.predictions.score_columns import add_class_probabilities, sklearn_order
from evalkit.io.predictions.system_names import NamedSource, choose_unique_names, name_sources
from evalkit.io.predictions.systems import (
    SystemColumns,
    SystemFinder,
    collect_classes,
    report_left_out,
)
from evalkit.pipeline.registry import Registry


@dataclass(frozen=True)
class _Origin:
    """What the systems of one file are named after."""

    name: str
    is_given: bool
    """Whether the user chose the name."""
    system: str | None
    """The system's name in a file that has several in long form."""

    def choices(self, file: PredictionFile, column: str | None, count: int) -> list[str]:
        """List the names, best first, for one of the file's `count` systems."""
        is_whole = count == 1 and (self.is_given or not file.roles.row)
        own = self.system if is_whole else "/".join(filter(None, (self.system, column)))
        if not own:
            is_chosen = file.roles.named and column and column != "prediction" and not self.is_given
            return [str(column), self.name] if is_chosen else [self.name]
        return [f"{self.name}/{own}"] if self.is_given else [own, f"{self.name}/{own}"]


def read_predictions(
    options: ComparePredictionsOptions, sources: Sequence[NamedSource], registry: Registry
) -> Run:
    """Read the predictions, and join them to the true labels. The run has no baselines yet."""
    files, origins = _read_files(options, sources, registry)
    count, has_truth = len(origins), options.truth is not None
    y_true = true_labels.merge_true_labels(
        join_files(files[0] if has_truth else None, files[-count:]), options
    )
    shown = ", ".join(each.name for each in files[: 1 if has_truth else 3])
    shown += f" and {count - 3:,} more" if not has_truth and count > 3 else ""
    del files
    string_labels = next(each.file.string_labels for each in y_true.joined if each.file.roles.label)
    order = sklearn_order(y_true.classes, string_labels=string_labels)
    joined = [
        replace(each, file=add_class_probabilities(each.file, order))
        for each in y_true.joined[-count:]
    ]
    classes = collect_classes(y_true.classes, [each.file for each in joined])
    rows, clustered = true_labels.build_rows(y_true, classes, shown, options)
    folds = read_folds(y_true.joined if y_true.joined[0].file.roles.fold else joined)
    positive = find_positive_class(classes, rows.target.values, options.positive)
    tested = np.concatenate([rows.target.values[fold.test] for fold in folds])
    is_explicit = options.positive is not None
    finder = SystemFinder(classes, y_true.classes, tested, positive, is_explicit, string_labels)
    systems, findings = _collect_systems(finder, joined, origins, folds)
    findings += dict.fromkeys(found for each in y_true.joined for found in each.file.table.findings)
    findings = [*y_true.findings, *clustered, *report_untested_rows(rows, folds), *findings]
    rows = replace(rows, target=replace(rows.target, positive=positive))
    provenance = Provenance("predictions", options.seed)
    return Run(rows, folds, tuple(systems), (), provenance, tuple(findings))


def _read_files(
    options: ComparePredictionsOptions, sources: Sequence[NamedSource], registry: Registry
) -> tuple[list[PredictionFile], list[_Origin]]:
    """Read any true labels, and then the predictions, each of which has an origin."""
    if not sources:
        raise UsageError(
            "Give the predictions: one or more files, or in Python a dict from each system's "
            "name to its predictions."
        )
    reader, origins = PredictionFileReader(options, registry), []
    objects = [] if options.truth is None else [options.truth]
    if not any(map(is_path, (*objects, *(source for _, source in sources)))):
        for option in {"reader", "encoding"} & set(options.given):
            raise UsageError(f"{flag(option)} applies to files, and none was given.")
    files = [reader.read_true_labels(each) for each in objects]
    for name, (given, source) in zip(name_sources(sources, "system"), sources, strict=True):
        for system, file in reader.read_predictions(source, name).items():
            files.append(file)
            objects.append(source if system is None else None)
            origins.append(_Origin(name, given is not None, system))
    files = match_class_numbers(files)
    for role in ("id", "group"):
        if (values := getattr(options, role)) is not None and not isinstance(values, str):
            values = indexes.align_values(values, role, objects[0], files[0].name)
            files[0] = add_column(files[0], role, values)
    true_labels.check_options_apply(files, options)
    drop_indexes = list if options.id is not None else indexes.drop_fresh_indexes
    files = drop_indexes(files)
    tested = held_out.find_test_lines(files)
    if any(each is not None for each in tested):
        for at, lines in enumerate(tested):
            if lines is not None:
                files[at] = held_out.keep_test_lines(files[at], lines)
                objects[at] = objects[at].iloc[lines] if hasattr(objects[at], "iloc") else None
        files = drop_indexes(files)
    if options.truth is not None and not any(each.numbering for each in files):
        files[0] = use_fold_column(files[0])
    return indexes.align_indexes(files, objects), origins


def _collect_systems(
    finder: SystemFinder,
    files: Sequence[JoinedFile],
    origins: Sequence[_Origin],
    folds: Sequence[Fold],
) -> tuple[list[System], list[Finding]]:
    found: list[tuple[JoinedFile, SystemColumns, Predictions]] = []
    choices, findings = [], []
    for each, origin in zip(files, origins, strict=True):
        lines = np.concatenate([each.lines[fold.repeat, fold.test] for fold in folds])
        columns = finder.find_systems(each.file, lines)
        findings += report_left_out(each.file, columns)
        for entry in columns:
            y_pred = entry.predictions(lines, finder.y_true, len(finder.classes))
            if entry.probabilities:
                stated = entry.predicted.codes if entry.predicted else None
                scores, classes = entry.probabilities, finder.classes
                check_classes(each.file.name, scores, lines, finder.y_true, stated, classes)
            samples.check_exchangeable(each.file, lines, y_pred.labels == finder.y_true)
            found.append((each, entry, y_pred))
            choices.append(origin.choices(each.file, entry.column, len(columns)))

    systems, ends = [], np.cumsum([len(fold.test) for fold in folds]).tolist()
    for name, (each, entry, y_pred) in zip(choose_unique_names(choices), found, strict=True):
        is_wide = entry.column and (len(each.file.roles.predicted) > 1 or each.file.roles.row)
        source = each.file.name + (f", column {entry.column}" if is_wide else "")
        tested = tuple(y_pred[start:end] for start, end in pairwise([0, *ends]))
        systems.append(System(name, source, tested))
        findings += entry.predicted.findings(name) if entry.predicted else []
    return systems, findings
