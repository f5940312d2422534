"""The output folder of a run, which only one process may write to at a time."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from evalkit.core.errors import UsageError
from evalkit.io.atomic_write import DRAFT

MANIFEST = "run.json"
SIGNATURE = "evalkit run"
_WORK = ".evalkit"


@dataclass(frozen=True)
class Folder:
    path: Path

    @property
    def work(self) -> Path:
        """The folder for the lock and the checkpoints. A saved run opens without it."""
        return self.path / _WORK

    @classmethod
    def checked(cls, path: str | Path) -> Self:
        """Return the folder, after checking that it is new, empty or an existing run."""
        folder = cls(Path(path))
        if folder.path.exists() and not folder._is_run_or_empty():
            raise UsageError(
                f"{path} exists and is not an evalkit run, so nothing was written. Give --out a "
                "new or empty folder."
            )
        return folder

    def _is_run_or_empty(self) -> bool:
        try:
            if (manifest := self.path / MANIFEST).exists():
                return bool(json.loads(manifest.read_bytes())["kind"] == SIGNATURE)
            names = {each.name for each in self.path.iterdir()}
        except (OSError, ValueError, LookupError, TypeError):
            return False
        return not names or _WORK in names

    @contextmanager
    def claimed(self) -> Iterator[Self]:
        from filelock import FileLock, Timeout

        try:
            self.work.mkdir(parents=True, exist_ok=True)
            lock = FileLock(self.work / "lock").acquire(timeout=0)
        except Timeout as error:
            message = f"Another run is writing to {self.path}. Wait, or use another folder."
            raise UsageError(message) from error
        except OSError as error:
            raise UsageError(f"Cannot write to {self.path}: {error.strerror}.") from error
        with lock:
            for abandoned in [*self.path.glob(f"{DRAFT}*"), *self.work.glob(f"{DRAFT}*")]:
                shutil.rmtree(abandoned, ignore_errors=True)
            yield self
