"""Tells a header, and a row of units below it, from the rows of data in a sample of a file."""

import re

from evalkit.core.options import ReadOptions
from evalkit.io.column_names import expected_header_names, normalize_name
from evalkit.io.column_types import MISSING_NUMBER, NUMBER

Row = list[str]

TITLE_ROWS = 20
BRACKETED = re.compile(r"\[[^\]]*\]|\([^)]*\)")


def find_header(rows: list[Row], reading: ReadOptions) -> int | None:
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
    # A short row of data has words in the wrong columns, and so may pass for a header.
    values = {cell for other in below if other != row for cell in other if cell}
    if not row[-1] and any(other[-1] for other in below) and not values.isdisjoint(row):
        return False
    for i, cell in enumerate(row):
        is_word = cell.casefold() not in MISSING_NUMBER and not NUMBER.fullmatch(cell)
        if is_word and not recurs[i] and _is_numeric([other[i] for other in below]):
            return len(row) > 1 or " " not in cell
    if expect_no_header or any(not values.isdisjoint(title) for title in above):
        return False
    if row == [str(i) for i in range(len(row))] and len(row) > 1 + any(recurs):
        return True
    sentence = len(row) == 2 and any(len(cell.split()) > 3 for cell in row)
    return not (len(row) == 1 or sentence or any(recurs) or any(map(NUMBER.fullmatch, row)))


def is_units_row(row: Row, below: list[Row]) -> bool | None:
    """Whether a row gives the columns' units. None if it could also be a row of data."""
    cells = {i: cell for i, cell in enumerate(row) if cell.casefold() not in MISSING_NUMBER}
    if len(row) < 2 or len(below) < 3 or any(map(NUMBER.fullmatch, cells.values())):
        return False
    if set("".join(row)) <= set("-–—"):  # No column has a unit, or a rule is under the header.
        return any(_is_numeric([*column]) for column in zip(*below, strict=True))
    columns = {i: [other[i] for other in below if other != row] for i in cells}
    if any(cell in columns[i] for i, cell in cells.items()):
        return False
    # The next row is left out, because it may describe the columns too.
    units = [i for i in cells if _is_numeric(columns[i][1:])]
    words = [i for i in cells if i not in units and not BRACKETED.fullmatch(cells[i])]
    if units and not words:
        return True
    unseen_class = any(len(set(columns[i])) < len(below) / 2 for i in words)
    return None if len(units) + unseen_class > 1 else False


def _is_numeric(cells: list[str]) -> bool:
    values = [cell for cell in cells if cell.casefold() not in MISSING_NUMBER]
    return bool(values) and all(map(NUMBER.fullmatch, values))
