"""Parquet, workbooks and arrays."""

import io
import math
from dataclasses import dataclass
from functools import partial
from typing import ClassVar

import numpy as np
import polars as pl

from evalkit.core.errors import InputError, listing
from evalkit.core.options import ReadOptions
from evalkit.io import compression, header, python_objects
from evalkit.plugin.readers import File, Reader, Table


@dataclass(frozen=True)
class Parquet(Reader):
    """Apache Parquet."""

    suffixes: ClassVar[tuple[str, ...]] = (".parquet", ".pq")

    def claims(self, file: File) -> bool:
        return super().claims(file) or file.data[:4] == b"PAR1" == file.data[-4:]

    def read(self, file: File, reading: ReadOptions) -> Table:
        scan = pl.scan_parquet(file.data)
        cells = scan.select(pl.len()).collect().item() * len(scan.collect_schema())
        compression.check_size(cells, file.name)
        return Table(scan.drop(pl.selectors.matches(r"^__index_level_\d+__$")).collect())


@dataclass(frozen=True)
class Excel(Reader):
    """An Excel or OpenDocument workbook: the sheet with the most rows."""

    suffixes: ClassVar[tuple[str, ...]] = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")

    def claims(self, file: File) -> bool:
        # Many programs export delimited text under the name of a workbook.
        zipped = not compression.WORKBOOK.isdisjoint(compression.members(file.data))
        return zipped or file.data.startswith(b"\xd0\xcf\x11\xe0")

    def read(self, file: File, reading: ReadOptions) -> Table:
        import fastexcel

        book = fastexcel.read_excel(file.data)
        load = partial(book.load_sheet, header_row=None, skip_rows=0)
        sheets = (load(name, dtypes="string") for name in book.sheet_names)
        sheet = max(sheets, key=lambda each: (each.visible == "visible", each.height))
        cells = sheet.to_polars()
        # As strings, numbers are rounded to nine places; as numbers, words are lost.
        if any(column.str.contains(r"^-?(0|\d+\.\d+)$").any() for column in cells):
            numbers = load(sheet.name, dtypes="float").to_polars()
            cells = pl.DataFrame(list(map(_unrounded, cells, numbers)))
        return header.tabulate(file, cells, np.arange(1, cells.height + 1), reading)


def _unrounded(cells: pl.Series, numbers: pl.Series) -> pl.Series:
    rounded = (cells.cast(pl.Float64, strict=False) != numbers).fill_null(False)
    return cells.zip_with(~rounded, python_objects.as_text(numbers))


@dataclass(frozen=True)
class Npz(Reader):
    """A NumPy archive with the arrays `X` and `y`."""

    suffixes: ClassVar[tuple[str, ...]] = (".npz",)

    def claims(self, file: File) -> bool:
        arrays = any(name.endswith(".npy") for name in compression.members(file.data))
        return super().claims(file) or arrays

    def read(self, file: File, reading: ReadOptions) -> Table:
        with np.load(io.BytesIO(file.data), allow_pickle=False) as archive:
            arrays = {name.lower(): name for name in archive.files}
            if "x" not in arrays:
                raise InputError(
                    f"{file.name} holds {listing(archive.files)}, but needs X and y."
                    " Write it with numpy.savez(file, X=X, y=y)."
                )
            labels = archive[arrays["y"]] if "y" in arrays else None
            return python_objects.from_arrays(archive[arrays["x"]], labels)


@dataclass(frozen=True)
class Idx(Reader):
    """MNIST's IDX arrays. Give the two files as `idx:IMAGES,LABELS`."""

    types: ClassVar = {8: "u1", 9: "i1", 11: ">i2", 12: ">i4", 13: ">f4", 14: ">f8"}

    def claims(self, file: File) -> bool:
        start = file.data[:4]
        return len(start) == 4 and start[:2] == b"\0\0" and start[2] in self.types and start[3] > 0

    def read(self, file: File, reading: ReadOptions) -> Table:
        if not self.claims(file):
            raise InputError(f"{file.name} does not start as an IDX file does.")
        kind, start = np.dtype(self.types[file.data[2]]), 4 + 4 * file.data[3]
        shape = [int.from_bytes(file.data[at : at + 4]) for at in range(4, start, 4)]
        size = start + math.prod(shape) * kind.itemsize
        if size != len(file.data) or 0 in shape:
            raise InputError(
                f"{file.name} has {len(file.data):,} bytes, which does not fit its shape"
                f" {listing(shape)}. It may have been cut short."
            )
        values = np.frombuffer(file.data, kind, offset=start).reshape(shape[0], -1)
        return Table(pl.DataFrame(), values.astype(kind.newbyteorder("="), copy=False))
