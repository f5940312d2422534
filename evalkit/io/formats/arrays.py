"""The readers for NumPy archives and MNIST's IDX arrays."""

import io
import math
from dataclasses import replace
from typing import ClassVar

import numpy as np
import polars as pl

from evalkit.core.dataset import Finding
from evalkit.core.errors import InputError, listing
from evalkit.core.options import ReadOptions
from evalkit.io import compression, python_objects
from evalkit.plugin.readers import File, Reader, Table


class Npz(Reader):
    """A NumPy archive with the arrays `X`, `y` and, optionally, `groups`."""

    suffixes: ClassVar[tuple[str, ...]] = (".npz",)

    def claims(self, file: File) -> bool:
        arrays = any(name.endswith(".npy") for name in compression.list_zip_members(file.data))
        return super().claims(file) or arrays

    def read(self, file: File, reading: ReadOptions) -> Table:
        with np.load(io.BytesIO(file.data), allow_pickle=False) as archive:
            arrays = {name.lower(): name for name in archive.files}
            if "x" not in arrays:
                raise InputError(
                    f"{file.name} holds {listing(archive.files)}, but needs X and y."
                    " Write it with numpy.savez(file, X=X, y=y)."
                )
            labels = archive[arrays.pop("y")] if "y" in arrays else None
            table = python_objects.from_arrays(archive[arrays.pop("x")], labels)
            if name := arrays.pop("groups", None) or arrays.pop("group", None):
                groups = python_objects.to_series(archive[name], name)
                if len(groups) != len(table):
                    raise InputError(
                        f"{file.name}: X has {len(table):,} rows, but {name} has {len(groups):,}."
                    )
                table = replace(table, frame=pl.DataFrame([*table.frame, groups]), group=name)
        if not arrays:
            return table
        message = (
            f"Of {file.name}, only X, y and groups are read, and not {listing(arrays.values())}."
        )
        return replace(table, findings=[Finding("arrays_not_read", message)])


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
