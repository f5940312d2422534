"""Renders a report as LaTeX that compiles alone, or inside a paper that loads booktabs."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from evalkit.core.errors import printable
from evalkit.report.blocks import Block, Bullets, Code, Figure, Heading, Paragraph, TableBlock

_PREAMBLE = r"""% Compile this file, or \input it in a document that loads booktabs.
\ifdefined\section \def\evalkitend{}\else
  \documentclass{article}\usepackage{booktabs}\begin{document}\sloppy
  \def\evalkitend{\end{document}}
\fi
% A character that pdfTeX cannot set shows as its code point.
\providecommand{\evalkitchar}[2]{\ifdefined\Umathcode #2\else\mbox{[U+#1]}\allowbreak\fi}"""
_CLOSING = r"\evalkitend"

# Only what plain LaTeX can set. General tables, such as pylatexenc's, need further packages.
_LETTER_COMMANDS = r"{\ss} {\ae} {\AE} {\o} {\O} {\oe} {\OE} {\l} {\L} {\i}"
_ESCAPES = {
    **{mark: f"\\{mark}" for mark in "#$%&_{}"},
    **{mark: f"{{{mark}}}" for mark in "[]*"},  # They would be read as options of \\ or \item.
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r'\texttt{"}',
    "`": r"\`{}",
    "−": "$-$",
    "×": r"$\times$",
    "∞": r"$\infty$",
    "–": r"\textendash{}",
    "—": r"\textemdash{}",
    "…": r"\ldots{}",
    **dict(zip("‘’“”", ["{`}", "{'}", "{``}", "{''}"], strict=True)),
    **dict(zip("ßæÆøØœŒłŁı", _LETTER_COMMANDS.split(), strict=True)),
}
_COMBINING_MARKS = "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327"
_ACCENTS = dict(zip(_COMBINING_MARKS, "`'^~=u.\"rHvc", strict=True))
_SMALL, _TINY = 66, 88
"""How many characters fit across an article's text, in \\small and in \\scriptsize."""
_MAX_ROWS = 40
_MAX_FLOATS = 12


def latex(blocks: Iterable[Block]) -> str:
    parts, floats = [_PREAMBLE], 0
    for part in chain.from_iterable(map(_render_block, blocks)):
        parts.append(part)
        floats += part.startswith(r"\begin{table}")
        if floats == _MAX_FLOATS:  # LaTeX can queue only a limited number of floats.
            parts, floats = [*parts, r"\clearpage"], 0
    return "\n\n".join([*parts, _CLOSING])


def escape(text: str) -> str:
    result = "".join(map(_escape_character, unicodedata.normalize("NFC", printable(text))))
    return re.sub(r"([-'])(?=\1)", r"\1{}", result)


def _escape_character(char: str) -> str:
    if char in _ESCAPES or char.isascii():
        return _ESCAPES.get(char, char)
    letter, *marks = list(unicodedata.normalize("NFD", char))
    if letter.isascii() and letter.isalpha() and len(marks) == 1 and marks[0] in _ACCENTS:
        return f"\\{_ACCENTS[marks[0]]}{{{letter}}}"
    return f"\\evalkitchar{{{ord(char):04X}}}{{{char}}}"


def _render_block(block: Block) -> Iterator[str]:
    match block:
        case Heading():
            yield f"\\subsection*{{{escape(block.text)}}}"
        case Paragraph():
            text = escape(block.text)
            yield f"\\noindent\\textbf{{{text}}}" if block.strong else text
        case Bullets():
            items = (f"  \\item {escape(item)}" for item in block.items)
            yield "\n".join([r"\begin{itemize}", *items, r"\end{itemize}"])
        case Code():
            yield f"\\begin{{flushleft}}\\texttt{{{escape(block.text)}}}\\end{{flushleft}}"
        case TableBlock():
            columns = zip(block.headers, *block.rows, strict=True)
            needed = [max(map(len, column)) for column in columns]
            for part, widths in block.split_to_fit(needed, _TINY):
                for start in range(0, len(part.rows), _MAX_ROWS):
                    title = part.title if part.title and not start else f"{block.title} (continued)"
                    rows = part.rows[start : start + _MAX_ROWS]
                    yield _render_table(part, title, needed, widths, rows)
        case Figure():
            return


def _render_table(
    table: TableBlock,
    title: str,
    needed: Sequence[int],
    widths: list[int],
    rows: Sequence[Sequence[str]],
) -> str:
    columns = [
        "r" if i >= table.labels else "l" if width == needed[i] else f"p{{{0.48 * width:.1f}em}}"
        for i, width in enumerate(widths)
    ]
    small = sum(widths) + 2 * len(widths) <= _SMALL
    end = r" \tabularnewline" if columns[-1].startswith("p") else r" \\"
    all_rows = (table.headers, *rows)
    header, *body = ("    " + " & ".join(map(_render_cell, row, columns)) + end for row in all_rows)
    caption = " ".join(filter(None, [f"{title}.", table.note]))
    lines = [
        r"\begin{table}[!htbp]",
        r"  \centering" + (r"\small" if small else r"\scriptsize\setlength{\tabcolsep}{3pt}"),
        f"  \\caption[]{{{escape(caption)}}}\\smallskip",
        f"  \\begin{{tabular}}{{{''.join(columns)}}}",
        r"    \toprule",
        header,
        r"    \midrule",
        *body,
        r"    \bottomrule",
        r"  \end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines)


def _render_cell(text: str, column: str) -> str:
    cell = escape(text)
    if column.startswith("p"):
        cell = r"\raggedright " + re.sub(r"(?=\+|\\_)", r"\\allowbreak{}", cell)
    return re.sub(r"^\(", "{(}", cell)  # After a rule, booktabs might take it for an option.
