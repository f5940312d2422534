"""Blocks for a terminal."""

import re
import textwrap
from collections.abc import Iterable

from tabulate import tabulate

from evalkit.errors import printable
from evalkit.report.blocks import Block, Bullets, Paragraph, Table

WIDTH = 100


def text(blocks: Iterable[Block]) -> str:
    return "\n\n".join(map(_block, blocks))


def _block(block: Block) -> str:
    match block:
        case Paragraph():
            return _wrapped(block.text)
        case Bullets():
            return "\n".join(_wrapped(item, "- ") for item in block.items)
        case Table():
            parts = [_wrapped(block.title), _table(block), _wrapped(block.note or "")]
            return "\n".join(filter(None, parts))


def _wrapped(words: str, bullet: str = "") -> str:
    indent = " " * len(bullet)
    return textwrap.fill(
        printable(words),
        WIDTH,
        initial_indent=bullet,
        subsequent_indent=indent,
        break_on_hyphens=False,
    )


def _table(table: Table) -> str:
    rows = [list(map(printable, row)) for row in table.rows]
    headers = list(map(printable, table.headers))

    def laid_out(widths: list[int | None] | None) -> str:
        return tabulate(
            rows, headers, colalign=table.alignment, disable_numparse=True, maxcolwidths=widths
        )

    whole = laid_out(None)
    widths = [len(rule) for rule in whole.split("\n")[1].split()]
    excess = sum(widths) + 2 * (len(widths) - 1) - WIDTH
    if excess <= 0:
        return whole
    for _ in range(excess):  # Words wrap; numbers never do.
        widest = max(range(table.labels), key=widths.__getitem__)
        widths[widest] = max(widths[widest] - 1, 8)
    for row in rows:
        row[: table.labels] = map(_folded, row[: table.labels], widths)
    return laid_out([width if at < table.labels else None for at, width in enumerate(widths)])


def _folded(cell: str, width: int) -> str:
    """A pipeline breaks between its steps."""
    lines = [""]
    for piece in re.split(r"(?<= )|(?=\+)", cell):
        if lines[-1] and len(lines[-1] + piece.rstrip()) > width:
            lines.append("")
        lines[-1] += piece
    return "\n".join(line.rstrip() for line in lines)
