"""Checkpoints of finished folds, keyed by a fingerprint of everything that they depend on."""

import ast
import hashlib
import json
import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from importlib.machinery import PathFinder
from pathlib import Path

import polars as pl
from polars.exceptions import PolarsError

from evalkit.core.component import IMPORTED_AT
from evalkit.core.run import Fold, Seconds
from evalkit.engine.fit_warnings import FitWarning
from evalkit.engine.job import FoldResult
from evalkit.io.atomic_write import write_atomically
from evalkit.io.runs import frames
from evalkit.io.runs.save_load import fit_from_dict
from evalkit.pipeline.planning import PipelineGrid
from evalkit.pipeline.registry import LOCAL_PREFIX


@dataclass(frozen=True)
class Checkpoint:
    path: Path
    fold: Fold

    @staticmethod
    def each(folder: Path, key: str, folds: Sequence[Fold]) -> list["Checkpoint"]:
        """`key` names everything but the fold. The first fold's fit tells more than the others."""
        names = (
            digest(key, number == 0, fold.repeat == 0, fold.test.tobytes(), fold.unused.tobytes())
            for number, fold in enumerate(folds)
        )
        return [Checkpoint(folder / f"{n}.parquet", f) for n, f in zip(names, folds, strict=True)]

    def save(self, outcome: FoldResult) -> None:
        parts = [outcome.tested, *filter(None, [outcome.trained])]
        told = {
            "fit": asdict(outcome.fit),
            "seconds": asdict(outcome.seconds),
            "notices": list(map(asdict, outcome.notices)),
            "scored": [len(part.labels) for part in parts],
        }
        with write_atomically(self.path) as draft:
            metadata = {"evalkit": json.dumps(told)}
            frames.predictions_to_frame(parts).write_parquet(
                draft, compression="lz4", metadata=metadata
            )

    def load(self) -> FoldResult | None:
        """None if it is missing or damaged."""
        try:
            data = self.path.read_bytes()
            told = json.loads(pl.read_parquet_metadata(data)["evalkit"])
            tested, *trained = frames.predictions_from_frame(pl.read_parquet(data), told["scored"])
        except (OSError, ValueError, LookupError, PolarsError):
            return None
        notices = frozenset(FitWarning(**each) for each in told["notices"])
        fit, seconds = fit_from_dict(told["fit"]), Seconds(**told["seconds"])
        return FoldResult(tested, trained[0] if trained else None, fit, seconds, notices)


def digest(*parts: object) -> str:
    hashed = hashlib.sha256()
    for part in parts:
        data = part if isinstance(part, bytes) else repr(part).encode()
        hashed.update(len(data).to_bytes(8) + data)
    return hashed.hexdigest()


def fingerprint_environment() -> str:
    """Python, the version of every installed distribution, and evalkit's own code."""
    installed = sorted(each.name for folder in sys.path for each in Path(folder).glob("*.*-info"))
    return digest(sys.version, installed, fingerprint_code("evalkit"))


def fingerprint_grid(grid: PipelineGrid) -> str | None:
    """None if its text does not say all about it, as with a function or a notebook's class."""
    parts: list[object] = [grid.text]
    components = dict.fromkeys(each for pipeline in grid.candidates for each in pipeline.components)
    for component in components:
        values = list(_leaves(list(component.arguments.values())))
        literal = all(isinstance(value, str | Path | int | float | None) for value in values)
        if not literal or "<locals>" in type(component).__qualname__:
            return None
        paths = [Path(v) for v in values if isinstance(v, str | Path) and os.path.exists(v)]  # noqa: PTH110
        parts += [type(component).__qualname__, *map(_contents, paths)]
    sources = [
        fingerprint_code(module)
        for module in sorted({each.module.partition(".")[0] for each in components})
    ]
    return None if None in sources else digest(*parts, *sources)


def fingerprint_code(module: str) -> str | None:
    """The module's package, and the user's own code that it imports.

    None if that is not on disk as it runs: it has no file, or was edited during this process.
    """
    name = module.partition(".")[0]
    file = getattr(sys.modules.get(name), "__file__", None)
    if not file or name == "__main__":
        return None
    if name == "sklearn":
        return name  # Its version is part of the environment, and its files are many.
    sources, pending = dict[Path, bytes](), [Path(file)]
    while pending:
        top = pending.pop()
        files = top.parent.rglob("*.py") if top.name == "__init__.py" else [top]
        for path in set(files) - set(sources):
            read_anew = name.startswith(LOCAL_PREFIX) and path == Path(file)
            if not read_anew and path.stat().st_mtime > IMPORTED_AT:
                return None
            sources[path] = path.read_bytes()
            if name != "evalkit" and not _is_installed(file):
                pending += _own_imports(sources[path])
    return digest(*(sources[path] for path in sorted(sources)))


def _own_imports(source: bytes) -> Iterator[Path]:
    """The files of what the source imports, anywhere, that no installer put there."""
    try:
        nodes = list(ast.walk(ast.parse(source)))
    except SyntaxError:
        return
    names = [each.name for node in nodes if isinstance(node, ast.Import) for each in node.names]
    names += [node.module for node in nodes if isinstance(node, ast.ImportFrom) and node.module]
    for name in names:
        if (top := name.partition(".")[0]) not in {"evalkit", *sys.stdlib_module_names}:
            found = getattr(PathFinder.find_spec(top), "origin", None)
            for file in (found, getattr(sys.modules.get(name), "__file__", None)):
                if file and file.endswith(".py") and not _is_installed(file):
                    yield Path(file)


def _is_installed(file: str) -> bool:
    return bool({"site-packages", "dist-packages"} & set(Path(file).parts))


def _leaves(value: object) -> Iterator[object]:
    if isinstance(value, Mapping):
        value = list(value.items())
    if isinstance(value, list | tuple):
        for each in value:
            yield from _leaves(each)
    else:
        yield value


def _contents(path: Path) -> object:
    """A file that a parameter names; for a folder, the sizes and times of its files."""
    if path.is_file():
        return digest(path.read_bytes())
    files = sorted(each for each in path.rglob("*") if each.is_file())
    return [(str(each), each.stat().st_size, each.stat().st_mtime_ns) for each in files]
