"""The reader for Parquet files."""

import io
import json
from typing import ClassVar

import polars as pl

from evalkit.core.errors import InputError
from evalkit.core.options import ReadOptions
from evalkit.io import compression
from evalkit.io.column_names import LABELS, find_conventional
from evalkit.plugin.readers import File, Reader, Table

NO_LABEL = -1


class Parquet(Reader):
    """Apache Parquet."""

    suffixes: ClassVar[tuple[str, ...]] = (".parquet", ".pq")

    def claims(self, file: File) -> bool:
        return super().claims(file) or file.data[:4] == b"PAR1" == file.data[-4:]

    def read(self, file: File, reading: ReadOptions) -> Table:
        scan = pl.scan_parquet(file.data)
        cells = scan.select(pl.len()).collect().item() * len(scan.collect_schema())
        compression.check_size(cells, file.name)
        frame = scan.drop(pl.selectors.matches(r"^__index_level_\d+__$")).collect()
        class_names = _read_class_names(file, frame)
        frame = frame.with_columns(
            _name_classes(file, frame[n], class_names[n]) for n in class_names
        )
        is_label = len(class_names) == 1 and not find_conventional(LABELS, frame.columns)
        return Table(
            frame, label=next(iter(class_names)) if is_label else None, class_names=class_names
        )


def _read_class_names(file: File, frame: pl.DataFrame) -> dict[str, list[str]]:
    """Return the names of each `ClassLabel` column, from Hugging Face's metadata."""
    metadata = json.loads(pl.read_parquet_metadata(io.BytesIO(file.data)).get("huggingface", "{}"))
    features = metadata.get("info", {}).get("features") or {}
    return {
        name: feature["names"]
        for name in frame.select(pl.selectors.integer()).columns
        if isinstance(feature := features.get(name), dict) and feature.get("names")
    }


def _name_classes(file: File, codes: pl.Series, names: list[str]) -> pl.Series:
    if (
        row := (~codes.cast(pl.Int64).is_between(NO_LABEL, len(names) - 1)).index_of(True)
    ) is not None:
        raise InputError(
            f"{file.name}, row {row + 1}: {codes.name!r} is {codes[row]}, but the file's metadata"
            f" names only {len(names):,} classes. Save it again with the right ClassLabel."
        )
    named = codes.cast(pl.Int64).replace_strict(dict(enumerate(names)), default=None)
    return named.cast(pl.Enum(sorted(set(names))))
