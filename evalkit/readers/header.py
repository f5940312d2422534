"""Finds the header in a grid of cells, below any title, or finds that there is none."""

from collections import Counter
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from evalkit import limits
from evalkit.errors import LimitError, listing
from evalkit.options import Reading
from evalkit.plugin.reader import File, Table
from evalkit.readers import names
from evalkit.readers.features import NO_NUMBER, NUMBER
from evalkit.readers.objects import trimmed

Counts = NDArray[np.integer[Any]]
Row = list[str]

TITLE_ROWS = 20


def check_width(columns: int, name: str) -> None:
    if columns > limits.COLUMNS:
        raise LimitError(
            f"{name} has {columns:,} columns, and the limit is {limits.COLUMNS:,}."
            " Pass so many features as a matrix: .npz, LIBSVM or an array."
        )


def tabulate(
    file: File, cells: pl.DataFrame, lines: Counts, reading: Reading, fields: Counts | None = None
) -> Table:
    """Name the string columns of a grid. `fields` counts each row's cells, where that can vary."""
    fields = np.full(len(lines), cells.width) if fields is None else fields
    filled = ~_rows_equal(cells, [""] * cells.width) | (fields > cells.width)
    if not filled.any():
        return Table(pl.DataFrame())
    if not filled.all():
        cells, lines, fields = cells.filter(filled), lines[filled], fields[filled]
    sample = cells.head(max(TITLE_ROWS, min(2000, 50_000 // cells.width))).rows()
    rows = [[(cell or "").strip() for cell in row] for row in sample]
    at = _find_header(rows, reading)
    header = [] if at is None else rows[at]
    if at is not None:
        cells, lines, above = cells[at + 1 :], lines[at + 1 :], int(fields[at])
        fields = fields[at + 1 :]
        # Files joined end to end repeat their header.
        if (again := _rows_equal(cells, header)).any():
            cells, lines, fields = cells.filter(~again), lines[~again], fields[~again]

    named = max((i + 1 for i, name in enumerate(header) if name), default=0)
    usual = int(np.bincount(fields).argmax()) if len(fields) else 0
    if at is None:
        wrong, wanted = fields != usual, f"most rows have {usual}"
    else:
        # Every row may end in separators that the header lacks, or the other way round.
        spare = usual > above and all(map(_is_empty, cells[:, above:]))
        wrong = (fields < named) | (fields > min(usual if spare else above, cells.width))
        wanted = f"the header has {named}"
    if wrong.any():
        first = wrong.argmax()
        raise file.error(
            lines[first],
            f"the row has {fields[first]} field{'s' * int(fields[first] != 1)}, but {wanted}."
            " Give it one field per column, with double quotes around any that holds the separator"
            " or a line break.",
        )

    columns: list[pl.Series] = []
    for i, column in enumerate(cells):
        name = header[i] if header else ""
        if not name and _is_empty(column) and (header or i >= len(reading.columns)):
            continue
        if header and i >= named and names.unnamed(i) not in reading.ignore:
            raise file.error(
                lines[column.is_not_null().arg_max() or 0],
                f"the header has no name for field {i + 1}, so a text may have been cut in two."
                f" Mend the row, name the column, or add --ignore {names.unnamed(i)}.",
            )
        columns.append(column.alias(name or names.unnamed(i if header else len(columns))))
    if twice := [name for name, n in Counter(c.name for c in columns).items() if n > 1]:
        cause = f"the header has {listing(twice)} more than once. Rename or remove the copies."
        raise file.error(max(1, lines[0] - 1) if len(lines) else 1, cause)
    return Table(pl.DataFrame(columns), lines=lines, named=bool(header))


def _is_empty(column: pl.Series) -> bool:
    return (
        not ((column[0] if len(column) else "") or "").strip()
        and not (column.str.strip_chars() != "").any()
    )


def _rows_equal(cells: pl.DataFrame, row: Row) -> NDArray[np.bool_]:
    """Each column is only looked at in the rows that the columns before it left open."""
    equal = np.ones(cells.height, bool)
    for column, cell in zip(cells, row, strict=True):
        if not equal.any():
            break
        equal[equal] = (trimmed(column.filter(equal)).fill_null("") == cell).to_numpy()
    return equal


def _find_header(rows: list[Row], reading: Reading) -> int | None:
    expected = names.expected(reading)
    top = rows[:TITLE_ROWS]
    filled = [sum(map(bool, row)) for row in top]
    known = [sum(names.key(cell) in expected for cell in row) for row in top]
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
    others = [other for other in above + below if other != row]
    if not below:
        return not unlikely
    recurs = [
        bool(cell) and any(other[i] == cell for other in others) for i, cell in enumerate(row)
    ]
    known = [names.key(cell) in expected and not recurs[i] for i, cell in enumerate(row)]
    if sum(known) > (any(recurs) and len(row) <= 2):
        return True
    if unlikely:
        return False
    if len(row) > 2 and row == [str(i) for i in range(len(row))]:
        return True
    for i, cell in enumerate(row):
        if cell.casefold() not in NO_NUMBER and not NUMBER.fullmatch(cell) and not recurs[i]:
            values = [other[i] for other in below if other[i].casefold() not in NO_NUMBER]
            if values and all(map(NUMBER.fullmatch, values)):
                return len(row) > 1 or " " not in cell
    sentence = len(row) == 2 and any(len(cell.split()) > 3 for cell in row)
    return not (len(row) == 1 or sentence or any(recurs) or any(map(NUMBER.fullmatch, row)))
