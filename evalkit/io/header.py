"""Detects the header row, if there is one, in a grid of cells that may start with a title."""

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
from evalkit.io.column_names import default_name, expected_header_names, find_column, normalize_name
from evalkit.io.column_types import MISSING_NUMBER, NUMBER
from evalkit.io.python_objects import filter_rows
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
    def usual_width(self) -> int:
        """The number of fields that most rows have."""
        return int(np.bincount(self.fields, minlength=1).argmax())

    def rows_where(self, test: Callable[[pl.Series], pl.Series]) -> Mask:
        """Return a mask of the rows whose cells all pass `test`, skipping rows that have failed."""
        passed = np.ones(len(self.lines), bool)
        for column in self.cells:
            if not passed.any():
                break
            passed[passed] = test(filter_rows(column, passed)).to_numpy()
        return passed

    def without(self, rows: Mask) -> "Grid":
        return Grid(*(filter_rows(each, ~rows) for each in (self.cells, self.lines, self.fields)))


def check_width(columns: int, name: str) -> None:
    if columns > limits.COLUMNS:
        raise LimitError(
            f"{name} has {columns:,} columns, and the limit is {limits.COLUMNS:,}."
            " Pass so many features as a matrix: .npz, LIBSVM or an array."
        )


def build_table(
    file: File, cells: pl.DataFrame, lines: Index, reading: ReadOptions, fields: Index | None = None
) -> Table:
    """Build a table from a grid of strings. `fields` gives each row's width, if that can vary."""
    grid = Grid(cells, lines, np.full(len(lines), cells.width) if fields is None else fields)
    widest_blank = cells.width - 1 if file.keep_empty_rows else cells.width
    grid = grid.without(grid.rows_where(_blank_mask) & (grid.fields <= widest_blank))
    if not cells.width or not len(grid.lines):
        return Table(pl.DataFrame())
    sample = grid.cells.head(max(TITLE_ROWS, min(2000, 50_000 // cells.width))).rows()
    rows = [[(cell or "").strip() for cell in row] for row in sample]
    at = _find_header(rows, reading)
    if at is None:
        usual = grid.usual_width
        _check_fields(file, grid, grid.fields != usual, f"most rows have {usual}")
        return Table(_name_columns(file, grid, [], reading), lines=grid.lines, named=False)

    header, line, given = rows[at], grid.lines[at], grid.fields[at]
    header = header[: max(i for i, name in enumerate(header, 1) if name)]
    grid = Grid(grid.cells[at + 1 :], grid.lines[at + 1 :], grid.fields[at + 1 :])
    # Concatenated files repeat their header.
    repeated = dict(zip(cells.columns, sample[at], strict=True))
    grid = grid.without(grid.rows_where(lambda column: column.eq_missing(repeated[column.name])))
    if len(header) == 1 and not all(map(_is_empty, grid.cells[:, 1:])):
        raise file.error(line, "this title has no header below it. Remove it, or add a header.")
    if duplicates := [name for name, n in Counter(header).items() if name and n > 1]:
        raise file.error(line, f"the header repeats {listing(duplicates)}. Rename or remove them.")
    # Every row may end in separators that the header lacks, or the other way round.
    spare = grid.usual_width > given and all(map(_is_empty, grid.cells[:, int(given) :]))
    most = min(grid.usual_width if spare else given, cells.width)
    wrong = (grid.fields < len(header)) | (grid.fields > most)
    _check_fields(file, grid, wrong, f"the header has {len(header)}")
    return Table(_name_columns(file, grid, header, reading), lines=grid.lines)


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


def _name_columns(file: File, grid: Grid, header: Row, reading: ReadOptions) -> pl.DataFrame:
    """Name the columns, and drop those that have neither a name nor any values."""
    columns: list[pl.Series] = []
    for i, (column, name) in enumerate(zip_longest(grid.cells, header)):
        if not name and _is_empty(column) and (header or i >= len(reading.columns)):
            continue
        is_ignored = (find_column(each, [default_name(i)]) for each in reading.ignore)
        if header and name is None and not any(is_ignored):
            raise file.error(
                grid.lines[column.is_not_null().arg_max() or 0],
                f"the header has no name for field {i + 1}, so a text may have been cut in two."
                f" Fix the row, name the column, or add --ignore {default_name(i)}.",
            )
        columns.append(column.alias(name or default_name(i if header else len(columns))))
    return pl.DataFrame(columns)


def _blank_mask(column: pl.Series) -> pl.Series:
    # Only a cell that sorts before "!" can be blank, and comparing is cheaper than trimming.
    may_be = (column < "!").fill_null(True)
    return (column.str.strip_chars() == "").fill_null(True) if may_be.any() else may_be


def _is_empty(column: pl.Series) -> bool:
    return _blank_mask(column[:9]).all() and _blank_mask(column).all()


def _find_header(rows: list[Row], reading: ReadOptions) -> int | None:
    expected = expected_header_names(reading)
    top = rows[:TITLE_ROWS]
    filled = [sum(map(bool, row)) for row in top]
    known = [sum(normalize_name(cell) in expected for cell in row) for row in top]
    plain = [at for at, count in enumerate(known) if count > 1][:1]
    full = [at for at, count in enumerate(filled) if count > max(filled) / 2][:1]
    for at in (*plain, *full, 0):
        if _is_header(rows[at], rows[:at], rows[at + 1 :], expected, bool(reading.columns)):
            return at
    return None


def _is_header(
    row: Row, above: list[Row], below: list[Row], expected: set[str], expect_no_header: bool
) -> bool:
    """Whether a row looks like column names, judged by how it differs from the other rows."""
    if not any(row) or not below:
        return any(row) and not expect_no_header
    others = [other for other in above + below if other != row]
    recurs = [cell != "" and any(each[i] == cell for each in others) for i, cell in enumerate(row)]
    known = [normalize_name(cell) in expected and not recurs[i] for i, cell in enumerate(row)]
    if sum(known) > (any(recurs) and len(row) <= 2):
        return True
    for i, cell in enumerate(row):
        if cell.casefold() not in MISSING_NUMBER and not NUMBER.fullmatch(cell) and not recurs[i]:
            values = [other[i] for other in below if other[i].casefold() not in MISSING_NUMBER]
            if values and all(map(NUMBER.fullmatch, values)):
                return len(row) > 1 or " " not in cell
    if expect_no_header:
        return False
    if row == [str(i) for i in range(len(row))] and len(row) > 1 + any(recurs):
        return True
    sentence = len(row) == 2 and any(len(cell.split()) > 3 for cell in row)
    return not (len(row) == 1 or sentence or any(recurs) or any(map(NUMBER.fullmatch, row)))
