"""The reader for Parquet files."""

from typing import ClassVar

import polars as pl

from evalkit.core.options import ReadOptions
from evalkit.io import compression
from evalkit.plugin.readers import File, Reader, Table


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
