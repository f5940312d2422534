"""Blocks as GitHub-flavoured Markdown."""

import re
from collections.abc import Iterable

from tabulate import tabulate

from evalkit.core.errors import printable
from evalkit.report.blocks import Block, Bullets, Code, Figure, Heading, Paragraph, TableBlock

# An underscore inside a word is plain. A bare address, @name or #1 would become a link.
_ACTIVE = re.compile(r"[\\`*\[\]|~$#@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.|^[-+=]")
_NUMBERED = re.compile(r"^(\d+)([.)])(?= |$)")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})


def markdown(blocks: Iterable[Block]) -> str:
    return "\n\n".join(filter(None, map(_block, blocks)))


def _escaped(words: str) -> str:
    escaped = _ACTIVE.sub(r"\\\g<0>", printable(words).strip())
    return _NUMBERED.sub(r"\1\\\2", escaped).translate(_ENTITIES)


def _block(block: Block) -> str | None:
    match block:
        case Figure():
            return None
        case Heading():
            return f"## {_escaped(block.text)}"
        case Code():
            return f"    {printable(block.text)}"
        case Paragraph():
            return f"**{_escaped(block.text)}**" if block.strong else _escaped(block.text)
        case Bullets():
            bullet = "> - " if block.warning else "- "
            return "\n".join(bullet + _escaped(item) for item in block.items)
        case TableBlock():
            headers, *rows = ([*map(_cell, row)] for row in (block.headers, *block.rows))
            table = tabulate(rows, headers, "pipe", colalign=block.alignment, disable_numparse=True)
            title = "" if block.plain or not block.title else f"### {_escaped(block.title)}"
            return "\n\n".join(filter(None, [title, table, _escaped(block.note or "")]))


def _cell(words: str) -> str:
    """Nothing starts a list inside a table, so a sign may stay bare."""
    return re.sub(r"^\\(?=[-+=])", "", _escaped(words))
