"""Tells numbers, categories and free text apart, and gives each column its type."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import polars as pl

from evalkit.errors import InputError
from evalkit.readers.objects import trimmed

MISSING = ("", "?", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "<NA>")
NO_NUMBER = {marker.casefold() for marker in MISSING} | {"none", "-", "–", "—", ".", "n.a."}
"""In any case. Among words, `none` or `-` may well be a category."""

SAMPLE = 2000


@dataclass(frozen=True)
class Notation:
    """How numbers are written."""

    point: str
    thousands: str

    def parse(self, cells: pl.Series) -> pl.Series:
        """Null where a cell is not a number in this notation."""
        bare = cells.str.replace_all(r"^[$€£¥]\s?|\s?[%$€£¥]$", "").str.replace("−", "-")
        gap = rf"[{self.thousands}\s'’]"
        whole = rf"(\d*|[1-9]\d{{0,2}}({gap}\d{{3}})+)"
        valid = bare.str.contains(rf"^[-+]?{whole}([{self.point}]\d*)?([eE][-+]?\d+)?$")
        plain = bare.str.replace_all(gap, "").str.replace(self.point, ".", literal=True)
        return plain.cast(pl.Float64, strict=False).set(~valid.fill_null(False), None)


POINT, COMMA = Notation(".", ","), Notation(",", ".")


def sample(column: pl.Series) -> pl.Series:
    """Filled cells from all through the column, as text."""
    cells = trimmed(column.gather_every(max(1, len(column) // SAMPLE)))
    return cells.filter(~cells.is_in(MISSING))


def words(cells: pl.Series) -> float:
    """The mean number of words. In scripts without spaces, each character counts as one."""
    unspaced = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}"
    counts = cells.head(200).str.head(500).str.count_matches(rf"[{unspaced}]|[^\s{unspaced}]+")
    return counts.sum() / max(1, len(counts))


def is_varied(cells: pl.Series) -> bool:
    """Whether these are strings, not numbers, that seldom repeat."""
    return cells.n_unique() > len(cells) / 2 and cells.str.contains(r"[^-+\d.,\seE]").sum() > (
        len(cells) / 2
    )


def typed(
    frame: pl.DataFrame, missing: Sequence[str], place: Callable[[int], str]
) -> list[pl.Series]:
    """Float64, a sorted Enum or String for each column, without those that only name the rows."""
    markers = pl.Series([*MISSING, *missing]).str.strip_chars()
    marked_numbers = markers.cast(pl.Float64, strict=False).drop_nulls().to_list()
    notations = (COMMA, POINT) if _has_decimal_commas(frame) else (POINT, COMMA)
    columns = []
    for column in frame.select(~pl.selectors.nested()):
        declared = isinstance(column.dtype, pl.Enum | pl.Categorical)
        numbers = _plain_numbers(column, notations[0])
        if numbers is None:
            cells = _without(trimmed(column), markers.to_list())
            if declared or (numbers := _numbers(cells, notations, place)) is None:
                columns += _strings(cells, declared)
                continue
        numbers = _without(numbers, marked_numbers)
        if (row := numbers.is_infinite().index_of(True)) is not None:
            raise InputError(
                f"{place(row)}: {column.name!r} is infinite. Mend it, or add --missing=inf,-inf."
            )
        columns.append(numbers)
    return columns


def _without(column: pl.Series, markers: Sequence[object]) -> pl.Series:
    marked = column.is_in(markers).fill_null(False)
    return column.set(marked, None) if marked.any() else column


def _has_decimal_commas(frame: pl.DataFrame) -> bool:
    """`1,234` and `1.234` are read as the table's other numbers are written."""
    cells = frame.head(200).select(pl.col(pl.String))
    if not cells.width:
        return False
    values = pl.concat(cells.get_columns(), rechunk=True).str.strip_chars()
    values = values.filter(values.str.contains(r"^\W*\d[\d.,\s]*\W*$"))
    return COMMA.parse(values).count() > POINT.parse(values).count()


def _plain_numbers(column: pl.Series, notation: Notation) -> pl.Series | None:
    if column.dtype.is_numeric():
        return column.cast(pl.Float64)
    if column.dtype == pl.String and notation is POINT:
        for cells in (column.head(20), column):
            numbers = cells.cast(pl.Float64, strict=False)
            if numbers.null_count() > cells.null_count():
                return None
        return numbers
    return None


def _numbers(
    cells: pl.Series, notations: Sequence[Notation], place: Callable[[int], str]
) -> pl.Series | None:
    """The column as numbers; None if it holds something else; an error if it is nearly numbers."""
    values = cells.drop_nulls()
    if values.head(SAMPLE).str.contains(r"^\W*\d").sum() < min(len(values), SAMPLE) / 10:
        return None
    values = values.unique(maintain_order=True)
    values = values.filter(~values.str.to_lowercase().is_in(NO_NUMBER))
    numbers = max((notation.parse(values) for notation in notations), key=pl.Series.count)
    strays = values.filter(numbers.is_null())
    if strays.is_empty():
        return cells.replace_strict(values, numbers, default=None, return_dtype=pl.Float64)
    measured = numbers.count() > min(10, max(3, cells.count() / 2))
    if measured and len(strays) <= max(1, len(values) / 20):
        raise InputError(
            f"{place(cells.index_of(strays[0]) or 0)}: {cells.name!r} holds numbers, but here"
            f" {strays[0]!r}. Mend it, add it to --missing, or leave the column out with --ignore."
        )
    return None


def _strings(cells: pl.Series, declared: bool) -> list[pl.Series]:
    some = sample(cells)
    if not declared and is_varied(some) and words(some) >= 3:
        return [cells]
    values = cells.drop_nulls().unique()
    if not declared and len(values) > max(20, 0.9 * cells.count()):
        return []
    return [cells.cast(pl.Enum(values.sort()))]
