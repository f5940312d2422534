"""The reader for WEKA's ARFF files."""

import re
from contextlib import suppress
from dataclasses import dataclass
from typing import ClassVar

import polars as pl

from evalkit.core import limits
from evalkit.core.dataset import Finding
from evalkit.core.errors import InputError, LimitError
from evalkit.core.options import ReadOptions
from evalkit.io.formats.arff_labels import choose_label
from evalkit.plugin.readers import File, Reader, Table

QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
ATTRIBUTE = re.compile(rf"@attribute\s+({QUOTED}|[^\s{{]+)\s*(\S.*)", re.IGNORECASE)
WEIGHT = r"([^,\s])[,\s]*\{\s*([-+.\deE]+)\s*\}$"
ESCAPES = {"\\n": "\n", "\\r": "\r", "\\t": "\t"} | {"\\" + each: each for each in "\\'\"%"}
DATE_FIELDS = {"yyyy": "%Y", "MM": "%m", "dd": "%d", "HH": "%H", "mm": "%M", "ss": "%S", "'": ""}
LINE = pl.col("line")


@dataclass(frozen=True)
class Attribute:
    name: str
    dtype: pl.DataType
    omitted: str | None = None
    """The value in a sparse row that does not mention the attribute."""
    date_format: str | None = None


class Arff(Reader):
    """WEKA's ARFF, dense or sparse. The label is the last attribute."""

    suffixes: ClassVar[tuple[str, ...]] = (".arff",)

    def claims(self, file: File) -> bool:
        first = next((line for line in file.head if not line.startswith("%")), "")
        return super().claims(file) or first.lower().startswith("@relation")

    def read(self, file: File, reading: ReadOptions) -> Table:
        lines = file.lines()
        if lines["line"].str.contains("%", literal=True).any():
            uncommented = LINE.str.extract(rf"^(?:{QUOTED}|[^%])*", 0).str.strip_chars()
            lines = lines.with_columns(uncommented).filter(LINE != "")
        start = lines["line"].str.contains(r"(?i)^@data\b").index_of(True)
        if start is None:
            raise InputError(f"{file.name} has no @data line, which an ARFF file needs.")
        is_relation = LINE.str.contains("(?i)^@relation")
        attributes = _parse_attributes(file, lines[:start].filter(~is_relation))
        rows, findings = _remove_weights(file, lines[start + 1 :])
        cells = _split_rows(file, rows, attributes)
        columns = [
            _convert(file, rows["number"], *each) for each in zip(cells, attributes, strict=True)
        ]
        table = Table(pl.DataFrame(columns), lines=rows["number"].to_numpy(), findings=findings)
        relation = "".join(lines[:start].filter(is_relation)["line"])
        return choose_label(table, file, relation, reading)


def _parse_attributes(file: File, lines: pl.DataFrame) -> list[Attribute]:
    attributes: dict[str, Attribute] = {}
    for number, line in lines.rows():
        found = ATTRIBUTE.fullmatch(line)
        name = found and _unquote(pl.Series([found[1]]))[0]
        if not found or not name or name in attributes or found[2].lower() == "relational":
            raise file.error(number, "expected @attribute, a new name and a plain type.")
        attributes[name] = _parse_type(name, found[2])
    if not attributes:
        raise InputError(f"{file.name} has no @attribute lines above @data.")
    return list(attributes.values())


def _parse_type(name: str, declared: str) -> Attribute:
    if declared.startswith("{"):
        inside = declared[1:].rpartition("}")[0]
        cells = re.findall(rf"{QUOTED}|[^,\s][^,]*" if "," in inside else rf"{QUOTED}|\S+", inside)
        values = _unquote(pl.Series(cells, dtype=pl.String).str.strip_chars())
        return Attribute(name, pl.Enum(values.unique().sort()), next(iter(cells), None))
    if declared.lower().startswith(("numeric", "real", "integer")):
        return Attribute(name, pl.Float64(), "0")
    if declared.lower().startswith("date") and (pattern := declared[4:].strip().strip('"')):
        fields = re.sub(r"([a-zA-Z])\1*|'", lambda each: DATE_FIELDS.get(each[0], each[0]), pattern)
        return Attribute(name, pl.String(), date_format=fields)
    return Attribute(name, pl.String())


