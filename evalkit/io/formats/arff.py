"""The reader for WEKA's ARFF files."""

import re
from typing import ClassVar

import polars as pl

from evalkit.core.errors import InputError
from evalkit.core.options import ReadOptions
from evalkit.io.column_names import LABELS, find_conventional
from evalkit.plugin.readers import File, Reader, Table

QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
ATTRIBUTE = re.compile(rf"@attribute\s+({QUOTED}|[^\s{{]+)\s*(\S.*)", re.IGNORECASE)
ESCAPES = {"\\n": "\n", "\\r": "\r", "\\t": "\t"} | {"\\" + each: each for each in "\\'\"%"}


class Arff(Reader):
    """WEKA's ARFF. The label is the attribute with a conventional name, or else the last."""

    suffixes: ClassVar[tuple[str, ...]] = (".arff",)

    def claims(self, file: File) -> bool:
        first = next((line for line in file.head if not line.startswith("%")), "")
        return super().claims(file) or first.lower().startswith("@relation")

    def read(self, file: File, reading: ReadOptions) -> Table:
        lines = file.lines().filter(~pl.col("line").str.starts_with("%"))
        start = lines["line"].str.contains(r"(?i)^@data\b").index_of(True)
        if start is None:
            raise InputError(f"{file.name} has no @data line, which an ARFF file needs.")
        kinds = _parse_attributes(file, lines[:start])
        numbers, rows = lines[start + 1 :]
        values = (rows + ",").str.extract_all(rf"\s*(?:{QUOTED})\s*,|[^,]*,")
        if (row := rows.str.starts_with("{").index_of(True)) is not None:
            raise file.error(numbers[row], "sparse ARFF is not read. Save it as LIBSVM instead.")
        if (row := (values.list.len() != len(kinds)).index_of(True)) is not None:
            cause = f"the row has {len(values[row])} values for {len(kinds)} attributes."
            raise file.error(numbers[row], cause)
        columns = []
        for i, (name, kind) in enumerate(kinds.items()):
            cells = values.list.get(i).str.strip_suffix(",").str.strip_chars().replace("?", None)
            column = _unquote(cells).alias(name)
            columns.append(column.cast(kind, strict=False))
            if (row := (columns[-1].is_null() & cells.is_not_null()).index_of(True)) is not None:
                cause = f"{column[row]!r} is not a value that @attribute {name} allows."
                raise file.error(numbers[row], cause)
        label = (find_conventional(LABELS[:2], list(kinds)) or list(kinds))[-1]
        return Table(pl.DataFrame(columns), label=label, lines=numbers.to_numpy())


def _parse_attributes(file: File, lines: pl.DataFrame) -> dict[str, pl.DataType]:
    kinds: dict[str, pl.DataType] = {}
    for number, line in lines.filter(~pl.col("line").str.contains("(?i)^@relation")).rows():
        found = ATTRIBUTE.fullmatch(line)
        name = found and _unquote(pl.Series([found[1]]))[0]
        if not found or not name or name in kinds or found[2].lower() == "relational":
            raise file.error(number, "expected @attribute, a new name and a plain type.")
        if found[2].startswith("{"):
            cells = re.findall(rf"{QUOTED}|[^,\s][^,]*", found[2][1:].rpartition("}")[0])
            values = _unquote(pl.Series(cells, dtype=pl.String).str.strip_chars())
            kinds[name] = pl.Enum(values.unique().sort())
        else:
            numeric = found[2].lower().startswith(("numeric", "real", "integer"))
            kinds[name] = pl.Float64() if numeric else pl.String()
    if not kinds:
        raise InputError(f"{file.name} has no @attribute lines above @data.")
    return kinds


def _unquote(cells: pl.Series) -> pl.Series:
    quoted = cells.str.contains(r"""^(?:'.*'|".*")$""").fill_null(False)
    if not quoted.any():
        return cells
    return cells.str.slice(1).str.head(-1).str.replace_many(ESCAPES).zip_with(quoted, cells)
