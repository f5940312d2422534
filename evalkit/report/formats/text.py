"""Renders a report as plain text for a terminal."""

import re
from collections.abc import Iterable, Iterator, Sequence

from rich.cells import cell_len, chop_cells
from tabulate import tabulate

from evalkit.core.errors import printable
from evalkit.report.blocks import Block, Bullets, Code, Figure, Heading, Paragraph, TableBlock

WIDTH = 100
_BREAKS = (r"(?<= )(?<!^\(\d\) )", r"(?=\+)", r"(?<=[,(])(?<!^\()", r"(?<=/)")
"""Break points, best first: spaces (except after a system's number), steps, arguments, folders."""


def text(blocks: Iterable[Block]) -> str:
    return "\n\n".join(filter(None, map(_render_block, blocks)))


def _render_block(block: Block) -> str | None:
    match block:
        case Heading():
            return f"== {printable(block.text)} ".ljust(WIDTH, "=")
        case Paragraph():
            return _wrap(block.text)
        case Bullets():
            bullet = "! " if block.warning else "- "
            return "\n".join(bullet + _wrap(item, WIDTH - 2, indent="  ") for item in block.items)
        case Code():
            return printable(block.text)  # Unbroken, so that it can be pasted.
        case TableBlock():
            return "\n\n".join(_render_tables(block))
        case Figure():
            return None


def _render_tables(table: TableBlock) -> Iterator[str]:
    columns = zip(table.headers, *table.rows, strict=True)
    needed = [max(cell_len(printable(cell)) for cell in column) for column in columns]
    for part, widths in table.split_to_fit(needed, WIDTH):
        rows = [list(map(_wrap, row, widths)) for row in (part.headers, *part.rows)]
        # As a first row, the headers take no more room than they need.
        grid = tabulate(rows, colalign=part.alignment, disable_numparse=True)
        rule, *lines, _ = grid.split("\n")
        lines.insert(1 + max(cell.count("\n") for cell in rows[0]), rule)
        title = "" if part.plain else _wrap(part.title)
        yield "\n".join(filter(None, [title, *map(str.rstrip, lines), _wrap(part.note or "")]))


def _wrap(string: str, width: int = WIDTH, indent: str = "") -> str:
    """Wrap text by its width on screen. Unlike rich and tabulate, break pipelines between steps."""
    lines = [""]
    for piece in _split_at_breaks(printable(string), width, _BREAKS):
        if lines[-1] and cell_len(lines[-1] + piece.rstrip()) > width:
            lines.append("")
        lines[-1] += piece
    return f"\n{indent}".join(line.rstrip() for line in lines)


def _split_at_breaks(string: str, width: int, breaks: Sequence[str]) -> list[str]:
    """Split a string into pieces that fit the width, using the best break points that suffice."""
    if cell_len(string.rstrip()) <= width:
        return [string]
    if not breaks:
        return chop_cells(string, width)
    parts = filter(None, re.split(breaks[0], string))
    return [piece for part in parts for piece in _split_at_breaks(part, width, breaks[1:])]
