"""Checks that the rows which were matched agree in the columns that describe them."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, product

import polars as pl

from evalkit.core.arrays import Codes
from evalkit.core.errors import InputError
from evalkit.io.column_names import normalize_name
from evalkit.io.predictions import id_columns, names, parsing
from evalkit.io.predictions.read_file import PredictionFile
from evalkit.io.predictions.row_keys import gather_lines
from evalkit.io.python_objects import strip_text


@dataclass(frozen=True)
class _Description:
    """A column that tells a file's rows apart."""

    file: PredictionFile
    lines: Codes
    column: pl.Series

    @property
    def is_id(self) -> bool:
        return self.column.name == self.file.roles.id

    def values(self, rows: int) -> pl.Series:
        return strip_text(gather_lines(self.column, self.lines[:rows]))


def check_order(files: Sequence[PredictionFile], lines: Sequence[Codes], *, by_id: bool) -> None:
    """Refuse files that have the same descriptions on different rows. `lines` has each row's."""
    if len(files) < 2:
        return
    labels = (each[each.roles.label].unique() for each in files if each.roles.label)
    classes = {name for each in labels for name in strip_text(each)}
    is_keyed = by_id and all(each.ids for each in files)
    described = [
        [_Description(file, at, each) for each in _describe(file, classes, with_ids=not is_keyed)]
        for file, at in zip(files, lines, strict=True)
    ]
    for ones, others in combinations(described, 2):
        for one, other in product(ones, others):
            is_joined = by_id and bool(one.file.ids and other.file.ids)
            if (row := _find_mismatch(one, other, is_joined=is_joined)) is not None:
                raise _order_error(one, other, row, is_joined=is_joined)


def _describe(file: PredictionFile, classes: set[str], *, with_ids: bool) -> list[pl.Series]:
    roles = file.roles
    outputs = {roles.label, roles.group, *roles.probabilities}
    outputs |= {name for name in roles.others if names.is_score(name) or names.is_remark(name)}
    outputs |= {
        name
        for name in roles.predicted
        if len(roles.predicted) == 1
        or parsing.is_numeric(file[name])
        or not classes.isdisjoint(strip_text(file[name].head(parsing.SAMPLE_ROWS)))
    }
    columns = (each for each in file.table.frame if each.name not in outputs - {roles.text})
    found = [each for each in columns if parsing.distinct_ratio(each) > 0.5]
    return [file.ids.text(), *found] if file.ids and with_ids else found


def _find_mismatch(one: _Description, other: _Description, *, is_joined: bool) -> int | None:
    """Return a row on which two columns differ, if they describe the same things."""
    are_ids, is_numeric = one.is_id and other.is_id, parsing.is_numeric(one.column)
    indexes = [
        id_columns.is_index(each.file.table, str(each.file.roles.id)) for each in (one, other)
    ]
    if is_joined and (are_ids or (is_numeric and not any(indexes))):
        return None
    # A rank has the same values as a row number, so numbers need a name or a role in common.
    is_key = (one.is_id and not indexes[0]) or (other.is_id and not indexes[1])
    is_namesake = normalize_name(one.column.name) == normalize_name(other.column.name)
    if is_numeric and not (are_ids or is_key or is_namesake):
        return None
    rows = parsing.SAMPLE_ROWS if is_joined else len(one.lines)
    a, b = one.values(rows), other.values(rows)
    differs = a != b
    if are_ids or not differs.any():
        return differs.index_of(True)
    theirs = other.values(len(other.lines))
    if is_numeric:
        is_same = one.values(len(one.lines)).sort().equals(theirs.sort())
        return differs.index_of(True) if is_same else None
    # Texts that were only cleaned or put in a prompt differ too, but are on no other row.
    moved = differs & a.is_in(theirs.filter(theirs.is_in(a.implode())).implode())
    return moved.index_of(True) if moved.sum() > min(differs.sum() / 2, (~differs).sum()) else None


def _order_error(
    one: _Description, other: _Description, row: int, *, is_joined: bool
) -> InputError:
    name, other_name = one.column.name, other.column.name
    if one.is_id and other.is_id:
        fix = "Give both the same rows, in the same order"
    elif name != other_name:
        fix = f"To join them on {name!r} and {other_name!r}, call both columns 'id'"
    else:
        fix = f"Join them with --id {shlex.quote(name)}"
        if is_joined:
            fix += f" --ignore {shlex.quote(str(one.file.roles.id))}, or correct the ids"
    cause = "with the same id differ" if is_joined else "are in different orders"
    a, b = (
        f"{each.values(row + 1)[row]!r} in {each.file.table.place(int(each.lines[row]))}"
        for each in (one, other)
    )
    return InputError(f"The rows {cause}: {name} is {a}, but {b}. {fix}.")
