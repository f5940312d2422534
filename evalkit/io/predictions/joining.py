"""Joins the files of predictions and of true labels, by id or by position."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from evalkit.core.arrays import Codes
from evalkit.core.errors import InputError, listing
from evalkit.io.predictions import row_order, samples
from evalkit.io.predictions.read_file import PredictionFile
from evalkit.io.predictions.row_keys import ABSENT, RowKeys, gather_lines
from evalkit.io.python_objects import strip_text

_EXAMPLES = 3
_SORTED_ROWS = 250_000
"""Sorting more ids would slow the reading noticeably."""


@dataclass(frozen=True)
class JoinedFile:
    """A file whose lines have been aligned with the rows that all files share."""

    file: PredictionFile
    lines: Codes
    """The file's line for each row, from 0, or `ABSENT`, in an array of repeats by rows."""

    @property
    def first(self) -> Codes:
        """One line number for each row, from any repeat that has the row."""
        lines: Codes = self.lines[0] if len(self.lines) == 1 else self.lines.max(axis=0)
        return lines

    def column(self, name: str) -> pl.Series:
        """Return a column's value for each row, with null where the file lacks the row."""
        return gather_lines(self.file[name], self.first)

    def place(self, row: int) -> str:
        return self.file.table.place(int(self.first[row]))


def join_files(
    y_true: PredictionFile | None, predictions: Sequence[PredictionFile]
) -> list[JoinedFile]:
    """Align the files' rows. The true labels, if given, come first in the result."""
    sampled = next(filter(samples.has_samples, predictions), None)
    if sampled and y_true and y_true.ids and all(each.ids for each in predictions):
        y_true = samples.repeat_true_labels(y_true, sampled)
    files = [y_true, *predictions] if y_true else list(predictions)
    saved = next((each for each in predictions if each.roles.row), None)
    named = [each for each in files if each.ids]
    has_samples = any(map(samples.has_samples, named))
    if has_samples and not saved:
        samples.check_sample_counts(named)
    if saved and (len(named) < len(files) or len(files) == 1 or _has_duplicate_ids(saved)):
        noun = "row"
        keys = [
            RowKeys.of(each.numbering["row"]) if each.roles.row else RowKeys.by_position(len(each))
            for each in files
        ]
    elif has_samples and len(named) == len(files) and samples.are_interchangeable(files):
        noun, keys = "id", [samples.sample_keys(each, files) for each in files]
    elif not has_samples and (len(named) > 1 or (named and named[0] is not y_true)):
        noun = "id"
        keys = [each.ids.keys if each.ids else _infer_keys(each, named) for each in files]
    else:
        noun, files = "row", _require_equal_lengths(files)
        keys = [RowKeys.by_position(len(files[0]))] * len(files)

    # Only saved predictions may cover just a part of the data.
    reference = next((at for at, each in enumerate(files) if each is saved), 0)
    aligner = _Aligner(files[reference], keys[reference], noun)
    joined = [
        aligner.align(each, file_keys, allow_extra=bool(saved) and each is y_true)
        for each, file_keys in zip(files, keys, strict=True)
    ]
    if noun == "row" or not has_samples:  # An item's samples are paired in no particular order.
        row_order.check_order(files, [each.first for each in joined], by_id=noun == "id")
    if noun == "row":
        return joined
    order = _order_rows(
        joined[reference] if saved else next(each for each in joined if each.file.ids)
    )
    return (
        joined
        if order is None
        else [JoinedFile(each.file, each.lines[:, order]) for each in joined]
    )


def _order_rows(joined: JoinedFile) -> NDArray[Any] | None:
    """Order the rows as in the saved run, or by id, so that no random draw depends on a hash."""
    file = joined.file
    if file.roles.row:
        return np.argsort(file.numbering["row"][joined.first])
    if not file.ids or len(file) > _SORTED_ROWS:
        return None
    ids = gather_lines(file.ids.text(), joined.first)
    frame = pl.DataFrame({"number": ids.cast(pl.Int64, strict=False), "id": ids})
    return frame.select(pl.arg_sort_by(frame.columns, maintain_order=True)).to_series().to_numpy()


