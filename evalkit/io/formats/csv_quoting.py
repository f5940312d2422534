"""Where the records of a delimited file start, and how many fields each has.

Polars pads short rows and merges the rows between stray quotes without a word, so it is only given
text whose quotes and field counts are known.
"""

import re
from dataclasses import dataclass

import numpy as np

from evalkit.core.arrays import Index

QUOTE, NEWLINE = b'"\n'
PIECE = 2**20  # Small enough to stay in the processor's cache.


@dataclass(frozen=True)
class Records:
    lines: Index
    """The line, from 1, on which each starts."""
    fields: Index
    last_line: int

    @property
    def spans(self) -> list[range]:
        """The lines of each record that has several."""
        ends = np.append(self.lines[1:], np.int64(self.last_line + 1))
        return [range(self.lines[at], ends[at]) for at in np.flatnonzero(ends - self.lines > 1)]

    @property
    def even(self) -> bool:
        """Whether all have the same number of fields, apart from those with no separator."""
        split = self.fields[self.fields > 1]
        return bool((split == split[:1]).all())


def scan(data: bytes, separator: str, *, quoted: bool) -> Records | None:
    """None if quotes count, and one is not where RFC 4180 allows it."""
    text, between = np.frombuffer(data, np.uint8), ord(separator)
    beside_quote = np.isin(np.arange(256), [between, QUOTE, NEWLINE])
    pieces, quotes = [], 0
    for start in range(0, len(text), PIECE):
        piece = text[start : start + PIECE]
        at = np.flatnonzero((piece == between) | (piece == NEWLINE) | (piece == QUOTE))
        pieces.append(piece[at])
        if quoted:
            at = at[pieces[-1] == QUOTE] + start
            outer = np.r_[at[quotes % 2 :: 2] - 1, at[1 - quotes % 2 :: 2] + 1]
            if not beside_quote[text.take(outer, mode="clip")].all():
                return None
            quotes += len(at)
    if quotes % 2:
        return None
    marks = np.concatenate([*pieces, np.full(int(not data.endswith(b"\n")), NEWLINE, np.uint8)])
    is_quote, is_newline = marks == QUOTE, marks == NEWLINE
    outside = ~is_quote & ~np.logical_xor.accumulate(is_quote) if quotes else ~is_quote
    ends = np.flatnonzero(is_newline[outside]).astype(np.uint32)
    last_line = int(np.count_nonzero(is_newline))
    if len(ends) == last_line:
        lines = np.arange(1, len(ends) + 1, dtype=np.int32)
    else:
        lines = np.r_[1, np.flatnonzero(outside[is_newline])[:-1] + 2]
    return Records(lines, np.diff(ends + 1, prepend=np.uint32(0)).view(np.int32), last_line)


def mend(data: bytes, separator: str) -> bytes:
    """The same fields on the same lines, quoted by RFC 4180.

    A field is quoted if it starts and ends with a quote, padding aside, and those within are
    doubled or follow a backslash. In any other field, quotes are part of the text.
    """
    ends = re.escape(separator).encode() + b"\n"
    field = re.compile(
        rb'(?<![^%b])(?: *+"(?:((?:[^"]++|"")*+)|((?:[^"\\]++|\\.)*+))" *+(?![^%b])'
        rb'|([^"%b]*+"[^%b]*+))' % ((ends,) * 4)
    )

    def requote(found: re.Match[bytes]) -> bytes:
        doubled, escaped, bare = found.groups()
        if doubled is None:
            doubled = (bare or escaped.replace(b'\\"', b'"')).replace(b'"', b'""')
        return b'"%b"' % doubled

    return field.sub(requote, data)
