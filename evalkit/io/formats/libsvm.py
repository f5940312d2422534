"""The reader for LIBSVM's sparse format."""

import re
from typing import ClassVar

import numpy as np
import polars as pl

from evalkit.core import limits
from evalkit.core.errors import LimitError
from evalkit.core.options import ReadOptions
from evalkit.plugin.readers import File, Reader, Table

ROW = re.compile(r"\S+(\s+(\d+|qid):[-+.\deE]+)+\s*(#.*)?")
BATCH = 50_000  # Lines at a time, so that their pairs are never all held as strings.


class Libsvm(Reader):
    """LIBSVM and SVMlight: a label, then `index:value` pairs. The matrix stays sparse."""

    suffixes: ClassVar[tuple[str, ...]] = (".libsvm", ".svm", ".svmlight")

    def claims(self, file: File) -> bool:
        rows = [line for line in file.head if ":" in line and not line.startswith("#")][:20]
        bare = sum(":" not in line and " " in line and line[0] != "#" for line in file.head[:20])
        valid = sum(bool(ROW.fullmatch(row)) for row in rows)
        return super().claims(file) or valid > max(len(rows) / 2, bare)

    def read(self, file: File, reading: ReadOptions) -> Table:
        from scipy.sparse import csr_array

        line = pl.col("line").str.replace_all(r"#.*|\sqid:\S+", "")
        lines = file.lines().with_columns(line).filter(pl.col("line") != "")
        if lines.is_empty():
            return Table(pl.DataFrame())
        batches = [_parse_batch(file, batch) for batch in lines.iter_slices(BATCH)]
        rows, pairs = map(pl.concat, zip(*batches, strict=True))
        indices = pairs["index"].to_numpy(writable=True)
        starts = np.r_[0, rows["pairs"].to_numpy().cumsum(dtype=np.int64)].astype(np.int32)
        shape = (rows.height, int(indices.max(initial=0)) + 1)
        matrix = csr_array((pairs["value"].to_numpy(writable=True), indices, starts), shape)
        matrix.sum_duplicates()
        numbers = lines["number"].to_numpy()
        if len(twice := np.flatnonzero(np.diff(matrix.indptr) != rows["pairs"].to_numpy())):
            raise file.error(numbers[twice[0]], "an index appears twice. Give each one value.")
        return Table(rows.select("label"), matrix, "label", lines=numbers, indexed=True)


def _parse_batch(file: File, lines: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    tokens = pl.col("line").str.replace_all("\t", " ", literal=True).str.split(" ")
    token, parts = pl.col("line"), pl.col("line").str.splitn(":", 2).struct
    split = lines.with_columns(tokens).explode("line").filter(token != "")
    is_label = (pl.col("number").diff() != 0).fill_null(True) & ~token.str.contains(":")
    pairs = split.filter(~is_label).with_columns(
        index=parts[0].cast(pl.Int64, strict=False), value=parts[1].cast(pl.Float64, strict=False)
    )
    valid = (pl.col("index") >= 0) & pl.col("value").is_finite()
    for number, pair in pairs.filter(~valid.fill_null(False))[:1, :2].rows():
        raise file.error(number, f"{pair[:40]!r} is not an index:value pair, such as 3:0.5.")
    for number, pair in pairs.filter(pl.col("index") > limits.FEATURES)[:1, :2].rows():
        raise LimitError(
            f"{file.name}, line {number}: the index of {pair} is past the limit of"
            f" {limits.FEATURES:,} features. Number the features without gaps."
        )
    ends = pairs["number"].search_sorted(lines["number"], side="right").to_numpy()
    rows = lines.select(
        label=token.str.extract(r"^([^\s:]+)(?:\s|$)"), pairs=np.diff(ends, prepend=0)
    )
    return rows, pairs.select(pl.col("index").cast(pl.Int32), "value")
