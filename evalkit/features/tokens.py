"""Tokenized text as integer arrays, so that nothing loops over token occurrences in Python."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any, Self, TypeVar

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from evalkit.core.arrays import Codes, Index, Mask, Matrix

NO_FEATURE = -1
_CHUNK_SIZE = 2**13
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
    chunk_starts = np.searchsorted(offsets, np.arange(0, offsets[-1], _CHUNK_SIZE))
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


T = TypeVar("T")
Mapper = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]


@dataclass(frozen=True, eq=False)
class Tokens:
    ids: Codes
    """The tokens of all rows, concatenated, each as its index in `vocabulary`."""
    offsets: NDArray[np.int64]
    """Row i is `ids[offsets[i]:offsets[i + 1]]`."""
    vocabulary: pl.Series
    """The distinct tokens, sorted so that a fold's feature order does not depend on other rows."""
    map: Mapper = map
    """A parallel version of the built-in `map`, using as many threads as the run allows."""

    @classmethod
    def from_chunks(
        cls, chunks: Iterable[T], split: Callable[[T], pl.Series], map: Mapper = map
    ) -> Self:
        """Tokenize each chunk of rows with `split`, and encode the tokens as integers."""
        import pandas as pd

        def encode(chunk: T) -> tuple[pl.Series, Codes, pl.Series]:
            # Each chunk has its own table of 64-bit hashes, small enough for the CPU cache.
            lists = split(chunk)
            flat = lists.explode(empty_as_null=False, keep_nulls=False)
            ids, hashes = pd.factorize(flat.hash().to_numpy(), size_hint=2**16)
            examples = np.empty(len(hashes), np.int32)
            examples[ids] = np.arange(len(ids), dtype=np.int32)
            return lists.list.len().fill_null(0), ids.astype(np.int32), flat.gather(examples)

        lengths, ids, words = zip(*map(encode, chunks), strict=True)
        merged = cls.from_flat(pl.concat(words), np.array([len(part) for part in words]))
        starts = _offsets(np.array([len(chunk_ids) for chunk_ids in ids]))
        joined = np.empty(starts[-1], np.int32)

        def renumber(at: int) -> None:
            out = joined[starts[at] : starts[at + 1]]
            merged.ids[merged.offsets[at] :].take(ids[at], out=out, mode="clip")

        list(map(renumber, range(len(ids))))
        return cls(joined, _offsets(pl.concat(lengths).to_numpy()), merged.vocabulary)

    @classmethod
    def from_flat(cls, tokens: pl.Series, lengths: NDArray[Any]) -> Self:
        """Build from the concatenated tokens and the number of tokens in each row."""
        if tokens.has_nulls():
            raise ValueError("a token is null; leave it out of the row's list instead.")
        # Polars numbers categories in no fixed order, so number them again alphabetically.
        categories = pl.Categories.random()
        categorical = tokens.cast(pl.Categorical(categories))
        words = categories.to_series().drop_nulls()
        order = words.arg_sort()
        rank = np.empty(len(words), np.int32)
        rank[order.to_numpy()] = np.arange(len(words), dtype=np.int32)
        ids = rank[categorical.to_physical().to_numpy()]
        return cls(ids, _offsets(lengths), words.gather(order))

    @classmethod
    def of(cls, lists: pl.Series) -> Self:
        """Build from a series that has a list of strings for each row."""
        return cls.from_chunks([lists], lambda chunk: chunk.cast(pl.List(pl.String)))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @cached_property
    def counts(self) -> Matrix:
        """The document-term matrix: how often each token occurs in each row."""
        return count_matrix([self.ids], [len(self.vocabulary)], self.offsets)

    def replace(self, replacements: Self) -> Self:
        """Replace every occurrence of token i with row i of `replacements`, which may be empty."""
        counts, vocabulary = np.diff(replacements.offsets), replacements.vocabulary
        if counts.max(initial=0) <= 1:
            new_ids = np.full(len(counts), NO_FEATURE, np.int32)
            new_ids[counts == 1] = replacements.ids
            ids = new_ids[self.ids]
            if counts.all():
                return type(self)(ids, self.offsets, vocabulary)
            kept, offsets = drop_missing(ids, self.offsets)
            return type(self)(ids[kept], offsets, vocabulary)
        sizes = counts[self.ids]
        ends = _offsets(sizes)
        positions = np.repeat(replacements.offsets[self.ids] - ends[:-1], sizes)
        positions += np.arange(ends[-1])
        return type(self)(replacements.ids[positions], ends[self.offsets], vocabulary)

    def to_lists(self) -> list[list[str]]:
        words = self.vocabulary.gather(self.ids).to_list()
        return [words[a:b] for a, b in zip(self.offsets, self.offsets[1:], strict=False)]


def _offsets(lengths: NDArray[Any]) -> NDArray[np.int64]:
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets
