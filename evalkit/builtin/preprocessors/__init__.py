"""The built-in text preprocessors."""

from evalkit.builtin.preprocessors.stopwords_stemming import Normalize, Stem, Stopwords
from evalkit.builtin.preprocessors.text_cleaning import Lowercase, StripAccents, Tweet
from evalkit.builtin.preprocessors.tokenizers import Tokenize, Whitespace
from evalkit.plugin import hookimpl

__all__ = ["Stopwords", "Tokenize"]


@hookimpl
def evalkit_preprocessors() -> list[type]:
    return [Lowercase, StripAccents, Tweet, Tokenize, Whitespace, Normalize, Stopwords, Stem]
