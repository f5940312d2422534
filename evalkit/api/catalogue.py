"""The components that are installed."""

from collections.abc import Iterable

from evalkit import builtin
from evalkit.io import formats
from evalkit.pipeline.registry import ROLES, Entry, Plugin, Registry
from evalkit.pipeline.steps import resolve
from evalkit.pipeline.syntax import parse_one
from evalkit.plugin import Metric


def registry(files: Iterable[str] = ()) -> Registry:
    return Registry([*builtin.PLUGINS, formats], files)


def metrics(found: Registry, chosen: str) -> tuple[Metric, list[Metric]]:
    """The chosen metric, and all that are reported: the built-in ones and it."""
    entry = found.find(chosen, "metric")
    classes = dict.fromkeys(each.component for each in [*found.builtins("metric"), entry])
    made = {cls: cls() for cls in classes}
    return made[entry.component], list(made.values())


def plugins(*files: str) -> list[Plugin]:
    """Every plugin, with its components or the reason that it failed to load."""
    found = registry(files)
    return [found.builtin, *found.others]


def component(name: str, *files: str) -> Entry:
    return registry(files).find(name, *ROLES)


def instances(name: str, *files: str) -> list[object]:
    """One component as written in a pipeline, or each of a plugin's with its defaults."""
    found = registry(files)
    named = [each for each in (found.builtin, *found.others) if name == each.name]
    if named and named[0].entries:
        return [_instance(found, entry.qualified) for entry in named[0].entries]
    return [_instance(found, name)]


def _instance(found: Registry, text: str) -> object:
    call = parse_one(text)
    if "." not in call.name and (entry := found.find(call.name, *ROLES)).role == "metric":
        return entry.component()
    return resolve(call, found, *ROLES).component
