"""Checks the paths that options ask to write to, and writes tables as CSV or Parquet."""

import os
from collections.abc import Sequence
from pathlib import Path

import polars as pl

from evalkit.core.errors import UsageError
from evalkit.core.options import DisplayOptions, FilePath, ReportOptions, SaveOptions
from evalkit.io.atomic_write import write_atomically
from evalkit.io.runs.folder import RunFolder

_PREDICTION_COLUMNS = ("row", "repeat", "fold", "id", "group", "label")
_ERROR_COLUMNS = (*_PREDICTION_COLUMNS, "kind", "margin", "confidence", "text")
_FILE_SUFFIXES = (".html", ".json", ".md", ".tex", ".txt", ".pdf", ".csv")
_FORMULA = r"^'*[=+\-@\t\r]"
_NUMBER = r"^[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?$"


def check_outputs(options: ReportOptions, inputs: Sequence[object] = ()) -> None:
    """Refuse, before any work, to write where that would fail or destroy one of the inputs."""
    if (out := options.out) is not None:
        if Path(out).suffix.lower() in _FILE_SUFFIXES and not Path(out).is_dir():
            raise UsageError(
                f"--out names a folder for the whole run, and {out} looks like a file. For the "
                "report alone, choose a --format and redirect it with >."
            )
        RunFolder.validate(out)
    tables = [each for each in (options.save_predictions, options.save_errors) if each is not None]
    for table in tables:
        check_table_path(table, inputs, out)
    if len({Path(table).resolve() for table in tables}) < len(tables):
        raise UsageError("--save-predictions and --save-errors need different files.")
    check_plots(options)


def check_plots(options: DisplayOptions) -> None:
    if options.plots is not None:
        folder = Path(options.plots).absolute()
        nearest = next(each for each in (folder, *folder.parents) if os.path.lexists(each))
        if not nearest.is_dir() or not os.access(nearest, os.W_OK):
            raise UsageError(f"Cannot write plots in {options.plots}: give a writable folder.")
    elif "plot_format" in options.given:
        raise UsageError("--plot-format goes with --plots DIR.")


def check_table_path(
    table: FilePath | None, inputs: Sequence[object], out: FilePath | None = None
) -> None:
    """Check one file to write. It may be in the folder `out`, which need not exist yet."""
    if table is None:
        return
    path = Path(table)
    in_run = out is not None and path.parent.resolve() == Path(out).resolve()
    if path.is_dir() or not (in_run or (path.parent.is_dir() and os.access(path.parent, os.W_OK))):
        raise UsageError(f"Cannot write {path}: give a file in a folder that you may write to.")
    if path.suffix.lower() not in (".csv", ".tsv", ".parquet"):
        raise UsageError(f"Cannot tell the format of {path}: end it in .csv, .tsv or .parquet.")
    for given in (str(each) for each in inputs if isinstance(each, str | Path)):
        for source in (given, *(part.rpartition("=")[2] for part in given.split(","))):
            if path.exists() and os.path.exists(source) and path.samefile(source):  # noqa: PTH110
                raise UsageError(f"{path} is an input; writing to it would destroy it.")


def check_system_names(names: Sequence[str], options: SaveOptions) -> None:
    """Refuse a system whose name is also a column of a table that is to be saved."""
    for table, path, columns in (
        ("predictions", options.save_predictions, _PREDICTION_COLUMNS),
        ("errors", options.save_errors, _ERROR_COLUMNS),
    ):
        for name in set(names) & set(columns) if path is not None else ():
            raise UsageError(f"Saved {table} have a column {name!r}; rename that system.")


def write_table(table: pl.DataFrame, destination: FilePath) -> None:
    suffix = Path(destination).suffix.lower()
    with write_atomically(Path(destination)) as draft:
        if suffix == ".parquet":
            table.write_parquet(draft)
        else:
            escape_formulas(table).write_csv(draft, separator="\t" if suffix == ".tsv" else ",")


def escape_formulas(table: pl.DataFrame) -> pl.DataFrame:
    """Put an apostrophe before every cell that a spreadsheet would run as a formula."""

    def escape(text: pl.Series) -> pl.Series:
        risky = text.str.contains(_FORMULA) & ~text.str.contains(_NUMBER)
        return ("'" + text).zip_with(risky.fill_null(False), text) if risky.any() else text

    headers = escape(pl.Series(table.columns, dtype=pl.String))
    cells = (escape(column) if column.dtype == pl.String else column for column in table)
    return pl.DataFrame(dict(zip(headers, cells, strict=True)))
