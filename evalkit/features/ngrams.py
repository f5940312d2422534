"""Counts runs of neighbouring tokens with one sort for each length."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from evalkit.core.arrays import Codes, Index
from evalkit.features.count_matrix import NO_FEATURE, count_matrix
from evalkit.features.matrix import Features, joined
from evalkit.features.tokens import Tokens


def ngrams(tokens: Tokens, shortest: int, longest: int, joint: str = " ") -> Features:
    """Each row's counts of the n-grams that occur anywhere, by length and then alphabetically."""
    spellings, starts = [_Spelling(tokens.vocabulary, joint)], [tokens.ids]
    if longest == 1:
        return Features(tokens.counts, spellings[0].names)
    for _ in range(1, longest):
        spelling, numbers = _longer(tokens, spellings[-1], starts[-1])
        spellings.append(spelling)
        starts.append(numbers)
    del spellings[: shortest - 1], starts[: shortest - 1]
    widths = list(map(len, spellings))
    return Features(
        count_matrix(starts, widths, tokens.offsets), joined([s.names for s in spellings], widths)
    )


@dataclass(frozen=True)
class _Spelling:
    """An n-gram's key is `first * len(shorter) + rest`: a token, then a shorter n-gram."""

    vocabulary: pl.Series
    joint: str
    keys: NDArray[np.uint64] | None = None
    shorter: "_Spelling | None" = None

    def __len__(self) -> int:
        return len(self.vocabulary if self.keys is None else self.keys)

    def spell(self, columns: Index) -> pl.Series:
        if self.keys is None or self.shorter is None:
            return self.vocabulary.gather(columns)
        first, rest = np.divmod(self.keys[columns].astype(np.int64), len(self.shorter) or 1)
        return self.vocabulary.gather(first) + self.joint + self.shorter.spell(rest)

    def names(self, columns: Index) -> list[str]:
        return self.spell(columns).to_list()


def _longer(tokens: Tokens, shorter: _Spelling, starts: Codes) -> tuple[_Spelling, Codes]:
    """From the n-gram that starts at each place, the one that is a token longer."""
    unfinished = np.uint64(len(tokens.vocabulary) * len(shorter))
    keys = np.multiply(tokens.ids, len(shorter), dtype=np.int64)
    keys[:-1] += starts[1:]
    keys[:-1][starts[1:] == NO_FEATURE] = unfinished
    keys[tokens.offsets[tokens.offsets > 0] - 1] = unfinished
    order = _sort(ordered := keys.view(np.uint64))
    whole = int(np.searchsorted(ordered, unfinished))
    is_first = np.ones(whole, bool)
    np.not_equal(ordered[1:whole], ordered[:whole][:-1], out=is_first[1:])
    spelling = _Spelling(tokens.vocabulary, shorter.joint, ordered[:whole][is_first], shorter)
    del keys, ordered
    is_first[:1] = False
    numbers = np.full(len(order), NO_FEATURE, np.int32)
    numbers[order[:whole]] = np.cumsum(is_first, dtype=np.int32)
    return spelling, numbers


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
