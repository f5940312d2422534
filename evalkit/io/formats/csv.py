"""CSV and TSV, as people and spreadsheets save them."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import polars as pl

from evalkit.core.errors import InputError
from evalkit.core.options import ReadOptions
from evalkit.io import column_names, header
from evalkit.io.formats import csv_quoting
from evalkit.io.formats.lines import Lines, Spaces
from evalkit.plugin.readers import File, Reader, Table

SEPARATORS = "\t;,|"  # Where two fit equally well, the earlier is less likely to be text.
SPARE_COLUMNS = 32


@dataclass(frozen=True)
class Csv(Reader):
    """Fields separated by commas, semicolons, tabs or bars."""

    suffixes: ClassVar[tuple[str, ...]] = (".csv",)

    def read(self, file: File, reading: ReadOptions) -> Table:
        if separator := _find_separator(file, reading):
            return _read(file, separator, reading)
        if Spaces.fits(file, reading):
            return Spaces().read(file, reading)
        if file.suffix in self.suffixes:
            return _read(file, "\x1f", reading)
        return Lines().read(file, reading)


@dataclass(frozen=True)
class Tsv(Csv):
    """Fields separated by tabs, with or without quoting."""

    suffixes: ClassVar[tuple[str, ...]] = (".tsv", ".tab")


def _find_separator(file: File, reading: ReadOptions) -> str | None:
    """The one that cuts out a header, or else the most rows into the same number of fields."""
    head, expected = file.head[:200], column_names.expected(reading)
    fits: dict[str, float] = {}
    for separator in (each for each in SEPARATORS if any(each in line for line in head)):
        table = file.suffix in Csv.suffixes + Tsv.suffixes or separator == "\t"
        # In prose, a comma comes after some words and before a space.
        prose = sum(bool(re.match(r"[^,;]+ [^,;]+[,;] ", line)) for line in head) > len(head) / 2
        for rows in _cuts(head, separator):
            if widths := Counter(len(row) for row in rows if len(row) > 1):
                headed = len(rows[0]) > 1 and not expected.isdisjoint(
                    map(column_names.key, rows[0])
                )
                even = max(widths.values()) / len(rows)
                regular = widths.total() > len(rows) / 2 if table else even > 0.8 and not prose
                if headed or regular:
                    fits[separator] = max(fits.get(separator, 0), headed + even)
    return max(fits, key=fits.__getitem__, default=None)


def _cuts(lines: list[str], separator: str) -> Iterator[list[list[str]]]:
    """The fields, with quotes taken as quotes and as text."""
    with suppress(csv.Error):
        yield list(csv.reader(lines, delimiter=separator, skipinitialspace=True))
    if not lines[0].startswith('"'):
        yield [line.split(separator) for line in lines]


def _read(file: File, separator: str, reading: ReadOptions) -> Table:
    file.check_lines()
    data = file.utf8
    if hint := re.match(rb'"?sep=."?(?=\n)', data):
        data = data[hint.end() :]

    def parse(text: bytes, records: csv_quoting.Records, quote: str | None) -> Table:
        usual = int(np.bincount(records.fields)[2:].argmax()) + 2 if records.fields.max() > 1 else 1
        width = max(usual, min(records.fields[: header.TITLE_ROWS].max(), usual + SPARE_COLUMNS))
        header.check_width(width, file.name)
        cells = pl.read_csv(
            text,
            has_header=False,
            separator=separator,
            quote_char=quote,
            schema={column_names.unnamed(i): pl.String for i in range(width)},
            truncate_ragged_lines=True,
            extra_columns="ignore",
            missing_columns="insert",
        )
        return header.tabulate(file, cells, records.lines, reading, records.fields)

    records = csv_quoting.scan(data, separator, quoted=True)
    if records and len(records.lines) == records.last_line:
        return parse(data, records, '"')

    # Some quote is stray, or spans lines. If every line is a whole row, quotes may be mere text.
    bare, literal = csv_quoting.scan(data, separator, quoted=False), None
    if bare and bare.even:
        with suppress(InputError):
            literal = parse(data, bare, None)
    if records is None:
        if literal and separator == "\t" and not data.startswith(b'"'):
            return literal
        data = csv_quoting.mend(data, separator)
        records = csv_quoting.scan(data, separator, quoted=True)
        assert records
    try:
        table = parse(data, records, '"')
    except InputError:
        if literal and separator == "\t":
            return literal
        raise
    if not (span := _swallowed(data, separator, records, table)):
        return table
    if literal:
        return literal
    raise file.error(
        span[0],
        f"the quote that opens here closes on line {span[-1]}, around lines that look like rows of"
        " their own. If it is part of the text, double it, and put the field in quotes.",
    )


def _swallowed(
    data: bytes, separator: str, records: csv_quoting.Records, table: Table
) -> range | None:
    """The lines of a quoted field that each hold, in one place, a label that other rows have."""
    spans, width = records.spans, table.frame.width
    if not spans or width < 2:
        return None
    few = max(2, min(len(table), 1000) / 2)
    labels = {
        place: set(column.drop_nulls().str.strip_chars().unique()) - {""}
        for at, column in enumerate(table.frame)
        if column.head(1000).n_unique() <= few
        for place in (at, at - width)  # Counted from either end, as the text may be cut up.
    }
    lines = data.decode().split("\n")
    for span in spans:
        rows = [lines[n - 1].split(separator) for n in span if lines[n - 1].strip()]
        whole = len(rows) > 1 and min(map(len, rows)) >= width
        if whole and any(all(row[at].strip(' "') in labels[at] for row in rows) for at in labels):
            return span
    return None
