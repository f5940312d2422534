from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from evalkit.core.errors import printable
from evalkit.report.blocks import Bullets, Paragraph, TableBlock
from evalkit.report.formats.markdown import markdown
from tests.experiments import headline
from tests.report.hostile import NAMES

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def read(rendered):
    """Each run of text as a reader sees it, and the kinds of markup inside such runs."""
    runs = [token.children for token in PARSER.parse(rendered) if token.type == "inline"]
    words = ["".join(child.content for child in run) for run in runs]
    return words, {child.type for run in runs for child in run}


@given(st.text("a1 .)\\`*_[]()<>&|~$#!-+=:;\n", min_size=1, max_size=12).filter(str.strip))
@example("12. a")
@example("---")
@example("&amp;")
def test_any_text_reads_back_as_itself(words):
    blocks = [Paragraph(words), Bullets([words]), TableBlock("", [words, "n"], [[words, "-1"]])]
    shown = printable(words).strip()
    assert read(markdown(blocks)) == ([shown, shown, shown, "n", shown, "-1"], {"text"})


def test_every_report_has_tables_and_no_markup_but_its_own(report):
    rendered = report.render("markdown", details=True)
    words, kinds = read(rendered)
    assert "<table>" in PARSER.render(rendered)
    assert kinds == {"text", "strong_open", "strong_close"}
    assert words[0] == headline(report)
    assert all(any(name in each for each in words) for name in NAMES)
