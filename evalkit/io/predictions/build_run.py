"""Builds a `Run`, with its folds, from files of predictions."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from evalkit.core import limits
from evalkit.core.arrays import Codes
from evalkit.core.dataset import Finding
from evalkit.core.errors import InputError, LimitError, UsageError
from evalkit.core.options import ComparePredictionsOptions
from evalkit.core.run import Fold, Predictions, Provenance, Rows, Run, System
from evalkit.core.target import Target
from evalkit.io.labels import find_positive_class
from evalkit.io.predictions import true_labels
from evalkit.io.predictions.class_numbers import match_class_numbers
from evalkit.io.predictions.joining import JoinedFile, join_files
from evalkit.io.predictions.read_file import PredictionFileReader, add_ids_and_groups
from evalkit.io.predictions.row_keys import ABSENT
from evalkit.io.predictions.system_names import NamedSource, choose_unique_names, name_sources
from evalkit.io.predictions.systems import SystemColumns, SystemFinder, collect_classes
from evalkit.pipeline.registry import Registry


def read_predictions(
    options: ComparePredictionsOptions, sources: Sequence[NamedSource], registry: Registry
) -> Run:
    """Read the predictions, and join them to the true labels. The run has no baselines yet."""
    if not sources:
        raise UsageError(
            "Give the predictions: one or more files, or in Python a dict from each system's "
            "name to its predictions."
        )
    names, count = name_sources(sources, "system"), len(sources)
    has_truth = options.truth is not None
    reader = PredictionFileReader(options, registry, options.slice)
    files = [reader.read_true_labels(options.truth)] if has_truth else []
    for name, (_, source) in zip(names, sources, strict=True):
        files.append(reader.read_predictions(source, name, has_true_labels=has_truth))
    files = match_class_numbers(files)
    files[0] = add_ids_and_groups(files[0], options)
    true_labels.check_named_columns(files, options, options.slice)

    truth = files[0] if has_truth else None
    y_true = true_labels.merge_true_labels(join_files(truth, files[-count:]), options)
    classes = collect_classes(y_true.classes, files[-count:])
    shown = ", ".join(each.name for each in files[: 1 if has_truth else 3])
    shown += f" and {count - 3:,} more" if not has_truth and count > 3 else ""
    del files, truth
    rows, joined = true_labels.build_rows(y_true, classes, shown, options.slice), y_true.joined
    folds = read_folds(joined[-count:])
    positive = find_positive_class(classes, rows.target.values, options.positive)
    string_labels = next(each.file.string_labels for each in joined if each.file.roles.label)
    is_explicit = options.positive is not None
    finder = SystemFinder(classes, y_true.classes, positive, is_explicit, string_labels)
    named = [(name, given is not None) for name, (given, _) in zip(names, sources, strict=True)]
    systems, findings = _collect_systems(finder, joined[-count:], named, rows.target, folds)
    findings += [finding for each in joined for finding in each.file.table.findings]
    findings = [*y_true.findings, *_report_untested_rows(rows, folds), *findings]
    rows = replace(rows, target=replace(rows.target, positive=positive))
    provenance = Provenance("predictions", options.seed)
    return Run(rows, folds, tuple(systems), (), provenance, tuple(findings))


def _collect_systems(
    finder: SystemFinder,
    files: Sequence[JoinedFile],
    names: Sequence[tuple[str, bool]],
    target: Target,
    folds: Sequence[Fold],
) -> tuple[list[System], list[Finding]]:
    """Find the systems in each file. `names` has each file's name, and whether the user gave it."""
    y_true = np.concatenate([target.values[fold.test] for fold in folds])
    found: list[tuple[JoinedFile, SystemColumns, Predictions]] = []
    choices, findings = [], []
    for each, (name, given) in zip(files, names, strict=True):
        lines = np.concatenate([each.lines[fold.repeat, fold.test] for fold in folds])
        columns, notes = finder.find_systems(each.file, lines)
        findings += notes
        for entry in columns:
            found.append((each, entry, entry.predictions(lines, y_true, len(target.classes))))
            alone = len(columns) == 1 and (given or not each.file.roles.row)
            full = f"{name}/{entry.column}"
            choices.append([name] if alone else [full] if given else [entry.column or "", full])

    systems, ends = [], np.cumsum([len(fold.test) for fold in folds]).tolist()
    for name, (each, entry, y_pred) in zip(choose_unique_names(choices), found, strict=True):
        origin = each.file.name + (f", column {entry.column}" if entry.column else "")
        tested = tuple(y_pred[start:end] for start, end in pairwise([0, *ends]))
        systems.append(System(name, origin, tested))
        findings += entry.predicted.findings(name) if entry.predicted else []
    return systems, findings


def _report_untested_rows(rows: Rows, folds: Sequence[Fold]) -> Iterator[Finding]:
    """Report rows that repeated holdouts trained on but never tested, which the files omit."""
    holdouts = len(folds) == folds[-1].repeat + 1 > 1
    if holdouts and (unseen := int(rows.positions.max()) + 1 - len(rows)) > 0:
        yield Finding(
            "training_rows_unknown",
            f"At least {unseen:,} rows were never tested and are not in the predictions, so the "
            "training sets are taken as smaller than they were and the intervals are wider than "
            "they need be. A run saved with --out keeps the whole splits.",
        )


def read_folds(files: Sequence[JoinedFile]) -> tuple[Fold, ...]:
    """Return the folds, on which all files must agree. Without any, there is one test set."""
    reference = next((each for each in files if "fold" in each.file.numbering), files[0])
    numbers = _fold_numbers(reference)
    for each in files:
        same_rows = np.array_equal(each.lines == ABSENT, reference.lines == ABSENT)
        has_folds = "fold" in each.file.numbering
        if not same_rows or (has_folds and not _is_same_partition(_fold_numbers(each), numbers)):
            raise InputError(
                f"{each.file.name} and {reference.file.name} have different repeats or folds, so "
                "their rows cannot be paired. Make both with the same splits and seed."
            )
    folds: list[Fold] = []
    rows = numbers.shape[1]
    for repeat, assigned in enumerate(numbers):
        untested = np.count_nonzero(assigned == ABSENT)
        order = np.argsort(assigned, kind="stable").astype(np.int32)[untested:]
        cuts = np.flatnonzero(np.diff(assigned[order])) + 1
        if len(folds) + len(cuts) >= limits.SPLITS:
            raise LimitError(
                f"{reference.file.name} has more folds than the limit, {limits.SPLITS:,}."
            )
        tests = np.split(order, cuts)
        folds += [Fold(test, order[:0], rows, repeat) for test in tests if len(test)]
    return tuple(folds)


def _fold_numbers(joined: JoinedFile) -> Codes:
    """Return the fold that tested each row, or `ABSENT`, in an array of repeats by rows."""
    fold, lines = joined.file.numbering.get("fold"), joined.lines
    return np.where(lines == ABSENT, ABSENT, np.int32(0) if fold is None else fold[lines])


def _is_same_partition(a: Codes, b: Codes) -> bool:
    """Whether two fold assignments partition the rows equally, however they are numbered."""
    return all(
        len(np.unique(x.astype(np.int64) << 32 | y)) == len(np.unique(x)) == len(np.unique(y))
        for x, y in zip(a + 1, b + 1, strict=True)
    )
