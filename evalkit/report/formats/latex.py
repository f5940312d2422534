"""Blocks as LaTeX: a file that compiles alone, or as an \\input of a paper that loads booktabs."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence

from evalkit.core.errors import printable
from evalkit.report.blocks import Block, Bullets, Code, Figure, Heading, Paragraph, TableBlock

_OPENING = r"""% Compile this file, or \input it in a document that loads booktabs.
\ifdefined\section \def\evalkitend{}\else
  \documentclass{article}\usepackage{booktabs}\begin{document}\sloppy
  \def\evalkitend{\end{document}}
\fi
% A character that pdfTeX cannot set shows as its code point.
\providecommand{\evalkitchar}[2]{\ifdefined\Umathcode #2\else\mbox{[U+#1]}\allowbreak\fi}"""
_CLOSING = r"\evalkitend"

_SPELLED = {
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
    **{
        letter: f"{{\\{name}}}"
        for letter, name in zip("ßæÆøØœŒłŁı", "ss ae AE o O oe OE l L i".split(), strict=True)  # noqa: SIM905
    },
}
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327",
        "`'^~=u.\"rHvc",
        strict=True,
    )
)
_SMALL, _TINY = 66, 88
"""How many characters fit across an article's text, in \\small and in \\scriptsize."""
_ROWS = 40
_FLOATS = 12


def latex(blocks: Iterable[Block]) -> str:
    parts, floats = [_OPENING], 0
    for part in (each for block in blocks for each in _block(block)):
        parts.append(part)
        floats += part.startswith(r"\begin{table}")
        if floats == _FLOATS:  # LaTeX can hold back only so many.
            parts, floats = [*parts, r"\clearpage"], 0
    return "\n\n".join([*parts, _CLOSING])


def escaped(words: str) -> str:
    spelled = "".join(map(_character, unicodedata.normalize("NFC", printable(words))))
    return re.sub(r"([-'])(?=\1)", r"\1{}", spelled)


def _character(each: str) -> str:
    if each in _SPELLED or each.isascii():
        return _SPELLED.get(each, each)
    letter, *marks = list(unicodedata.normalize("NFD", each))
    if letter.isascii() and letter.isalpha() and len(marks) == 1 and marks[0] in _ACCENTS:
        return f"\\{_ACCENTS[marks[0]]}{{{letter}}}"
    return f"\\evalkitchar{{{ord(each):04X}}}{{{each}}}"


def _block(block: Block) -> Iterator[str]:
    match block:
        case Heading():
            yield f"\\subsection*{{{escaped(block.text)}}}"
        case Paragraph():
            words = escaped(block.text)
            yield f"\\noindent\\textbf{{{words}}}" if block.strong else words
        case Bullets():
            items = (f"  \\item {escaped(item)}" for item in block.items)
            yield "\n".join([r"\begin{itemize}", *items, r"\end{itemize}"])
        case Code():
            yield f"\\begin{{flushleft}}\\texttt{{{escaped(block.text)}}}\\end{{flushleft}}"
        case TableBlock():
            columns = zip(block.headers, *block.rows, strict=True)
            needed = [max(map(len, each)) for each in columns]
            for part, widths in block.fitted(needed, _TINY):
                for start in range(0, len(part.rows), _ROWS):
                    title = part.title if part.title and not start else f"{block.title} (continued)"
                    yield _table(part, title, needed, widths, part.rows[start : start + _ROWS])
        case Figure():
            return


def _table(
    table: TableBlock,
    title: str,
    needed: Sequence[int],
    widths: list[int],
    rows: Sequence[Sequence[str]],
) -> str:
    columns = [
        "r" if at >= table.labels else "l" if width == needed[at] else f"p{{{0.48 * width:.1f}em}}"
        for at, width in enumerate(widths)
    ]
    small = sum(widths) + 2 * len(widths) <= _SMALL
    end = r" \tabularnewline" if columns[-1].startswith("p") else r" \\"
    header, *body = (
        "    "
        + " & ".join(_cell(cell, kind) for cell, kind in zip(row, columns, strict=True))
        + end
        for row in (table.headers, *rows)
    )
    caption = " ".join(filter(None, [f"{title}.", table.note]))
    return "\n".join(
        [
            r"\begin{table}[!htbp]",
            r"  \centering" + (r"\small" if small else r"\scriptsize\setlength{\tabcolsep}{3pt}"),
            f"  \\caption[]{{{escaped(caption)}}}\\smallskip",
            f"  \\begin{{tabular}}{{{''.join(columns)}}}",
            r"    \toprule",
            header,
            r"    \midrule",
            *body,
            r"    \bottomrule",
            r"  \end{tabular}",
            r"\end{table}",
        ]
    )


def _cell(words: str, kind: str) -> str:
    cell = escaped(words)
    if kind.startswith("p"):
        cell = r"\raggedright " + re.sub(r"(?=\+|\\_)", r"\\allowbreak{}", cell)
    return re.sub(r"^\(", "{(}", cell)  # After a rule, booktabs might take it for an option.
