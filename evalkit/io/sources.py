"""Opens each kind of data source, chooses its reader, and returns a `Table`."""

import os
import re
from dataclasses import replace
from functools import partial
from glob import glob
from importlib.resources import files
from pathlib import Path
from typing import Any

import polars as pl

from evalkit.core import limits
from evalkit.core.errors import EvalkitError, InputError, UsageError, suggestion
from evalkit.core.options import ReadOptions
from evalkit.io import python_objects
from evalkit.io.compression import open_file
from evalkit.io.folders import read_folder
from evalkit.io.formats.arrays import Idx
from evalkit.io.formats.excel import Excel
from evalkit.io.parts import read_parts
from evalkit.io.reader_choice import choose_reader, is_plugin_archive
from evalkit.pipeline.registry import Registry
from evalkit.plugin.readers import File, Table, row_too_long

SHEET = re.compile(rf"(.+?(?:{'|'.join(map(re.escape, Excel.suffixes))}))#(.+)", re.IGNORECASE)


def open_source(source: Any, reading: ReadOptions, registry: Registry) -> Table | File:
    """Return a source as a table, or as a file that still needs a reader."""
    if isinstance(source, tuple) and len(source) == 2 and not isinstance(source[0], str):
        return replace(python_objects.from_arrays(*source), name="(X, y)")
    if python_objects.is_frame(source):
        return replace(python_objects.from_frame(source), name="data frame")
    if not isinstance(source, str | os.PathLike):
        return replace(python_objects.from_arrays(source), name="X")
    name = os.fspath(source)
    path = os.path.expanduser(name)  # noqa: PTH111 (Path raises for a name that is too long)
    read_file = partial(_read_path, registry=registry)
    if os.path.isdir(path):  # noqa: PTH112
        table = read_folder(Path(path), reading, read_file)
    elif os.path.exists(path):  # noqa: PTH110
        return _open_path(name, reading, registry)
    elif found := SHEET.fullmatch(name):
        return replace(open_file(found[1], None), name=name, sheet=found[2])
    elif "*" in name and (paths := sorted(filter(Path.is_file, map(Path, glob(path))))):  # noqa: PTH207
        root = Path(os.path.commonpath([each.parent for each in paths]))
        table = read_parts(paths, reading, read_file, root)
    elif name.startswith("example:"):
        table = _load_example(name.removeprefix("example:"))
    elif name.startswith("idx:"):
        table = _read_idx_pair(name.removeprefix("idx:").split(","), reading)
    elif re.fullmatch(r"[^=/]+=.+", name):
        table = _read_class_files(name, reading)
    else:
        return _open_path(name, reading, registry)
    return replace(table, name=name)


def read_source(source: Table | File, reading: ReadOptions, registry: Registry) -> Table:
    """Read an opened source, and check that it has rows and that none is too long."""
    table = source if isinstance(source, Table) else _read_file(source, reading, registry)
    if not len(table):
        found = "has a header but no rows" if table.frame.width else "is empty"
        raise InputError(f"{table.name} {found}. Check that it is the data you meant.")
    # Polars reads `*` and `^...$` as patterns, so pad them. Name matching ignores padding.
    if patterns := [name for name in table.frame.columns if re.fullmatch(r"\*|\^.*\$", name)]:
        columns = [c.alias(f"{c.name} ") if c.name in patterns else c for c in table.frame]
        table = replace(table, frame=pl.DataFrame(columns))
    for column in table.frame.select(pl.col(pl.String)):
        if column.estimated_size() > limits.ROW_BYTES:
            row = (column.str.len_bytes() > limits.ROW_BYTES).index_of(True)
            if row is not None:
                raise row_too_long(table.place(row))
    return table


def _open_path(path: str, reading: ReadOptions, registry: Registry) -> File:
    is_own_format = partial(is_plugin_archive, reading=reading, registry=registry)
    return open_file(path, reading.encoding, is_own_format)


def _read_path(path: str, reading: ReadOptions, registry: Registry) -> Table:
    return _read_file(_open_path(path, reading, registry), reading, registry)


def _read_file(file: File, reading: ReadOptions, registry: Registry) -> Table:
    if not file.data or file.data.isspace():
        return Table(pl.DataFrame(), name=file.name)
    reader = choose_reader(file, reading, registry)
    try:
        reader.prepare()
        return replace(reader.read(file, reading), name=file.name, given=None)
    except EvalkitError:
        raise
    except (Exception, pl.exceptions.PanicException) as error:
        cause = str(error).partition("\n")[0].rstrip(".") or type(error).__name__
        raise InputError(
            f"{file.name} cannot be read as {reader.name}: {cause}."
            " If it is in another format, name that with --reader."
        ) from error


def _load_example(name: str) -> Table:
    if name == "tickets":
        data = files("evalkit.io").joinpath("examples", "tickets.tsv").read_bytes()
        return Table(pl.read_csv(data, separator="\t", quote_char=None))
    if name == "digits":
        from sklearn.datasets import load_digits

        return replace(python_objects.from_arrays(*load_digits(return_X_y=True)), given=None)
    raise UsageError(f"There is no example {name!r}. {suggestion(name, ['tickets', 'digits'])}")


def _read_idx_pair(paths: list[str], reading: ReadOptions) -> Table:
    if len(paths) != 2:
        raise UsageError("Name two IDX files, as in idx:IMAGES,LABELS.")
    images, labels = (Idx().read(open_file(path, None), reading) for path in paths)
    assert labels.matrix is not None
    if labels.matrix.shape != (len(images), 1):
        raise InputError(
            f"{paths[1]} does not hold one label for each of the {len(images):,} rows of"
            f" {paths[0]}. Name a matching pair, as in idx:IMAGES,LABELS."
        )
    return replace(python_objects.from_arrays(images.matrix, labels.matrix), given=None)


def _read_class_files(spec: str, reading: ReadOptions) -> Table:
    parts = []
    for pair in re.split(r",(?=[^,=]+=)", spec):
        label, _, path = (each.strip() for each in pair.partition("="))
        lines = open_file(path, reading.encoding).lines()
        if lines.is_empty():
            raise InputError(f"{path} is empty, so the class {label!r} has no rows.")
        parts.append(lines.select(label=pl.lit(label), text="line"))
    return Table(pl.concat(parts), label="label", text="text")
