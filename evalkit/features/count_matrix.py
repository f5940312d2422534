"""Builds a sparse count matrix from the feature id at each token position."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from evalkit.core.arrays import Codes, Index, Mask, Matrix

NO_FEATURE = -1
_CACHED = 2**13
"""The number of positions processed at a time, small enough to fit in the CPU cache."""


def drop_missing(ids: Index, offsets: Index) -> tuple[Mask, Any]:
    """Return a mask of the ids that are not `NO_FEATURE`, and the row offsets of those alone."""
    missing = ids == NO_FEATURE
    dropped = np.searchsorted(np.flatnonzero(missing), offsets).astype(offsets.dtype, copy=False)
    return ~missing, offsets - dropped


def count_matrix(
    blocks: Sequence[Codes], widths: Sequence[int], offsets: NDArray[np.int64]
) -> Matrix:
    """Count feature ids per row. Row i is `offsets[i]:offsets[i + 1]` of every block of ids.

    Each block gives its own range of columns. A row and a column are packed into one integer, so
    that one sort orders and groups them. That takes half the time of SciPy's row-by-row sort.
    """
    *bases, width = accumulate(widths, initial=0)
    bits, capacity, rows = width.bit_length(), len(blocks) * int(offsets[-1]), len(offsets) - 1
    index: Any = np.int32 if max(capacity, width) < 2**31 else np.int64
    data, columns = np.empty(capacity, np.int32), np.empty(capacity, index)
    ends = np.zeros(rows + 1, index)
    chunk_starts = np.searchsorted(offsets, np.arange(0, offsets[-1], _CACHED))
    for first, last in pairwise(np.unique([0, *chunk_starts, rows]).tolist()):
        key_type = np.uint32 if (last - first + 1) << bits < 2**32 else np.uint64
        starts = np.arange(last - first + 1, dtype=key_type) << bits
        row = np.repeat(starts[:-1], np.diff(offsets[first : last + 1]))
        keys = np.empty((len(blocks), len(row)), key_type)
        for block_keys, block, base in zip(keys, blocks, bases, strict=True):
            features = block[offsets[first] : offsets[last]]
            np.add(row, features + base, out=block_keys, dtype=key_type, casting="unsafe")
            block_keys[features == NO_FEATURE] = starts[-1]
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
