"""Preprocessors that clean text before it is tokenized."""

import html
from collections.abc import Callable
from dataclasses import dataclass

import polars as pl

from evalkit.plugin import TextStep, param

_ACCENTED = r"([\p{Latin}\p{Greek}])\p{Mn}+"


def map_non_ascii(text: pl.Series, function: Callable[[pl.Series], pl.Series]) -> pl.Series:
    """Apply a slow Unicode function only to the rows that have non-ASCII characters."""
    rows = (text.str.len_bytes() != text.str.len_chars()).arg_true()
    return text.clone().scatter(rows, function(text.gather(rows))) if len(rows) else text


@dataclass(frozen=True)
class Lowercase(TextStep):
    """Lower-case the text."""

    threads = True
    within_words = True

    def rewrite(self, text: pl.Series) -> pl.Series:
        return text.str.to_lowercase()


@dataclass(frozen=True)
class StripAccents(TextStep):
    """Remove accents from Latin and Greek letters: café becomes cafe.

    Other scripts keep their marks, because there they are vowels or distinguish letters.
    """

    threads = True
    within_words = True

    def rewrite(self, text: pl.Series) -> pl.Series:
        def strip(rows: pl.Series) -> pl.Series:
            return rows.str.normalize("NFD").str.replace_all(_ACCENTED, "$1").str.normalize("NFC")

        return map_non_ascii(text, strip)


_ENTITY = r"&(?:#[0-9]+|#[xX][0-9a-fA-F]+|[A-Za-z][A-Za-z0-9]*);"
_LINK = r"(?i)(?:https?://|\bwww\.)\S+"
_HANDLE = r"\B@[A-Za-z0-9_]+"
# Polars' patterns have no back-references, so each letter has a branch of its own.
_ELONGATED = "(?i)" + "|".join(f"{letter}{{3,}}" for letter in "abcdefghijklmnopqrstuvwxyz")


@dataclass(frozen=True)
class Tweet(TextStep):
    """Normalize handles, links, HTML entities and elongated words (sooooo becomes soo)."""

    threads = True

    handle: str = param("USER", "The replacement for @name; '' removes it.")
    link: str = param("URL", "The replacement for a URL; '' removes it.")

    def rewrite(self, text: pl.Series) -> pl.Series:
        text = _replace_matches(text, _ENTITY, html.unescape)
        text = text.str.replace_all(_LINK, self.link.replace("$", "$$"))
        text = text.str.replace_all(_HANDLE, self.handle.replace("$", "$$"))
        return _replace_matches(text, _ELONGATED, lambda run: run[:2])


def _replace_matches(text: pl.Series, pattern: str, replace: Callable[[str], str]) -> pl.Series:
    """Replace each match, calling `replace` once for each distinct one."""
    matches = text.str.extract_all(pattern).explode(empty_as_null=False).unique().to_list()
    if not matches:
        return text
    matches.sort(key=len, reverse=True)
    return text.str.replace_many(matches, [replace(match) for match in matches], leftmost=True)