def _remove_weights(file: File, rows: pl.DataFrame) -> tuple[pl.DataFrame, list[Finding]]:
    if not rows["line"].str.ends_with("}").any():
        return rows, []
    weighted = rows.filter(LINE.str.extract(WEIGHT, 2).cast(pl.Float64, strict=False) != 1)
    findings = []
    if len(weighted):
        message = (
            f"{file.name} gives {len(weighted):,} of its rows an instance weight (first: line"
            f" {weighted[0, 'number']}). Weights are not used: every row counts once."
        )
        findings.append(Finding("weights_not_used", message))
    return rows.with_columns(LINE.str.replace(WEIGHT, "${1}")), findings


def _split_rows(file: File, rows: pl.DataFrame, attributes: list[Attribute]) -> list[pl.Series]:
    """Return the cells of each attribute, still quoted."""
    is_sparse, width = rows["line"].str.starts_with("{"), len(attributes)
    dense = _split_dense(file, rows.filter(~is_sparse), width)
    if not is_sparse.any():
        return dense
    if len(rows) * width * 8 > limits.UNPACKED_BYTES:
        raise LimitError(
            f"{file.name} has {len(rows):,} rows of {width:,} attributes, which as a table exceed"
            f" the limit of {limits.UNPACKED_BYTES / limits.GIB:g} GiB. Save it as LIBSVM instead."
        )
    entries = _split_sparse(file, rows.with_row_index("row").filter(is_sparse), width)
    by_index, dense_rows = entries.partition_by("index", as_dict=True), (~is_sparse).arg_true()
    columns = []
    for index, (attribute, cells) in enumerate(zip(attributes, dense, strict=True)):
        column = pl.repeat(attribute.omitted, len(rows), dtype=pl.String, eager=True)
        given = by_index.get((index,), entries.clear())
        columns.append(column.scatter(given["row"], given["value"]).scatter(dense_rows, cells))
    return columns


def _split_dense(file: File, rows: pl.DataFrame, width: int) -> list[pl.Series]:
    numbers, lines = rows
    values = (lines + ",").str.extract_all(rf"\s*(?:{QUOTED})\s*,|[^,]*,")
    if (wrong := values.list.len() != width).any():
        # WEKA also separates values at spaces and tabs.
        values = lines.str.extract_all(rf"{QUOTED}|[^,\s]+").zip_with(wrong, values)
    if (row := (values.list.len() != width).index_of(True)) is not None:
        raise file.error(
            numbers[row], f"the row has {len(values[row])} values for {width} attributes."
        )
    return [values.list.get(i).str.strip_suffix(",").str.strip_chars() for i in range(width)]


def _split_sparse(file: File, rows: pl.DataFrame, width: int) -> pl.DataFrame:
    """Return the `row`, `index` and `value` of each entry in rows such as `{0 1.5, 7 yes}`."""
    for number in rows.filter(~LINE.str.ends_with("}"))["number"]:
        raise file.error(number, "the row has no closing brace.")
    pairs = (
        LINE.str.slice(1).str.head(-1).str.extract_all(rf"(?:{QUOTED}|[^,\s])(?:{QUOTED}|[^,])*")
    )
    entries = (
        rows.with_columns(pairs)
        .explode("line")
        .drop_nulls("line")
        .with_columns(
            index=LINE.str.extract(r"^(\d+)\s+\S").cast(pl.Int64, strict=False),
            value=LINE.str.replace(r"^\d+", "").str.strip_chars(),
        )
    )
    valid = (pl.col("index") < width) & pl.struct("row", "index").is_first_distinct()
    for number, pair in entries.filter(~valid.fill_null(False))[:1].select("number", LINE).rows():
        raise file.error(number, f"{pair[:40]!r} is not a new index below {width} and a value.")
    return entries.select("row", "index", "value")


def _convert(file: File, numbers: pl.Series, cells: pl.Series, attribute: Attribute) -> pl.Series:
    text = _unquote(cells.replace("?", None)).alias(attribute.name)
    column = text.cast(attribute.dtype, strict=False)
    if (row := (column.is_null() & text.is_not_null()).index_of(True)) is not None:
        cause = f"{text[row]!r} is not a value that @attribute {attribute.name} allows."
        raise file.error(numbers[row], cause)
    if attribute.date_format:
        # The declared format says whether 01/02 is in January. Other patterns stay as text.
        with suppress(pl.exceptions.PolarsError):
            return text.str.to_datetime(attribute.date_format)
    return column


def _unquote(cells: pl.Series) -> pl.Series:
    quoted = cells.str.contains(r"""^(?:'.*'|".*")$""").fill_null(False)
    if not quoted.any():
        return cells
    return cells.str.slice(1).str.head(-1).str.replace_many(ESCAPES).zip_with(quoted, cells)
