"""Tokenized text as integer arrays, so that nothing loops over token occurrences in Python."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self, TypeVar

import numpy as np
import polars as pl
from numpy.typing import NDArray

from evalkit.core.arrays import Codes, Matrix
from evalkit.features.count_matrix import NO_FEATURE, count_matrix

T = TypeVar("T")
Mapper = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]


@dataclass(frozen=True, eq=False)
class Tokens:
    ids: Codes
    """Every token of every row in turn, as its position in `vocabulary`."""
    offsets: NDArray[np.int64]
    """Row i is `ids[offsets[i]:offsets[i + 1]]`."""
    vocabulary: pl.Series
    """Sorted, so that the order of a fold's features owes nothing to other rows."""
    map: Mapper = map
    """Like the built-in, on as many threads as the run may use."""

    @classmethod
    def gather(
        cls, chunks: Iterable[T], split: Callable[[T], pl.Series], map: Mapper = map
    ) -> Self:
        """Number the tokens that `split` lists for each row, a chunk of rows at a time."""
        import pandas as pd

        def number(chunk: T) -> tuple[pl.Series, Codes, pl.Series]:
            """By 64-bit hashes, in a table of the chunk's own, which stays in the cache."""
            lists = split(chunk)
            flat = lists.explode(empty_as_null=False, keep_nulls=False)
            ids, hashes = pd.factorize(flat.hash().to_numpy(), size_hint=2**16)
            examples = np.empty(len(hashes), np.int32)
            examples[ids] = np.arange(len(ids), dtype=np.int32)
            return lists.list.len().fill_null(0), ids.astype(np.int32), flat.gather(examples)

        lengths, ids, words = zip(*map(number, chunks), strict=True)
        merged = cls.flat(pl.concat(words), np.array([len(each) for each in words]))
        for own, start in zip(ids, merged.offsets, strict=False):
            own[:] = merged.ids[start:].take(own)
        return cls(np.concatenate(ids), _offsets(pl.concat(lengths).to_numpy()), merged.vocabulary)

    @classmethod
    def flat(cls, tokens: pl.Series, lengths: NDArray[Any]) -> Self:
        """From all the tokens in turn, and how many of them each row has."""
        if tokens.has_nulls():
            raise ValueError("a token is null; leave it out of the row's list instead.")
        # Polars numbers categories in no fixed order, so number them again alphabetically.
        categories = pl.Categories.random()
        numbered = tokens.cast(pl.Categorical(categories))
        words = categories.to_series().drop_nulls()
        order = words.arg_sort()
        rank = np.empty(len(words), np.int32)
        rank[order.to_numpy()] = np.arange(len(words), dtype=np.int32)
        return cls(rank[numbered.to_physical().to_numpy()], _offsets(lengths), words.gather(order))

    @classmethod
    def of(cls, lists: pl.Series) -> Self:
        """From a list of strings for each row."""
        return cls.gather([lists], lambda chunk: chunk.cast(pl.List(pl.String)))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @cached_property
    def counts(self) -> Matrix:
        """Rows by vocabulary: how often each token occurs in each row."""
        return count_matrix([self.ids], [len(self.vocabulary)], self.offsets)

    def replace(self, replacements: Self) -> Self:
        """Put row i of `replacements`, which may be empty, wherever token i occurs."""
        counts, vocabulary = np.diff(replacements.offsets), replacements.vocabulary
        if counts.max(initial=0) <= 1:
            becomes = np.full(len(counts), NO_FEATURE, np.int32)
            becomes[counts == 1] = replacements.ids
            ids = becomes[self.ids]
            if counts.all():
                return type(self)(ids, self.offsets, vocabulary)
            dropped = np.searchsorted(np.flatnonzero(ids == NO_FEATURE), self.offsets)
            return type(self)(ids[ids != NO_FEATURE], self.offsets - dropped, vocabulary)
        sizes = counts[self.ids]
        ends = _offsets(sizes)
        places = np.repeat(replacements.offsets[self.ids] - ends[:-1], sizes) + np.arange(ends[-1])
        return type(self)(replacements.ids[places], ends[self.offsets], vocabulary)

    def to_lists(self) -> list[list[str]]:
        words = self.vocabulary.gather(self.ids).to_list()
        return [words[a:b] for a, b in zip(self.offsets, self.offsets[1:], strict=False)]


def _offsets(lengths: NDArray[Any]) -> NDArray[np.int64]:
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets
