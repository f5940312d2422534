"""Finds the header in a grid of cells, below any title, or finds that there is none."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest

import numpy as np
import polars as pl

from evalkit.core import limits
from evalkit.core.arrays import Index, Mask
from evalkit.core.errors import LimitError, listing
from evalkit.core.options import ReadOptions
from evalkit.io import column_names
from evalkit.io.column_types import NO_NUMBER, NUMBER
from evalkit.io.python_objects import take
from evalkit.plugin.readers import File, Table

Row = list[str]

TITLE_ROWS = 20
TOTAL = re.compile(r"\s*((grand )?totals?|sum):?\s*", re.IGNORECASE)


@dataclass(frozen=True)
class Grid:
    cells: pl.DataFrame
    lines: Index
    fields: Index

    @cached_property
    def usual(self) -> int:
        """The number of fields that most rows have."""
        return int(np.bincount(self.fields, minlength=1).argmax())

    def where(self, test: Callable[[pl.Series], pl.Series]) -> Mask:
        """The rows whose cells all pass. A row is looked at until one of its cells fails."""
        passed = np.ones(len(self.lines), bool)
        for column in self.cells:
            if not passed.any():
                break
            passed[passed] = test(take(column, passed)).to_numpy()
        return passed

    def without(self, rows: Mask) -> "Grid":
        return Grid(*(take(each, ~rows) for each in (self.cells, self.lines, self.fields)))


def check_width(columns: int, name: str) -> None:
    if columns > limits.COLUMNS:
        raise LimitError(
            f"{name} has {columns:,} columns, and the limit is {limits.COLUMNS:,}."
            " Pass so many features as a matrix: .npz, LIBSVM or an array."
        )


def tabulate(
    file: File, cells: pl.DataFrame, lines: Index, reading: ReadOptions, fields: Index | None = None
) -> Table:
    """Name the string columns of a grid. `fields` counts each row's cells, where that can vary."""
    grid = Grid(cells, lines, np.full(len(lines), cells.width) if fields is None else fields)
    grid = grid.without(grid.where(_blank) & (grid.fields <= cells.width))
    if not cells.width or not len(grid.lines):
        return Table(pl.DataFrame())
    sample = grid.cells.head(max(TITLE_ROWS, min(2000, 50_000 // cells.width))).rows()
    rows = [[(cell or "").strip() for cell in row] for row in sample]
    at = _find_header(rows, reading)
    if at is None:
        _check_fields(file, grid, grid.fields != grid.usual, f"most rows have {grid.usual}")
        return Table(_name(file, grid, [], reading), lines=grid.lines, named=False)

    header, line, given = rows[at], grid.lines[at], grid.fields[at]
    header = header[: max(i for i, name in enumerate(header, 1) if name)]
    grid = Grid(grid.cells[at + 1 :], grid.lines[at + 1 :], grid.fields[at + 1 :])
    # Files joined end to end repeat their header.
    again = dict(zip(cells.columns, sample[at], strict=True))
    grid = grid.without(grid.where(lambda column: column.eq_missing(again[column.name])))
    if len(header) == 1 and not all(map(_is_empty, grid.cells[:, 1:])):
        raise file.error(line, "this title has no header below it. Remove it, or add a header.")
    if twice := [name for name, n in Counter(header).items() if name and n > 1]:
        raise file.error(line, f"the header repeats {listing(twice)}. Rename or remove the copies.")
    # Every row may end in separators that the header lacks, or the other way round.
    spare = grid.usual > given and all(map(_is_empty, grid.cells[:, int(given) :]))
    most = min(grid.usual if spare else given, cells.width)
    wrong = (grid.fields < len(header)) | (grid.fields > most)
    _check_fields(file, grid, wrong, f"the header has {len(header)}")
    return Table(_name(file, grid, header, reading), lines=grid.lines)


def _check_fields(file: File, grid: Grid, wrong: Mask, wanted: str) -> None:
    if wrong.any():
        count, start = grid.fields[wrong][0], grid.cells[int(wrong.argmax()), 0] or ""
        raise file.error(
            grid.lines[wrong][0],
            f"the row has {count} field{'' if count == 1 else 's'}, but {wanted}. It starts with"
            f" {start[:30]!r}. Remove it, or give it one field per column, with double quotes"
            " around any that holds the separator or a line break.",
        )
    first = grid.cells[:, 0]
    last = (first[-1] or "") if len(first) else ""
    if grid.cells.width > 2 and TOTAL.fullmatch(last) and (first == last).sum() == 1:
        raise file.error(grid.lines[-1], "this row of totals is not an example. Remove it.")


def _name(file: File, grid: Grid, header: Row, reading: ReadOptions) -> pl.DataFrame:
    """The columns under their names, without those that have neither name nor values."""
    columns: list[pl.Series] = []
    for i, (column, name) in enumerate(zip_longest(grid.cells, header)):
        if not name and _is_empty(column) and (header or i >= len(reading.columns)):
            continue
        if header and name is None and column_names.unnamed(i) not in reading.ignore:
            raise file.error(
                grid.lines[column.is_not_null().arg_max() or 0],
                f"the header has no name for field {i + 1}, so a text may have been cut in two."
                f" Mend the row, name the column, or add --ignore {column_names.unnamed(i)}.",
            )
        columns.append(column.alias(name or column_names.unnamed(i if header else len(columns))))
    return pl.DataFrame(columns)


def _blank(column: pl.Series) -> pl.Series:
    # Only a cell that sorts before "!" can be blank, and comparing is cheaper than trimming.
    may_be = (column < "!").fill_null(True)
    return (column.str.strip_chars() == "").fill_null(True) if may_be.any() else may_be


def _is_empty(column: pl.Series) -> bool:
    return _blank(column[:9]).all() and _blank(column).all()


def _find_header(rows: list[Row], reading: ReadOptions) -> int | None:
    expected = column_names.expected(reading)
    top = rows[:TITLE_ROWS]
    filled = [sum(map(bool, row)) for row in top]
    known = [sum(column_names.key(cell) in expected for cell in row) for row in top]
    plain = [at for at, count in enumerate(known) if count > 1][:1]
    full = [at for at, count in enumerate(filled) if count > max(filled) / 2][:1]
    for at in (*plain, *full, 0):
        if _is_header(rows[at], rows[:at], rows[at + 1 :], expected, bool(reading.columns)):
            return at
    return None


def _is_header(
    row: Row, above: list[Row], below: list[Row], expected: set[str], unlikely: bool
) -> bool:
    """A name differs from the values under it; a value is one more of their kind."""
    if not any(row) or not below:
        return any(row) and not unlikely
    others = [other for other in above + below if other != row]
    recurs = [cell != "" and any(each[i] == cell for each in others) for i, cell in enumerate(row)]
    known = [column_names.key(cell) in expected and not recurs[i] for i, cell in enumerate(row)]
    if sum(known) > (any(recurs) and len(row) <= 2):
        return True
    for i, cell in enumerate(row):
        if cell.casefold() not in NO_NUMBER and not NUMBER.fullmatch(cell) and not recurs[i]:
            values = [other[i] for other in below if other[i].casefold() not in NO_NUMBER]
            if values and all(map(NUMBER.fullmatch, values)):
                return len(row) > 1 or " " not in cell
    if unlikely:
        return False
    if row == [str(i) for i in range(len(row))] and len(row) > 1 + any(recurs):
        return True
    sentence = len(row) == 2 and any(len(cell.split()) > 3 for cell in row)
    return not (len(row) == 1 or sentence or any(recurs) or any(map(NUMBER.fullmatch, row)))
