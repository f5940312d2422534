"""From the feature at each place of each row, to a sparse matrix of counts."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from evalkit.core.arrays import Codes, Matrix

NO_FEATURE = -1
_CACHED = 2**13
"""Places to work on at a time, so that the work stays in the processor's cache."""


def count_matrix(
    blocks: Sequence[Codes], widths: Sequence[int], offsets: NDArray[np.int64]
) -> Matrix:
    """Blocks of columns, side by side. Row i is `offsets[i]:offsets[i + 1]` of every block.

    A row and a column are packed into one number, so that one sort orders and groups them. That
    takes half the time of SciPy's row-by-row sort.
    """
    *bases, width = accumulate(widths, initial=0)
    bits, room, rows = width.bit_length(), len(blocks) * int(offsets[-1]), len(offsets) - 1
    index: Any = np.int32 if max(room, width) < 2**31 else np.int64
    data, columns, ends = np.empty(room, np.int32), np.empty(room, index), np.zeros(rows + 1, index)
    cuts = np.searchsorted(offsets, np.arange(0, offsets[-1], _CACHED))
    for first, last in pairwise(np.unique([0, *cuts, rows]).tolist()):
        kind = np.uint32 if (last - first + 1) << bits < 2**32 else np.uint64
        starts = np.arange(last - first + 1, dtype=kind) << bits
        row = np.repeat(starts[:-1], np.diff(offsets[first : last + 1]))
        keys = np.empty((len(blocks), len(row)), kind)
        for own, block, base in zip(keys, blocks, bases, strict=True):
            features = block[offsets[first] : offsets[last]]
            np.add(row, features + base, out=own, dtype=kind, casting="unsafe")
            own[features == NO_FEATURE] = starts[-1]
        ordered = np.sort(keys, axis=None)
        ordered = ordered[: np.searchsorted(ordered, starts[-1])]
        is_edge = np.ones(len(ordered) + 1, bool)
        np.not_equal(ordered[1:], ordered[:-1], out=is_edge[1:-1])
        edges = np.flatnonzero(is_edge)
        distinct = ordered.take(edges[:-1])
        filled = slice(ends[first], ends[first] + len(distinct))
        data[filled], columns[filled] = np.diff(edges), distinct & (2**bits - 1)
        ends[first : last + 1] = filled.start + np.searchsorted(distinct, starts)
    counts = sparse.csr_array((data[: ends[-1]], columns[: ends[-1]], ends), (rows, width))
    counts.has_canonical_format = True
    return counts
