"""Finds texts that differ only in case, punctuation, spaces, links, handles or a retweet mark."""

from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from string import ascii_lowercase, digits

import numpy as np
import polars as pl
from numpy.typing import NDArray

from evalkit.core.factorize import is_repeated

_MARKUP = r"(?-u:\B@\w+)|(?i-u:https?://|www\.)\S+|&(?:amp|quot|lt|gt|#\d+);"
_NOT_CONTENT = r"(?-u:\b(?:rt|user|url)\b)|[^\p{L}\p{M}\p{N}\p{So}]+"
"""USER and URL stand for handles and links in anonymized texts."""
_ACCENT_BYTES = b"\xcc\xcd"
"""In UTF-8, a combining accent starts with one of these."""
_CHUNK_BYTES = 2**19


def hash_texts(text: pl.Series, missing: Collection[str]) -> pl.Series:
    """Give duplicates the same hash. Missing texts, and most that have no duplicate, get null."""
    text = text.fill_null("")
    size = max(1, int(text.str.len_bytes().cast(pl.Int64).sum()))
    step = max(1, _CHUNK_BYTES * len(text) // size)

    def split(series: pl.Series) -> list[pl.Series]:
        return [series[start : start + step] for start in range(0, max(1, len(series)), step)]

    with ThreadPoolExecutor(pl.thread_pool_size()) as pool:
        sums = np.concatenate(list(pool.map(_sum_letters, split(text))))
        rows = is_repeated(pl.Series(sums)).arg_true()
        rows = rows.filter(~is_missing(text.gather(rows), missing))
        hashes = pl.concat(pool.map(_hash_content, split(text.gather(rows))))
    return pl.repeat(None, len(text), dtype=pl.UInt64, eager=True).scatter(rows, hashes)


def is_missing(text: pl.Series, markers: Collection[str]) -> pl.Series:
    """`markers` are in lower case."""
    return text.str.strip_chars().str.to_lowercase().is_in(list(markers)).fill_null(True)


def _hash_content(text: pl.Series) -> pl.Series:
    """A text that is only a link, a handle or punctuation is compared as it is."""
    text = text.str.normalize("NFC")
    content = (
        text.str.replace_all(_MARKUP, " ").str.to_lowercase().str.replace_all(_NOT_CONTENT, "")
    )
    return content.zip_with(content != "", text.str.strip_chars().str.to_lowercase()).hash()


def _letter_weights() -> NDArray[np.uint32]:
    """Weigh each ASCII letter and digit at random, and all other bytes 0."""
    weights, letters = np.zeros(256, np.int64), list((ascii_lowercase + digits).encode())
    weights[letters] = np.random.default_rng(0).integers(2**32, size=len(letters))
    for word, own_letter in ((b"rt", "t"), (b"user", "s"), (b"url", "l")):
        weights[ord(own_letter)] -= weights[list(word)].sum()  # The word then weighs nothing.
    weights[ord("A") : ord("Z") + 1] = weights[ord("a") : ord("z") + 1]
    return weights.astype(np.uint32)


_WEIGHTS = _letter_weights()


def _sum_letters(text: pl.Series) -> NDArray[np.uint32]:
    """Return a sum that duplicates share. It rules out most rows at a fifth of the hash's cost."""
    plain = text.str.replace_all(_MARKUP, " ")
    data = plain.str.join(" ").cast(pl.Binary).item()
    if any(byte in data for byte in _ACCENT_BYTES):
        plain = plain.str.normalize("NFC")
        data = plain.str.join(" ").cast(pl.Binary).item()
    sizes = plain.str.len_bytes().to_numpy().astype(np.intp) + 1
    weights = _WEIGHTS.take(np.frombuffer(data + b" ", np.uint8), mode="wrap")
    return np.add.reduceat(weights, np.cumsum(sizes) - sizes, dtype=np.uint32)
