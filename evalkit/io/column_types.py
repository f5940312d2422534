"""Infers whether each column is numeric, a date, categorical or free text, and converts it."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import polars as pl

from evalkit.core.errors import InputError
from evalkit.core.options import ReadOptions
from evalkit.io import dates, units
from evalkit.io.python_objects import as_text

MISSING = {"", "?", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "<NA>"}
MISSING_NUMBER = {marker.casefold() for marker in MISSING} | {"none", "-", "–", "—", ".", "n.a."}
"""Missing numbers, in any letter case. In a column of words, `none` or `-` may be a category."""

NUMBER = re.compile(r"[-+−($€£¥]{0,2}\s?[.,]?\d[\d.,\s'’]*([eE][-+]?\d+)?[-%$€£¥)]?")
UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"
WORD = re.compile(rf"[{UNSPACED}]|[^\W\d][^\s{UNSPACED}]*")
SAMPLE = 500
PADDING = "\0" + "".join(filter(str.isspace, map(chr, range(0x3001))))
"""White space, and the NUL with which fixed-width exports pad their fields."""

Place = Callable[[int], str]


@dataclass(frozen=True)
class NumberFormat:
    """The decimal point and the thousands separator of written numbers."""

    point: str
    thousands: str

    def parse(self, cells: pl.Series) -> pl.Series:
        """Parse strings as numbers, with null where a cell is not in this format."""
        cell, gap = pl.first(), rf"[{self.thousands}\s'’]"
        whole = rf"(\d*|[1-9]\d{{0,2}}({gap}\d{{3}})+)"
        bare = cell.str.replace_all(r"\s?[%$€£¥]\s?|\)$", "").str.replace(r"^[−(]", "-")
        bare = bare.str.replace(r"^(\d.*[.,]\d+|\d+)-$", "-$1")  # As accounting systems write.
        valid = cell.str.contains(rf"^[-+]?{whole}([{self.point}]\d*)?([eE][-+]?\d+)?$")
        plain = cell.str.replace_all(gap, "").str.replace(self.point, ".", literal=True)
        number = pl.when(valid).then(plain.cast(pl.Float64, strict=False))
        return cells.to_frame().select(bare).select(number).to_series()


POINT, COMMA = NumberFormat(".", ","), NumberFormat(",", ".")


def sample_values(column: pl.Series) -> list[str]:
    """Return non-missing values from evenly spaced rows of a column."""
    cells = as_text(column.gather_every(max(1, len(column) // SAMPLE))).drop_nulls().to_list()
    return [cell for cell in map(str.strip, cells) if cell not in MISSING]


def mean_words(cells: Sequence[str]) -> float:
    """Return the mean number of words. In scripts without spaces, each character is a word."""
    return sum(len(WORD.findall(cell[:200])) for cell in cells[:100]) / max(1, len(cells[:100]))


def is_varied(cells: Sequence[str]) -> bool:
    """Whether the values are mostly distinct and mostly not numbers."""
    return len(set(cells)) > len(cells) / 2 > sum(bool(NUMBER.fullmatch(cell)) for cell in cells)


def convert_columns(
    frame: pl.DataFrame, reading: ReadOptions, place: Place, training: int
) -> pl.DataFrame:
    """Convert each column to Float64, a sorted Enum or String, and drop empty and id-like ones.

    A date becomes a number under its own name, followed by columns such as `name (month)`.
    The first `training` rows decide, so that a test file cannot change how they are read.
    Whole frames are converted at once where possible, since a table may have thousands of columns.
    """
    frame = frame.select(~pl.selectors.nested())
    frame = frame.with_columns(pl.col(pl.Duration, pl.Time).to_physical())
    markers = pl.Series([*MISSING, *reading.missing]).str.strip_chars()
    frame = _strip_units(frame, training, markers)
    commas = _has_decimal_commas(frame[:training]) or _has_thousands_points(frame[:training])
    formats = (COMMA, POINT) if commas else (POINT, COMMA)
    columns = {column.name: column for column in _cast_plain_numbers(frame, formats[0])}
    for name in _find_compact_dates(pl.DataFrame(columns)[:training]):
        del columns[name]
    others = [column for column in frame if column.name not in columns]
    declared = {each.name for each in others if isinstance(each.dtype, pl.Enum | pl.Categorical)}
    text = pl.DataFrame([as_text(column) for column in others])
    calendar: dict[str, list[pl.Series]] = {}
    for cells in _mask_missing(text.select(pl.all().str.strip_chars(PADDING)), markers):
        train, infer = cells[:training], cells.name not in declared
        times = dates.parse_dates(cells, training, reading.date_order, place) if infer else None
        if times is not None:
            features = dates.date_features(cells.name, times, training)
            columns[cells.name], *calendar[cells.name] = features
            continue
        values = train.unique(maintain_order=True).drop_nulls()
        numbers = _infer_numbers(train, values, formats, place) if infer else None
        if numbers is not None and len(train) < len(cells):
            numbers = _parse_numbers(cells, formats, place)
        if numbers is not None:
            columns[cells.name] = numbers
        elif infer and len(values) > max(20, train.count() / 2) and _is_prose(values):
            columns[cells.name] = cells
        elif not infer or len(values) <= max(20, 0.9 * train.count()):
            columns[cells.name] = cells.cast(pl.Enum(cells.unique().drop_nulls().sort()))

    numeric = pl.DataFrame([column for column in columns.values() if column.dtype.is_float()])
    numeric = _mask_missing(numeric, markers.cast(pl.Float64, strict=False).drop_nulls())
    for infinite in numeric.select(pl.all().is_infinite()):
        if infinite.any():
            raise InputError(
                f"{place(infinite.index_of(True) or 0)}: {infinite.name!r} is infinite."
                " Fix it, or add --missing=inf,-inf."
            )
    columns |= numeric.to_dict() | _find_flags(numeric, training)
    kept = [name for name in frame.columns if name in columns and columns[name][:training].count()]
    added = [each for name in kept for each in calendar.get(name, ()) if each.name not in columns]
    return pl.DataFrame([*(columns[name] for name in kept), *added])


def _find_flags(numbers: pl.DataFrame, training: int) -> dict[str, pl.Series]:
    """Make a category of a column with one number or nothing. Imputing would make it constant."""
    is_flag = (pl.all().min() == pl.all().max()) & pl.all().count().is_between(2, training - 1)
    flags = (as_text(numbers[c.name]) for c in numbers[:training].select(is_flag) if c[0])
    return {c.name: c.cast(pl.Enum(c.drop_nulls().unique().sort())) for c in flags}


def _find_compact_dates(numbers: pl.DataFrame) -> list[str]:
    """Return the numeric columns that may hold dates like 20241231."""
    within = numbers.head(SAMPLE).select(pl.all().is_between(1900_01_01, 2099_12_31).mean())
    return [column.name for column in within if (column[0] or 0) > 0.5]


def _is_prose(values: pl.Series) -> bool:
    return mean_words(sample_values(values)) >= 3


def _mask_missing(frame: pl.DataFrame, markers: pl.Series) -> pl.DataFrame:
    return frame.select(pl.when(~pl.all().is_in(markers.unique().to_list())).then(pl.all()))


def _has_decimal_commas(frame: pl.DataFrame) -> bool:
    """Whether the table uses decimal commas, which decides how `1,234` and `1.234` are read."""
    strings = frame.head(SAMPLE).select(pl.col(pl.String))
    if not strings.width:
        return False
    cells = pl.concat(strings.get_columns(), rechunk=True)
    if not cells.str.contains(r"\d,\d").any():
        return False
    cells = cells.str.strip_chars()
    return COMMA.parse(cells).count() > POINT.parse(cells).count()


def _has_thousands_points(frame: pl.DataFrame) -> bool:
    """Whether a column has numbers like `950` and `1.250`, and no column has a decimal point.

    A program that writes three decimals would write `950.000`, or else `1.25`.
    """
    strings = frame.select(pl.col(pl.String)).gather_every(max(1, frame.height // SAMPLE))
    if not strings.width:
        return False
    cells = strings.unpivot(variable_name="\0column", value_name="\0cell")
    cell = pl.last().str.strip_chars(" %$€£¥")
    grouped = cell.str.contains(r"^-?[1-9]\d{0,2}(\.\d{3})+$")
    decimal = cell.str.contains(r"^-?\d*\.\d+$") & ~grouped
    if any(some.select(decimal.any()).item() for some in (cells.head(10 * SAMPLE), cells)):
        return False
    largest = cell.cast(pl.Int64, strict=False).abs().max()
    # A few values such as 2 and 1.125 have three decimals by chance.
    least = pl.when(cell.filter(grouped).n_unique() < 5).then(100).otherwise(1)
    found = cells.group_by("\0column").agg(found=grouped.any() & largest.is_between(least, 999))
    return found["found"].any()


def _strip_units(frame: pl.DataFrame, training: int, markers: pl.Series) -> pl.DataFrame:
    """Reduce amounts such as `470 kg` to their numbers, in columns that have one unit."""
    stripped, missing = [], set(markers)
    for column in frame.select(pl.col(pl.String)):
        top = [cell for cell in column.head(20).to_list() if cell]
        if top and all(map(NUMBER.fullmatch, top)):
            continue
        if unit := units.find_unit(
            [c for c in sample_values(column[:training]) if c not in missing]
        ):
            known = _mask_missing(column.str.strip_chars(PADDING).to_frame(), markers).to_series()
            stripped.append(units.strip_unit(known, unit))
    return frame.with_columns(stripped)


def _cast_plain_numbers(frame: pl.DataFrame, number_format: NumberFormat) -> list[pl.Series]:
    """Return the columns that Polars can cast to numbers without any cleaning."""
    kinds = pl.selectors.numeric()
    some = frame.select(kinds | pl.selectors.string() if number_format is POINT else kinds)
    numbers = some.cast(pl.Float64, strict=False)
    return [new for old, new in zip(some, numbers, strict=True) if new.count() == old.count()]


def _infer_numbers(
    cells: pl.Series, values: pl.Series, formats: Sequence[NumberFormat], place: Place
) -> pl.Series | None:
    """Parse a column if it is numeric, or return None. A nearly numeric column is an error."""
    some = [value for value in values[:100].to_list() if value.casefold() not in MISSING_NUMBER]
    if sum(bool(NUMBER.fullmatch(value)) for value in some) <= len(some) / 2:
        return None
    return _parse_numbers(cells, formats, place, distinct=len(values))


def _parse_numbers(
    cells: pl.Series, formats: Sequence[NumberFormat], place: Place, distinct: int | None = None
) -> pl.Series | None:
    """Parse a column in the first format that reads every cell, or raise an error.

    Given the number of `distinct` values, return None instead if the column looks categorical.
    """
    unparsed = []
    for number_format in formats:
        numbers = number_format.parse(cells)
        rest = cells.filter(numbers.is_null()).drop_nulls().unique(maintain_order=True)
        unparsed.append(rest.filter(~rest.str.to_lowercase().is_in(MISSING_NUMBER)))
        if unparsed[-1].is_empty():
            return numbers
    invalid = min(unparsed, key=len)
    if distinct is not None:
        continuous = distinct - len(invalid) > min(10, max(3, cells.count() / 2))
        few = len(invalid) <= max(1, distinct / 20)
        mixed_formats = not unparsed[0].is_in(unparsed[1].implode()).any()
        if not (continuous and (few or mixed_formats)):
            return None
    raise InputError(
        f"{place(cells.index_of(invalid[0]) or 0)}: {cells.name!r} holds numbers, but here"
        f" {invalid[0]!r}. Fix it, add it to --missing, or leave the column out with --ignore."
    )


def quote_cell(value: str, width: int) -> str:
    """Quote a value for a message, truncated to `width` characters."""
    return repr(value if len(value) <= width else value[: width - 1] + "…")
