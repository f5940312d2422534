"""Readers turn a file into named columns. Roles, labels and types are settled afterwards."""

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
    """As the user gave it."""
    data: bytes = field(repr=False)
    """Already unpacked."""
    suffix: str = ""
    """In lower case, without that of the compression: `.csv` for `a.CSV.gz`."""
    encoding: str | None = None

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
        """The first lines that are not blank, trimmed, to tell a format by. Empty if not text."""
        try:
            lines = self.utf8[:HEAD_BYTES].decode(errors="ignore").split("\n")
        except InputError:
            return []
        whole = lines[:-1] if len(self.utf8) > HEAD_BYTES and len(lines) > 1 else lines
        return [line.strip(" ") for line in whole if line.strip()]

    def lines(self, *, trim: bool = True) -> pl.DataFrame:
        """The lines that are not blank: each one's `number`, from 1, and the `line`."""
        self.check_lines()
        numbered = pl.read_lines(self.utf8, row_index_name="number", row_index_offset=1)
        trimmed = numbered["line"].str.strip_chars()
        return (numbered.with_columns(trimmed) if trim else numbered).filter(trimmed != "")

    def check_lines(self) -> None:
        """Refuse a line that is longer than a row may be."""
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
        found = from_bytes(self.data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1)
        best = found.best()
        if best is None or _is_binary(data := str(best).encode()):
            raise InputError(
                f"{self.name} is not text in UTF-8, UTF-16 or Windows-1252. Name its encoding, as"
                " in --encoding gb18030, or its format with --reader."
            )
        return data


def _is_binary(data: bytes) -> bool:
    return data.count(0, 0, HEAD_BYTES) > min(len(data), HEAD_BYTES) / 20


def _is_utf8(data: bytes) -> bool:
    """Valid UTF-8 is not put to charset-normalizer, which can take its symbols for cp1252."""
    pieces = (data[at : at + HEAD_BYTES] for at in range(0, len(data), HEAD_BYTES))
    try:
        return not _is_binary(data) and all(codecs.iterdecode(pieces, "utf-8"))
    except UnicodeError:
        return False


def row_too_long(place: str) -> LimitError:
    return LimitError(
        f"{place}: the row is longer than the limit of {limits.ROW_BYTES / limits.MIB:g} MiB."
        " Shorten it, or check the file's line ends and quotes."
    )


@dataclass(frozen=True)
class Table:
    """What a reader found. Only `frame` is required."""

    frame: pl.DataFrame
    """String columns are typed by their values; numeric and `Enum` columns are taken as such."""
    matrix: Matrix | None = None
    """The features, where they have no names. `frame` then holds the labels."""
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
    """The object that Python passed. evalkit fills it in."""

    def __len__(self) -> int:
        return self.frame.height if self.matrix is None else int(self.matrix.shape[0])

    def place(self, row: int) -> str:
        """Where the row (from 0) is, for a message: `a.csv, line 7`."""
        where = f"row {row + 1}" if self.lines is None else f"line {self.lines[row]}"
        return f"{self.name}, {where}"


@dataclass(frozen=True)
class Reader(Component):
    """Reads one file format."""

    suffixes: ClassVar[tuple[str, ...]] = ()

    def claims(self, file: File) -> bool:
        """Whether the file is plainly in this format. By default its suffix tells."""
        return file.suffix in self.suffixes

    def read(self, file: File, reading: ReadOptions) -> Table:
        """The file's rows. Raise `file.error(line, cause)` for what cannot be read."""
        raise NotImplementedError
