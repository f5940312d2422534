"""Bag-of-words features: counts of word n-grams and character n-grams."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from evalkit.features.ngrams import ngrams
from evalkit.plugin import Counter, Features, Index, Matrix, Tokens, param, presence

_MAX_NGRAM = 16
_ROWS_AT_ONCE = 10_000


@dataclass(frozen=True)
class _Ngrams(Counter):
    reads = "tokens"
    threads = True

    ngrams: int | tuple[int, ...] = param(1, "2 means lengths 1 to 2; [2, 3] means 2 to 3.")
    min_count: int = param(1, "Drop features with a lower count in the training rows.", at_least=1)
    binary: bool = param(False, "Count a feature at most once in a row.")

    @property
    def lengths(self) -> tuple[int, ...]:
        return (1, self.ngrams) if isinstance(self.ngrams, int) else self.ngrams

    def prepare(self) -> None:
        if len(self.lengths) != 2 or not 1 <= self.lengths[0] <= self.lengths[1] <= _MAX_NGRAM:
            raise ValueError(
                f"ngrams must be a length from 1 to {_MAX_NGRAM}, or [shortest, longest], "
                f"not {self.ngrams}."
            )

    def extract(self, source: Tokens) -> Features:
        counts = self.count(source)
        return counts.with_values(presence(counts.values)) if self.binary else counts

    def count(self, tokens: Tokens) -> Features:
        return ngrams(tokens, self.lengths[0], self.lengths[1])

    def keeps(self, totals: NDArray[Any]) -> NDArray[np.bool_]:
        return totals >= self.min_count


@dataclass(frozen=True)
class Words(_Ngrams):
    """Count words and word n-grams."""


@dataclass(frozen=True)
class Chars(_Ngrams):
    """Count character n-grams within words. Edges are marked: <un is a prefix, ing> a suffix."""

    ngrams: int | tuple[int, ...] = param(4, "4 means lengths 1 to 4; [2, 5] means 2 to 5.")

    def count(self, tokens: Tokens) -> Features:
        characters = _split_characters(tokens.vocabulary)
        per_word = ngrams(characters, self.lengths[0], self.lengths[1], separator="")
        raw_names = per_word.names

        def names(columns: Index) -> list[str]:
            return [re.sub(" $", ">", re.sub("^ ", "<", name)) for name in raw_names(columns)]

        counts = tokens.counts

        def count_block(start: int) -> Matrix:
            # A round trip through CSC sorts the indices faster than `sort_indices` does.
            return (counts[start : start + _ROWS_AT_ONCE] @ per_word.values).tocsc().tocsr()

        blocks = tokens.map(count_block, range(0, len(tokens), _ROWS_AT_ONCE))
        return Features(sparse.vstack(list(blocks), "csr"), names)


def _split_characters(words: pl.Series) -> Tokens:
    """Turn each word into a row of characters, padded with a space at both ends."""
    padded = " " + words + " "
    code_points = np.frombuffer(padded.str.join("").item().encode("utf-32-le"), np.int32)
    occurs = np.bincount(code_points) > 0
    rank = np.cumsum(occurs, dtype=np.int32) - 1
    offsets = np.concatenate([[0], np.cumsum(padded.str.len_chars().to_numpy(), dtype=np.int64)])
    alphabet = pl.Series([chr(point) for point in np.flatnonzero(occurs)], dtype=pl.String)
    return Tokens(rank[code_points], offsets, alphabet)
