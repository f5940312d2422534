"""Tells numbers, categories and free text apart, and gives each column its type."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import polars as pl

from evalkit.core.errors import InputError
from evalkit.io.python_objects import as_text

MISSING = {"", "?", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "<NA>"}
NO_NUMBER = {marker.casefold() for marker in MISSING} | {"none", "-", "–", "—", ".", "n.a."}
"""In any case. Among words, `none` or `-` may well be a category."""

NUMBER = re.compile(r"[-+−($€£¥]{0,2}\s?[.,]?\d[\d.,\s'’]*([eE][-+]?\d+)?[%$€£¥)]?")
UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"
WORD = re.compile(rf"[{UNSPACED}]|[^\W\d][^\s{UNSPACED}]*")
SAMPLE = 500

Place = Callable[[int], str]


@dataclass(frozen=True)
class Notation:
    """How numbers are written."""

    point: str
    thousands: str

    def parse(self, cells: pl.Series) -> pl.Series:
        """Null where a cell is not a number in this notation."""
        cell, gap = pl.first(), rf"[{self.thousands}\s'’]"
        whole = rf"(\d*|[1-9]\d{{0,2}}({gap}\d{{3}})+)"
        bare = cell.str.replace_all(r"\s?[%$€£¥]\s?|\)$", "").str.replace(r"^[−(]", "-")
        valid = cell.str.contains(rf"^[-+]?{whole}([{self.point}]\d*)?([eE][-+]?\d+)?$")
        plain = cell.str.replace_all(gap, "").str.replace(self.point, ".", literal=True)
        number = pl.when(valid).then(plain.cast(pl.Float64, strict=False))
        return cells.to_frame().select(bare).select(number).to_series()


POINT, COMMA = Notation(".", ","), Notation(",", ".")


def sample(column: pl.Series) -> list[str]:
    """Filled cells from all through the column."""
    cells = as_text(column.gather_every(max(1, len(column) // SAMPLE))).drop_nulls().to_list()
    return [cell for cell in map(str.strip, cells) if cell not in MISSING]


def words(cells: Sequence[str]) -> float:
    """The mean number of words. In scripts without spaces, each character counts as one."""
    return sum(len(WORD.findall(cell[:200])) for cell in cells[:100]) / max(1, len(cells[:100]))


def is_varied(cells: Sequence[str]) -> bool:
    """Whether these are strings, not numbers, that seldom repeat."""
    return len(set(cells)) > len(cells) / 2 > sum(bool(NUMBER.fullmatch(cell)) for cell in cells)


def typed(frame: pl.DataFrame, missing: Sequence[str], place: Place, training: int) -> pl.DataFrame:
    """Float64, a sorted Enum or String for each column, without those that only name the rows.

    The first `training` rows decide, so that a test file cannot change how they are read.
    Whole frames are converted at once where possible, since a table may have thousands of columns.
    """
    frame = frame.select(~pl.selectors.nested())
    markers = pl.Series([*MISSING, *missing]).str.strip_chars()
    notations = (COMMA, POINT) if _has_decimal_commas(frame[:training]) else (POINT, COMMA)
    columns = {column.name: column for column in _plain_numbers(frame, notations[0])}
    others = [column for column in frame if column.name not in columns]
    declared = {each.name for each in others if isinstance(each.dtype, pl.Enum | pl.Categorical)}
    text = pl.DataFrame([as_text(column) for column in others])
    for cells in _without(text.select(pl.all().str.strip_chars()), markers):
        own, guess = cells[:training], cells.name not in declared
        values = own.unique(maintain_order=True).drop_nulls()
        numbers = _infer_numbers(own, values, notations, place) if guess else None
        if numbers is not None and len(own) < len(cells):
            numbers = _parse_numbers(cells, notations, place)
        if numbers is not None:
            columns[cells.name] = numbers
        elif guess and len(values) > max(20, own.count() / 2) and words(sample(values)) >= 3:
            columns[cells.name] = cells
        elif not guess or len(values) <= max(20, 0.9 * own.count()):
            columns[cells.name] = cells.cast(pl.Enum(cells.unique().drop_nulls().sort()))

    measured = pl.DataFrame([column for column in columns.values() if column.dtype.is_float()])
    measured = _without(measured, markers.cast(pl.Float64, strict=False).drop_nulls())
    for infinite in measured.select(pl.all().is_infinite()):
        if infinite.any():
            raise InputError(
                f"{place(infinite.index_of(True) or 0)}: {infinite.name!r} is infinite."
                " Mend it, or add --missing=inf,-inf."
            )
    columns |= measured.to_dict()
    return pl.DataFrame([columns[name] for name in frame.columns if name in columns])


def _without(frame: pl.DataFrame, markers: pl.Series) -> pl.DataFrame:
    return frame.select(pl.when(~pl.all().is_in(markers.unique().to_list())).then(pl.all()))


def _has_decimal_commas(frame: pl.DataFrame) -> bool:
    """`1,234` and `1.234` are read as the table's other numbers are written."""
    strings = frame.head(SAMPLE).select(pl.col(pl.String))
    if not strings.width:
        return False
    cells = pl.concat(strings.get_columns(), rechunk=True)
    if not cells.str.contains(r"\d,\d").any():
        return False
    cells = cells.str.strip_chars()
    return COMMA.parse(cells).count() > POINT.parse(cells).count()


def _plain_numbers(frame: pl.DataFrame, notation: Notation) -> list[pl.Series]:
    """The columns that Polars reads as numbers, just as they are."""
    kinds = pl.selectors.numeric()
    some = frame.select(kinds | pl.selectors.string() if notation is POINT else kinds)
    numbers = some.cast(pl.Float64, strict=False)
    return [new for old, new in zip(some, numbers, strict=True) if new.count() == old.count()]


def _infer_numbers(
    cells: pl.Series, values: pl.Series, notations: Sequence[Notation], place: Place
) -> pl.Series | None:
    """Parse a column if it is numeric, or return None. A nearly numeric column is an error."""
    some = [value for value in values[:100].to_list() if value.casefold() not in NO_NUMBER]
    if sum(bool(NUMBER.fullmatch(value)) for value in some) <= len(some) / 2:
        return None
    return _parse_numbers(cells, notations, place, distinct=len(values))


def _parse_numbers(
    cells: pl.Series, notations: Sequence[Notation], place: Place, distinct: int | None = None
) -> pl.Series | None:
    """Parse a column in the first notation that reads every cell, or raise an error.

    Given the number of `distinct` values, return None instead if the column looks categorical.
    """
    unparsed = []
    for notation in notations:
        numbers = notation.parse(cells)
        rest = cells.filter(numbers.is_null()).drop_nulls().unique(maintain_order=True)
        unparsed.append(rest.filter(~rest.str.to_lowercase().is_in(NO_NUMBER)))
        if unparsed[-1].is_empty():
            return numbers
    invalid = min(unparsed, key=len)
    if distinct is not None:
        continuous = distinct - len(invalid) > min(10, max(3, cells.count() / 2))
        few = len(invalid) <= max(1, distinct / 20)
        two_notations = not unparsed[0].is_in(unparsed[1].implode()).any()
        if not (continuous and (few or two_notations)):
            return None
    raise InputError(
        f"{place(cells.index_of(invalid[0]) or 0)}: {cells.name!r} holds numbers, but here"
        f" {invalid[0]!r}. Fix it, add it to --missing, or leave the column out with --ignore."
    )


def quote_cell(value: str, width: int) -> str:
    """Quote a value for a message, truncated to `width` characters."""
    return repr(value if len(value) <= width else value[: width - 1] + "…")
