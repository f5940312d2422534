"""Tokenizers, which split text into tokens."""

from dataclasses import dataclass

import polars as pl

from evalkit.builtin.preprocessors.text_cleaning import map_non_ascii
from evalkit.plugin import Tokenizer, param

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}"
_EMOJI = r"\p{Extended_Pictographic}\p{Emoji_Modifier}?"
_TOKEN_PATTERNS = (
    rf"[{_UNSPACED}]",
    # Some Indic scripts and Persian write joiners inside words.
    rf"[\p{{L}}\p{{N}}_--{_UNSPACED}][\p{{L}}\p{{N}}\p{{M}}_\u200c\u200d--{_UNSPACED}]*",
    rf"{_EMOJI}(?:\ufe0f?\u200d{_EMOJI})*",
    r"\p{Regional_Indicator}{2}",
)


@dataclass(frozen=True)
class Tokenize(Tokenizer):
    """Split text into words in any script, single Chinese and Japanese characters, and emoji.

    Composed and decomposed accents give the same token.
    """

    threads = True

    pattern: str | None = param(None, "A custom token pattern, in Polars' regex syntax.")
    lowercase: bool = param(True, "Lower-case the text first.")

    def prepare(self) -> None:
        try:
            empty = self.pattern is not None and pl.Series([""]).str.contains(self.pattern)[0]
        except pl.exceptions.ComputeError as error:
            raise ValueError(str(error).partition("\n\n")[0]) from error
        if empty:
            raise ValueError(f"the pattern {self.pattern!r} matches empty text; use +, not *.")

    def split(self, text: pl.Series) -> pl.Series:
        if self.lowercase:
            text = text.str.to_lowercase()
        text = map_non_ascii(text, lambda rows: rows.str.normalize("NFC"))
        return text.str.extract_all(self.pattern or "|".join(_TOKEN_PATTERNS))


@dataclass(frozen=True)
class Whitespace(Tokenizer):
    """Split text at white space, and change nothing else."""

    threads = True

    def split(self, text: pl.Series) -> pl.Series:
        return text.str.extract_all(r"[^\s\x1c-\x1f]+")
