"""Atomic file writes: a file is written completely or not at all."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from polars.exceptions import PolarsError

from evalkit.core.errors import UsageError

DRAFT = ".evalkit-draft-"


@contextmanager
def write_atomically(path: Path) -> Iterator[Path]:
    """Yield a temporary path that replaces `path` once it has been written."""
    try:
        with tempfile.TemporaryDirectory(prefix=DRAFT, dir=path.parent) as folder:
            yield (draft := Path(folder, path.name))
            draft.replace(path)
    except (OSError, PolarsError) as error:
        cause = getattr(error, "strerror", None) or error
        raise UsageError(f"Cannot write {path}: {cause}.") from error
