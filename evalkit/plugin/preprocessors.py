"""Base classes for preprocessors. They are stateless, so each runs once for all folds."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, ClassVar, TypeAlias

import polars as pl

from evalkit.core.component import Component


@dataclass(frozen=True)
class TextStep(Component, ABC):
    """Maps text to text."""

    within_words: ClassVar[bool] = False
    """True if it never looks beyond a word, so that it may also come after the tokenizer."""

    @abstractmethod
    def rewrite(self, text: pl.Series) -> pl.Series:
        """Return the rewritten strings. It may be called on one chunk of rows at a time."""

    def __call__(self, text: str) -> str:
        return str(self.rewrite(pl.Series([text]))[0])


@dataclass(frozen=True)
class Tokenizer(Component, ABC):
    """Maps text to tokens."""

    @abstractmethod
    def split(self, text: pl.Series) -> pl.Series:
        """Return a list of tokens for each row. It may be called on one chunk at a time."""

    def __call__(self, text: str) -> list[str]:
        return list(self.split(pl.Series([text]))[0])


@dataclass(frozen=True)
class TokenStep(Component, ABC):
    """Maps one token to zero or more tokens. It is called once for each distinct token."""

    @abstractmethod
    def replace(self, token: str) -> str | Iterable[str] | None:
        """Return a token, several tokens, or None to drop this one."""

    def __call__(self, token: str) -> list[str]:
        result = self.replace(token)
        if isinstance(result, str):
            return [result] if result else []
        return [] if result is None else [token for token in result if token != ""]


Preprocessor: TypeAlias = TextStep | Tokenizer | TokenStep


def preprocess_text(steps: Iterable[Preprocessor], text: str) -> list[str]:
    """Apply the steps to one text. Without a tokenizer, the result has a single string."""
    tokens = [text]
    for step in steps:
        results = [step(token) for token in tokens]
        lists = [[result] if isinstance(result, str) else result for result in results]
        tokens = [token for part in lists for token in part if token]
    return tokens


@dataclass(frozen=True)
class _Function(Component):
    function: Callable[[str], Any]

    @property
    def display_name(self) -> str:
        return getattr(self.function, "__name__", type(self.function).__name__)

    def __str__(self) -> str:
        return self.display_name


@dataclass(frozen=True)
class TokenFunction(_Function, TokenStep):
    """A token step that wraps a plain Python function."""

    def replace(self, token: str) -> str | Iterable[str] | None:
        return self.function(token)  # type: ignore[no-any-return]


@dataclass(frozen=True)
class TextFunction(_Function, TextStep):
    """A text step that wraps a plain Python function."""

    def rewrite(self, text: pl.Series) -> pl.Series:
        return pl.Series([self.function(row) for row in text], dtype=pl.String)
