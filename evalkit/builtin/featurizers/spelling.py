"""Features of how a text is spelled."""

from dataclasses import dataclass
from string import ascii_uppercase
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from evalkit.plugin import Counter, Features, Inputs, Traits, listed


@dataclass(frozen=True)
class _Measures(Counter):
    """A fixed set of counts, each kept whether or not a training row has it."""

    threads = True

    def keeps(self, totals: NDArray[Any]) -> NDArray[np.bool_]:
        return np.ones(len(totals), bool)

    def gives(self, inputs: Inputs) -> Traits:
        return Traits()


def _measure(text: pl.Series, measures: dict[str, pl.Expr]) -> Features:
    frame = text.to_frame("text").select(**measures).cast(pl.Int32)
    return Features(frame.to_numpy(order="c"), listed(frame.columns))


@dataclass(frozen=True)
class Letters(_Measures):
    """Whether each letter from A to Z occurs, in either case: always 26 features."""

    def extract(self, source: pl.Series) -> Features:
        text = pl.col("text").str
        return _measure(source, {a: text.contains(f"[{a}{a.lower()}]") for a in ascii_uppercase})


@dataclass(frozen=True)
class Shape(_Measures):
    """The numbers of characters, words, vowels, capitals, digits and punctuation marks."""

    def extract(self, source: pl.Series) -> Features:
        text = pl.col("text").str
        counts = {
            "#characters": text.len_chars(),
            "#words": text.count_matches(r"\S+"),
            "#vowels": text.count_matches("(?i)[aeiouà-æè-ïò-öø-üœ]"),
            "#capitals": text.count_matches(r"\p{Lu}"),
            "#digits": text.count_matches(r"\d"),
            "#punctuation": text.count_matches(r"\p{P}"),
            "#exclamations": text.count_matches("[!！]"),
            "#questions": text.count_matches("[?？]"),
        }
        return _measure(source, counts)
