"""Renders a report as GitHub-flavoured Markdown."""

import re
from collections.abc import Iterable

from tabulate import tabulate

from evalkit.core.errors import printable
from evalkit.report.blocks import Block, Bullets, Code, Figure, Heading, Paragraph, TableBlock

# An underscore inside a word is plain. A bare address, @name or #1 would become a link.
_SPECIAL = re.compile(r"[\\`*\[\]|~$#@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.|^[-+=]")
_NUMBERED = re.compile(r"^(\d+)([.)])(?= |$)")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})


def markdown(blocks: Iterable[Block]) -> str:
    return "\n\n".join(filter(None, map(_render_block, blocks)))


def _escape(text: str) -> str:
    escaped = _SPECIAL.sub(r"\\\g<0>", printable(text).strip())
    return _NUMBERED.sub(r"\1\\\2", escaped).translate(_ENTITIES)


def _render_block(block: Block) -> str | None:
    match block:
        case Figure():
            return None
        case Heading():
            return f"## {_escape(block.text)}"
        case Code():
            return f"    {printable(block.text)}"
        case Paragraph():
            return f"**{_escape(block.text)}**" if block.strong else _escape(block.text)
        case Bullets():
            bullet = "> - " if block.warning else "- "
            return "\n".join(bullet + _escape(item) for item in block.items)
        case TableBlock():
            headers, *rows = ([*map(_escape_cell, row)] for row in (block.headers, *block.rows))
            table = tabulate(rows, headers, "pipe", colalign=block.alignment, disable_numparse=True)
            title = "" if block.plain or not block.title else f"### {_escape(block.title)}"
            return "\n\n".join(filter(None, [title, table, _escape(block.note or "")]))


def _escape_cell(text: str) -> str:
    """Escape a table cell. A leading sign is left alone, because it cannot start a list there."""
    return re.sub(r"^\\(?=[-+=])", "", _escape(text))
