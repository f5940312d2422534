"""The base class for file readers. Column roles, labels and types are decided after reading."""

import codecs
import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import polars as pl
from numpy.typing import NDArray

from evalkit.core import limits
from evalkit.core.arrays import Matrix
from evalkit.core.component import Component
from evalkit.core.dataset import Finding
from evalkit.core.errors import InputError, LimitError, UsageError
from evalkit.core.options import ReadOptions

HEAD_BYTES = 2**16
LINE_MARK = re.compile(codecs.BOM_UTF8 + rb"(?<=\n...)")
OR_WINDOWS_1252 = "evalkit.windows-1252"
WINDOWS_1252_LINE = re.compile(rb"[^\r\n\x81\x8d\x8f\x90\x9d]+")  # These five are unassigned.


@dataclass(frozen=True)
class File:
    name: str
    """The file name as the user gave it."""
    data: bytes = field(repr=False)
    """The contents, after any decompression."""
    suffix: str = ""
    """The lower-case suffix, without that of the compression: `.csv` for `a.CSV.gz`."""
    encoding: str | None = None
    keep_empty_rows: bool = False
    """Whether a row of empty fields is a row. Each of the rows to predict needs an answer."""
    sheet: str | None = None
    """The sheet of a workbook, if the user named one."""

    @cached_property
    def utf8(self) -> bytes:
        """The text in UTF-8, with no byte-order mark and with line feeds for line ends."""
        plain = self.encoding is None and _is_utf8(self.data)
        data = (self.data if plain else self._recode()).removeprefix(codecs.BOM_UTF8)
        if b"\r" in data:
            data = data.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n")
            # A few carriage returns among line feeds are part of the text.
            if b"\r" in data and data.count(b"\r") >= data.count(b"\n"):
                data = data.replace(b"\r", b"\n")
        # Each of several concatenated files may start with a byte-order mark.
        return LINE_MARK.sub(b"", data)

    @cached_property
    def head(self) -> list[str]:
        """The first non-blank lines, trimmed, for detecting the format. Empty for binary data."""
        try:
            lines = self.utf8[:HEAD_BYTES].decode(errors="ignore").split("\n")
        except InputError:
            return []
        complete = lines[:-1] if len(self.utf8) > HEAD_BYTES and len(lines) > 1 else lines
        return [line.strip(" ") for line in complete if line.strip()]

    def lines(self, *, trim: bool = True) -> pl.DataFrame:
        """Return the non-blank lines, in the columns `number` (from 1) and `line`."""
        self.check_lines()
        numbered = pl.read_lines(self.utf8, row_index_name="number", row_index_offset=1)
        trimmed = numbered["line"].str.strip_chars()
        return (numbered.with_columns(trimmed) if trim else numbered).filter(trimmed != "")

    def check_lines(self) -> None:
        """Raise `LimitError` if a line exceeds the size limit for a row."""
        start = 0
        while len(self.utf8) - start > limits.ROW_BYTES:
            end = self.utf8.rfind(b"\n", start, start + limits.ROW_BYTES + 1)
            if end < 0:
                line = self.utf8.count(b"\n", 0, start) + 1
                raise row_too_long(f"{self.name}, line {line}")
            start = end + 1

    def error(self, line: int, cause: str) -> InputError:
        return InputError(f"{self.name}, line {line}: {cause}")

    def _recode(self) -> bytes:
        encoding = self.encoding or json.detect_encoding(self.data).removesuffix("-sig")
        errors = OR_WINDOWS_1252 if encoding == "utf-8" and not self.encoding else "strict"
        expected = (
            f"{self.encoding} text" if self.encoding else "UTF-8, UTF-16 or Windows-1252 text"
        )
        advice = "Name its encoding, as in --encoding gb18030, or its format with --reader."
        try:
            data = self.data.decode(encoding, errors).encode()
        except LookupError:
            raise UsageError(f"There is no encoding {self.encoding!r}.") from None
        except UnicodeError as error:
            line = self.data.count(b"\n", 0, getattr(error, "start", 0)) + 1
            raise self.error(line, f"not {expected}. {advice}") from None
        if _is_binary(data):
            raise InputError(f"{self.name} is not {expected}. {advice}")
        return data


def _read_line_as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    """Decode the rest of a line that is not UTF-8. Concatenated files may differ in encoding."""
    assert isinstance(error, UnicodeDecodeError)
    if rest := WINDOWS_1252_LINE.match(error.object, error.start):
        return rest[0].decode("cp1252"), rest.end()
    raise error


codecs.register_error(OR_WINDOWS_1252, _read_line_as_windows_1252)


def _is_binary(data: bytes) -> bool:
    return data.count(0, 0, HEAD_BYTES) > min(len(data), HEAD_BYTES) / 20


def _is_utf8(data: bytes) -> bool:
    """Check for UTF-8 in chunks, so that a large file that needs no recoding is never copied."""
    chunks = (data[start : start + HEAD_BYTES] for start in range(0, len(data), HEAD_BYTES))
    try:
        return not _is_binary(data) and all(codecs.iterdecode(chunks, "utf-8"))
    except UnicodeError:
        return False


def row_too_long(place: str) -> LimitError:
    return LimitError(
        f"{place}: the row is longer than the limit of {limits.ROW_BYTES / limits.MIB:g} MiB."
        " Shorten it, or check the file's line ends and quotes."
    )


@dataclass(frozen=True)
class Table:
    """The contents of a file, as a reader returns them. Only `frame` is required."""

    frame: pl.DataFrame
    """The columns. Types are inferred for strings; numeric and `Enum` columns keep theirs."""
    matrix: Matrix | None = None
    """The features, if they have no column names. `frame` then holds the labels."""
    label: str | None = None
    """The column of labels, if the format says which it is."""
    text: str | None = None
    """The column of text, if the format says which it is."""
    lines: NDArray[np.integer[Any]] | None = None
    """The line, from 1, on which each row starts."""
    named: bool = True
    """False if the file has no header, so that `--columns` names the columns."""
    indexed: bool = False
    """True if `matrix` is sparse and only as wide as the highest index that the file mentions."""
    directives: Mapping[str, str] = field(default_factory=dict)
    name: str = ""
    """The source, for messages. evalkit fills it in."""
    given: Any = None
    """The original object, if the data was passed from Python. evalkit fills it in."""
    findings: Sequence[Finding] = ()
    """What the report should say about the file, such as a part of it that was not used."""
    class_names: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """For each column that the file stores as class numbers, the names that replaced them."""
    parts: Sequence[tuple[str, int]] = ()
    """The name and the row count of each file, if there are several. evalkit fills it in."""
    group: str | None = None
    """The column of groups, if the format says which it is."""

    def __len__(self) -> int:
        return self.frame.height if self.matrix is None else int(self.matrix.shape[0])

    def place(self, row: int) -> str:
        """Describe the location of a row (from 0) for a message, as in `a.csv, line 7`."""
        name, within = self.name, row
        for part, rows in self.parts:
            if within < rows:
                name = part
                break
            within -= rows
        where = f"row {within + 1}" if self.lines is None else f"line {self.lines[row]}"
        return f"{name}, {where}"


@dataclass(frozen=True)
class Reader(Component):
    """Reads one file format."""

    suffixes: ClassVar[tuple[str, ...]] = ()

    def claims(self, file: File) -> bool:
        """Return whether the file is clearly in this format. By default the suffix decides."""
        return file.suffix in self.suffixes

    def read(self, file: File, reading: ReadOptions) -> Table:
        """Read the file. Raise `file.error(line, cause)` for invalid content."""
        raise NotImplementedError
