"""Names all that a plan's results depend on, so that stale ones are never reused."""

import ast
import hashlib
import os
import sys
from collections.abc import Iterator, Mapping
from importlib.machinery import PathFinder
from pathlib import Path

from evalkit.core.component import IMPORTED_AT
from evalkit.pipeline.planning import PipelineGrid
from evalkit.pipeline.registry import LOCAL_PREFIX


def digest(*parts: object) -> str:
    hashed = hashlib.sha256()
    for part in parts:
        data = part if isinstance(part, bytes) else repr(part).encode()
        hashed.update(len(data).to_bytes(8) + data)
    return hashed.hexdigest()


def environment() -> str:
    """Python, the version of every installed distribution, and evalkit's own code."""
    installed = sorted(each.name for folder in sys.path for each in Path(folder).glob("*.*-info"))
    return digest(sys.version, installed, code("evalkit"))


def of_plan(plan: PipelineGrid) -> str | None:
    """None if its text does not say all about it, as with a function or a notebook's class."""
    parts: list[object] = [plan.text]
    components = dict.fromkeys(each for pipeline in plan.candidates for each in pipeline.components)
    for component in components:
        values = list(_leaves(list(component.arguments.values())))
        literal = all(isinstance(value, str | Path | int | float | None) for value in values)
        if not literal or "<locals>" in type(component).__qualname__:
            return None
        paths = [Path(v) for v in values if isinstance(v, str | Path) and os.path.exists(v)]  # noqa: PTH110
        parts += [type(component).__qualname__, *map(_contents, paths)]
    sources = [
        code(module) for module in sorted({each.module.partition(".")[0] for each in components})
    ]
    return None if None in sources else digest(*parts, *sources)


def code(module: str) -> str | None:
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
