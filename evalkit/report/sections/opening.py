"""How every report begins: the verdict, and what undermines it."""

from collections.abc import Iterable, Iterator, Sequence

from evalkit.core.finding import Finding
from evalkit.core.run import System
from evalkit.report.blocks import Block, Bullets, Paragraph


def verdict(sentences: Sequence[str]) -> Iterator[Block]:
    yield Paragraph(sentences[0], strong=True)
    if len(sentences) > 1:
        yield Paragraph(" ".join(sentences[1:]))


def warnings(findings: Iterable[Finding], systems: Iterable[System] = ()) -> Iterator[Block]:
    failures = [f"{system.name} failed: {system.error}" for system in systems if system.error]
    if items := [*failures, *(finding.message for finding in findings)]:
        yield Bullets(items, warning=True)
