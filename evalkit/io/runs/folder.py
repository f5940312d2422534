"""The output folder of a run, which only one process may write to at a time."""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from evalkit.core.errors import UsageError
from evalkit.core.options import FilePath
from evalkit.io.atomic_write import DRAFT

MANIFEST = "run.json"
SIGNATURE = "evalkit run"
_WORK = ".evalkit"


@dataclass(frozen=True)
class RunFolder:
    path: Path

    @property
    def work(self) -> Path:
        """The folder for the lock and the checkpoints. A saved run opens without it."""
        return self.path / _WORK

    @classmethod
    def validate(cls, path: FilePath) -> Self:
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
    def lock(self) -> Iterator[Self]:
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


def claim_folder(path: FilePath | None) -> AbstractContextManager[RunFolder | None]:
    """Lock the folder that `--out` names, if it names one."""
    return nullcontext() if path is None else RunFolder.validate(path).lock()


def is_saved_run(source: object) -> bool:
    return isinstance(source, str | os.PathLike) and (
        Path(source).is_dir() or Path(source).name == MANIFEST
    )
