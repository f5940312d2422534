"""The readers for CSV and TSV files, including those that people and spreadsheets write.

Polars silently pads short rows and merges the rows between stray quotes, so it is only given text
whose quotes and field counts have been checked.
"""

import re
from contextlib import suppress
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import polars as pl

from evalkit.core.arrays import Index
from evalkit.core.errors import InputError
from evalkit.core.options import ReadOptions
from evalkit.io import header
from evalkit.io.column_names import default_name
from evalkit.io.formats.lines import Lines, Spaces
from evalkit.io.formats.separators import find_separator, unwrap_rows
from evalkit.io.header_detection import TITLE_ROWS
from evalkit.plugin.readers import File, Reader, Table

SPARE_COLUMNS = 32
QUOTE, NEWLINE = b'"\n'
CHUNK_BYTES = 2**20  # Small enough to stay in the processor's cache.


@dataclass(frozen=True)
class Records:
    """Where the records of a delimited file start, and how many fields each has."""

    lines: Index
    """The line on which each record starts, counted from 1."""
    fields: Index
    last_line: int

    @property
    def multiline_spans(self) -> list[range]:
        """The line numbers of each record that spans several lines."""
        ends = np.append(self.lines[1:], np.int64(self.last_line + 1))
        return [range(self.lines[at], ends[at]) for at in np.flatnonzero(ends - self.lines > 1)]

    @property
    def is_rectangular(self) -> bool:
        """Whether all records that contain a separator have the same number of fields."""
        split = self.fields[self.fields > 1]
        return bool((split == split[:1]).all())


class Csv(Reader):
    """Fields separated by commas, semicolons, tabs or bars."""

    suffixes: ClassVar[tuple[str, ...]] = (".csv",)

    def read(self, file: File, reading: ReadOptions) -> Table:
        file, is_table = unwrap_rows(file, reading), file.suffix in Csv.suffixes + Tsv.suffixes
        if separator := find_separator(file, reading, is_table=is_table):
            return _read_delimited(file, separator, reading)
        if Spaces.fits(file, reading):
            return Spaces().read(file, reading)
        if file.suffix in self.suffixes:
            return _read_delimited(file, "\x1f", reading)
        return Lines().read(file, reading)


class Tsv(Csv):
    """Fields separated by tabs, with or without quoting."""

    suffixes: ClassVar[tuple[str, ...]] = (".tsv", ".tab")


def _read_delimited(file: File, separator: str, reading: ReadOptions) -> Table:
    file.check_lines()
    data = file.utf8
    if hint := re.match(rb'"?sep=."?(?=\n)', data):
        data = data[hint.end() :]

    def parse(text: bytes, records: Records, quote: str | None) -> Table:
        usual = int(np.bincount(records.fields)[2:].argmax()) + 2 if records.fields.max() > 1 else 1
        widest = int(records.fields[:TITLE_ROWS].max())
        width = max(usual, min(widest, usual + SPARE_COLUMNS))
        header.check_width(width, file.name)
        cells = pl.read_csv(
            text,
            has_header=False,
            separator=separator,
            quote_char=quote,
            schema={default_name(i): pl.String for i in range(width)},
            truncate_ragged_lines=True,
            extra_columns="ignore",
            missing_columns="insert",
        )
        return header.build_table(file, cells, records.lines, reading, records.fields)

    records = scan_records(data, separator, quoted=True)
    if records and len(records.lines) == records.last_line:
        return parse(data, records, '"')

    # A quote is stray or spans lines. If every line is a whole row, quotes may be ordinary text.
    bare, literal = scan_records(data, separator, quoted=False), None
    if bare and bare.is_rectangular:
        with suppress(InputError):
            literal = parse(data, bare, None)
    if records is None:
        if literal and separator == "\t" and not data.startswith(b'"'):
            return literal
        data = repair_quotes(data, separator)
        records = scan_records(data, separator, quoted=True)
        assert records
    try:
        table = parse(data, records, '"')
    except InputError:
        if literal and separator == "\t":
            return literal
        raise
    if not (span := _find_merged_rows(data, separator, records, table)):
        return table
    if literal:
        return literal
    raise file.error(
        span[0],
        f"the quote that opens here closes on line {span[-1]}, around lines that look like rows of"
        " their own. If it is part of the text, double it, and put the field in quotes.",
    )


