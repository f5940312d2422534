"""Names all that a plan's results depend on, so that stale ones are never reused."""

import hashlib
import inspect
import os
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path

from evalkit.plugin.pipeline import Plan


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


def of_plan(plan: Plan) -> str | None:
    """None if its text does not say all about it, as with a function or a notebook's class."""
    parts: list[object] = [plan.text]
    components = dict.fromkeys(each for pipeline in plan.candidates for each in pipeline.components)
    for component in components:
        values = list(_leaves(list(component.arguments.values())))
        literal = all(isinstance(value, str | int | float | None) for value in values)
        if not literal or "<locals>" in type(component).__qualname__:
            return None
        paths = [Path(v) for v in values if isinstance(v, str) and os.path.exists(v)]  # noqa: PTH110
        parts += [type(component).__qualname__, *map(_contents, paths)]
    sources = [code(module) for module in sorted({each.module for each in components})]
    return None if None in sources else digest(*parts, *sources)


def code(module: str) -> str | None:
    """The module's package, and the user's own modules that it imports. None if it has no file."""
    files, pending = dict[str, Path](), [module]
    while pending:
        name = pending.pop()
        loaded = sys.modules.get(name)
        file = getattr(loaded, "__file__", None)
        if name in files or not file or (name != module and _is_library(name, file)):
            continue
        files[name] = Path(file)
        used = (inspect.getmodule(each) for each in list(vars(loaded).values()))
        pending += [each.__name__ for each in used if each]
    if module not in files or "__main__" in files:
        return None
    top = Path(getattr(sys.modules.get(module.partition(".")[0]), "__file__", None) or "")
    package = top.parent.rglob("*.py") if top.name == "__init__.py" else ()
    return digest(*(path.read_bytes() for path in sorted({*files.values(), *package})))


def _is_library(name: str, file: str) -> bool:
    known = name.partition(".")[0] in {"evalkit", *sys.stdlib_module_names}
    return known or bool({"site-packages", "dist-packages"} & set(Path(file).parts))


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
