"""The reader for Excel and OpenDocument workbooks."""

import shlex
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, ClassVar

import numpy as np
import polars as pl

from evalkit.core.dataset import Finding
from evalkit.core.errors import InputError, listing, suggestion
from evalkit.core.options import ReadOptions
from evalkit.io import compression, header, python_objects
from evalkit.io.column_names import normalize_name
from evalkit.io.header_detection import TITLE_ROWS
from evalkit.plugin.readers import File, Reader, Table

if TYPE_CHECKING:
    from fastexcel import ExcelSheet


class Excel(Reader):
    """An Excel or OpenDocument workbook. To name a sheet, write `FILE#SHEET`."""

    suffixes: ClassVar[tuple[str, ...]] = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")

    def claims(self, file: File) -> bool:
        # Many programs export delimited text under the name of a workbook.
        zipped = not compression.WORKBOOK.isdisjoint(compression.list_zip_members(file.data))
        return zipped or file.data.startswith(b"\xd0\xcf\x11\xe0")

    def read(self, file: File, reading: ReadOptions) -> Table:
        import fastexcel

        book = fastexcel.read_excel(file.data)
        load = partial(book.load_sheet, header_row=None, skip_rows=0)
        if file.sheet is not None and file.sheet not in book.sheet_names:
            hint = suggestion(file.sheet, book.sheet_names)
            raise InputError(f"{file.name}: there is no sheet {file.sheet!r}. {hint}")
        names = book.sheet_names if file.sheet is None else [file.sheet]
        sheets = [load(name, dtypes="string") for name in names]
        sheet = max(sheets, key=lambda each: (each.visible == "visible", each.height))
        cells = sheet.to_polars()
        # As strings, numbers are rounded to nine places; as numbers, words are lost.
        if any(column.str.contains(r"^-?(0|\d+\.\d+)$").any() for column in cells):
            numbers = load(sheet.name, dtypes="float").to_polars()
            cells = pl.DataFrame(list(map(_restore_precision, cells, numbers)))
        table = header.build_table(file, cells, np.arange(1, cells.height + 1), reading)
        others = [each for each in sheets if each is not sheet and each.height]
        if not others:
            return table
        if alike := [each.name for each in others if _has_same_columns(each, table)]:
            choices = " or ".join(_sheet_source(file, name) for name in (sheet.name, *alike[:4]))
            raise InputError(
                f"{file.name} has several sheets with the same columns. Name one, as in {choices}."
                " Another can be the --test set. To use them all, put their rows on one sheet."
            )
        message = (
            f"Of {file.name}, the sheet {sheet.name!r} was read, and not"
            f" {listing(each.name for each in others)}. To read another, give"
            f" {_sheet_source(file, others[0].name)}."
        )
        return replace(table, findings=(*table.findings, Finding("sheets_not_read", message)))


def _has_same_columns(sheet: "ExcelSheet", table: Table) -> bool:
    if sheet.visible != "visible" or sheet.height < 2:
        return False
    if not table.named:
        return sheet.width == table.frame.width
    names = set(map(normalize_name, table.frame.columns))
    top = sheet.to_polars().head(TITLE_ROWS).rows()
    return any(names == {normalize_name(cell) for cell in row if cell} for row in top)


def _sheet_source(file: File, sheet: str) -> str:
    return shlex.quote(f"{file.name}#{sheet}")


def _restore_precision(cells: pl.Series, numbers: pl.Series) -> pl.Series:
    rounded = (cells.cast(pl.Float64, strict=False) != numbers).fill_null(False)
    return cells.zip_with(~rounded, python_objects.as_text(numbers))
