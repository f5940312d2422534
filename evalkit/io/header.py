"""Builds a table from a grid of cells, which may have a title, a header and a row of units."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import zip_longest

import numpy as np
import polars as pl

from evalkit.core import limits
from evalkit.core.arrays import Index, Mask
from evalkit.core.dataset import Finding
from evalkit.core.errors import LimitError, listing
from evalkit.core.options import ReadOptions
from evalkit.io.column_names import default_name, find_column, is_id, normalize_name
from evalkit.io.column_types import NUMBER, mean_words, sample_values
from evalkit.io.header_detection import TITLE_ROWS, Row, find_header, is_units_row
from evalkit.io.python_objects import filter_rows
from evalkit.plugin.readers import File, Table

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

    def __getitem__(self, rows: slice) -> "Grid":
        return Grid(self.cells[rows], self.lines[rows], self.fields[rows])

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
    rows = _sample_rows(grid)
    at = find_header(rows, reading)
    if at is None:
        usual = grid.usual_width
        _check_fields(file, grid, grid.fields != usual, f"most rows have {usual}")
        return Table(_name_columns(file, grid, [], reading), lines=grid.lines, named=False)

    header, line, given = rows[at], grid.lines[at], grid.fields[at]
    header = header[: max(i for i, name in enumerate(header, 1) if name)]
    grid = _drop_repeated_headers(file, grid[at + 1 :], grid.cells[at])
    if given == len(header) and _has_row_names(grid, header):
        header, given = ["", *header], given + 1
    if len(header) == 1 and not all(map(_is_empty, grid.cells[:, 1:])):
        raise file.error(line, "this title has no header below it. Remove it, or add a header.")
    if duplicates := [name for name, n in Counter(header).items() if name and n > 1]:
        raise file.error(line, f"the header repeats {listing(duplicates)}. Rename or remove them.")
    # Every row may end in separators that the header lacks, or the other way round.
    spare = grid.usual_width > given and all(map(_is_empty, grid.cells[:, int(given) :]))
    most = min(grid.usual_width if spare else given, cells.width)
    wrong = (grid.fields < len(header)) | (grid.fields > most)
    _check_fields(file, grid, wrong, f"the header has {len(header)}")
    grid, findings = _drop_units(file, grid)
    return Table(_name_columns(file, grid, header, reading), lines=grid.lines, findings=findings)


def _sample_rows(grid: Grid) -> list[Row]:
    sample = grid.cells.head(max(TITLE_ROWS, min(2000, 50_000 // grid.cells.width))).rows()
    return [[(cell or "").strip() for cell in row] for row in sample]


def _drop_repeated_headers(file: File, grid: Grid, header: pl.DataFrame) -> Grid:
    """Drop the headers of concatenated files, which must all have their columns in one order."""
    cells = [cell or "" for cell in header.row(0)]
    names = [normalize_name(cell) for cell in cells]
    if any(map(NUMBER.fullmatch, names)):
        # Rows of data may be made of the same numbers.
        return grid.without(grid.rows_where(partial(_equals_row, header)))
    # Listing the likely spellings is much quicker than normalizing every cell of a large file.
    cases = (str, str.lower, str.upper, str.title)
    spellings = {case(name) for cell in cells for name in (cell, cell.strip()) for case in cases}
    spellings |= {f" {each}" for each in spellings}
    known = pl.Series([*spellings]).implode()
    repeated = grid.rows_where(lambda column: column.is_in(known).fill_null("" in spellings))
    for at, found in zip(np.flatnonzero(repeated), grid.cells.filter(repeated).rows(), strict=True):
        row = [normalize_name(cell or "") for cell in found]
        repeated[at] = row == names
        if row != names and sorted(row) == sorted(names):
            raise file.error(
                grid.lines[at],
                "the header appears again, with its columns in another order. Give the files that"
                " were joined here the same order.",
            )
    return grid.without(repeated)


def _has_row_names(grid: Grid, header: Row) -> bool:
    """Whether each row starts with a name that the header skips, as R's `write.table` writes."""
    if grid.usual_width != len(header) + 1 or grid.cells.width <= len(header) or len(header) < 2:
        return False
    names, second, last = (grid.cells[:, at] for at in (0, 1, len(header)))
    if _is_empty(last) or not names.is_unique().all():
        return False
    # A short first row of data starts with an id like the others, digits aside.
    if any(map(NUMBER.fullmatch, header)) or (
        re.search(r"\d", header[0]) and names.str.starts_with(re.split(r"\d", header[0])[0]).all()
    ):
        return False
    # Otherwise the first column is the header's first, and it is the last that has no name.
    return not (
        names.str.contains(r"^-?\d*[.,]\d+$").any()
        or mean_words(sample_values(names)) >= 3
        or second.str.starts_with(" ").all()
        or (is_id(header[0]) and not second.is_unique().all())
    )


def _drop_units(file: File, grid: Grid) -> tuple[Grid, list[Finding]]:
    findings = []
    while len(grid.lines):
        row, *below = _sample_rows(grid)
        is_units, line = is_units_row(row, below), grid.lines[0]
        shown = listing(filter(None, row), 3)
        if is_units is None:
            raise file.error(
                line,
                f"this row ({shown}) has words where the others have numbers. If it gives units or"
                " descriptions, remove it. If it is an example, leave its missing numbers empty.",
            )
        if not is_units:
            break
        message = f"{file.name}, line {line} was taken for units ({shown}) and left out."
        findings.append(Finding("units_row", message))
        grid = grid.without(grid.rows_where(partial(_equals_row, grid.cells[0])))
    return grid, findings


def _equals_row(row: pl.DataFrame, column: pl.Series) -> pl.Series:
    return column.eq_missing(row[column.name])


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
