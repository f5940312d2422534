"""Tables for other programs: CSV or Parquet, written whole or not at all."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from evalkit.analysis.classification.errors import Mistakes
from evalkit.core.errors import UsageError
from evalkit.core.run import Run
from evalkit.io.atomic_write import replacing

RESERVED = ("row", "repeat", "fold", "id", "group", "label")
RESERVED_IN_ERRORS = (*RESERVED, "kind", "margin", "confidence", "text")
_FORMULA = r"^'*[=+\-@\t\r]"
_NUMBER = r"^[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?$"


def predictions_table(run: Run) -> pl.DataFrame:
    """A line for each tested row of each repeat, in file order, with a column for each system."""
    rows, sizes = run.rows, [len(fold.test) for fold in run.folds]
    tested = np.concatenate([fold.test for fold in run.folds])
    repeats = np.array([fold.repeat for fold in run.folds])
    numbers = np.arange(len(repeats)) - np.searchsorted(repeats, repeats)
    names = pl.Series([*rows.classes, None], dtype=pl.String)  # NO_CLASS takes the last.
    columns = {
        "row": rows.positions[tested],
        "repeat": np.repeat(repeats, sizes),
        "fold": np.repeat(numbers, sizes),
        "id": None if rows.ids is None else rows.ids.gather(tested),
        "group": None if rows.groups is None else rows.groups.gather(tested),
        "label": names.gather(rows.labels[tested]),
    }
    for system in run.systems:
        if not system.error:
            columns[system.name] = names.gather(np.concatenate([p.labels for p in system.tested]))
    present = {name: column for name, column in columns.items() if column is not None}
    return pl.DataFrame(present).sort("repeat", "row")


def errors_table(run: Run, mistakes: Mistakes) -> pl.DataFrame:
    """A line for each row that any system got wrong, the likeliest errors in the labels first."""
    rows, taken = run.rows, mistakes.rows
    names = pl.Series([*rows.classes, None], dtype=pl.String)
    said = {each.name: own for each, own in zip(mistakes.systems, mistakes.said, strict=True)}
    columns = {
        "row": rows.positions[taken],
        "fold": mistakes.folds,
        "id": None if rows.ids is None else rows.ids.gather(taken),
        "group": None if rows.groups is None else rows.groups.gather(taken),
        "label": names.gather(mistakes.truth),
        **{each.name: names.gather(said[each.name]) for each in run.systems if not each.error},
        "kind": mistakes.kinds,
        "margin": mistakes.margin,
        "confidence": mistakes.confidence,
        "text": None if rows.text is None else rows.text.gather(taken),
    }
    for column in rows.columns:
        columns["column:" * (column.name in columns) + column.name] = column.gather(taken)
    present = {name: column for name, column in columns.items() if column is not None}
    return pl.DataFrame(present, nan_to_null=True)


def check_destination(destination: str | None, options: Mapping[str, Any]) -> None:
    """Refuse, before any work, a file that cannot be written or that is one of the inputs."""
    if destination is None:
        return
    path = Path(destination)
    in_run = "out" in options and path.parent.resolve() == Path(options["out"]).resolve()
    if path.is_dir() or not (in_run or (path.parent.is_dir() and os.access(path.parent, os.W_OK))):
        raise UsageError(f"Cannot write {path}: give a file in a folder that you may write to.")
    if path.suffix.lower() not in (".csv", ".tsv", ".parquet"):
        raise UsageError(f"Cannot tell the format of {path}: end it in .csv, .tsv or .parquet.")
    for source in _paths([options.get(key) for key in ("data", "test", "on", "truth", "files")]):
        if path.exists() and os.path.exists(source) and path.samefile(source):  # noqa: PTH110
            raise UsageError(f"{path} is an input; writing to it would destroy it.")


def _paths(value: object) -> Iterator[str]:
    if isinstance(value, str | Path):
        yield str(value)
        yield from (part.rpartition("=")[2] for part in str(value).split(","))
    elif isinstance(value, list | dict):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _paths(each)


def write_table(table: pl.DataFrame, destination: str | Path) -> None:
    path = Path(destination)
    with replacing(path) as draft:
        if path.suffix.lower() == ".parquet":
            table.write_parquet(draft)
        else:
            inert(table).write_csv(draft, separator="\t" if path.suffix.lower() == ".tsv" else ",")


def inert(table: pl.DataFrame) -> pl.DataFrame:
    """An apostrophe goes before whatever a spreadsheet would run as a formula."""

    def quoted(text: pl.Series) -> pl.Series:
        risky = text.str.contains(_FORMULA) & ~text.str.contains(_NUMBER)
        return ("'" + text).zip_with(risky.fill_null(False), text) if risky.any() else text

    headers = quoted(pl.Series(table.columns, dtype=pl.String))
    cells = (quoted(column) if column.dtype == pl.String else column for column in table)
    return pl.DataFrame(dict(zip(headers, cells, strict=True)))
