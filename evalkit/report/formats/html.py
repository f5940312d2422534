"""Blocks as one page that needs no network, or as its body alone for a notebook."""

import base64
import hashlib
from collections.abc import Iterable
from importlib import resources
from itertools import groupby

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

from evalkit.core.errors import printable
from evalkit.report.blocks import Block, Figure, Heading
from evalkit.report.formats import plots


def html(blocks: Iterable[Block], *, whole: bool = True) -> str:
    listed = list(blocks)
    template, style, script = (
        resources.files(__package__).joinpath("page", name).read_text("utf-8")
        for name in ("report.html", "report.css", "filter.js")
    )
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {"shown": printable, "svg": _svg}
    return environment.from_string(template).render(
        whole=whole,
        runs=[(kind.__name__, list(run)) for kind, run in groupby(listed, type)],
        headings=[each.text for each in listed if isinstance(each, Heading)],
        style=Markup(style),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _svg(figure: Figure) -> Markup:
    """Matplotlib escapes the text that it draws."""
    drawn = plots.drawn(figure, "svg").decode()
    return Markup(drawn[drawn.index("<svg") :])