@dataclass(frozen=True)
class _Aligner:
    reference: PredictionFile
    keys: RowKeys
    noun: str

    def align(self, file: PredictionFile, keys: RowKeys, *, allow_extra: bool) -> JoinedFile:
        rows = keys.positions_in(self.keys)
        at = np.arange(len(file), dtype=np.int32)
        repeats = _repeat_numbers(file)
        lines = np.full((int(np.max(repeats)) + 1, len(self.keys) + 1), ABSENT, np.int32)
        lines[repeats, rows] = at  # The last column collects the lines that match no row.
        known = rows != ABSENT
        if np.count_nonzero(lines[:, :-1] != ABSENT) < np.count_nonzero(known):
            self._raise_duplicates(file, np.flatnonzero(known & (lines[repeats, rows] != at)))
        joined = JoinedFile(file, lines[:, :-1])
        missing = np.flatnonzero((joined.first == ABSENT)[self.keys.index])
        if len(missing) and self.reference.roles.label:
            has_label = strip_text(self.reference[self.reference.roles.label].gather(missing)) != ""
            missing = missing[has_label.fill_null(False).to_numpy()]
        problems = []
        if len(missing):
            expected = f"of {self.reference.name}"
            problems.append(f"lacks {self._describe_lines(self.reference, missing, expected)}")
        if not allow_extra and not known.all():
            unknown = f"that {self.reference.name} lacks"
            problems.append(f"has {self._describe_lines(file, np.flatnonzero(~known), unknown)}")
        if problems:
            raise InputError(
                f"{file.name} {', and '.join(problems)}. Give every system the same rows; leave a "
                "prediction empty where there is no answer."
            )
        return joined

    def _raise_duplicates(self, file: PredictionFile, lines: NDArray[np.intp]) -> None:
        duplicates = self._describe_lines(file, lines, "more than once")
        raise InputError(f"{file.name} has {duplicates}. Keep one line for each.")

    def _describe_lines(self, file: PredictionFile, lines: NDArray[np.intp], phrase: str) -> str:
        """Describe lines for an error, as in `2 ids more than once ('a', 'b')`."""
        if self.noun == "id" and file.ids:
            values = file.ids.text().gather(lines)
        else:
            values = pl.Series(file.numbering["row"][lines] if file.roles.row else lines)
        values = values.unique(maintain_order=True)
        count, shown = len(values), listing(values.head(_EXAMPLES))
        shown += f" and {count - _EXAMPLES:,} more" if count > _EXAMPLES else ""
        return f"{count:,} {self.noun}{'s' if count > 1 else ''} {phrase} ({shown})"


def _repeat_numbers(file: PredictionFile) -> Codes | int:
    """Return each line's repeat, numbered from 0 without gaps."""
    return RowKeys.of(file.numbering["repeat"]).index if "repeat" in file.numbering else 0


def _has_duplicate_ids(saved: PredictionFile) -> bool:
    return saved.ids is None or len(saved.ids.keys) != len(RowKeys.of(saved.numbering["row"]))


def _infer_keys(file: PredictionFile, named: Sequence[PredictionFile]) -> RowKeys:
    """Give a file without ids the keys of the files that have them, if their orders agree."""
    reference = named[0]
    assert reference.ids
    _require_equal_lengths([reference, file], blanks=False)
    if file.roles.label and reference.roles.label:  # The labels will reveal a wrong order.
        return reference.ids.keys
    cause = None
    for other in named[1:]:
        assert other.ids
        if not np.array_equal(other.ids.keys.index, reference.ids.keys.index):
            cause = f"{reference.name} and {other.name} do not list the same ids in the same order"
    if not reference.roles.label and _are_shuffled_row_numbers(reference.ids.text()):
        cause = cause or f"the ids of {reference.name} look like row numbers, but are out of order"
    if cause:
        raise InputError(
            f"{file.name} has no ids, and {cause}, so its rows cannot be matched. Give it an id "
            "column."
        )
    return reference.ids.keys


def _are_shuffled_row_numbers(ids: pl.Series) -> bool:
    values = ids.cast(pl.Int64, strict=False)
    whole = not values.has_nulls() and values.min() in (0, 1)
    return whole and np.ptp(values.to_numpy()) == len(ids) - 1 and not values.is_sorted()


def _require_equal_lengths(
    files: Sequence[PredictionFile], *, blanks: bool = True
) -> list[PredictionFile]:
    """Check the files' lengths, reading blank lines as empty cells if that makes them equal."""
    for each in ([*map(_restore_blank_lines, files)] if blanks else [], list(files)):
        if len(set(map(len, each))) == 1:
            return each
    other = next(each for each in files if len(each) != len(files[0]))
    raise InputError(
        f"{files[0].name} has {len(files[0]):,} rows, but {other.name} has {len(other):,}. "
        "Without unique ids in both, rows are matched by position, so give them the same rows."
    )


def _restore_blank_lines(file: PredictionFile) -> PredictionFile:
    table = file.table
    if len(file.header) > 1 or table.lines is None:
        return file
    start = min(table.lines[0], 1 + table.named)
    at = np.full(table.lines[-1] - start + 1, ABSENT, np.int32)
    at[table.lines - start] = np.arange(len(table))
    frame = pl.DataFrame([gather_lines(column, at) for column in table.frame])
    return replace(file, table=replace(table, frame=frame, lines=np.arange(len(at)) + start))
