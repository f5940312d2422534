"""The readers for formats that have one row per line and no quoting."""

import re
from dataclasses import replace
from typing import ClassVar

import numpy as np
import polars as pl

from evalkit.core.options import ReadOptions
from evalkit.io import header
from evalkit.io.column_names import expected_header_names, normalize_name
from evalkit.io.column_types import NUMBER, mean_words, sample_values
from evalkit.plugin.readers import File, Reader, Table

LINE = pl.col("line")


class Lines(Reader):
    """One column, with a value on each line."""

    def read(self, file: File, reading: ReadOptions) -> Table:
        lines = file.lines()
        return header.build_table(file, lines.select(LINE), lines["number"].to_numpy(), reading)


class Spaces(Reader):
    """Fields separated by spaces. The last column takes the rest of the line."""

    @staticmethod
    def fits(file: File, reading: ReadOptions) -> bool:
        """Whether `--columns`, a header or numeric columns show that the lines are not prose."""
        rows = [line.split() for line in file.head]
        if not rows or len(rows[0]) < 2:
            return False
        width, headed = _count_fields(rows), Spaces.is_header(rows[0], reading)
        even = sum(len(row) == width for row in rows[1:]) > 0.8 * len(rows[1:])
        numbers = any(all(map(NUMBER.fullmatch, cells)) for cells in zip(*rows[1:], strict=False))
        return len(reading.columns) > 1 or headed or (even and numbers and width > 2)

    @staticmethod
    def is_header(words: list[str], reading: ReadOptions) -> bool:
        expected = expected_header_names(reading)
        return sum(normalize_name(word) in expected for word in words[:100]) > len(words) / 2

    def read(self, file: File, reading: ReadOptions) -> Table:
        numbers, whole = file.lines(trim=False)
        rest = whole.str.strip_chars()
        width = len(reading.columns) or _count_fields([line.split() for line in rest[:200]])
        header.check_width(width, file.name)
        cells = _split_fields(rest.str.replace_many({"\t": " ", "\xa0": " "}), width)
        fields = cells.select(pl.sum_horizontal(pl.all().is_not_null())).to_series().to_numpy()
        last = cells[:, -1]
        spaced = last.str.contains(" ", literal=True).fill_null(False).to_numpy()
        if spaced.mean() < 0.2 and not (reading.columns and mean_words(sample_values(last)) > 0.5):
            fields = fields + spaced
        elif spaced.any():
            fields = np.where(fields == width - 1, width, fields)  # The text may be empty.
            cells = cells.with_columns(last + whole.str.strip_chars_start().str.strip_prefix(rest))
        return header.build_table(file, cells, numbers.to_numpy(), reading, fields)


def _count_fields(rows: list[list[str]]) -> int:
    """Count the first row's fields, and one more if R has numbered the rows below it."""
    first, *below = rows
    numbers = {row[0] for row in below if len(row) == len(first) + 1 and row[0].isdecimal()}
    return len(first) + (len(numbers) == len(below) > 2)


def _split_fields(lines: pl.Series, width: int) -> pl.DataFrame:
    cells = lines.str.splitn(" ", width).struct.unnest()
    if not any((column == "").any() for column in cells[:, :-1]):
        return cells.with_columns(pl.last().str.strip_chars_start())
    # Aligned with runs of spaces, which stay as they are within the last column.
    columns = []
    for name in cells.columns[:-1]:
        first, lines = lines.str.splitn(" ", 2).struct.unnest()
        lines = lines.str.strip_chars_start()
        columns.append(first.alias(name))
    return pl.DataFrame([*columns, lines.alias(cells.columns[-1])])


class FastText(Reader):
    """fastText's lines: `__label__name` and the text."""

    name: ClassVar[str] = "fasttext"

    def claims(self, file: File) -> bool:
        return _most_lines_match(file.head, r"(^|\s)__label__")

    def read(self, file: File, reading: ReadOptions) -> Table:
        return _split_label_and_text(file, file.lines(), "__label__")


class Hashtag(Reader):
    """Lines of `#label` and text, with `% comments` and `%directives`."""

    def claims(self, file: File) -> bool:
        rows = [line for line in file.head if not line.startswith("%")]
        declared = any(line.startswith("%pos-") for line in file.head)
        return declared or _most_lines_match(rows, r"^#[^\s#]|^[^#,;\t]*\s#\w[^#,;\t]*$")

    def read(self, file: File, reading: ReadOptions) -> Table:
        lines = file.lines()
        notes = lines.filter(LINE.str.starts_with("%"))["line"]
        found = (re.fullmatch(r"%(\S+)\s+(.*)", note) for note in notes)
        directives = {each[1]: each[2] for each in found if each}
        if "pos-label" in directives:
            directives["pos-label"] = directives["pos-label"].removeprefix("#")
        table = _split_label_and_text(file, lines.filter(~LINE.str.starts_with("%")), "#")
        return replace(table, directives=directives)


def _most_lines_match(lines: list[str], pattern: str) -> bool:
    return sum(bool(re.search(pattern, line)) for line in lines[:50]) > len(lines[:50]) / 2


def _split_label_and_text(file: File, lines: pl.DataFrame, mark: str) -> Table:
    """Take the token that starts with `mark` as the label, and the rest as the text."""
    token = rf"(?:^|\s){mark}\S+"
    rows = lines.select(
        label=LINE.str.extract(token, 0).str.strip_chars().str.strip_prefix(mark),
        text=LINE.str.replace(token, ""),
    )
    if len(several := lines["number"].filter(rows["text"].str.contains(token))):
        cause = (
            f"several tokens start with {mark}, but multi-label data is not supported. Keep one."
        )
        raise file.error(several[0], cause)
    return Table(rows, label="label", text="text", lines=lines["number"].to_numpy())
