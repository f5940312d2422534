"""Descriptions of installed components, from their fields and docstrings."""

import inspect
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from evalkit.core.component import format_value
from evalkit.core.parameters import parameters
from evalkit.pipeline.registry import BUILT_IN, ROLES, Entry, Plugin
from evalkit.report.blocks import Block, Bullets, Paragraph, TableBlock


def list_components(plugins: Sequence[Plugin], details: bool) -> Iterator[Block]:
    origins = {entry: plugin.origin for plugin in plugins for entry in plugin.entries}
    names = Counter(entry.name for entry in origins)

    def line(entry: Entry) -> list[str]:
        summary = _help(entry)[0]
        if entry.plugin == BUILT_IN:
            return [entry.name, summary]
        name = entry.qualified if names[entry.name] > 1 else entry.name
        return [name, f"{summary} ({origins[entry]})"]

    for role in ROLES:
        entries = [entry for entry in origins if entry.role == role]
        if details and any(map(_parameters, entries)):
            yield from (block for entry in entries for block in describe_component(entry))
        else:
            yield TableBlock("", [role.capitalize(), "What it does"], [*map(line, entries)], 2)
    if broken := [f"{each.origin} failed to load: {each.error}" for each in plugins if each.error]:
        yield Bullets(broken)


def describe_component(entry: Entry) -> Iterator[Block]:
    origin = "" if entry.plugin == BUILT_IN else f" from {entry.plugin}"
    yield Paragraph(f"{entry.name} ({entry.role}{origin})", strong=True)
    yield Paragraph(" ".join(_help(entry)))
    if rows := [list(each.values()) for each in _parameters(entry)]:
        yield TableBlock("", ["Parameter", "Default", "Takes", "Meaning"], rows, labels=4)


def plugin_data(plugin: Plugin) -> dict[str, Any]:
    components = list(map(entry_data, plugin.entries))
    identity = {"name": plugin.name, "origin": plugin.origin, "error": plugin.error}
    return identity | {"components": components}


def entry_data(entry: Entry) -> dict[str, Any]:
    details = {"help": " ".join(_help(entry)), "parameters": _parameters(entry)}
    return {"name": entry.name, "role": entry.role, "plugin": entry.plugin, **details}


def _help(entry: Entry) -> list[str]:
    """The docstring's paragraphs."""
    paragraphs = (inspect.getdoc(entry.component) or "").split("\n\n")
    return [paragraph.replace("\n", " ") for paragraph in paragraphs]


def _parameters(entry: Entry) -> list[dict[str, str]]:
    return [
        {
            "name": each.name,
            "default": "required" if each.required else format_value(each.default),
            "takes": each.expects,
            "help": each.help,
        }
        for each in parameters(entry.component).values()
    ]
