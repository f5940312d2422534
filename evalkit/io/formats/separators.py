"""Finds what separates the fields of a delimited file, from its first lines."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from evalkit.core.options import ReadOptions
from evalkit.io.column_names import expected_header_names, normalize_name
from evalkit.io.column_types import NUMBER
from evalkit.io.formats.lines import Spaces
from evalkit.plugin.readers import File

SEPARATORS = "\t;,|"  # Where two fit equally well, the earlier is less likely to be text.
SAMPLE_LINES = 200
QUOTED_NAMES = re.compile(r'"[^"]*"( "[^"]*")+')
WRAPPED_ROW = re.compile(r'^"((?:[^"\n]++|"")*+)"[;,]*$', re.MULTILINE)


def find_separator(file: File, reading: ReadOptions, *, is_table: bool) -> str | None:
    """Find the separator that gives a header, or else the most rows of equal width."""
    head, expected = file.head[:SAMPLE_LINES], expected_header_names(reading)
    if head and QUOTED_NAMES.fullmatch(head[0]):
        return " "  # As R's `write.table` writes by default.
    fits: dict[str, float] = {}
    for separator in (each for each in SEPARATORS if any(each in line for line in head)):
        table = is_table or separator == "\t"
        # In prose, a comma comes after some words and before a space.
        prose = sum(bool(re.match(r"[^,;]+ [^,;]+[,;] ", line)) for line in head) > len(head) / 2
        for rows in _split_lines(head, separator):
            if widths := Counter(len(row) for row in rows if len(row) > 1):
                headed = len(rows[0]) > 1 and not expected.isdisjoint(map(normalize_name, rows[0]))
                even = max(widths.values()) / len(rows)
                regular = widths.total() > len(rows) / 2 if table else even > 0.8 and not prose
                if headed or regular:
                    fits[separator] = max(fits.get(separator, 0), headed + even)
    best = max(fits, key=fits.__getitem__, default=None)
    is_guess = best is not None and best != "\t" and fits[best] <= 1 and not reading.reader
    return None if is_guess and _is_spaced(head, str(best), reading) else best


def _is_spaced(lines: list[str], separator: str, reading: ReadOptions) -> bool:
    """Whether spaces separate the fields, so that `separator` is part of the numbers or texts."""
    words = [line.split() for line in lines]
    if len(lines) < 3 or any(separator in row[0] for row in words[1:] if len(row) == 1):
        return False
    fields: list[list[str]] = next(_split_lines(lines, separator), [[]])
    if len(fields[0]) == 1 and len(words[0]) > 1 and Spaces.is_header(words[0], reading):
        return True
    by_spaces, by_separator = (list(zip(*each[1:], strict=False)) for each in (words, fields))
    if len(by_spaces) > 1 and len(set(map(len, words))) == 1 and separator == ",":
        numeric = [
            all(map(NUMBER.fullmatch, cells)) for cells in by_spaces if "," in "".join(cells)
        ]
        if all(numeric) and not any(word.endswith(",") for word in words[1]):
            return True
    starts_with_class = _is_plain(by_spaces[0]) and separator not in "".join(by_spaces[0])
    return starts_with_class and not any(map(_is_plain, by_separator))


def _is_plain(cells: Sequence[str]) -> bool:
    """Whether cells could be a whole column of numbers or of classes."""
    numbers = all(NUMBER.fullmatch(cell.strip()) for cell in cells)
    return numbers or len(set(cells)) <= max(2, len(cells) / 2)


def _split_lines(lines: list[str], separator: str) -> Iterator[list[list[str]]]:
    """Split lines into fields twice: with quoting, and with quotes as ordinary text."""
    with suppress(csv.Error):
        yield list(csv.reader(lines, delimiter=separator, skipinitialspace=True))
    if not lines[0].startswith('"'):
        yield [line.split(separator) for line in lines]


def unwrap_rows(file: File, reading: ReadOptions) -> File:
    """Undo the quotes around whole rows, which a spreadsheet adds if it read them as one column."""
    head = file.head[:SAMPLE_LINES]
    if len(head) < 2 or not any(map(WRAPPED_ROW.fullmatch, head)):
        return file
    lines = [_unwrap(line) for line in head]
    for separator in SEPARATORS:
        rows: list[list[str]] = next(_split_lines(lines, separator), [[]])
        headed = not expected_header_names(reading).isdisjoint(map(normalize_name, rows[0]))
        even = len(rows) == len(lines) and len(set(map(len, rows))) == 1 < len(rows[0])
        # A single column of quoted texts may hold separators too, but before spaces.
        if even and (headed or f"{separator} " not in lines[0]):
            return replace(file, data=_unwrap(file.utf8.decode()).encode(), encoding=None)
    return file


def _unwrap(text: str) -> str:
    return WRAPPED_ROW.sub(lambda row: row[1].replace('""', '"'), text)
