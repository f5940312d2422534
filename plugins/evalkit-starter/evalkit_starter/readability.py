from dataclasses import dataclass

import polars as pl

from evalkit.plugin import Features, Featurizer, listed


@dataclass(frozen=True)
class Readability(Featurizer):
    """Words per sentence, letters per word, and the fraction of words with over six letters."""

    def extract(self, source: pl.Series) -> Features:
        def count(pattern: str) -> pl.Series:
            return source.str.count_matches(pattern)

        words = count(r"\p{L}+")
        measures = {
            "words per sentence": words / count(r"[^.!?]*\p{L}[^.!?]*"),
            "letters per word": count(r"\p{L}") / words,
            "long words": count(r"\p{L}{7,}") / words,
        }
        return Features(pl.DataFrame(measures).fill_nan(0).to_numpy(), listed(list(measures)))
