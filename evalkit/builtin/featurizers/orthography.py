"""Orthographic features: the letters, capitals, digits and punctuation in a text."""

from dataclasses import dataclass
from string import ascii_uppercase
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from evalkit.plugin import Counter, Features, Inputs, Traits, listed


@dataclass(frozen=True)
class _FixedCounter(Counter):
    """A counter with fixed columns, which are kept even if they are 0 in every training row."""

    threads = True

    def keeps(self, totals: NDArray[Any]) -> NDArray[np.bool_]:
        return np.ones(len(totals), bool)

    def gives(self, inputs: Inputs) -> Traits:
        return Traits()


def _count_all(text: pl.Series, expressions: dict[str, pl.Expr]) -> Features:
    frame = text.to_frame("text").select(**expressions).cast(pl.Int32)
    return Features(frame.to_numpy(order="c"), listed(frame.columns))


@dataclass(frozen=True)
class Letters(_FixedCounter):
    """Mark which letters from A to Z occur, ignoring case. There are always 26 features."""

    def extract(self, source: pl.Series) -> Features:
        text = pl.col("text").str
        return _count_all(source, {c: text.contains(f"[{c}{c.lower()}]") for c in ascii_uppercase})


@dataclass(frozen=True)
class Shape(_FixedCounter):
    """Count characters, words, vowels, capitals, digits and punctuation marks."""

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
        return _count_all(source, counts)