def _find_merged_rows(data: bytes, separator: str, records: Records, table: Table) -> range | None:
    """Find a quoted field that stray quotes made from several rows, each with a known label."""
    spans, width = records.multiline_spans, table.frame.width
    if not spans or width < 2:
        return None
    few = max(2, min(len(table), 1000) / 2)
    labels = {
        place: set(column.drop_nulls().str.strip_chars().unique()) - {""}
        for at, column in enumerate(table.frame)
        if column.head(1000).n_unique() <= few
        for place in (at, at - width)  # Counted from either end, as the text may be split.
    }
    lines = data.decode().split("\n")
    for span in spans:
        rows = [lines[n - 1].split(separator) for n in span if lines[n - 1].strip()]
        whole = len(rows) > 1 and min(map(len, rows)) >= width
        if whole and any(all(row[at].strip(' "') in labels[at] for row in rows) for at in labels):
            return span
    return None


def scan_records(data: bytes, separator: str, *, quoted: bool) -> Records | None:
    """Locate the records. Return None if `quoted` is set and a quote violates RFC 4180."""
    text, between = np.frombuffer(data, np.uint8), ord(separator)
    beside_quote = np.isin(np.arange(256), [between, QUOTE, NEWLINE])
    pieces, quotes = [], 0
    for start in range(0, len(text), CHUNK_BYTES):
        piece = text[start : start + CHUNK_BYTES]
        at = np.flatnonzero((piece == between) | (piece == NEWLINE) | (piece == QUOTE))
        pieces.append(piece[at])
        if quoted:
            at = at[pieces[-1] == QUOTE] + start
            outer = np.r_[at[quotes % 2 :: 2] - 1, at[1 - quotes % 2 :: 2] + 1]
            if not beside_quote[text.take(outer, mode="clip")].all():
                return None
            quotes += len(at)
    if quotes % 2:
        return None
    marks = np.concatenate([*pieces, np.full(int(not data.endswith(b"\n")), NEWLINE, np.uint8)])
    is_quote, is_newline = marks == QUOTE, marks == NEWLINE
    outside = ~is_quote & ~np.logical_xor.accumulate(is_quote) if quotes else ~is_quote
    ends = np.flatnonzero(is_newline[outside]).astype(np.uint32)
    last_line = int(np.count_nonzero(is_newline))
    if len(ends) == last_line:
        lines = np.arange(1, len(ends) + 1, dtype=np.int32)
    else:
        lines = np.r_[1, np.flatnonzero(outside[is_newline])[:-1] + 2]
    return Records(lines, np.diff(ends + 1, prepend=np.uint32(0)).view(np.int32), last_line)


def repair_quotes(data: bytes, separator: str) -> bytes:
    """Requote the data according to RFC 4180, keeping every field on its line.

    A field is quoted if it starts and ends with a quote, padding aside, and those within are
    doubled or follow a backslash. In any other field, quotes are part of the text.
    """
    ends = re.escape(separator).encode() + b"\n"
    field = re.compile(
        rb'(?<![^%b])(?: *+"(?:((?:[^"]++|"")*+)|((?:[^"\\]++|\\.)*+))" *+(?![^%b])'
        rb'|([^"%b]*+"[^%b]*+))' % ((ends,) * 4)
    )

    def requote(found: re.Match[bytes]) -> bytes:
        doubled, escaped, bare = found.groups()
        if doubled is None:
            doubled = (bare or escaped.replace(b'\\"', b'"')).replace(b'"', b'""')
        return b'"%b"' % doubled

    return field.sub(requote, data)
