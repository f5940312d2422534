"""The base class for file readers. Column roles, labels and types are decided after reading."""

import codecs
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import polars as pl
from numpy.typing import NDArray

from evalkit.core import limits
from evalkit.core.arrays import Matrix
from evalkit.core.component import Component
from evalkit.core.errors import InputError, LimitError, UsageError
from evalkit.core.options import ReadOptions

HEAD_BYTES = 2**16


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
        return data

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
        from charset_normalizer import from_bytes

        if self.encoding:
            try:
                return self.data.decode(self.encoding).encode()
            except LookupError:
                raise UsageError(f"There is no encoding {self.encoding!r}.") from None
            except UnicodeError as error:
                line = self.data.count(b"\n", 0, getattr(error, "start", 0)) + 1
                raise self.error(line, f"not {self.encoding} text. Check --encoding.") from None
        matches = from_bytes(self.data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1)
        best = matches.best()
        if best is None or _is_binary(data := str(best).encode()):
            raise InputError(
                f"{self.name} is not text in UTF-8, UTF-16 or Windows-1252. Name its encoding, as"
                " in --encoding gb18030, or its format with --reader."
            )
        return data


def _is_binary(data: bytes) -> bool:
    return data.count(0, 0, HEAD_BYTES) > min(len(data), HEAD_BYTES) / 20


def _is_utf8(data: bytes) -> bool:
    """Check for UTF-8 directly, because charset-normalizer can mistake its symbols for cp1252."""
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

    def __len__(self) -> int:
        return self.frame.height if self.matrix is None else int(self.matrix.shape[0])

    def place(self, row: int) -> str:
        """Describe the location of a row (from 0) for a message, as in `a.csv, line 7`."""
        where = f"row {row + 1}" if self.lines is None else f"line {self.lines[row]}"
        return f"{self.name}, {where}"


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
