"""Finds, in every file, the line that is about each row."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from evalkit.core.arrays import Codes
from evalkit.core.errors import InputError, listing
from evalkit.io.predictions import cells, columns
from evalkit.io.predictions.files import Sheet
from evalkit.io.predictions.row_keys import ABSENT, Keys
from evalkit.io.python_objects import trimmed

_EXAMPLES = 3


@dataclass(frozen=True)
class Joined:
    """A sheet, in the order that all share."""

    sheet: Sheet
    lines: Codes
    """Repeats by rows: the sheet's line about that row, from 0, or `ABSENT`."""

    @property
    def first(self) -> Codes:
        """A line about each row."""
        lines: Codes = self.lines[0] if len(self.lines) == 1 else self.lines.max(axis=0)
        return lines

    def column(self, name: str) -> pl.Series:
        """A value for each row; null where the sheet has no line about it."""
        return gather(self.sheet[name], self.first)

    def place(self, row: int) -> str:
        return self.sheet.table.place(int(self.first[row]))


def gather(column: pl.Series, lines: Codes) -> pl.Series:
    """Null where the line is `ABSENT`. From one chunk, strings are gathered without a copy."""
    at = pl.Series(lines)
    return column.rechunk().gather(at if lines.min(initial=0) >= 0 else at.set(at == ABSENT, None))


def join(truth: Sheet | None, predictions: Sequence[Sheet]) -> list[Joined]:
    """The truth, if there is one, and then the predictions."""
    sheets = [truth, *predictions] if truth else list(predictions)
    saved = next((each for each in predictions if each.roles.row), None)
    named = [each for each in sheets if each.ids]
    if saved and (len(named) < len(sheets) or len(sheets) == 1 or _ids_repeat(saved)):
        noun = "row"
        keys = [
            Keys.of(each.counts["row"]) if each.roles.row else Keys.by_position(len(each))
            for each in sheets
        ]
    elif len(named) > 1 or (named and named[0] is not truth):
        noun = "id"
        keys = [each.ids.keys if each.ids else _borrowed(each, named) for each in sheets]
    else:
        noun, sheets = "row", _of_one_length(sheets)
        keys = [Keys.by_position(len(sheets[0]))] * len(sheets)

    # Saved predictions may be of a part of the data; otherwise every row must have been predicted.
    lead = next((at for at, each in enumerate(sheets) if each is saved), 0)
    match = _Match(sheets[lead], keys[lead], noun)
    joined = [
        match.joined(each, own, spare=bool(saved) and each is truth)
        for each, own in zip(sheets, keys, strict=True)
    ]
    for each in joined:
        if noun == "row" or not each.sheet.ids:
            _check_order(each, [other for other in joined if other is not each])
    return joined


@dataclass(frozen=True)
class _Match:
    lead: Sheet
    keys: Keys
    noun: str

    def joined(self, sheet: Sheet, keys: Keys, *, spare: bool) -> Joined:
        rows = keys.within(self.keys)
        at = np.arange(len(sheet), dtype=np.int32)
        repeats = _repeats(sheet)
        lines = np.full((int(np.max(repeats)) + 1, len(self.keys) + 1), ABSENT, np.int32)
        lines[repeats, rows] = at  # The last column takes the lines that are about no row.
        known = rows != ABSENT
        if np.count_nonzero(lines[:, :-1] != ABSENT) < np.count_nonzero(known):
            self._refuse_repeats(sheet, np.flatnonzero(known & (lines[repeats, rows] != at)))
        joined = Joined(sheet, lines[:, :-1])
        missing = np.flatnonzero((joined.first == ABSENT)[self.keys.index])
        if len(missing) and self.lead.roles.label:
            labelled = trimmed(self.lead[self.lead.roles.label].gather(missing)) != ""
            missing = missing[labelled.fill_null(False).to_numpy()]
        faults = []
        if len(missing):
            faults.append(f"lacks {self._some(self.lead, missing, f'of {self.lead.name}')}")
        if not spare and not known.all():
            unknown = f"that {self.lead.name} lacks"
            faults.append(f"has {self._some(sheet, np.flatnonzero(~known), unknown)}")
        if faults:
            raise InputError(
                f"{sheet.name} {', and '.join(faults)}. Give every system the same rows; leave a "
                "prediction empty where there is no answer."
            )
        return joined

    def _refuse_repeats(self, sheet: Sheet, lines: NDArray[np.intp]) -> None:
        fix = "Keep one line for each"
        if sheet.ids and self.noun == "id":
            fix += f", or add --ignore {sheet.ids.name} to match rows by position"
        raise InputError(f"{sheet.name} has {self._some(sheet, lines, 'more than once')}. {fix}.")

    def _some(self, sheet: Sheet, lines: NDArray[np.intp], phrase: str) -> str:
        """`2 ids more than once ('a', 'b')`."""
        if self.noun == "id" and sheet.ids:
            values = sheet.ids.text().gather(lines)
        else:
            values = pl.Series(sheet.counts["row"][lines] if sheet.roles.row else lines)
        values = values.unique(maintain_order=True)
        count, shown = len(values), listing(values.head(_EXAMPLES))
        shown += f" and {count - _EXAMPLES:,} more" if count > _EXAMPLES else ""
        return f"{count:,} {self.noun}{'s' if count > 1 else ''} {phrase} ({shown})"


