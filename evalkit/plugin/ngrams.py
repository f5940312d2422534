"""Counts runs of neighbouring tokens with one sort for each length."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from evalkit.dataset import Codes, Matrix
from evalkit.plugin.features import Features, Index
from evalkit.plugin.tokens import Tokens, ones


def ngrams(tokens: Tokens, shortest: int, longest: int, joint: str = " ") -> Features:
    """Each row's counts of the n-grams that occur anywhere, by length and then alphabetically."""
    parts = [
        Features(counts, spelling.names)
        for length, (counts, spelling) in enumerate(_counts(tokens, longest, joint), 1)
        if length >= shortest
    ]
    return Features.side_by_side(parts)


@dataclass(frozen=True)
class _Spelling:
    """An n-gram's key is `start * len(vocabulary) + last`: a shorter n-gram, then a token."""

    vocabulary: pl.Series
    joint: str
    keys: NDArray[np.uint64] | None = None
    shorter: "_Spelling | None" = None

    def spell(self, columns: Index) -> pl.Series:
        if self.keys is None or self.shorter is None:
            return self.vocabulary.gather(columns)
        start, last = np.divmod(self.keys[columns].astype(np.int64), len(self.vocabulary) or 1)
        return self.shorter.spell(start) + self.joint + self.vocabulary.gather(last)

    def names(self, columns: Index) -> list[str]:
        return self.spell(columns).to_list()


def _counts(tokens: Tokens, longest: int, joint: str) -> Iterator[tuple[Matrix, _Spelling]]:
    spelling = _Spelling(tokens.vocabulary, joint)
    yield tokens.counts, spelling
    if longest == 1:
        return
    rows = np.repeat(np.arange(len(tokens), dtype=np.int32), np.diff(tokens.offsets))
    starts = tokens.ids  # The number of the shorter n-gram that starts at each place.
    for reach in range(1, longest):
        whole = rows[reach:] == rows[:-reach]
        keys = starts[: len(whole)][whole].astype(np.uint64)
        keys *= np.uint64(len(tokens.vocabulary))
        keys += tokens.ids[reach:][whole].view(np.uint32)
        order = _sort(keys)
        is_first = np.ones(len(keys) + 1, bool)
        np.not_equal(keys[1:], keys[:-1], out=is_first[1:-1])
        offsets = np.flatnonzero(is_first)
        spelling = _Spelling(tokens.vocabulary, joint, keys[offsets[:-1]], spelling)
        del keys
        counts = ones(sparse.csc_array, rows[reach:][whole][order], offsets, len(tokens)).tocsr()
        counts.sum_duplicates()
        yield counts, spelling
        if reach + 1 < longest:
            starts = np.empty(len(whole), np.int32)
            starts[np.flatnonzero(whole)[order]] = np.cumsum(is_first[:-1], dtype=np.int32) - 1


def _sort(keys: NDArray[np.uint64]) -> Codes:
    """Sort in place, and return where each key was.

    NumPy sorts several times faster than it argsorts, so each key carries its place in its low
    bits. When the two do not fit in a word, the keys' low digits are sorted first.
    """
    place_bits = len(keys).bit_length()
    spare = int(keys.max(initial=0)).bit_length() + place_bits - 64
    if spare > 0:
        low = keys & np.uint64(2**spare - 1)
        by_low = _sort(low)
        keys[:] = keys[by_low] >> np.uint64(spare)
        by_high = _sort(keys)
        keys <<= np.uint64(spare)
        keys |= low[by_high]
        return by_low[by_high]
    keys <<= np.uint64(place_bits)
    keys |= np.arange(len(keys), dtype=np.uint32)
    keys.sort()
    order = keys.astype(np.uint32)
    order &= np.uint32(2**place_bits - 1)
    keys >>= np.uint64(place_bits)
    return order.view(np.int32)
