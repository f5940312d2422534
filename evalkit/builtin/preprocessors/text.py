"""Steps that rewrite text."""

import html
from collections.abc import Callable
from dataclasses import dataclass

import polars as pl

from evalkit.plugin import TextStep, param


def on_rows(
    text: pl.Series, rows: pl.Series, change: Callable[[pl.Series], pl.Series]
) -> pl.Series:
    """Spend a slow change only on the rows that it can affect."""
    places = rows.arg_true()
    return text.clone().scatter(places, change(text.gather(places))) if len(places) else text


def beyond_ascii(text: pl.Series) -> pl.Series:
    return text.str.len_bytes() != text.str.len_chars()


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

    Other scripts keep their marks, which there are vowels or make different letters.
    """

    threads = True
    within_words = True

    def rewrite(self, text: pl.Series) -> pl.Series:
        def strip(rows: pl.Series) -> pl.Series:
            apart = rows.str.normalize("NFD")
            return apart.str.replace_all(r"([\p{Latin}\p{Greek}])\p{Mn}+", "$1").str.normalize(
                "NFC"
            )

        return on_rows(text, beyond_ascii(text), strip)


_ENTITY = r"&(?:#[0-9]+|#[xX][0-9a-fA-F]+|[A-Za-z][A-Za-z0-9]*);"
_LINK = r"(?i)(?:https?://|\bwww\.)\S+"
_HANDLE = r"\B@[A-Za-z0-9_]+"
# Polars' patterns have no back-references, so each letter has a branch of its own.
_STRETCHED = "(?i)" + "|".join(f"{letter}{{3,}}" for letter in "abcdefghijklmnopqrstuvwxyz")


@dataclass(frozen=True)
class Tweet(TextStep):
    """Tidy tweets: handles, links, HTML entities and stretched letters (sooooo becomes soo)."""

    threads = True

    handle: str = param("USER", "What replaces @name; '' removes it.")
    link: str = param("URL", "What replaces a web address; '' removes it.")

    def rewrite(self, text: pl.Series) -> pl.Series:
        text = _respell(text, _ENTITY, html.unescape)
        text = text.str.replace_all(_LINK, self.link.replace("$", "$$"))
        text = text.str.replace_all(_HANDLE, self.handle.replace("$", "$$"))
        return _respell(text, _STRETCHED, lambda run: run[:2])


def _respell(text: pl.Series, pattern: str, spell: Callable[[str], str]) -> pl.Series:
    """Replace each match, calling `spell` once for each distinct one."""
    found = text.str.extract_all(pattern).explode(empty_as_null=False).unique().to_list()
    if not found:
        return text
    found.sort(key=len, reverse=True)
    return text.str.replace_many(found, [spell(match) for match in found], leftmost=True)
