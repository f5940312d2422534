"""Counts n-grams of tokens, with one sort for each n-gram length."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from evalkit.core.arrays import Codes, Index
from evalkit.features.matrix import Features, concatenate_names
from evalkit.features.tokens import NO_FEATURE, Tokens, count_matrix


def ngrams(tokens: Tokens, shortest: int, longest: int, separator: str = " ") -> Features:
    """Count the n-grams in each row. Columns are ordered by length, then alphabetically."""
    indexes, ids = [_NgramIndex(tokens.vocabulary, separator)], [tokens.ids]
    if longest == 1:
        return Features(tokens.counts, indexes[0].names)
    for _ in range(1, longest):
        index, longer_ids = _extend_ngrams(tokens, indexes[-1], ids[-1])
        indexes.append(index)
        ids.append(longer_ids)
    del indexes[: shortest - 1], ids[: shortest - 1]
    widths = list(map(len, indexes))
    names = concatenate_names([index.names for index in indexes], widths)
    return Features(count_matrix(ids, widths, tokens.offsets), names)


@dataclass(frozen=True)
class _NgramIndex:
    """The n-grams of one length, keyed by `first token * len(shorter) + remaining n-gram`."""

    vocabulary: pl.Series
    separator: str
    keys: NDArray[np.uint64] | None = None
    shorter: "_NgramIndex | None" = None

    def __len__(self) -> int:
        return len(self.vocabulary if self.keys is None else self.keys)

    def decode(self, columns: Index) -> pl.Series:
        if self.keys is None or self.shorter is None:
            return self.vocabulary.gather(columns)
        first, rest = np.divmod(self.keys[columns].astype(np.int64), len(self.shorter) or 1)
        return self.vocabulary.gather(first) + self.separator + self.shorter.decode(rest)

    def names(self, columns: Index) -> list[str]:
        return self.decode(columns).to_list()


def _extend_ngrams(tokens: Tokens, shorter: _NgramIndex, ids: Codes) -> tuple[_NgramIndex, Codes]:
    """Given the id of the n-gram at each position, find the ids of those one token longer."""
    incomplete = np.uint64(len(tokens.vocabulary) * len(shorter))
    keys = np.multiply(tokens.ids, len(shorter), dtype=np.int64)
    keys[:-1] += ids[1:]
    keys[:-1][ids[1:] == NO_FEATURE] = incomplete
    keys[tokens.offsets[tokens.offsets > 0] - 1] = incomplete
    order = _sort(ordered := keys.view(np.uint64))
    n_complete = int(np.searchsorted(ordered, incomplete))
    is_first = np.ones(n_complete, bool)
    np.not_equal(ordered[1:n_complete], ordered[:n_complete][:-1], out=is_first[1:])
    index = replace(shorter, keys=ordered[:n_complete][is_first], shorter=shorter)
    is_first[:1] = False
    # Fresh memory costs more than the arithmetic does, so the keys' is used again.
    numbers = keys.view(np.int32)[: len(order)]
    np.copyto(numbers[:n_complete], is_first)
    np.cumsum(numbers[:n_complete], dtype=np.int32, out=numbers[:n_complete])
    numbers[n_complete:] = NO_FEATURE
    longer_ids = np.empty_like(numbers)
    longer_ids[order] = numbers
    return index, longer_ids


def _sort(keys: NDArray[np.uint64]) -> Codes:
    """Sort in place, and return each key's original index.

    NumPy's sort is several times faster than its argsort, so each key carries its index in its low
    bits. If the two do not fit in 64 bits, the keys' low bits are sorted first.
    """
    index_bits = len(keys).bit_length()
    excess_bits = int(keys.max(initial=0)).bit_length() + index_bits - 64
    if excess_bits > 0:
        low = keys & np.uint64(2**excess_bits - 1)
        by_low = _sort(low)
        keys[:] = keys[by_low] >> np.uint64(excess_bits)
        by_high = _sort(keys)
        keys <<= np.uint64(excess_bits)
        keys |= low[by_high]
        return by_low[by_high]
    keys <<= np.uint64(index_bits)
    keys |= (order := np.arange(len(keys), dtype=np.uint32))
    keys.sort()
    np.bitwise_and(keys, np.uint64(2**index_bits - 1), out=order, casting="unsafe")
    keys >>= np.uint64(index_bits)
    return order.view(np.int32)
