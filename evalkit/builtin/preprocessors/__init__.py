from evalkit.builtin.preprocessors.text import Lowercase, StripAccents, Tweet
from evalkit.builtin.preprocessors.tokenizers import Tokenize, Whitespace
from evalkit.builtin.preprocessors.words import Normalize, Stem, Stopwords
from evalkit.plugin import hookimpl

__all__ = [
    "Lowercase",
    "Normalize",
    "Stem",
    "Stopwords",
    "StripAccents",
    "Tokenize",
    "Tweet",
    "Whitespace",
]


@hookimpl
def evalkit_preprocessors() -> list[type]:
    return [Lowercase, StripAccents, Tweet, Tokenize, Whitespace, Normalize, Stopwords, Stem]
