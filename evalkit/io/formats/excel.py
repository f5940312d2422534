"""The reader for Excel and OpenDocument workbooks."""

from functools import partial
from typing import ClassVar

import numpy as np
import polars as pl

from evalkit.core.options import ReadOptions
from evalkit.io import compression, header, python_objects
from evalkit.plugin.readers import File, Reader, Table


class Excel(Reader):
    """An Excel or OpenDocument workbook: the sheet with the most rows."""

    suffixes: ClassVar[tuple[str, ...]] = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")

    def claims(self, file: File) -> bool:
        # Many programs export delimited text under the name of a workbook.
        zipped = not compression.WORKBOOK.isdisjoint(compression.list_zip_members(file.data))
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
            cells = pl.DataFrame(list(map(_restore_precision, cells, numbers)))
        return header.build_table(file, cells, np.arange(1, cells.height + 1), reading)


def _restore_precision(cells: pl.Series, numbers: pl.Series) -> pl.Series:
    rounded = (cells.cast(pl.Float64, strict=False) != numbers).fill_null(False)
    return cells.zip_with(~rounded, python_objects.as_text(numbers))
