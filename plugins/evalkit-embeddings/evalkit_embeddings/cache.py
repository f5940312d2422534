"""A disk cache of embeddings, keyed by a hash of their text."""

import hashlib
import os
import sqlite3
from collections.abc import Iterable
from pathlib import Path
from typing import Self

import numpy as np
from platformdirs import user_cache_dir

from evalkit_embeddings.encoder import Vectors


class Cache:
    def __init__(self, fingerprint: str | None) -> None:
        """Open the database for an encoder's fingerprint, or an in-memory one for None."""
        path: Path | str = ":memory:"
        if fingerprint:
            folder = Path(os.environ.get("EVALKIT_CACHE") or user_cache_dir("evalkit"))
            folder.mkdir(parents=True, exist_ok=True)
            path = folder / f"embeddings-{fingerprint}.sqlite"
        self._database = sqlite3.connect(path, timeout=60)
        self._database.execute("CREATE TABLE IF NOT EXISTS vectors (key PRIMARY KEY, vector)")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._database.close()

    def read(self, texts: Iterable[str]) -> Vectors:
        """Return the cached vectors of these texts, omitting texts that are not cached."""
        query = "SELECT vector FROM vectors WHERE key = ?"
        rows = ((text, self._database.execute(query, [_key(text)]).fetchone()) for text in texts)
        return {text: np.frombuffer(row[0], np.float32) for text, row in rows if row}

    def write(self, vectors: Vectors) -> None:
        rows = [(_key(text), vector.tobytes()) for text, vector in vectors.items()]
        with self._database:
            self._database.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", rows)


def _key(text: str) -> bytes:
    return hashlib.sha256(text.encode()).digest()[:16]
