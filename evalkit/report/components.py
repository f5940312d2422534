"""Descriptions of installed components, from their fields and docstrings."""

import dataclasses
import inspect
from collections.abc import Iterator, Sequence

from evalkit.parameters import parameters
from evalkit.plugin.component import spell, summary
from evalkit.plugin.registry import BUILT_IN, ROLES, Entry, Plugin
from evalkit.report.blocks import Block, Bullets, Paragraph, Table


def catalogue(plugins: Sequence[Plugin]) -> Iterator[Block]:
    entries = [entry for plugin in plugins for entry in plugin.entries]
    origins = {entry: plugin.origin for plugin in plugins for entry in plugin.entries}

    def line(entry: Entry) -> list[str]:
        if entry.plugin == BUILT_IN:
            return [entry.name, summary(entry.component)]
        shared = any(other.name == entry.name for other in entries if other is not entry)
        name = entry.qualified if shared else entry.name
        return [name, f"{summary(entry.component)} ({origins[entry]})"]

    for role in ROLES:
        rows = [line(entry) for entry in entries if entry.role == role]
        yield Table("", [role.capitalize(), "What it does"], rows, labels=2)
    if broken := [f"{each.origin} failed to load: {each.error}" for each in plugins if each.error]:
        yield Bullets(broken)


def description(entry: Entry) -> Iterator[Block]:
    cls = entry.component
    origin = "built-in" if entry.plugin == BUILT_IN else entry.plugin
    yield Paragraph(f"{entry.name}: {origin} {entry.role}", strong=True)
    for paragraph in (inspect.getdoc(cls) or "").split("\n\n"):
        yield Paragraph(paragraph.replace("\n", " "))
    rows = [
        [each.name, "required" if each.required else spell(each.default), each.expects, each.help]
        for each in (parameters(cls).values() if dataclasses.is_dataclass(cls) else ())  # type: ignore[arg-type]
    ]
    if rows:
        yield Table("", ["Parameter", "Default", "Takes", "Meaning"], rows, labels=4)
