"""Finds components by name. A plugin that fails to load does not affect the others."""

import importlib
import importlib.util
import pkgutil
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from contextlib import redirect_stdout
from dataclasses import dataclass
from functools import cached_property, partial
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any, Literal, TypeAlias, get_args

import pluggy

from evalkit.core.errors import UsageError, suggestion
from evalkit.core.parameters import parameters
from evalkit.plugin import Classifier, Featurizer, Metric, Reader, Splitter, Transformer, hookspecs
from evalkit.plugin.preprocessors import TextStep, Tokenizer, TokenStep

Role: TypeAlias = Literal[
    "preprocessor", "featurizer", "classifier", "splitter", "reader", "metric"
]
ROLES: tuple[Role, ...] = get_args(Role)
_BASES: dict[Role, tuple[type, ...]] = {
    "preprocessor": (TextStep, Tokenizer, TokenStep),
    "featurizer": (Featurizer, Transformer),
    "classifier": (Classifier,),
    "splitter": (Splitter,),
    "reader": (Reader,),
    "metric": (Metric,),
}
BUILT_IN = "evalkit"
LOCAL_PREFIX = "evalkit_local_"


@dataclass(frozen=True)
class Entry:
    plugin: str
    role: Role
    component: Any
    """A class with a `name`."""

    @property
    def name(self) -> str:
        return str(self.component.name)

    @property
    def qualified(self) -> str:
        return f"{self.plugin}__{self.name}"


@dataclass(frozen=True)
class Plugin:
    name: str
    origin: str
    """The distribution and its version, or the file."""
    entries: tuple[Entry, ...] = ()
    hooks: Any = None
    error: str | None = None

    @property
    def failure(self) -> str:
        return f"The plugin {self.origin} failed to load: {self.error}"


class Registry:
    """All components. Built-in names win, so other plugins are imported only when needed."""

    def __init__(self, files: Any = (), *, installed: bool = True) -> None:
        """Load the plugins in `files`. Without `installed`, no entry point is ever imported."""
        self._installed = installed
        self.builtin = _register(BUILT_IN, "built in", _import_builtins())
        self.local = [_load(Path(f).stem, f, partial(_import_file, Path(f))) for f in files]
        for plugin in self.local:
            if plugin.error:
                raise UsageError(plugin.failure)

    @cached_property
    def others(self) -> list[Plugin]:
        points = list(entry_points(group="evalkit")) if self._installed else []
        names = Counter([BUILT_IN, *(p.name for p in self.local), *(p.name for p in points)])
        plugins = list(self.local)
        for point in sorted(points, key=lambda point: point.value):
            dist = point.dist
            owner, version = (dist.name, dist.version) if dist else (point.value, "")
            name = point.name if names[point.name] == 1 else owner
            plugins.append(_load(name, f"{owner} {version}", point.load))
        return plugins

    @property
    def plugins(self) -> list[Plugin]:
        """Every plugin, with its components or the reason that it failed to load."""
        return [self.builtin, *self.others]

    def builtins(self, *roles: Role) -> list[Entry]:
        return [entry for entry in self.builtin.entries if entry.role in roles]

    def third_party(self, *roles: Role) -> list[Entry]:
        return [entry for each in self.others for entry in each.entries if entry.role in roles]

    def find(self, name: str, *roles: Role) -> Entry:
        """Find the one component of these roles that has this name or qualified name."""
        for source in (self.builtins, self.third_party):
            found = [e for e in source(*roles) if _key(name) in (_key(e.name), _key(e.qualified))]
            if len(found) == 1:
                return found[0]
            if found:
                choices = " or ".join(entry.qualified for entry in found)
                raise UsageError(f"Several plugins offer {name!r}. Write {choices}.")
        noun: str = roles[0] if len(roles) == 1 else "component"
        noun = noun if self._installed else f"built-in {noun}"
        known = [entry.name for entry in self.builtins(*roles) + self.third_party(*roles)]
        broken = "".join(f" {plugin.failure}" for plugin in self.others if plugin.error)
        hint = f"{suggestion(name, known)} `evalkit plugins list` describes them all."
        raise UsageError(f"There is no {noun} {name!r}. {hint}{broken}")

    def adapt(self, target: object, arguments: Mapping[str, Any]) -> Any:
        """Wrap a foreign object as a component, or return None if no plugin can."""
        call = {"target": target, "arguments": arguments}
        if adapted := self.builtin.hooks.evalkit_adapt(**call):
            return adapted
        others = (plugin.hooks.evalkit_adapt(**call) for plugin in self.others if plugin.hooks)
        return next(filter(None, others), None)


def _import_builtins() -> list[object]:
    """Import the built-in plugins: the file formats, and every module of `evalkit.builtin`."""
    package = importlib.import_module("evalkit.builtin")
    names = [module.name for module in pkgutil.iter_modules(package.__path__, "evalkit.builtin.")]
    return [importlib.import_module(name) for name in (*names, "evalkit.io.formats")]


def _key(name: str) -> str:
    return re.sub(r"\W", "_", name)


def _register(name: str, origin: str, modules: Iterable[object]) -> Plugin:
    """Collect and check a plugin's components, with its own manager so that they are traceable."""
    manager = pluggy.PluginManager("evalkit")
    manager.add_hookspecs(hookspecs)
    for module in reversed(list(modules)):
        manager.register(module)
    manager.check_pending()
    entries = tuple(
        Entry(_key(name), role, component)
        for role in ROLES
        for offered in getattr(manager.hook, f"evalkit_{role}s")()
        for component in offered
    )
    for entry in entries:
        bases = _BASES[entry.role]
        if not isinstance(entry.component, type) or not issubclass(entry.component, bases):
            wanted = " or ".join(base.__name__ for base in bases)
            raise TypeError(f"{entry.component!r} is not a class derived from {wanted}")
        parameters(entry.component)  # A type hint that does not resolve fails here.
    for key, times in Counter(_key(entry.name) for entry in entries).items():
        if times > 1:
            raise ValueError(f"it offers {times} components called {key!r}")
    if not entries and not manager.hook.evalkit_adapt.get_hookimpls():
        raise ValueError("it offers nothing; return components from a function marked @hookimpl")
    return Plugin(name, origin, entries, manager.hook)


def _load(name: str, origin: str, load: Callable[[], object]) -> Plugin:
    try:
        with redirect_stdout(sys.stderr):
            return _register(name, origin, [load()])
    except (Exception, SystemExit) as error:
        return Plugin(name, origin, error=f"{type(error).__name__}: {error}")


def _import_file(path: Path) -> object:
    spec = importlib.util.spec_from_file_location(LOCAL_PREFIX + path.stem, path)
    if spec is None:
        raise ImportError("a plugin is a .py file")
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    # Not through the loader, whose cache misses an edit within the same second.
    exec(compile(path.read_bytes(), str(path), "exec"), vars(module))
    return module
