"""Keeps only the test rows of files that have a column such as `split`."""

import shlex
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from evalkit.core.arrays import Index
from evalkit.core.dataset import Finding
from evalkit.core.errors import InputError, listing
from evalkit.io.predictions import names
from evalkit.io.predictions.read_file import PredictionFile
from evalkit.io.python_objects import strip_text


def find_test_lines(files: Sequence[PredictionFile]) -> list[Index | None]:
    """Return the lines to keep of each file, or None to keep them all."""
    marked = [(at, each) for at, each in enumerate(files) if each.roles.split]
    if not marked or any(each.roles.row for each in files):
        return [None] * len(files)
    own = {at: _read_split(each) for at, each in marked}
    (first, source), kept = marked[0], []
    for at, file in enumerate(files):
        lines = own.get(at)
        if file.ids and source.ids and lines is None and len(file) > len(own[first]):
            ids, theirs = file.ids.text(), source.ids.text()
            is_tested = ids.is_in(theirs.gather(own[first]).implode())
            lines = np.flatnonzero(is_tested | ~ids.is_in(theirs.implode()))
        elif not (file.ids and source.ids) and len(file) == len(source):
            if lines is not None and not np.array_equal(lines, own[first]):
                raise InputError(
                    f"{file.name} and {source.name} have different test rows. Give both the same "
                    "split, in the same order."
                )
            lines = own[first]
        kept.append(lines)
    return kept


def keep_test_lines(file: PredictionFile, lines: Index) -> PredictionFile:
    kept = file.take(lines)
    if not file.roles.split:
        return kept
    message = (
        f"Only the {len(lines):,} test rows of {file.name} are scored, going by its column "
        f"{file.roles.split!r}; {len(file) - len(lines):,} others were left out. To score them "
        f"all, add --ignore {shlex.quote(file.roles.split)}."
    )
    findings = (*file.table.findings, Finding("test_rows_only", message))
    return replace(kept, table=replace(kept.table, findings=findings))


def _read_split(file: PredictionFile) -> Index:
    name = str(file.roles.split)
    column = strip_text(file[name]).fill_null("")
    parts = {value: names.split_part(name, value) for value in column.unique().sort()}
    tested = [value for value, part in parts.items() if part == "test"]
    tested = tested or [value for value, part in parts.items() if part != "train"]
    if len(tested) != 1 or not all(parts.values()):
        raise InputError(
            f"{file.name}: which rows are the test set? {name!r} has {listing(parts)}. Mark them "
            "'test', and the others 'train'. If the values are folds of a cross-validation, "
            f"call the column 'fold'. To score every row, add --ignore {shlex.quote(name)}."
        )
    return np.flatnonzero(column == tested[0])
