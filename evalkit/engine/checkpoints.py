"""Saves and loads finished folds, under a fingerprint of everything that they depend on."""

import ast
import hashlib
import json
import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from importlib.machinery import PathFinder
from pathlib import Path

import polars as pl
from polars.exceptions import PolarsError

from evalkit.core.component import IMPORTED_AT
from evalkit.core.run import Fold, Seconds
from evalkit.engine.job import FoldResult
from evalkit.io.atomic_write import write_atomically
from evalkit.io.runs import frames
from evalkit.io.runs.save_load import fit_from_dict
from evalkit.pipeline.planning import PipelineGrid
from evalkit.pipeline.registry import LOCAL_PREFIX


def checkpoint_paths(folder: Path, key: str, folds: Sequence[Fold]) -> list[Path]:
    """Return a file for each fold. `key` identifies everything else that its result depends on."""
    # The first fold also records the strongest features, and the first repeat the training scores.
    names = (
        digest(key, number == 0, fold.repeat == 0, fold.test.tobytes(), fold.unused.tobytes())
        for number, fold in enumerate(folds)
    )
    return [folder / f"{name}.parquet" for name in names]


def save_checkpoint(result: FoldResult, path: Path) -> None:
    parts = [result.tested, *filter(None, [result.trained])]
    info = {"fit": asdict(result.fit), "seconds": asdict(result.seconds)}
    sizes = [len(part.labels) for part in parts]
    metadata = {"evalkit": json.dumps({**info, "warnings": result.warnings, "sizes": sizes})}
    with write_atomically(path) as draft:
        frame = frames.predictions_to_frame(parts)
        frame.write_parquet(draft, compression="lz4", metadata=metadata)


def load_checkpoint(path: Path) -> FoldResult | None:
    """Read a fold's result, or return None if the file is missing or damaged."""
    try:
        data = path.read_bytes()
        info = json.loads(pl.read_parquet_metadata(data)["evalkit"])
        tested, *trained = frames.predictions_from_frame(pl.read_parquet(data), info["sizes"])
    except (OSError, ValueError, LookupError, PolarsError):
        return None
    fit, seconds = fit_from_dict(info["fit"]), Seconds(**info["seconds"])
    return FoldResult(tested, trained[0] if trained else None, fit, seconds, info["warnings"])


def digest(*parts: object) -> str:
    hashed = hashlib.sha256()
    for part in parts:
        data = part if isinstance(part, bytes) else repr(part).encode()
        hashed.update(len(data).to_bytes(8) + data)
    return hashed.hexdigest()


def fingerprint_environment() -> str:
    """Hash the versions of Python and of all installed distributions, and evalkit's own code."""
    installed = sorted(each.name for folder in sys.path for each in Path(folder).glob("*.*-info"))
    return digest(sys.version, installed, fingerprint_code("evalkit"))


def fingerprint_grid(grid: PipelineGrid) -> str | None:
    """Hash a grid's parameters and code. Return None for functions and a notebook's classes."""
    parts: list[object] = [grid.text]
    components = dict.fromkeys(each for pipeline in grid.candidates for each in pipeline.components)
    for component in components:
        values = list(_flatten(list(component.arguments.values())))
        literal = all(isinstance(value, str | Path | int | float | None) for value in values)
        if not literal or "<locals>" in type(component).__qualname__:
            return None
        paths = [Path(v) for v in values if isinstance(v, str | Path) and os.path.exists(v)]  # noqa: PTH110
        parts += [type(component).__qualname__, *map(_fingerprint_path, paths)]
    packages = sorted({each.module.partition(".")[0] for each in components})
    sources = list(map(fingerprint_code, packages))
    return None if None in sources else digest(*parts, *sources)


def _flatten(value: object) -> Iterator[object]:
    if isinstance(value, Mapping):
        value = list(value.items())
    if isinstance(value, list | tuple):
        for each in value:
            yield from _flatten(each)
    else:
        yield value


def _fingerprint_path(path: Path) -> object:
    """Hash a file that a parameter names. For a folder, list its files' sizes and times."""
    if path.is_file():
        return digest(path.read_bytes())
    files = sorted(each for each in path.rglob("*") if each.is_file())
    return [(str(each), each.stat().st_size, each.stat().st_mtime_ns) for each in files]


def fingerprint_code(module: str) -> str | None:
    """Hash the source of a module's package, and of the user's own code that it imports.

    Return None if the running code is not on disk: it has no file, or was edited since import.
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
            is_reloaded = name.startswith(LOCAL_PREFIX) and path == Path(file)
            if not is_reloaded and path.stat().st_mtime > IMPORTED_AT:
                return None
            sources[path] = path.read_bytes()
            if name != "evalkit" and not _is_installed(file):
                pending += _find_local_imports(sources[path])
    return digest(*(sources[path] for path in sorted(sources)))


def _find_local_imports(source: bytes) -> Iterator[Path]:
    """Yield the files of the user's own modules that this source imports."""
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
