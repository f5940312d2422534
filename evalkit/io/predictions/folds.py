"""Reads the folds of out-of-fold predictions, and what each fold was trained on."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from evalkit.core import limits
from evalkit.core.arrays import Codes, Mask
from evalkit.core.dataset import Finding
from evalkit.core.errors import InputError, LimitError
from evalkit.core.run import Fold, Rows
from evalkit.io.predictions.joining import JoinedFile
from evalkit.io.predictions.row_keys import ABSENT
from evalkit.io.python_objects import as_text

_MOST_ABSENT = 200_000_000
"""Training rows that are not in the files take five bytes each in the analysis."""
_RANGE = re.compile(r"(\d+)(?:\.\.(\d+))?")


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
    described = (
        each for each in files if each.file.roles.train_size or each.file.roles.train_folds
    )
    source = next(described, None)
    return _restore_training(folds, source) if source and len(folds) > 1 else tuple(folds)


def report_untested_rows(rows: Rows, folds: Sequence[Fold]) -> Iterator[Finding]:
    """Report rows that repeated holdouts never tested, if the files do not give their number."""
    holdouts = len(folds) == folds[-1].repeat + 1 > 1
    is_known = any(fold.train_size + len(fold.test) != len(rows) for fold in folds)
    if holdouts and not is_known and (unseen := int(rows.positions.max()) + 1 - len(rows)) > 0:
        yield Finding(
            "training_rows_unknown",
            f"At least {unseen:,} rows were never tested and are not in the predictions, so the "
            "training sets are taken as smaller than they were and the intervals are wider than "
            "they need be. Give their sizes in a column train_size.",
        )


def _restore_training(folds: Sequence[Fold], joined: JoinedFile) -> tuple[Fold, ...]:
    """Set aside the rows that each fold did not train on, and count those that none tested."""
    file, known = joined.file, folds[0].rows
    lines = np.array([joined.lines[fold.repeat, fold.test[0]] for fold in folds])
    if file.roles.train_folds:
        numbers, repeats = file.numbering["fold"][lines], np.array([f.repeat for f in folds])
        cells = as_text(file[file.roles.train_folds].gather(lines)).fill_null("")
        skipped = []
        for at, (line, cell) in enumerate(zip(lines, cells, strict=True)):
            unused = ~_parse_ranges(cell, numbers, file.table.place(line)) & (
                repeats == repeats[at]
            )
            tests = [folds[other].test for other in np.flatnonzero(unused).tolist() if other != at]
            skipped.append(np.sort(np.concatenate([folds[at].unused, *tests])))
        folds = [replace(fold, unused=each) for fold, each in zip(folds, skipped, strict=True)]
    sizes = [fold.train_size or len(fold.test) for fold in folds]
    if file.roles.train_size:
        sizes = file.numbering["train_size"][lines].tolist()
    absent = max(0, *(size - fold.train_size for size, fold in zip(sizes, folds, strict=True)))
    if absent > _MOST_ABSENT:
        raise LimitError(f"{file.name} has a train_size over the limit of {_MOST_ABSENT:,} rows.")
    whole = [replace(fold, rows=known + absent) for fold in folds]
    # Which of its rows a smaller training set lacks is not recorded, and changes no figure.
    return tuple(
        replace(fold, unused=np.union1d(fold.unused, fold.train[size:]))
        if size < fold.train_size
        else fold
        for size, fold in zip(sizes, whole, strict=True)
    )


def _parse_ranges(cell: str, numbers: Codes, place: str) -> Mask:
    """Return which of the fold numbers are in a list such as `0..3 7`."""
    listed = np.zeros(len(numbers), bool)
    for part in cell.split():
        if not (found := _RANGE.fullmatch(part)):
            raise InputError(f"{place}: train_folds is {cell!r}. List fold numbers, as in 0..3 7.")
        listed |= (int(found[1]) <= numbers) & (numbers <= int(found[2] or found[1]))
    return listed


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