def _repeats(sheet: Sheet) -> Codes | int:
    """Each line's repeat, from 0 without gaps."""
    return Keys.of(sheet.counts["repeat"]).index if "repeat" in sheet.counts else 0


def _ids_repeat(saved: Sheet) -> bool:
    return saved.ids is None or len(saved.ids.keys) != len(Keys.of(saved.counts["row"]))


def _borrowed(sheet: Sheet, named: Sequence[Sheet]) -> Keys:
    """A sheet without ids is in the order of those that have them, if that is one order."""
    model = named[0]
    assert model.ids
    _of_one_length([model, sheet], blanks=False)
    if sheet.roles.label and model.roles.label:  # They will show if the order is wrong.
        return model.ids.keys
    cause = None
    for other in named[1:]:
        assert other.ids
        if not np.array_equal(other.ids.keys.index, model.ids.keys.index):
            cause = f"{model.name} and {other.name} do not list the same ids in the same order"
    if not model.roles.label and _is_shuffled_count(model.ids.text()):
        cause = cause or f"the ids of {model.name} look like row numbers, but are out of order"
    if cause:
        raise InputError(
            f"{sheet.name} has no ids, and {cause}, so its rows cannot be matched. Give it an id "
            "column."
        )
    return model.ids.keys


def _is_shuffled_count(ids: pl.Series) -> bool:
    values = ids.cast(pl.Int64, strict=False)
    whole = not values.has_nulls() and values.min() in (0, 1)
    return whole and np.ptp(values.to_numpy()) == len(ids) - 1 and not values.is_sorted()


def _of_one_length(sheets: Sequence[Sheet], *, blanks: bool = True) -> list[Sheet]:
    """A blank line among bare labels is an empty cell, if that gives all the same length."""
    for each in ([*map(_with_blanks, sheets)] if blanks else [], list(sheets)):
        if len(set(map(len, each))) == 1:
            return each
    other = next(each for each in sheets if len(each) != len(sheets[0]))
    raise InputError(
        f"{sheets[0].name} has {len(sheets[0]):,} rows, but {other.name} has {len(other):,}. "
        "Without ids in both, rows are matched by position, so give them the same rows."
    )


def _with_blanks(sheet: Sheet) -> Sheet:
    table = sheet.table
    if len(sheet.header) > 1 or table.lines is None:
        return sheet
    start = min(table.lines[0], 1 + table.named)
    at = np.full(table.lines[-1] - start + 1, ABSENT, np.int32)
    at[table.lines - start] = np.arange(len(table))
    frame = pl.DataFrame([gather(column, at) for column in table.frame])
    return replace(sheet, table=replace(table, frame=frame, lines=np.arange(len(at)) + start))


def _check_order(one: Joined, others: Sequence[Joined]) -> None:
    """Rows matched by position must agree in the ids and other columns that both files have."""

    def described(each: Joined) -> dict[str, pl.Series]:
        roles = each.sheet.roles
        said = {roles.label, *roles.answers, *roles.probabilities} - {roles.text}
        return {c.name: c for c in each.sheet.table.frame if c.name not in said}

    for other in others:
        pairs = []
        if one.sheet.ids and other.sheet.ids:
            pairs.append((one.sheet.ids.text(), other.sheet.ids.text()))
        for name, ours in described(one).items():
            if (same := columns.chosen(other.sheet.table, name)) and same in described(other):
                pairs += [(ours, other.sheet[same])] if cells.variety(ours) > 0.5 else []
        for ours, theirs in pairs:
            a, b = trimmed(gather(ours, one.first)), trimmed(gather(theirs, other.first))
            named = one.sheet.ids and ours.name == one.sheet.ids.name
            row = (a != b).index_of(True)
            if row is not None and (named or a.sort().equals(b.sort())):
                fix = "Give both the same rows" if named else f"Join them with --id {ours.name}"
                raise InputError(
                    f"The rows are in different orders: {ours.name} is {a[row]!r} in "
                    f"{one.place(row)}, but {b[row]!r} in {other.place(row)}. {fix}."
                )
