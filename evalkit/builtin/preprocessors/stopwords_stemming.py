"""Preprocessors for single tokens: normalization, stop word removal and stemming."""

import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

from evalkit.core.errors import suggestion
from evalkit.plugin import TokenStep, param

_STOP_WORDS = """
a about above after again against all am an and any are as at be because been before being below
between both but by can did do does doing don down during each few for from further had has have
having he her here hers herself him himself his how i if in into is it its itself just me more most
my myself no nor not now of off on once only or other our ours ourselves out over own s same she
should so some such t than that the their theirs them themselves then there these they this those
through to too under until up very was we were what when where which while who whom why will with
you your yours yourself yourselves
"""
ENGLISH = frozenset(_STOP_WORDS.split())
_NEGATIONS = frozenset({"no", "nor", "not", "never", "cannot", "don", "t"})  # don't splits in two.


@dataclass(frozen=True)
class Normalize(TokenStep):
    """Lower-case tokens, and remove symbols, digits inside words and English stop words."""

    keep: Literal["digits", "stops", "symbols"] | None = param(None, "The one step to skip.")

    def replace(self, token: str) -> str | None:
        token = token.lower()
        if self.keep != "symbols" and not token.isalnum():
            token = _strip_symbols(token)
        if self.keep != "digits" and not (token.isdigit() or token.isalpha()):
            token = "".join(char for char in token if not char.isdigit())
        return None if self.keep != "stops" and token in ENGLISH else token


def _strip_symbols(token: str) -> str:
    """Keep only letters, their combining marks, and digits."""
    kept, in_word = [], False
    for character in token:
        in_word = character.isalnum() or (in_word and unicodedata.category(character)[0] == "M")
        if in_word:
            kept.append(character)
    return "".join(kept)


@dataclass(frozen=True)
class Stopwords(TokenStep):
    """Remove stop words, ignoring case: the classic 127 English ones, or those in a file."""

    file: str | None = param(None, "A UTF-8 file of words, separated by white space or commas.")
    keep_negations: bool = param(True, "Keep not, no, nor, never and n't.")

    @cached_property
    def words(self) -> frozenset[str]:
        words = ENGLISH
        if self.file not in (None, "english"):
            text = unicodedata.normalize("NFC", Path(str(self.file)).read_text("utf-8-sig"))
            words = frozenset(text.lower().replace(",", " ").split())
        if self.keep_negations:
            return frozenset(w for w in words - _NEGATIONS if not w.endswith(("n't", "n’t")))
        return words

    def prepare(self) -> None:
        if not self.words:
            raise ValueError(f"{self.file} has no words to drop.")

    def replace(self, token: str) -> str | None:
        return None if token.lower() in self.words else token


@dataclass(frozen=True)
class Stem(TokenStep):
    """Reduce each word to its stem, with the Snowball stemmer for its language."""

    language: str = param("english", "Such as english, french, german, hindi or porter.")

    def prepare(self) -> None:
        import Stemmer

        if self.language not in Stemmer.algorithms():
            hint = suggestion(self.language, Stemmer.algorithms())
            raise ValueError(f"there is no stemmer for {self.language!r}. {hint}")

    @cached_property
    def _stem(self) -> Callable[[str], str]:
        import Stemmer

        return Stemmer.Stemmer(self.language, maxCacheSize=0).stemWord  # type: ignore[no-any-return]

    def replace(self, token: str) -> str:
        return self._stem(token)

    def __getstate__(self) -> dict[str, str]:
        return {"language": self.language}
