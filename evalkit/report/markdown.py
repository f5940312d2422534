"""Blocks as GitHub-flavoured Markdown."""

import re
from collections.abc import Iterable

from tabulate import tabulate

from evalkit.errors import printable
from evalkit.report.blocks import Block, Bullets, Paragraph, Table

# An underscore inside a word is plain. A bare address, @name or #1 would become a link.
_ACTIVE = re.compile(
    r"[\\`*\[\]|~$#@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.|^[-+=]|(?<=^\d)[.)](?= )"
)
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})


def markdown(blocks: Iterable[Block]) -> str:
    return "\n\n".join(map(_block, blocks))


def _escaped(words: str) -> str:
    return _ACTIVE.sub(r"\\\g<0>", printable(words).strip()).translate(_ENTITIES)


def _block(block: Block) -> str:
    match block:
        case Paragraph():
            return f"**{_escaped(block.text)}**" if block.strong else _escaped(block.text)
        case Bullets():
            return "\n".join(f"- {_escaped(item)}" for item in block.items)
        case Table():
            headers, *rows = ([*map(_cell, row)] for row in (block.headers, *block.rows))
            table = tabulate(rows, headers, "pipe", colalign=block.alignment, disable_numparse=True)
            title = block.title and f"### {_escaped(block.title)}"
            return "\n\n".join(filter(None, [title, table, _escaped(block.note or "")]))


def _cell(words: str) -> str:
    """Nothing starts a list inside a table, so a sign may stay bare."""
    return re.sub(r"^\\(?=[-+=])", "", _escaped(words))
