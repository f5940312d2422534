"""Blocks for a terminal."""

import re
from collections.abc import Iterable, Iterator, Sequence

from rich.cells import cell_len, chop_cells
from tabulate import tabulate

from evalkit.core.errors import printable
from evalkit.report.blocks import Block, Bullets, Code, Figure, Heading, Paragraph, TableBlock

WIDTH = 100
_BREAKS = (r"(?<= )(?<!^\(\d\) )", r"(?=\+)", r"(?<=[,(])(?<!^\()", r"(?<=/)")
"""Between words, but not after a system's number; then between steps, arguments and folders."""


def text(blocks: Iterable[Block]) -> str:
    return "\n\n".join(filter(None, map(_block, blocks)))


def _block(block: Block) -> str | None:
    match block:
        case Heading():
            return f"== {printable(block.text)} ".ljust(WIDTH, "=")
        case Paragraph():
            return _wrapped(block.text)
        case Bullets():
            return "\n".join(
                _wrapped(item, "! " if block.warning else "- ") for item in block.items
            )
        case Code():
            return printable(block.text)  # Unbroken, so that it can be pasted.
        case TableBlock():
            return "\n\n".join(_tables(block))
        case Figure():
            return None


def _wrapped(words: str, bullet: str = "") -> str:
    lines = _folded(printable(words), WIDTH - len(bullet))
    return bullet + ("\n" + " " * len(bullet)).join(lines)


def _tables(table: TableBlock) -> Iterator[str]:
    def shown(row: Iterable[str]) -> list[str]:
        return [printable(cell) for cell in row]

    columns = zip(*map(shown, (table.headers, *table.rows)), strict=True)
    for part, widths in table.fitted([max(map(cell_len, each)) for each in columns], WIDTH):
        rows = [
            [
                "\n".join(_folded(cell, width))
                for cell, width in zip(shown(row), widths, strict=True)
            ]
            for row in (part.headers, *part.rows)
        ]
        # As a first row, the headers take no more room than they need.
        laid_out = tabulate(rows, colalign=part.alignment, disable_numparse=True)
        rule, *lines, _ = laid_out.split("\n")
        lines.insert(1 + max(cell.count("\n") for cell in rows[0]), rule)
        title = "" if part.plain else _wrapped(part.title)
        yield "\n".join(filter(None, [title, *map(str.rstrip, lines), _wrapped(part.note or "")]))


def _folded(words: str, width: int) -> list[str]:
    """By the columns that characters take on screen."""
    lines = [""]
    for piece in _pieces(words, width, _BREAKS):
        if lines[-1] and cell_len(lines[-1] + piece.rstrip()) > width:
            lines.append("")
        lines[-1] += piece
    return [line.rstrip() for line in lines]


def _pieces(words: str, width: int, breaks: Sequence[str]) -> list[str]:
    """Each fits the width, and is cut at the best kind of place that makes it fit."""
    if cell_len(words.rstrip()) <= width:
        return [words]
    if not breaks:
        return chop_cells(words, width)
    parts = filter(None, re.split(breaks[0], words))
    return [piece for part in parts for piece in _pieces(part, width, breaks[1:])]
