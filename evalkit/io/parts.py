"""Joins the part files of one table, as Spark, Dask and Hugging Face write them."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import polars as pl

from evalkit.core.errors import InputError, listing
from evalkit.core.options import ReadOptions
from evalkit.io.compression import find_suffix
from evalkit.io.formats.json import Json
from evalkit.plugin.readers import Table

ReadFile = Callable[[str, ReadOptions], Table]

PARTITION = re.compile(r"(\w[\w .-]*)=(.*)")
"""A folder such as `label=spam`, which holds the value of a column that its files lack."""
NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"


def read_parts(
    paths: Sequence[Path], reading: ReadOptions, read_file: ReadFile, root: Path
) -> Table:
    """Read files as one table. The partition folders below `root` become columns."""
    tables = _share_header([read_file(str(path), reading) for path in paths], reading, read_file)
    tables = [each for each in tables if len(each)]
    if not tables:
        return Table(pl.DataFrame())
    first = tables[0]
    for each in tables:
        _check_columns(each, first)
    frames = [_add_partitions(each.frame, Path(each.name).relative_to(root)) for each in tables]
    if len({tuple(frame.dtypes) for frame in frames}) > 1:
        frames = [frame.with_columns(pl.selectors.enum().cast(pl.Categorical)) for frame in frames]
    lines = [each.lines for each in tables if each.lines is not None]
    return replace(
        first,
        frame=pl.concat(frames, how="diagonal_relaxed"),
        lines=np.concatenate(lines) if len(lines) == len(tables) else None,
        parts=[(each.name, len(each)) for each in tables],
        findings=[finding for each in tables for finding in each.findings],
        class_names=first.class_names
        if all(t.class_names == first.class_names for t in tables)
        else {},
    )


def _share_header(tables: list[Table], reading: ReadOptions, read_file: ReadFile) -> list[Table]:
    """Name the columns of parts without a header as the other parts, or `--columns`, name them."""
    unnamed = next((each for each in tables if not each.named), None)
    if unnamed is None:
        return tables
    # The first row of a short part may only have looked like a header.
    headerless = replace(reading, columns=reading.columns or unnamed.frame.columns)
    tables = [read_file(each.name, headerless) if each.named else each for each in tables]
    headers = (each.frame.columns for each in tables if each.named and each.frame.width)
    names = list(reading.columns) or next(headers, [])
    return [
        replace(
            each,
            frame=each.frame.rename(dict(zip(each.frame.columns, names, strict=True))),
            named=True,
        )
        if not each.named and each.frame.width == len(set(names)) == len(names)
        else each
        for each in tables
    ]


def _check_columns(table: Table, first: Table) -> None:
    if table.matrix is not None:
        raise InputError(f"{table.name} is one of several matrices. Join them into one file.")
    # JSON has no key for a missing value, so a part may lack a column.
    may_differ = find_suffix(table.name) in Json.suffixes
    columns, expected = set(table.frame.columns), set(first.frame.columns)
    if columns.isdisjoint(expected) if may_differ else columns != expected:
        raise InputError(
            f"{table.name} has the columns {listing(table.frame.columns, 10)}, but {first.name} has"
            f" {listing(first.frame.columns, 10)}. The parts of a table need the same columns."
        )


def _add_partitions(frame: pl.DataFrame, path: Path) -> pl.DataFrame:
    found = filter(None, map(PARTITION.fullmatch, path.parent.parts))
    return frame.with_columns(
        pl.lit(None if each[2] == NULL_PARTITION else unquote(each[2]), pl.String).alias(each[1])
        for each in found
        if each[1] not in frame
    )
