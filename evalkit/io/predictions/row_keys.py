"""Compact integer keys for the lines of a file, which make joins fast."""

import tempfile
import weakref
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from evalkit.core import limits
from evalkit.core.arrays import Codes
from evalkit.core.errors import InputError

ABSENT = -1
_HELD_BYTES = 64 * limits.MIB


@dataclass(frozen=True)
class RowKeys:
    """An integer key for each line. Their sorted order does not depend on the file's order."""

    distinct: NDArray[Any]
    """The distinct keys, in ascending order."""
    index: Codes
    """Each line's position in `distinct`."""

    @classmethod
    def of(cls, numbers: NDArray[Any]) -> Self:
        """Compute `numpy.unique` with its inverse, in half the memory."""
        order = numbers.argsort().astype(np.int32)
        numbers = numbers[order]
        new = np.r_[True, numbers[1:] != numbers[:-1]]
        index = np.empty_like(order)
        index[order] = np.cumsum(new, dtype=np.int32) - 1
        return cls(numbers if new.all() else numbers[new], index)

    @classmethod
    def by_position(cls, lines: int) -> Self:
        numbers = np.arange(lines, dtype=np.int32)
        return cls(numbers, numbers)

    def __len__(self) -> int:
        return len(self.distinct)

    def positions_in(self, other: Self) -> Codes:
        """Return each line's position among the other's distinct keys, or `ABSENT`."""
        if np.array_equal(self.distinct, other.distinct):
            return self.index
        at = other.distinct.searchsorted(self.distinct).astype(np.int32)
        at[other.distinct.take(at, mode="clip") != self.distinct] = ABSENT
        return at[self.index]


class RowIds:
    """A file's ids. Large sets are kept in a temporary file, to free memory for the next file."""

    def __init__(self, ids: pl.Series) -> None:
        self.name = ids.name
        # Two of ten million ids share a 64-bit hash once in 370,000 files, and are then rejected.
        self.keys = RowKeys.of(ids.hash().to_numpy())
        self._held = ids if ids.estimated_size() <= _HELD_BYTES else None
        if self._held is None:
            try:
                self._file = tempfile.TemporaryFile()  # noqa: SIM115
                weakref.finalize(self, self._file.close)
                ids.to_frame().write_ipc(self._file)
            except (OSError, pl.exceptions.PolarsError) as error:
                raise InputError(
                    f"There is no room for the ids in a temporary file: {error}. Free some disk "
                    "space, or set TMPDIR."
                ) from error

    def text(self) -> pl.Series:
        if self._held is not None:
            return self._held
        self._file.seek(0)
        return pl.read_ipc(self._file).to_series()


def gather_lines(column: pl.Series, lines: Codes) -> pl.Series:
    """Take values by line, with null for `ABSENT`. One chunk lets strings be taken uncopied."""
    at = pl.Series(lines)
    return column.rechunk().gather(at if lines.min(initial=0) >= 0 else at.set(at == ABSENT, None))
